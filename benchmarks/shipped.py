"""The model card's scores, through `inspect` with its defaults: `shipped.py [test|val]`.

Needs the sets of datasets/prepare.py.
"""

import sys
import tempfile
from pathlib import Path

import damage_inst
from damage_inst.evaluation.tables import Table, fraction

# Each set, and the classes that people labelled in it.
SETS = {
    "crack-seg": ["crack"],
    "sdnet": ["crack"],
    "deepcrack": ["crack"],
    "tunnel": ["crack"],
    "spall-rebar": ["spalling", "rebar"],
    "rebar": ["rebar"],
    "mdmcs": ["crack", "spalling", "rebar"],
    "phinet": ["crack", "spalling"],
    "intact": ["crack", "spalling", "rebar"],
}
TOLERANCES = {"tunnel": 12}  # 4 px elsewhere; these photos are ten times as wide


def main(part: str = "test") -> None:
    rows, notes = [], []
    for name, classes in SETS.items():
        truth = Path(f"datasets/public/{name}_{part}.json")
        with tempfile.TemporaryDirectory() as out:
            damage_inst.inspect(*(entry.path for entry in damage_inst.load_dataset(truth).entries), out=out)
            found = Path(out, "defects.json")
            metrics = damage_inst.evaluate(
                truth, pred=found, classes=classes, tolerance=TOLERANCES.get(name, 4)
            )
        if name == "intact":
            notes.append(
                f"{metrics['overall']['photos_with_findings']:.1%} of the intact tiles have a finding."
            )
            continue
        for cls, c in metrics["classes"].items():
            scores = c["iou"], c["cl_iou"] if cls == "crack" else None, *c["segmentation"].values()
            rows.append(
                [
                    name,
                    cls,
                    *(fraction(each, 3) for each in scores),
                    fraction(c["false_defects_per_photo"], 2),
                ]
            )
    header = ["Set", "Class", "IoU", "clIoU", "Precision", "Recall", "False findings a photo"]
    print(Table(f"The shipped model on the {part} sets", header, rows, " ".join(notes)).markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
