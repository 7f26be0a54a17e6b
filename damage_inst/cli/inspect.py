"""The `inspect` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import damage_inst
from damage_inst.cli.common import Device, Tiled, counted, finish

_MOST_LISTED = 10


def inspect(
    out: Annotated[
        Path, Option(metavar="DIR", help="For the survey and its report. It keeps your settings.")
    ],
    photos: Annotated[
        list[Path] | None,
        Argument(metavar="PHOTO|DIR...", help="Folders are searched to any depth. Else the survey's own."),
    ] = None,
    model: Annotated[
        str | None,
        Option(
            "--model", metavar="MODEL", help="An ONNX file, run folder or checkpoint; else the shipped one."
        ),
    ] = None,
    annotations: Annotated[
        Path | None, Option(metavar="FILE|DIR", help="Labels of any format, as a person's findings.")
    ] = None,
    mm_per_px: Annotated[
        float | None, Option(metavar="X", help="The scale of photos that have none of their own.")
    ] = None,
    photo_csv: Annotated[
        Path | None, Option(metavar="FILE.csv", help="A scale and an element for each photo.")
    ] = None,
    marker_mm: Annotated[
        float | None, Option(metavar="MM", help="Look for the printed marker, whose side is this long.")
    ] = None,
    rule: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE", help="Suggest grades: aashto-reinforced, aashto-prestressed, width-limit."
        ),
    ] = None,
    reject: Annotated[
        list[str] | None, Option(metavar="ID,...|FILE", help="False findings. They stay rejected.")
    ] = None,
    restore: Annotated[str | None, Option(metavar="ID,...", help="Take a rejection back.")] = None,
    labelme: Annotated[bool, Option("--labelme", help="Also write LabelMe files, for correcting.")] = False,
    dxf: Annotated[bool, Option("--dxf", help="Also write a DXF drawing of each photo's defects.")] = False,
    title: Annotated[str | None, Option(metavar="TEXT", help="The report's heading.")] = None,
    forget: Annotated[
        list[str] | None, Option(metavar="SETTING,...", help="Drop settings, such as rule or mm-per-px.")
    ] = None,
    device: Device = "auto",
    tiled: Tiled = False,
    workers: Annotated[int, Option(metavar="N", help="Processes. One already uses several cores.")] = 1,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler whose workers see the same files.")
    ] = None,
) -> None:
    """Find and measure the damage in photos, and write a report."""
    result = damage_inst.inspect(
        *photos or (),
        out=out,
        model=model,
        annotations=annotations,
        mm_per_px=mm_per_px,
        photo_csv=photo_csv,
        marker_mm=marker_mm,
        rule=rule,
        reject=reject or (),
        restore=restore or (),
        labelme=labelme or None,
        dxf=dxf or None,
        title=title,
        forget=",".join(forget or ()),
        device=device,
        tiled=tiled or None,
        workers=workers,
        cluster=cluster,
    )
    reused = f" ({result.reused} done before)" if result.reused else ""
    echo(f"Inspected {counted(result.photos, 'photo')}{reused}. Looked for, and found:")
    for name, count in result.defects.items():
        echo(f"  {name}: {count}")
    if result.surfaces:
        echo(f"Drew {counted(result.surfaces, 'crack map')} in {out / 'maps'}")
    if result.apart:
        echo(
            f"Joined {counted(result.apart, 'photo')} to no other. Damage that two of them show counts twice."
        )
    if result.rejected:
        echo(f"Left out {counted(result.rejected, 'rejected finding')}.")
    if result.unscaled:
        echo(f"No scale for {counted(result.unscaled, 'photo')}: sizes there are in pixels, with no grade.")
    if result.retake:
        echo(f"Take {counted(len(result.retake), 'photo')} again; cracks there may have been missed:")
        for line in result.retake[:_MOST_LISTED]:
            echo(f"  {line}")
        if len(result.retake) > _MOST_LISTED:
            echo("  The report lists the others.")
    echo(f"Open {result.report}")
    finish(result.failures)
