"""Where predictions come from: a model, a COCO file, a folder of label files, or of probability maps."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass, find_class
from damage_inst.core.defect import Defect, components
from damage_inst.core.errors import InputError
from damage_inst.core.spalls import include_bars
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.formats.coco import load_predictions
from damage_inst.datasets.formats.mask_images import BLACK, MAX_VALUES, is_colour, open_mask, take_census
from damage_inst.datasets.legend import Legends
from damage_inst.datasets.load import load_labels
from damage_inst.datasets.matching import match_photos
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.sheet import Sheet
from damage_inst.detection.detector import Detector
from damage_inst.detection.models import load_model, model_file
from damage_inst.detection.spec import ModelSpec
from damage_inst.evaluation.sweep import Probabilities
from damage_inst.io.photos import find_photos

log = logging.getLogger(__name__)

_MAP_THRESHOLD = 0.5  # for the figures that need defects, where only probability maps are given


class Prediction(NamedTuple):
    defects: list[Defect]
    probabilities: Probabilities | None = None
    seconds: float | None = None  # that a model took, from pixels to defects


@dataclass(frozen=True)
class Contender:
    """What is scored."""

    predict: Callable[[Entry], Prediction]
    classes: Sequence[DamageClass]  # what it looks for
    swept: Literal["probabilities", "scores"] | None = None  # what its curves are drawn from
    spec: ModelSpec | None = None
    file: Path | None = None  # of a model


@dataclass(frozen=True)
class Truth:
    """The labels, and what the call says about them."""

    path: Path
    images: Path | str | None
    dataset: Dataset
    scored: Sequence[DamageClass]
    numbered: Sequence[str] = ()  # `N=name` for the values in predicted masks


def from_model(model: Path | str | Detector, device: str, tiled: bool) -> Contender:
    if isinstance(model, Detector):
        detector, file = model, None
    else:
        detector, file = load_model(model, device=device, tiled=tiled), model_file(model)
    return Contender(partial(_detect, detector), detector.spec.classes, "probabilities", detector.spec, file)


def _detect(detector: Detector, entry: Entry) -> Prediction:
    pixels = entry.pixels()
    start = time.perf_counter()
    sights = detector.look(pixels) if detector.spec.family == "dense" else ()
    defects = detector.candidates(pixels, sights).findings
    seconds = time.perf_counter() - start
    return Prediction(defects, detector.probabilities(pixels, sights), seconds)


def from_files(path: Path, truth: Truth) -> Contender:
    """The predictions in the file or folder `path`, for the photos of `truth`."""
    if path.suffix.lower() == ".json" and not path.is_dir():
        return _from_dataset(load_predictions(path, truth.path, truth.images), path, truth)
    images = find_photos(path) if path.is_dir() else []
    is_named = bool(truth.numbered or (images and Legends(path).of(path)))
    by_class = {} if is_named else _by_class(images, path, truth.scored)
    values = take_census([f for own in by_class.values() for f in own], binary=False).by_colour.keys() - {
        BLACK
    }
    is_grey = not any(map(is_colour, values))
    if is_grey and len(values) > 1 and not values <= set(range(MAX_VALUES)):  # neither binary nor indexes
        return _from_maps(by_class, path, truth)
    lone_class = [truth.scored[0].name] if len(truth.scored) == 1 and is_grey and not is_named else []
    photos = [entry.path for entry in truth.dataset.entries]
    loaded = load_labels(path, photos, classes=truth.numbered or lone_class, scores=True)
    return _from_dataset(loaded.dataset, path, truth)


def _by_class(
    images: Sequence[Path], folder: Path, classes: Sequence[DamageClass]
) -> dict[DamageClass, list[Path]]:
    """The images that may be a class's probabilities: those in its folder, or all for a lone class."""
    found = {cls: [f for f in images if find_class(f.relative_to(folder).parts[0], [cls])] for cls in classes}
    if len(classes) == 1 and not found[classes[0]]:
        return {classes[0]: list(images)}
    return found


def _from_dataset(predictions: Dataset, path: Path, truth: Truth) -> Contender:
    by_path = {entry.path: entry for entry in predictions.entries}
    index = PhotoIndex(by_path)
    paired: dict[Path, Entry] = {}
    for entry in truth.dataset.entries:
        if photo := entry.path if entry.path in by_path else index.find([str(entry.path.absolute())], path):
            paired[entry.path] = other = by_path[photo]
            if (other.width, other.height) != (entry.width, entry.height):
                raise InputError(f"{path}: has {photo.name} at another size than the truth has.")
    if len({id(entry) for entry in paired.values()}) < len(paired):
        raise InputError(f"{path}: one of its photos fits several of the truth's. Give them their folders.")
    _remark_on_absent(len(paired), path, truth)
    has_scores = any(each.score != 1 for entry in paired.values() for each in entry.annotations)

    def predict(entry: Entry) -> Prediction:
        defects = paired[entry.path].drawn() if entry.path in paired else []
        return Prediction(defects, _score_maps(defects, entry) if has_scores else None)

    return Contender(predict, predictions.classes, "scores" if has_scores else None)


def _remark_on_absent(present: int, path: Path, truth: Truth) -> None:
    if not present:
        raise InputError(f"{path}: has none of the truth's photos.")
    if absent := len({entry.path for entry in truth.dataset.entries}) - present:
        log.warning("%d photos are not in %s, and count as having no findings.", absent, path.name)


def _score_maps(defects: Sequence[Defect], entry: Entry) -> Probabilities:
    """Each pixel has the best score of the defects that cover it."""
    maps = {cls: np.zeros((entry.height, entry.width), np.float32) for cls in {d.cls for d in defects}}
    for defect in sorted(defects, key=lambda each: each.score):
        maps[defect.cls][defect.box.slices()][defect.mask] = defect.score
    for defect in include_bars(defects):  # and a bar has the score of the spall that it lies in
        under = maps[defect.cls][defect.box.slices()]
        under[defect.mask & (under == 0)] = defect.score
    return maps


def _from_maps(files: Mapping[DamageClass, Sequence[Path]], folder: Path, truth: Truth) -> Contender:
    photos = [entry.path for entry in truth.dataset.entries]
    file_of: dict[Path, dict[DamageClass, Path]] = {}
    for cls, own in files.items():
        sheets = [Sheet(file, (str(file),), lambda _: []) for file in own]
        for file, match in zip(own, match_photos(sheets, photos, folder, truth.path.parent), strict=True):
            if match.photo:
                file_of.setdefault(match.photo, {})[cls] = file
    _remark_on_absent(len(file_of), folder, truth)

    def predict(entry: Entry) -> Prediction:
        maps = {cls: _read_map(file, entry) for cls, file in file_of.get(entry.path, {}).items()}
        defects = [
            replace(region, score=float(plane[region.box.slices()][region.mask].mean()))
            for cls, plane in maps.items()
            for region in components(cls, plane > _MAP_THRESHOLD)
        ]
        return Prediction(defects, maps)

    return Contender(predict, [cls for cls, own in files.items() if own], "probabilities")


def _read_map(file: Path, entry: Entry) -> NDArray[np.float32]:
    """Grey of 8 or 16 bits, in which white is 1, or floats."""
    values = open_mask(file, by_index=False).pixels
    if values.shape[:2] != (entry.height, entry.width):
        raise InputError(f"{file}: is not the size of its photo, {entry.width}×{entry.height}.")
    white = 1 if values.dtype.kind == "f" else 255 if values.dtype == np.uint8 else 2**16 - 1
    return (values[..., 0] if values.ndim == 3 else values).astype(np.float32) / np.float32(white)
