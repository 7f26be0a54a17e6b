"""Options and printing that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

Images = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The photos' folder, for other people's COCO files.")
]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="auto takes a GPU where there is one.")]
Options = Annotated[list[str] | None, typer.Argument(metavar="[KEY VALUE]...", help="Changes to the config.")]
Tiled = Annotated[
    bool, typer.Option("--tiled", help="Tile at full resolution, even with one of the papers' models.")
]


def counted(number: int, noun: str) -> str:
    """Such as `1 photo` or `2 photos`."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def finish(failures: Sequence[str]) -> None:
    """Name the files that failed, and exit with 1 if there are any."""
    for failure in failures:
        typer.echo(f"Failed: {failure}", err=True)
    if failures:
        raise typer.Exit(1)
