"""The model card's scores, through `inspect` with its defaults: `shipped.py [test|val] [OUT]`.

Needs the sets of datasets/prepare.py. With OUT, the results stay there, for looking at and for resuming.
"""

import sys
import tempfile
from pathlib import Path

import damage_inst
from damage_inst.core.classes import REBAR
from damage_inst.evaluation.tables import Table, fraction

# Each set, and the classes that people labelled in it.
DAMAGED = {
    "tunnel": ["crack"],
    "spall-rebar": ["spalling", "rebar"],
    "rebar": ["rebar"],
    "mdmcs": ["crack", "spalling", "rebar"],
    "crack-seg": ["crack"],
    "sdnet": ["crack"],
    "deepcrack": ["crack"],
    "phinet": ["crack", "spalling"],
}
UNDAMAGED = ("clutter", "intact")
TOLERANCES = {"tunnel": 12}  # 4 px elsewhere; these photos are ten times as wide


def inspected(truth: Path, out: Path) -> Path:
    """The findings in a set's photos, as a COCO file."""
    photos = (entry.path for entry in damage_inst.load_dataset(truth).entries)
    damage_inst.inspect(*photos, out=out / truth.stem)
    return out / truth.stem / "defects.json"


def score_rows(name: str, truth: Path, found: Path) -> list[list[str]]:
    metrics = damage_inst.evaluate(
        truth, pred=found, classes=DAMAGED[name], tolerance=TOLERANCES.get(name, 4)
    )
    rows = []
    for cls, own in metrics["classes"].items():
        scores = own["iou"], own["cl_iou"] if cls == "crack" else None, *own["segmentation"].values()
        rows.append(
            [name, cls, *(fraction(s, 3) for s in scores), fraction(own["false_defects_per_photo"], 2)]
        )
    return rows


def main(part: str = "test", kept: str = "") -> None:
    rows, notes = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for name in (*UNDAMAGED, *DAMAGED):
            truth = Path(f"datasets/public/{name}_{part}.json")
            found = inspected(truth, Path(kept or scratch))
            photos = damage_inst.load_dataset(found).entries
            if name in UNDAMAGED:
                count = sum(bool(photo.annotations) for photo in photos)
                notes.append(f"{count} of the {len(photos)} {name} photos have a finding.")
                continue
            rows += score_rows(name, truth, found)
            if name == "deepcrack":
                count = sum(any(each.cls == REBAR for each in photo.annotations) for photo in photos)
                notes.append(f"{count} of the {len(photos)} deepcrack photos get rebar.")
    header = ["Set", "Class", "IoU", "clIoU", "Precision", "Recall", "False findings a photo"]
    print(Table(f"The shipped model on the {part} sets", header, rows, " ".join(notes)).markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
