"""The `learn` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import damage_inst
from damage_inst.cli.common import Images, counted


def learn(
    examples: Annotated[
        list[Path],
        Argument(metavar="RESULTS|FILE.json...", help="Results folders with reviewed photos, or datasets."),
    ],
    out: Annotated[Path, Option(metavar="FILE.onnx", help="The model to write.")],
    model: Annotated[
        Path | None, Option(metavar="FILE.onnx", help="The model to build on. By default, the shipped one.")
    ] = None,
    images: Images = None,
) -> None:
    """Fit the model to your own photos, or teach it new classes, in seconds and without PyTorch."""
    learning = damage_inst.learn(*examples, out=out, model=model, images=images)
    echo(learning.table().markdown())
    for remark in learning.remarks:
        echo(remark)
    echo(f"Wrote {out}, from {counted(learning.photos, 'photo')}. Give it to `inspect` as --model.")
