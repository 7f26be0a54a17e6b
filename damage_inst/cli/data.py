"""The commands for labels."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, echo

import damage_inst
from damage_inst.arguments import name_list
from damage_inst.cli.common import Images, counted, finish


def convert(
    out: Annotated[Path, Option(metavar="FILE.json", help="The dataset to write; a folder with --to.")],
    labels: Annotated[
        Path | None, Argument(help="A label file or folder. Leave it out for damage-free photos.")
    ] = None,
    images: Annotated[
        Path | None, Option(metavar="DIR", help="The photos. By default, beside the labels.")
    ] = None,
    palette: Annotated[
        str, Option(metavar="NAME|FILE", help="kim-cho, hadinata, mdmcs, or a YAML file.")
    ] = "kim-cho",
    classes: Annotated[
        str | None, Option(metavar="a,b", help="Names for a mask's values, rising, or as 1=a,3=b.")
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
    split: Annotated[
        str | None, Option(metavar="80,20", help="Write FILE_train, _val and _test, by source photo.")
    ] = None,
    seed: Annotated[int, Option(help="For --split.")] = 0,
    source_pattern: Annotated[
        str | None, Option(metavar="REGEX", help="The part of a name that tiles of one photo share.")
    ] = None,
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


def check(
    files: Annotated[
        list[Path], Argument(metavar="FILE.json...", help="A dataset, or all the splits of one.")
    ],
    images: Images = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the contact sheets; FILE_check by default.")
    ] = None,
) -> None:
    """Count what a dataset holds, and look for faults in it."""
    findings = damage_inst.check(*files, images=images, out=out)
    for dataset in findings.datasets:
        sizes = ", ".join(f"{n} of {width}×{height}" for (width, height), n in dataset.sizes.most_common(4))
        more = f" and {len(dataset.sizes) - 4} more sizes" if len(dataset.sizes) > 4 else ""
        photos = f"{dataset.sizes.total()} photos ({sizes}{more})"
        echo(f"{dataset.path}: {photos}, {dataset.undamaged} without damage")
        for name, each in dataset.classes.items():
            echo(f"  {name}: {len(each.areas)} in {each.photos} photos, median {each.median_area:,.0f} px")
        if dataset.contact_sheet:
            echo(f"  Contact sheet: {dataset.contact_sheet}")
    for warning in findings.warnings[:20]:
        echo(f"Warning: {warning}")
    if len(findings.warnings) > 20:
        echo(f"… and {len(findings.warnings) - 20} more warnings.")
    finish(findings.problems)
