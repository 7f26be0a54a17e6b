"""The `eval` command."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

import damage_inst
from damage_inst.cli.common import Device, Images, Tiled
from damage_inst.cli.convert import SourcePattern


def evaluate(
    truth: Annotated[Path, Option(metavar="FILE.json", help="The labels.")],
    pred: Annotated[
        list[Path] | None,
        Option(metavar="FILE|DIR", help="Predictions: COCO, a results list, or masks. Repeat it to compare."),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="MODEL",
            help="A run folder, checkpoint, ONNX file, or `shipped`. Repeat it to compare.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For metrics.json, the tables, plots and pictures.")
    ] = None,
    images: Images = None,
    classes: Annotated[str | None, Option(metavar="a,b", help="Score only these.")] = None,
    piece_size: Annotated[
        int, Option(metavar="PX", help="Count slender defects in such pieces; 0 counts them whole.")
    ] = 128,
    tolerance: Annotated[float, Option(metavar="PX", help="For centreline IoU.")] = 4,
    pixel_tolerance: Annotated[
        float, Option(metavar="PX", help="For the tolerant F1, ODS and OIS, and recall by width.")
    ] = 2,
    source_pattern: SourcePattern = None,
    save_masks: Annotated[
        bool, Option("--save-masks", help="Write the predicted masks and probability maps to --out.")
    ] = False,
    device: Device = "auto",
    tiled: Tiled = False,
) -> None:
    """Score a model or its predictions, or compare several, and print the tables."""
    metrics = damage_inst.evaluate(
        truth,
        pred=pred,
        model=model,
        out=out,
        images=images,
        classes=classes or (),
        piece_size=piece_size,
        tolerance=tolerance,
        pixel_tolerance=pixel_tolerance,
        source_pattern=source_pattern,
        save_masks=save_masks,
        device=device,
        tiled=tiled,
    )
    print_tables(metrics)


def print_tables(result: Mapping[str, Any]) -> None:
    """Print what `evaluate` returned."""
    from damage_inst.evaluation.analysis_tables import analysis_tables, comparison_table
    from damage_inst.evaluation.tables import class_table, hadinata_table, kim_cho_table

    if "models" in result:
        tables = [comparison_table(result)]
    else:
        first = kim_cho_table(result, per_photo=len(result["photos"]) <= 50)
        tables = [first, hadinata_table({"Score": result}), class_table(result)]
        tables += analysis_tables(result).values()
    echo("\n".join(table.markdown() for table in tables))
