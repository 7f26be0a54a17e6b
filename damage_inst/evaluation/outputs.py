"""The files that `eval` writes for one contender."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from damage_inst.core.classes import DamageClass, in_order
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.formats.coco import save_dataset
from damage_inst.datasets.palette import Palette
from damage_inst.datasets.writers import painted_mask, write_palette
from damage_inst.evaluation.analysis_tables import analysis_tables, photo_table
from damage_inst.evaluation.plots import plot_curves
from damage_inst.evaluation.predictions import Prediction
from damage_inst.evaluation.tables import class_table, hadinata_table, kim_cho_table
from damage_inst.io.drawing import montage, overlay
from damage_inst.io.files import write_text
from damage_inst.io.photos import write_image

_MAX_PICTURES = 100
_TABLES = "table1_kim_cho table1_hadinata classes intervals thresholds confusion widths sizes comparison"
# Not every run writes each of these, and one that is left from an earlier run would pass for this run's.
_STALE = ["pictures/*.jpg", "precision_recall.p[nd][gf]", "metrics.json", "comparison.json", "photos.csv"]
_STALE += [f"{name}.{suffix}" for name in _TABLES.split() for suffix in ("md", "csv", "tex")]
_STALE_MASKS = ["masks/**/*.png", "probabilities/**/*.png"]


def remove_stale(folder: Path, masks_too: bool = False) -> None:
    for pattern in [*_STALE, *_STALE_MASKS] if masks_too else _STALE:
        for path in folder.glob(pattern):
            path.unlink()


class Outputs:
    """Writes to `folder` as `photo_count` photos are scored on `classes`; masks too if `save_masks`."""

    def __init__(
        self, folder: Path, photo_count: int, classes: Sequence[DamageClass], save_masks: bool
    ) -> None:
        self._folder, self._classes, self._save_masks = folder, classes, save_masks
        self._picture_step = -(-photo_count // _MAX_PICTURES)
        self._predicted: list[Entry] = []
        self._palette = Palette.load()
        remove_stale(folder, save_masks)

    def add(self, index: int, name: str, entry: Entry, prediction: Prediction) -> None:
        if index % self._picture_step == 0 and entry.path.is_file():
            self._draw(name, entry, prediction)
        if not self._save_masks:
            return
        size = entry.width, entry.height
        self._predicted.append(Entry.of(entry.path, *size, prediction.defects))
        write_image(
            self._folder / "masks" / f"{name}.png", painted_mask(prediction.defects, size, self._palette)
        )
        for cls, plane in (prediction.probabilities or {}).items():
            grey = np.rint(np.clip(plane, 0, 1) * 255).astype(np.uint8)
            write_image(self._folder / "probabilities" / folder_name(cls.name) / f"{name}.png", grey)

    def _draw(self, name: str, entry: Entry, prediction: Prediction) -> None:
        """Truth on the left and prediction on the right, as in Kim & Cho's figures 5 to 8."""
        pixels, ignored = entry.pixels(), entry.ignored()
        pictures = [
            overlay(pixels, [*ignored, *(defect for defect in side if defect.cls in self._classes)], 1024)
            for side in (entry.drawn(), prediction.defects)
        ]
        path = self._folder / "pictures" / f"{name.replace('/', '_')}.jpg"
        write_image(path, montage(pictures, ["Truth", "Prediction"], columns=2))

    def finish(self, name: str, metrics: Mapping[str, Any], looked_for: Sequence[DamageClass]) -> None:
        write_text(self._folder / "metrics.json", json.dumps(metrics, indent=1))
        tables = {
            "table1_kim_cho": kim_cho_table(metrics),
            "table1_hadinata": hadinata_table({"Score": metrics}),
            "classes": class_table(metrics),
            **analysis_tables(metrics),
        }
        for file, table in tables.items():
            table.save(self._folder, file)
        write_text(self._folder / "photos.csv", photo_table(metrics).csv())
        plot_curves(self._folder, {name: metrics})
        if self._save_masks:
            save_dataset(Dataset(in_order(looked_for), self._predicted), self._folder / "predictions.json")
            write_palette(self._folder / "masks", looked_for, self._palette)


def folder_name(name: str) -> str:
    """`name` as the name of one folder, on any system."""
    return re.sub(r'[\\/:*?"<>|]|^\.', "_", name)
