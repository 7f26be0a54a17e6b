"""The `eval` command."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

import damage_inst
from damage_inst.cli.common import Device, Images, Tiled


def evaluate(
    truth: Annotated[Path, Option(metavar="FILE.json", help="The labels.")],
    pred: Annotated[
        Path | None, Option(metavar="FILE.json", help="Predictions, such as inspect's defects.json.")
    ] = None,
    model: Annotated[
        str | None,
        Option("--model", metavar="MODEL", help="A run folder, checkpoint, ONNX file, or `shipped`."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For metrics.json, the tables and the pictures.")
    ] = None,
    images: Images = None,
    classes: Annotated[str | None, Option(metavar="a,b", help="Score only these.")] = None,
    piece_size: Annotated[
        int, Option(metavar="PX", help="Count slender defects in such pieces; 0 counts them whole.")
    ] = 128,
    tolerance: Annotated[float, Option(metavar="PX", help="For centreline IoU.")] = 4,
    device: Device = "auto",
    tiled: Tiled = False,
) -> None:
    """Score a model or its predictions, and print the papers' tables."""
    metrics = damage_inst.evaluate(
        truth,
        pred=pred,
        model=model,
        out=out,
        images=images,
        classes=classes or (),
        piece_size=piece_size,
        tolerance=tolerance,
        device=device,
        tiled=tiled,
    )
    print_tables(metrics)


def print_tables(metrics: Mapping[str, Any]) -> None:
    from damage_inst.evaluation.tables import class_table, hadinata_table, kim_cho_table

    first = kim_cho_table(metrics, per_photo=len(metrics["photos"]) <= 50)
    echo(
        "\n".join(
            table.markdown() for table in (first, hadinata_table({"Score": metrics}), class_table(metrics))
        )
    )
