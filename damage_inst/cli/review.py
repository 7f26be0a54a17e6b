"""The `review` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import damage_inst


def review(
    results: Annotated[Path, Argument(help="A folder that `inspect` has written.")],
    port: Annotated[int, Option(metavar="N", help="By default, any that is free.", show_default=False)] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Go through the findings in your browser: confirm, reject, redraw and measure."""
    report = damage_inst.serve_review(results, port=port, browser=not no_browser)
    echo(f"Report: {report}")
