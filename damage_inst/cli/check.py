"""The `check` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

import damage_inst
from damage_inst.cli.common import Images, finish
from damage_inst.cli.convert import SourcePattern


def check(
    files: Annotated[
        list[Path], Argument(metavar="FILE.json...", help="A dataset, or all the splits of one.")
    ],
    images: Images = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the contact sheets; FILE_check by default.")
    ] = None,
    source_pattern: SourcePattern = None,
) -> None:
    """Count what a dataset holds, and look for faults in it."""
    findings = damage_inst.check(*files, images=images, out=out, source_pattern=source_pattern)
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
