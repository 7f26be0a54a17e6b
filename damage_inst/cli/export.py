"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import damage_inst
from damage_inst.cli.common import Options


def export(
    run: Annotated[Path, Argument(help="A run folder or a checkpoint.")],
    out: Annotated[Path, Option(metavar="FILE.onnx")],
    options: Options = None,
    int8: Annotated[
        list[Path] | None,
        Option("--int8", metavar="FILE.json...", help="Use 8 bits, calibrated on these photos."),
    ] = None,
) -> None:
    """Write a model as ONNX, which runs without PyTorch. Needs the full install."""
    result = damage_inst.export(run, out=out, int8=int8 or (), options=options or ())
    if result.agreement is None:
        echo(f"Wrote {result.path}. Like PyTorch, it finds nothing in the photos that it was checked on.")
    else:
        echo(f"Wrote {result.path}. Its findings agree with PyTorch's to an IoU of {result.agreement:.3f}.")
