"""`eval`: models or files of predictions, against the truth."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from damage_inst.core.arguments import Names, Paths, name_list, path_list
from damage_inst.core.classes import RESERVED, DamageClass, find_class
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.datasets.sources import source_groups
from damage_inst.detection.detector import Detector
from damage_inst.detection.spec import TRAINED_ON_DIGITS, ModelSpec
from damage_inst.evaluation.analysis_tables import comparison_table
from damage_inst.evaluation.counts import Protocol, count_photo
from damage_inst.evaluation.intervals import Samples, interval, look_up, nested, resample
from damage_inst.evaluation.outputs import Outputs, folder_name, remove_stale
from damage_inst.evaluation.plots import plot_curves
from damage_inst.evaluation.predictions import Contender, Truth, from_files, from_model
from damage_inst.evaluation.summary import FORMAT_VERSION, summarise
from damage_inst.io.files import claim_folder, file_digest, label_names, write_text
from damage_inst.io.progress import track

log = logging.getLogger(__name__)

Model = Path | str | Detector
_MOST_TOLERANCE = 50  # pixels


@dataclass(frozen=True)
class _Score:
    metrics: dict[str, Any]
    samples: Samples
    costs: dict[str, float | None]


def evaluate(
    truth: Path | str,
    *,
    pred: Paths | None = None,
    model: Model | Sequence[Model] | None = None,
    out: Path | str | None = None,
    images: Path | str | None = None,
    classes: Names = (),
    piece_size: int = 128,
    tolerance: float = 4,
    pixel_tolerance: float = 2,
    source_pattern: str | None = None,
    save_masks: bool = False,
    device: str = "auto",
    tiled: bool = False,
) -> dict[str, Any]:
    """Score models and predictions on the classes that `truth` labels; see docs/metrics.md.

    Args:
        truth: The labels' COCO file.
        pred: Predictions: COCO files or results lists, or folders of masks, label files or probability maps.
        model: Run folders, checkpoints, ONNX files, `shipped`, or loaded detectors.
        out: A folder for `metrics.json`, the tables, the plots and the pictures.
        images: The photos' folder, where that is not the COCO files' own.
        classes: Score only these. As `N=name`, they also name the values of predicted masks.
        piece_size: Slender defects are counted in pieces of this many pixels; 0 counts them whole.
        tolerance: The distance allowed between centrelines, in pixels.
        pixel_tolerance: The distance allowed between a predicted pixel and a true one, in tolerant figures.
        source_pattern: A regular expression for the part of a name that tiles of one photo share.
        save_masks: Also write the predictions to `out`: as COCO, as masks and as probability maps.
        device: Where models run: `auto`, `cpu` or `cuda`.
        tiled: Run a model in tiles at full resolution, even if it would shrink the photo.

    Returns:
        What `metrics.json` holds; for several models or predictions, what `comparison.json` holds.
    """
    models = [model] if isinstance(model, Path | str | Detector) else list(model or ())
    files = [Path(each) for each in path_list(pred or ())]
    protocol = Protocol(piece_size=piece_size, tolerance=tolerance, pixel_tolerance=pixel_tolerance)
    folder = Path(out) if out else None
    _check_call(models, files, protocol, folder, save_masks)
    dataset, given = load_dataset(truth, images), name_list(classes)
    scored = _scored_classes(dataset, [name.rpartition("=")[2] for name in given], Path(truth))
    labels = Truth(Path(truth), images, dataset, scored, [name for name in given if "=" in name])
    sources = source_groups(dataset.entries, source_pattern)
    loaded = [*(from_model(each, device, tiled) for each in models), *(from_files(f, labels) for f in files)]
    contenders = dict(zip(_names([*models, *files]), loaded, strict=True))
    if folder:
        claim_folder(folder, "eval")
        remove_stale(folder)

    scores = {}
    for name, contender in contenders.items():
        own = folder / folder_name(name) if folder and len(contenders) > 1 else folder
        outputs = Outputs(own, len(dataset.entries), scored, save_masks) if own else None
        scores[name] = _score(name, contender, labels, sources, protocol, outputs)
    if len(scores) == 1:
        return scores.popitem()[1].metrics
    comparison = _compare(scores)
    if folder:
        write_text(folder / "comparison.json", json.dumps(comparison, indent=1))
        comparison_table(comparison).save(folder, "comparison")
        plot_curves(folder, comparison["models"])
    return comparison


def _check_call(
    models: Sequence[Model], files: Sequence[Path], protocol: Protocol, out: Path | None, save_masks: bool
) -> None:
    if not models and not files:
        raise InputError("Give either --pred FILE.json or --model MODEL, or several to compare them.")
    if protocol.piece_size < 0 or protocol.piece_size == 1 or not protocol.tolerance >= 0:
        raise InputError("--piece-size must be 0, or 2 or more, and --tolerance can't be negative.")
    if not 0 <= protocol.pixel_tolerance <= _MOST_TOLERANCE:
        raise InputError(f"--pixel-tolerance runs from 0 to {_MOST_TOLERANCE} pixels.")
    if save_masks and (out is None or any(file.resolve().is_relative_to(out.resolve()) for file in files)):
        raise InputError("--save-masks needs an --out folder, and one that does not hold the predictions.")


def _scored_classes(truth: Dataset, names: Sequence[str], path: Path) -> list[DamageClass]:
    if not truth.entries or not truth.classes:
        raise InputError(f"{path}: holds no photos, or labels no class.")
    names = [name for name in names if not find_class(name, RESERVED)]
    chosen = [find_class(name, truth.classes) for name in names]
    if None in chosen:
        raise InputError(f"{path}: does not label {names[chosen.index(None)]}, so that can't be scored.")
    return [cls for cls in truth.classes if cls in chosen or not names]


def _names(contenders: Sequence[Model]) -> list[str]:
    """A short name for each, and no two the same."""
    paths = [Path("model") if isinstance(each, Detector) else Path(each).absolute() for each in contenders]
    short = [path.name if path.is_dir() else path.stem for path in paths]
    for names in (short, [path.name for path in paths], [f"{p.parent.name}/{p.name}" for p in paths]):
        if len({name.casefold() for name in names}) == len(names):
            return names
    return [f"{name} {number}" for number, name in enumerate(short, start=1)]


def _score(
    name: str,
    contender: Contender,
    truth: Truth,
    sources: Sequence[Sequence[int]],
    protocol: Protocol,
    outputs: Outputs | None,
) -> _Score:
    if missed := [cls.name for cls in truth.scored if cls not in contender.classes]:
        log.warning(
            "%s never holds %s, which counts as missed. --classes can leave it out.", name, ", ".join(missed)
        )
    trained_on = _count_training_photos(name, contender.spec, truth.dataset) if contender.spec else None
    entries = truth.dataset.entries
    photos = label_names([entry.path for entry in entries])
    counts, seconds = [], []
    for index, entry in enumerate(track(entries, f"Scoring {name}", len(entries))):
        prediction = contender.predict(entry)
        counts.append(
            count_photo(
                photos[index],
                (entry.width, entry.height),
                entry.drawn(),
                prediction.defects,
                truth.scored,
                protocol,
                entry.ignored(),
                prediction.probabilities,
                with_sizes=True,
            )
        )
        if prediction.seconds is not None:
            seconds.append(prediction.seconds)
        if outputs:
            outputs.add(index, photos[index], entry, prediction)

    metrics = summarise(counts, protocol)
    samples = resample(counts, sources)
    metrics["intervals"] = nested({key: interval(each) for key, each in samples.items()})
    for group in sources:
        for index in group:
            metrics["photos"][index]["source"] = photos[group[0]]
    metrics["protocol"] |= {"source_photos": len(sources), "swept": contender.swept}
    if contender.spec:
        inference = json.loads(contender.spec.to_json())
        inference.pop("trained_on", None)
        metrics["protocol"] |= {"inference": inference, "photos_trained_on": trained_on}
    if outputs:
        outputs.finish(name, metrics, contender.classes)
    costs = {
        "megabytes": contender.file.stat().st_size / 1e6 if contender.file else None,
        "seconds_per_photo": median(seconds) if seconds else None,
    }
    return _Score(metrics, samples, costs)


def _count_training_photos(name: str, spec: ModelSpec, truth: Dataset) -> int | None:
    """How many of the truth's photos the model learnt from; None if it does not record that."""
    if not (digests := set(spec.trained_on)):
        return None
    seen = [entry.path for entry in truth.entries if file_digest(entry.path)[:TRAINED_ON_DIGITS] in digests]
    if seen:
        log.warning(
            "%s was trained on %d of these %d photos, such as %s, so it will do worse on new ones.",
            *(name, len(seen), len(truth.entries), seen[0].name),
        )
    return len(seen)


def _compare(scores: Mapping[str, _Score]) -> dict[str, Any]:
    (baseline, first), *others = scores.items()
    return {
        "format_version": FORMAT_VERSION,
        "baseline": baseline,
        "differences": {name: _differences(score, first) for name, score in others},
        "costs": {name: score.costs for name, score in scores.items()},
        "models": {name: score.metrics for name, score in scores.items()},
    }


def _differences(score: _Score, baseline: _Score) -> dict[str, Any]:
    """Both were resampled alike, so what makes a photo hard for both cancels."""
    differences = {}
    for key in (key for key in score.samples if key in baseline.samples):
        value, base = look_up(score.metrics, key), look_up(baseline.metrics, key)
        if value is not None and base is not None:
            bounds = interval(score.samples[key] - baseline.samples[key])
            differences[key] = {"value": value - base, "interval": bounds}
    return nested(differences)
