"""Writing a dataset for other tools: LabelMe, YOLO and painted masks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import yaml

from damage_inst.core.defect import Defect
from damage_inst.datasets.dataset import Dataset
from damage_inst.datasets.formats.labelme import write_labelme
from damage_inst.datasets.formats.yolo import write_yolo
from damage_inst.datasets.palette import Palette
from damage_inst.io.files import label_names, write_text
from damage_inst.io.photos import write_image
from damage_inst.io.progress import track

LOSSES = {
    "labelme": "LabelMe keeps every pixel, but not the scores.",
    "yolo": "YOLO fills holes, makes each part of a defect a defect of its own, and drops scores.",
    "masks": "Flat masks join defects of a class that touch, keep one class a pixel, and drop scores.",
}


def write_dataset(dataset: Dataset, folder: Path, to: str, palette: Palette) -> None:
    names = label_names([entry.path for entry in dataset.entries])
    for entry, name in track(zip(dataset.entries, names, strict=True), "Writing", len(names)):
        size, defects = (entry.width, entry.height), entry.drawn()
        if to == "labelme":
            write_labelme(folder / f"{name}.json", entry.path, size, defects)
        elif to == "yolo":
            write_yolo(folder / "labels" / f"{name}.txt", size, defects, dataset.classes)
        else:
            write_image(folder / f"{name}.png", painted_mask(defects, size, palette))
    if to == "yolo":
        write_text(folder / "data.yaml", yaml.safe_dump({"names": [cls.name for cls in dataset.classes]}))
    elif to == "masks":
        colours = {cls: cls.colour for cls in dataset.classes} | {p.cls: p.colour for p in palette.paints}
        entries = {c.name: {"colour": list(colours[c]), "slender": c.slender} for c in dataset.classes}
        write_text(folder / "palette.yaml", yaml.safe_dump(entries, default_flow_style=None))


def painted_mask(defects: Sequence[Defect], size: tuple[int, int], palette: Palette) -> np.ndarray:
    """The defects in flat paint on black, slender and small ones on top."""
    colours = {paint.cls: paint.colour for paint in palette.paints}
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    for defect in sorted(defects, key=lambda defect: (defect.cls.slender, -defect.area)):
        pixels[defect.box.slices()][defect.mask] = colours.get(defect.cls, defect.cls.colour)
    return pixels
