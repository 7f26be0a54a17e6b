"""95% intervals, by a bootstrap that draws whole source photos, so that tiles and copies count once."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass, in_order
from damage_inst.evaluation.counts import PhotoCounts
from damage_inst.evaluation.summary import PURPOSES, RATIOS, photo_row
from damage_inst.evaluation.sweep import Levels, best_f1, f1_scores
from damage_inst.evaluation.tally import Tally

RESAMPLES = 2000
_MOST_WEIGHTS = 2**23  # held at once: 64 MB
_TAILS = (0.025, 0.975)

Key = tuple[str, ...]  # a figure's place in `metrics.json`, such as ("classes", "crack", "f1")
Samples = dict[Key, NDArray[np.float64]]  # each figure in each resample; NaN where it is undefined
Weights = NDArray[np.float64]  # (resamples, photos): how often each photo was drawn


def resample(photos: Sequence[PhotoCounts], sources: Sequence[Sequence[int]], seed: int = 0) -> Samples:
    """The headline figures of RESAMPLES sets that are drawn from `photos` with replacement.

    `sources` has the indexes of the photos of each source. One `seed` makes the same draws for every
    model, which pairs their samples. One source says nothing of the spread, so its samples are all NaN.
    """
    if len(sources) < 2:
        return {key: np.array([np.nan]) for key in weighted_figures(photos, np.ones((1, len(photos))))}
    batches = [weighted_figures(photos, weights) for weights in _draws(len(photos), sources, seed)]
    return {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]}


def _draws(photo_count: int, sources: Sequence[Sequence[int]], seed: int) -> Iterator[Weights]:
    source_of = np.zeros(photo_count, int)
    for number, indexes in enumerate(sources):
        source_of[list(indexes)] = number
    random, batch = np.random.default_rng(seed), max(_MOST_WEIGHTS // photo_count, 1)
    for start in range(0, RESAMPLES, batch):
        drawn = random.multinomial(
            len(sources), [1 / len(sources)] * len(sources), min(batch, RESAMPLES - start)
        )
        yield drawn[:, source_of].astype(np.float64)


def interval(samples: NDArray[np.float64]) -> list[float] | None:
    """The 2.5th and 97.5th percentiles of the samples that are defined."""
    defined = samples[~np.isnan(samples)]
    return np.quantile(defined, _TAILS, method="inverted_cdf").tolist() if len(defined) else None


def nested(figures: Mapping[Key, Any]) -> dict[str, Any]:
    """Each value at its key's place, in dicts within dicts."""
    root: dict[str, Any] = {}
    for (*path, last), value in figures.items():
        branch = root
        for name in path:
            branch = branch.setdefault(name, {})
        branch[last] = value
    return root


def look_up(figures: Mapping[str, Any] | None, key: Key) -> Any:
    """The value at `key` in dicts within dicts, or None."""
    value: Any = figures
    for name in key:
        value = value.get(name) if value else None
    return value


def weighted_figures(photos: Sequence[PhotoCounts], weights: Weights) -> Samples:
    """The headline figures for each row of `weights`. A row of ones gives those of `summarise`."""
    rows = [photo_row(photo) for photo in photos]
    samples: Samples = {
        ("overall", purpose, name): _mean([row[purpose][name] for row in rows], weights)
        for purpose in PURPOSES
        for name in RATIOS
    }
    classes = in_order(cls for photo in photos for cls in photo.classes)
    for cls in classes:
        samples |= {("classes", cls.name, *key): each for key, each in _class_samples(cls, photos, weights)}
    background = _pooled([photo.background for photo in photos], weights)
    ious, f1s = ([samples["classes", cls.name, name] for cls in classes] for name in ("iou", "f1"))
    samples["overall", "damage_iou"] = _mean_of_figures(ious)
    samples["overall", "mean_iou"] = _mean_of_figures([_figure(background, "iou"), *ious])
    samples["overall", "mean_f1"] = _mean_of_figures([_figure(background, "f1"), *f1s])
    correct, scored = (weights @ [(photo.correct_pixels, photo.all_pixels) for photo in photos]).T
    samples["overall", "accuracy"] = _ratio(correct, scored)
    return samples


def _class_samples(
    cls: DamageClass, photos: Sequence[PhotoCounts], weights: Weights
) -> Iterator[tuple[Key, NDArray[np.float64]]]:
    counts = [photo.classes[cls] for photo in photos]
    pixels = _pooled([each.pixels for each in counts], weights)
    yield ("iou",), _figure(pixels, "iou")
    yield ("f1",), _figure(pixels, "f1")
    yield ("tolerant", "f1"), _figure(_pooled([each.near_pixels for each in counts], weights), "f1")
    if cls.slender:
        yield ("cl_iou",), _figure(_pooled([each.centreline for each in counts], weights), "iou")
    masks = _pooled([each.masks for each in counts], weights)
    for name in RATIOS:
        yield ("segmentation", name), _figure(pixels, name)
        yield ("localization", name), _figure(masks, name)
    yield from _sweep_samples((), [each.levels for each in counts], weights)
    yield from _sweep_samples(("tolerant",), [each.near_levels for each in counts], weights)


def _sweep_samples(
    place: Key, photos: Sequence[Levels | None], weights: Weights
) -> Iterator[tuple[Key, NDArray[np.float64]]]:
    """Each resample chooses its own best threshold, as ODS does."""
    if levels := [each for each in photos if each is not None]:
        totals = np.tensordot(weights, np.array(levels, np.float64), axes=1)
        yield (*place, "ods"), np.where(totals[:, 3, 0] > 0, f1_scores(totals).max(axis=1), np.nan)
        yield (*place, "ois"), _mean([best_f1(each) for each in levels], weights)


def _pooled(tallies: Sequence[Tally], weights: Weights) -> list[Tally]:
    return [Tally(*row) for row in (weights @ [tally.counts for tally in tallies]).tolist()]


def _figure(tallies: Sequence[Tally], name: str) -> NDArray[np.float64]:
    return np.array([getattr(tally, name) for tally in tallies], np.float64)


def _ratio(parts: NDArray, wholes: NDArray) -> NDArray[np.float64]:
    return parts / np.where(wholes > 0, wholes, np.nan)


def _mean(values: Sequence[float | None], weights: Weights) -> NDArray[np.float64]:
    """Over the photos whose value is defined."""
    numbers = np.array(values, np.float64)
    return _ratio(weights @ np.nan_to_num(numbers), weights @ ~np.isnan(numbers))


def _mean_of_figures(figures: Sequence[NDArray[np.float64]]) -> NDArray[np.float64]:
    """Over the figures that are defined."""
    return _ratio(np.nansum(figures, axis=0), (~np.isnan(figures)).sum(axis=0))
