"""Writing a dataset, whole or in parts: as COCO, and for other tools as LabelMe, YOLO or painted masks."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import yaml

from damage_inst.core.classes import IGNORED, DamageClass
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.formats import yolo
from damage_inst.datasets.formats.coco import refuse_foreign, save_dataset
from damage_inst.datasets.formats.labelme import write_labelme
from damage_inst.datasets.palette import Palette
from damage_inst.datasets.split import part_path
from damage_inst.io.files import is_litter, label_names, write_text
from damage_inst.io.photos import write_image
from damage_inst.io.progress import track

LOSSES = {
    "labelme": "LabelMe keeps every pixel, but not the scores.",
    "yolo": "YOLO fills holes, makes each part of a defect a defect, and drops scores and ignored regions.",
    "masks": "Flat masks join defects of a class that touch, keep one class a pixel, and drop scores.",
}


def output_paths(out: Path, parts: Sequence[str], to: str) -> dict[str, Path]:
    """Where each part goes. The whole is the part without a name, and YOLO has one folder for all."""
    return {part: part_path(out, part) if part and to != "yolo" else out for part in parts}


def refuse_in_use(out: Path, parts: Sequence[str], to: str, source: Path | None) -> None:
    """Stop if writing `parts` would replace `source`, or anything but a dataset that we wrote."""
    for target in output_paths(out, parts, to).values():
        if to != "coco":  # people edit these files, so not even our own are replaced
            if target.exists() and (target.is_file() or not all(is_litter(p.name) for p in target.iterdir())):
                raise InputError(f"{target}: is in use. Give a new or empty folder for {to} files.")
        elif target.suffix.lower() != ".json":
            raise InputError(f"{target}: a dataset's name must end in .json.")
        elif source and target.resolve() == source.resolve():
            raise InputError(f"{target}: is the input too. Choose another name for the output.")
        else:
            refuse_foreign(target)


def write_parts(parts: Mapping[str, Dataset], out: Path, to: str, palette: Palette) -> None:
    """Write each dataset of `parts` to its `output_paths`, in the format `to`. Masks use `palette`."""
    for part, target in output_paths(out, list(parts), to).items():
        dataset = parts[part]
        if to == "coco":
            save_dataset(dataset, target)
            continue
        for entry, name in _named(dataset):
            size, defects = (entry.width, entry.height), [*entry.drawn(), *entry.ignored()]
            if to == "labelme":
                write_labelme(target / f"{name}.json", entry.path, size, defects)
            elif to == "yolo":
                yolo.write_photo(target, Path(part, name), entry, dataset.classes)
            else:
                write_image(target / f"{name}.png", painted_mask(defects, size, palette))
        if to == "yolo":
            yolo.write_description(target, list(parts), dataset.classes)
        elif to == "masks":
            has_ignored = any(entry.ignored_runs for entry in dataset.entries)
            write_palette(target, [*dataset.classes, IGNORED] if has_ignored else dataset.classes, palette)


def _named(dataset: Dataset) -> Iterator[tuple[Entry, str]]:
    names = label_names([entry.path for entry in dataset.entries])
    return track(zip(dataset.entries, names, strict=True), "Writing", len(names))


def write_palette(folder: Path, classes: Sequence[DamageClass], palette: Palette) -> None:
    """The legend of the masks that `painted_mask` makes, which `convert` finds beside them."""
    colours = {paint.cls: paint.colour for paint in palette.paints}
    entries = {c.name: {"colour": list(colours.get(c, c.colour)), "slender": c.slender} for c in classes}
    write_text(folder / "palette.yaml", yaml.safe_dump(entries, default_flow_style=None))


def painted_mask(defects: Sequence[Defect], size: tuple[int, int], palette: Palette) -> np.ndarray:
    """The defects in flat paint on black, slender and small ones on top, and ignored regions over all."""
    colours = {paint.cls: paint.colour for paint in palette.paints}
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    for defect in sorted(defects, key=lambda each: (each.cls == IGNORED, each.cls.slender, -each.area)):
        pixels[defect.box.slices()][defect.mask] = colours.get(defect.cls, defect.cls.colour)
    return pixels
