"""The `compare` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import damage_inst
from damage_inst.cli.common import counted, finish


def compare(
    old: Annotated[Path, Argument(metavar="OLD_RESULTS", help="The earlier survey.")],
    new: Annotated[
        Path, Argument(metavar="NEW_RESULTS", help="The later one. It takes the earlier's numbers.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="For changes.csv and changes.html.")],
) -> None:
    """Show which defects are new or have grown since an earlier survey."""
    result = damage_inst.compare(old, new, out=out)
    echo(f"Compared {counted(len(result.changes), 'defect')}:")
    for kind, count in result.counts.items():
        echo(f"  {kind}: {count}")
    if result.unplaced:
        photos = counted(len(result.unplaced), "photo")
        echo(f"Found in no earlier photo: {photos}, such as {result.unplaced[0]}.")
    echo(f"Open {result.page}")
    finish(result.failures)
