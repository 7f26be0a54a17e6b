"""Sweeping the pixel threshold: precision-recall curves, ODS and OIS, and the threshold that scores best."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Mask, paint
from damage_inst.datasets.dataset import Dataset
from damage_inst.evaluation.tally import Tally, count, near, spread
from damage_inst.io.photos import Pixels

_STEPS = 100
THRESHOLDS = np.arange(1, _STEPS) / _STEPS  # a pixel is damage if its probability is above the threshold
Levels = NDArray[np.int64]  # (4, thresholds): a `Tally`'s right, predicted, found and true at each
Probabilities = Mapping[DamageClass, NDArray[np.floating]]  # each (height, width)


@dataclass(frozen=True)
class Sweep:
    """The figures are None where the truth holds no damage."""

    ods: float | None  # the F1 of the pooled pixels, at the one threshold that is best for the set
    ods_threshold: float | None
    ois: float | None  # the mean, over photos with damage, of the F1 at each photo's own best threshold
    ois_pooled: float | None  # the F1 of the pixels that are pooled at those thresholds, as in BSDS
    precision: list[float | None]  # at each of THRESHOLDS
    recall: list[float | None]


def count_levels(
    probabilities: NDArray[np.floating], truth: Mask, ignored: Mask | None = None, tolerance: float = 0
) -> Levels:
    """Count one class on one photo at every threshold.

    Args:
        probabilities: (height, width), from 0 to 1.
        truth: The class's labelled pixels.
        ignored: Pixels that count on neither side.
        tolerance: How far, in pixels, a predicted pixel and a true one may lie apart and still agree.
    """
    # The margin keeps a score of 0.3, which is a little more in binary, from passing the threshold 0.3.
    passed = (np.clip(probabilities, 0, 1) * _STEPS - 1e-4).astype(np.uint8)
    if ignored is not None:
        passed, truth = passed * ~ignored, truth & ~ignored
    right, found = passed[near(truth, tolerance)], spread(passed, tolerance)[truth]
    counts = [_above_each(each) for each in (right, passed[passed > 0], found)]
    return np.array([*counts, np.full(len(THRESHOLDS), count(truth))], np.int64)


def _above_each(passed: NDArray[np.uint8]) -> NDArray[np.int64]:
    """From how many thresholds each pixel passes, to how many pixels pass each threshold."""
    return np.bincount(passed, minlength=_STEPS)[::-1].cumsum()[::-1][1:]


def f1_scores(levels: NDArray) -> NDArray[np.float64]:
    """`Tally.f1` for (..., 4, thresholds) at once, with 0 where that is None."""
    right, predicted, found, true = np.moveaxis(levels.astype(np.float64), -2, 0)
    return 2 * right * found / np.maximum(right * true + found * predicted, 1)


def best_f1(levels: Levels) -> float | None:
    """A photo's F1 at its own best threshold, or None if it has no damage."""
    return float(f1_scores(levels).max()) if levels[3, 0] else None


def sweep(photos: Sequence[Levels]) -> Sweep:
    """The curve and its best points, from the `count_levels` of each photo of a set."""
    levels = np.array(photos)
    pooled = [Tally(*counts) for counts in levels.sum(axis=0).T.tolist()]
    curve = [tally.precision for tally in pooled], [tally.recall for tally in pooled]
    own_scores = [score for score in map(best_f1, photos) if score is not None]
    if not own_scores:
        return Sweep(None, None, None, None, *curve)
    scores = f1_scores(levels.sum(axis=0))
    tied = np.flatnonzero(scores == scores.max())
    best = tied[np.abs(THRESHOLDS[tied] - 0.5).argmin()]
    # Of tied thresholds the highest, at which a photo without damage has the fewest false pixels.
    own_best = len(THRESHOLDS) - 1 - f1_scores(levels)[:, ::-1].argmax(axis=1)
    at_own_best = Tally(*levels[np.arange(len(levels)), :, own_best].sum(axis=0).tolist())
    return Sweep(pooled[best].f1, float(THRESHOLDS[best]), fmean(own_scores), at_own_best.f1, *curve)


def best_thresholds(
    probabilities: Callable[[Pixels], Probabilities], datasets: Sequence[Dataset]
) -> dict[DamageClass, float]:
    """Each class's ODS threshold over the `datasets` that label it. One that never occurs gets none.

    `probabilities` gives a model's maps for a photo, as `Detector.probabilities` does.
    """
    levels: dict[DamageClass, list[Levels]] = defaultdict(list)
    for dataset in datasets:
        for entry in dataset.entries:
            maps, frame = probabilities(entry.pixels()), Box(0, 0, entry.width, entry.height)
            defects, ignored = entry.defects(), paint(entry.ignored(), frame)
            for cls in (cls for cls in dataset.classes if cls in maps):
                truth = paint((defect for defect in defects if defect.cls == cls), frame)
                levels[cls].append(count_levels(maps[cls], truth, ignored))
    sweeps = {cls: sweep(each) for cls, each in levels.items()}
    return {cls: each.ods_threshold for cls, each in sweeps.items() if each.ods and each.ods_threshold}
