"""The `marker` command."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

import damage_inst


def marker(
    out: Annotated[Path, Option(metavar="FILE.pdf")] = Path("marker.pdf"),
    size_mm: Annotated[float, Option(metavar="MM", help="The side of the black square.")] = 100,
) -> None:
    """Write a marker to print and hold on the concrete, which gives a photo its scale."""
    damage_inst.write_marker_sheet(out, size_mm)
    echo(f"Wrote {out}. Print it at 100%, and give `inspect` --marker-mm {size_mm:g}.")
