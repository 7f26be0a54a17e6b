"""Convert the public sets that the benchmarks and the shipped model use: `prepare.py SOURCE [OUT]`.

SOURCE holds a folder for each set, laid out as datasets/README.md describes. Each becomes
OUT/NAME_train.json and NAME_val.json, both from its training photos, and NAME_test.json.
"""

import sys
from pathlib import Path
from typing import Any

from damage_inst.core.classes import CRACK
from damage_inst.datasets.convert import convert
from damage_inst.datasets.formats.coco import CocoWriter, load_dataset, to_annotation

ALL_THREE = ["crack", "spalling", "rebar"]
# For each set: the folder of its labels, and what else `convert` needs. Where tiles were cut from one
# photo, the pattern names that photo, so that they stay on one side of the split.
SETS: dict[str, tuple[str | None, dict[str, Any]]] = {
    "crack-seg": ("labels", {"labelled": ALL_THREE}),
    "sdnet": ("masks", {"classes": ["crack"], "labelled": ALL_THREE, "widen_cracks": 1}),
    "intact": (None, {"labelled": ALL_THREE, "source_pattern": r"^\d+"}),
    "clutter": (None, {"labelled": ALL_THREE}),
    "spall-rebar": ("labels", {}),
    "rebar": ("labels", {}),
    "mdmcs": ("masks", {"palette": "mdmcs", "drop": ["corrosion"], "labelled": ALL_THREE}),
    "deepcrack": ("masks", {"classes": ["crack"], "source_pattern": r"^[^-]+"}),
    "phinet": ("masks", {"classes": ["crack", "spalling"]}),
}
TUNNEL_VALIDATION = {"C0119", "ES0019"}  # 8 MP and 5 MP: the nearest in size to the test photos


def prepare_tunnel(source: Path, out: Path) -> None:
    """The set comes unsplit. Its 12 MP photos are the test."""
    convert(
        source / "annotations",
        images=source / "images",
        out=out / "tunnel.json",
        rename={"segment damage": "spalling"},
    )
    entries = load_dataset(out / "tunnel.json").entries
    parts = [
        "test" if e.width * e.height >= 12e6 else "val" if e.path.stem in TUNNEL_VALIDATION else "train"
        for e in entries
    ]
    for part in set(parts):
        with CocoWriter(out / f"tunnel_{part}.json") as writer:
            for entry in (entry for entry, own in zip(entries, parts, strict=True) if own == part):
                size = entry.width, entry.height
                writer.add(entry.path, *size, (to_annotation(defect, *size) for defect in entry.drawn()))
            writer.save([CRACK])
    # For the shipped model: its broken segments are spalls, and its cables are not bars.
    convert(
        out / "tunnel.json",
        images=[e.path for e, part in zip(entries, parts, strict=True) if part == "train"],
        out=out / "tunnel-all_train.json",
        labelled=ALL_THREE,
    )


def main(source: Path, out: Path = Path("datasets/public")) -> None:
    for name, (labels, options) in SETS.items():
        for part, stem, split in (("train", name, "88,12"), ("test", f"{name}_test", None)):
            folder = source / name / part
            result = convert(
                folder / labels if labels else None,
                images=folder / "images",
                out=out / f"{stem}.json",
                split=split,
                **options,
            )
            print(name, part, list(result.outputs.values()), dict(result.defects), *result.failures)
    prepare_tunnel(source / "tunnel", out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
