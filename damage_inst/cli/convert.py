"""The `convert` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, echo

import damage_inst
from damage_inst.cli.common import counted, finish
from damage_inst.core.arguments import name_list

SourcePattern = Annotated[
    str | None, Option(metavar="REGEX", help="The part of a name that tiles of one photo share.")
]


def convert(
    out: Annotated[Path, Option(metavar="FILE.json", help="The dataset to write; a folder with --to.")],
    labels: Annotated[
        Path | None,
        Argument(help="A label file, a set's folder, or reviewed results. None: no damage."),
    ] = None,
    images: Annotated[
        Path | None, Option(metavar="DIR", help="The photos. By default, beside the labels.")
    ] = None,
    palette: Annotated[
        str, Option(metavar="NAME|FILE", help="kim-cho, hadinata, mdmcs, or a YAML file.")
    ] = "kim-cho",
    classes: Annotated[
        str | None, Option(metavar="a,b", help="Names for mask values or ids: rising, or as 1=a,3=b.")
    ] = None,
    labelled: Annotated[str | None, Option(metavar="a,b", help="The classes that this set labels.")] = None,
    rename: Annotated[
        str | None, Option(metavar="old=new,...", help="Rename classes, or merge them.")
    ] = None,
    drop: Annotated[str | None, Option(metavar="a,b", help="Leave these classes out.")] = None,
    widen_cracks: Annotated[
        int, Option(metavar="PX", help="Add adjacent pixels to cracks, as Kim & Cho did.")
    ] = 0,
    line_width: Annotated[int, Option(metavar="PX", help="The width of line and point shapes.")] = 5,
    fill_boxes: Annotated[
        bool, Option("--fill-boxes", help="Take rectangles for outlines, and don't leave them out.")
    ] = False,
    split: Annotated[
        str | None,
        Option(metavar="80,20", help="Write FILE_train, _val and _test, by source photo; or `none`."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For --split.")] = 0,
    source_pattern: SourcePattern = None,
    to: Annotated[str, Option(metavar="coco|labelme|yolo|masks", help="The format to write.")] = "coco",
) -> None:
    """Turn masks, PSD files or another tool's labels into a COCO dataset."""
    pairs = [pair.split("=") for pair in name_list(rename or "")]
    if any(len(pair) != 2 or not all(pair) for pair in pairs):
        raise BadParameter("write it as old=new.", param_hint="--rename")
    result = damage_inst.convert(
        labels,
        out=out,
        images=images,
        palette=palette,
        classes=classes or (),
        labelled=labelled or (),
        rename={pair[0]: pair[1] for pair in pairs},
        drop=drop or (),
        widen_cracks=widen_cracks,
        line_width=line_width,
        fill_boxes=fill_boxes,
        split=split,
        seed=seed,
        source_pattern=source_pattern,
        to=to,
    )
    echo(
        f"Read {result.format} labels: "
        + ", ".join(f"{count} {name}" for name, count in result.defects.items())
    )
    for note, count in sorted(result.notes.items()):
        echo(f"  {count:,} {note}" if count else f"  {note}")
    for path, count in result.outputs.items():
        echo(f"Wrote {path}: {counted(count, 'photo')}")
    finish(result.failures)
