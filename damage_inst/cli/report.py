"""The `report` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import damage_inst
from damage_inst.cli.common import counted, finish


def report(
    results: Annotated[Path, Argument(metavar="RESULTS", help="The folder that `inspect` wrote.")],
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE.pdf",
            help="Else RESULTS/report.pdf. FILE.html is the page with its photos inside, "
            "and FILE.zip holds the PDF, the page and the tables.",
        ),
    ] = None,
    details: Annotated[
        Path | None,
        Option(
            metavar="FILE.yaml", help="The cover's names, dates and logo, and elements' totals. Remembered."
        ),
    ] = None,
    units: Annotated[str | None, Option(metavar="si|us", help="Remembered too; at first, si.")] = None,
) -> None:
    """Write the report to sign and hand over."""
    result = damage_inst.report(results, out=out, details=details, units=units)
    pages = f"{counted(result.pages, 'page')}, " if result.pages else ""
    megabytes = result.path.stat().st_size / 1e6
    echo(f"Wrote {result.path}: {counted(result.defects, 'defect')}, {pages}{megabytes:.1f} MB.")
    if result.unreviewed:
        echo(f"It marks {result.unreviewed} as unreviewed. To check them: damage-inst review {results}")
    finish(result.failures)
