"""`eval`: a model or a file of predictions, against the truth."""

import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from damage_inst.core.arguments import Names, name_list
from damage_inst.core.classes import DamageClass, find_class
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.detection.detector import Detector
from damage_inst.detection.models import load_model
from damage_inst.evaluation.counts import Protocol, count_photo
from damage_inst.evaluation.summary import summarise
from damage_inst.evaluation.tables import class_table, hadinata_table, kim_cho_table
from damage_inst.io.drawing import montage, overlay
from damage_inst.io.files import claim_folder, label_names, write_text
from damage_inst.io.photos import write_image
from damage_inst.io.progress import track

log = logging.getLogger(__name__)

_MAX_PICTURES = 100


def evaluate(
    truth: Path | str,
    *,
    pred: Path | str | None = None,
    model: Path | str | Detector | None = None,
    out: Path | str | None = None,
    images: Path | str | None = None,
    classes: Names = (),
    piece_size: int = 128,
    tolerance: float = 4,
    device: str = "auto",
    tiled: bool = False,
) -> dict[str, Any]:
    """Score `pred` or `model` on the classes that `truth` labels, and return what `metrics.json` holds.

    With `out`, also write that file, the tables, and pictures of the truth beside the prediction.
    """
    if (pred is None) == (model is None):
        raise InputError("Give either --pred FILE.json or --model MODEL.")
    if piece_size < 0 or piece_size == 1 or tolerance < 0:
        raise InputError("--piece-size must be 0, or 2 or more, and --tolerance can't be negative.")
    dataset, protocol = load_dataset(truth, images), Protocol(piece_size=piece_size, tolerance=tolerance)
    scored = _scored_classes(dataset, name_list(classes), Path(truth))
    predict: Callable[[Entry], list[Defect]]
    if pred is not None:
        predictions = load_dataset(pred, images)
        predict, looked_for = (
            _stored_predictions(dataset, predictions, Path(pred)),
            tuple(predictions.classes),
        )
    else:
        detector = model if isinstance(model, Detector) else load_model(model, device=device, tiled=tiled)
        predict, looked_for = (lambda entry: detector(entry.pixels())), detector.spec.classes
    if missed := [cls.name for cls in scored if cls not in looked_for]:
        log.warning(
            "The predictions never hold %s, which counts as missed. --classes can leave it out.",
            ", ".join(missed),
        )
    if out:
        claim_folder(folder := Path(out), "eval")
        for stale in (folder / "pictures").glob("*.jpg"):
            stale.unlink()

    counts = []
    names = label_names([entry.path for entry in dataset.entries])
    for index, (entry, name) in enumerate(
        track(zip(dataset.entries, names, strict=True), "Scoring", len(names))
    ):
        sides = entry.drawn(), predict(entry)
        counts.append(count_photo(name, (entry.width, entry.height), *sides, scored, protocol))
        if out and index % -(-len(names) // _MAX_PICTURES) == 0 and entry.path.is_file():
            _draw(folder / "pictures" / f"{name.replace('/', '_')}.jpg", entry, sides, scored)
    metrics = summarise(counts, protocol)
    if pred is None:
        metrics["protocol"]["inference"] = json.loads(detector.spec.to_json())
    if out:
        write_text(folder / "metrics.json", json.dumps(metrics, indent=1))
        kim_cho_table(metrics).save(folder, "table1_kim_cho")
        hadinata_table({"Score": metrics}).save(folder, "table1_hadinata")
        class_table(metrics).save(folder, "classes")
    return metrics


def _scored_classes(truth: Dataset, names: Sequence[str], path: Path) -> list[DamageClass]:
    if not truth.entries or not truth.classes:
        raise InputError(f"{path}: holds no photos, or labels no class.")
    chosen = [find_class(name, truth.classes) for name in names]
    if None in chosen:
        raise InputError(f"{path}: does not label {names[chosen.index(None)]}, so that can't be scored.")
    return [cls for cls in truth.classes if cls in chosen or not names]


def _stored_predictions(truth: Dataset, predictions: Dataset, path: Path) -> Callable[[Entry], list[Defect]]:
    by_path = {entry.path: entry for entry in predictions.entries}
    index = PhotoIndex(by_path)
    paired: dict[Path, Entry] = {}
    for entry in truth.entries:
        if photo := index.find([str(entry.path.absolute())], path):
            paired[entry.path] = other = by_path[photo]
            if (other.width, other.height) != (entry.width, entry.height):
                raise InputError(f"{path}: has {photo.name} at another size than the truth has.")
    if not paired:
        raise InputError(f"{path}: has none of the truth's photos.")
    if len({id(entry) for entry in paired.values()}) < len(paired):
        raise InputError(f"{path}: one of its photos fits several of the truth's. Give them their folders.")
    if absent := len(truth.entries) - len(paired):
        log.warning("%d photos are not in %s, and count as having no findings.", absent, path.name)
    return lambda entry: paired[entry.path].drawn() if entry.path in paired else []


def _draw(
    path: Path, entry: Entry, sides: Sequence[Sequence[Defect]], classes: Sequence[DamageClass]
) -> None:
    """Truth on the left and prediction on the right, as in Kim & Cho's figures 5 to 8."""
    pixels = entry.pixels()
    pictures = [overlay(pixels, [defect for defect in side if defect.cls in classes], 1024) for side in sides]
    write_image(path, montage(pictures, ["Truth", "Prediction"], columns=2))
