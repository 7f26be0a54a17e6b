"""Our datasets in Detectron2's catalog."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.structures import BoxMode

from damage_inst.core import rle
from damage_inst.core.arguments import Names, name_list
from damage_inst.core.classes import DamageClass, class_named
from damage_inst.core.errors import InputError
from damage_inst.core.pieces import cut
from damage_inst.datasets.dataset import Dataset
from damage_inst.datasets.formats.coco import load_dataset


def register_dataset(
    name: str,
    json_file: Path | str,
    images: Path | str | None = None,
    *,
    classes: Names = (),
    piece_size: int = 128,
    piece_overlap: float = 0.25,
) -> None:
    """Make a COCO file available to any Detectron2 script as `name`.

    Slender defects come cut into pieces, unless `piece_size` is 0. Give `classes` to fix their order
    across files. Masks are RLE, so the stock mapper needs `INPUT.MASK_FORMAT: bitmask`.
    """
    dataset = load_dataset(json_file, images)
    things = [class_named(each, dataset.classes) for each in name_list(classes)] or dataset.classes
    DatasetCatalog.register(name, partial(_records, dataset, things, piece_size, piece_overlap))
    MetadataCatalog.get(name).set(
        thing_classes=[cls.name for cls in things],
        thing_colors=[cls.colour for cls in things],
        damage_dataset=dataset,
        damage_classes=things,
    )


def _records(dataset: Dataset, classes: list[DamageClass], size: int, overlap: float) -> list[dict[str, Any]]:
    return [
        {
            "file_name": str(entry.path),
            "image_id": index,
            "width": entry.width,
            "height": entry.height,
            "annotations": [
                {
                    "bbox": list(piece.box),
                    "bbox_mode": BoxMode.XYXY_ABS,
                    "category_id": classes.index(piece.cls),
                    "segmentation": rle.encode(piece, entry.width, entry.height),
                }
                for piece in (cut(entry.defects(), size, overlap) if size else entry.defects())
                if piece.cls in classes
            ],
        }
        for index, entry in enumerate(dataset.entries)
    ]


def find_dataset(name: str, images: Path | None = None) -> Dataset:
    """The dataset that a config's `DATASETS` entry names: one from `register_dataset`, or a file."""
    if name in DatasetCatalog and (registered := MetadataCatalog.get(name).get("damage_dataset")):
        return registered
    return load_dataset(dataset_file(name), images)


def dataset_file(name: str) -> Path:
    """A path as it is, and a bare name as NAME.json in `$DETECTRON2_DATASETS`, by default `datasets/`."""
    if name.lower().endswith(".json"):
        return Path(name)
    path = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), f"{name}.json")
    if not path.is_file():
        raise InputError(f"{path}: no such dataset. Make it with `convert`, or give --train FILE.json.")
    return path
