"""The shipped model in other light, and on drawn cracks of every width: `robustness.py [test|val]`.

Needs the sets of datasets/prepare.py.
"""

import sys
from collections.abc import Callable, Sequence

import cv2
import numpy as np

import damage_inst
from damage_inst.core.classes import CRACK
from damage_inst.core.defect import Box, paint
from damage_inst.datasets.dataset import Entry
from damage_inst.detection.detector import Detector
from damage_inst.evaluation.counts import Protocol, count_photo
from damage_inst.evaluation.tables import Table, fraction
from damage_inst.evaluation.tally import Tally
from damage_inst.io.photos import Pixels
from damage_inst.synthetic.lone_cracks import lone_crack

GAMMA = 2.2  # exposure scales the light, and not its encoded value
LIGHTS: dict[str, Callable[[Pixels], Pixels]] = {
    "As taken": lambda pixels: pixels,
    "Sodium-like": lambda pixels: cv2.transform(pixels, np.diag([1.0, 0.7, 0.3])),
    "Grey": lambda pixels: cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB),
    "Half the exposure": lambda pixels: cv2.convertScaleAbs(pixels, alpha=0.5 ** (1 / GAMMA)),
    "Double the exposure": lambda pixels: cv2.convertScaleAbs(pixels, alpha=2 ** (1 / GAMMA)),
}
EVERY = 4  # of deepcrack's photos
WIDTHS = (1.5, 3, 6, 12, 25, 50, 100, 140, 200)
SEEDS = 2
COVERED = 0.9  # of a crack's course, for it to count as found


def centreline_iou(detector: Detector, entries: Sequence[Entry], light: Callable[[Pixels], Pixels]) -> str:
    total = Tally()
    for entry in entries:
        found, size = detector(light(entry.pixels())), (entry.width, entry.height)
        total += count_photo("", size, entry.drawn(), found, [CRACK], Protocol()).classes[CRACK].centreline
    return fraction(total.iou, 3)


def is_found_whole(detector: Detector, seed: int, width: float, straight: bool) -> bool:
    """Whether the one finding in a photo of one crack is that crack."""
    pixels, stroke = lone_crack(seed, width, straight)
    found = detector(pixels)
    columns, rows = np.rint(stroke.points).astype(int).T
    marked = paint((each.widened(2) for each in found), Box.of(pixels))
    return [each.cls for each in found] == [CRACK] and bool(marked[rows, columns].mean() >= COVERED)


def main(part: str = "test") -> None:
    detector = damage_inst.load_model()
    first = {"val": 0, "test": 100}[part]
    rows = [
        [
            name,
            *(
                f"{sum(is_found_whole(detector, first + n, width, straight) for n in range(SEEDS))}"
                for width in WIDTHS
            ),
        ]
        for name, straight in (("Jagged", False), ("Straight", True))
    ]
    title = f"Drawn cracks that are found as one crack, out of {SEEDS}"
    print(Table(title, ["Width, px", *(f"{width:g}" for width in WIDTHS)], rows).markdown(), flush=True)
    entries = damage_inst.load_dataset(f"datasets/public/deepcrack_{part}.json").entries[::EVERY]
    scores = [centreline_iou(detector, entries, light) for light in LIGHTS.values()]
    print(Table(f"clIoU on {len(entries)} deepcrack photos", list(LIGHTS), [scores]).markdown())


if __name__ == "__main__":
    main(*sys.argv[1:])
