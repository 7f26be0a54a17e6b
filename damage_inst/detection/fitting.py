"""Fitting a head to samples.

Ridge regression on the features says how far each cell is of a class, and how far it is a false alarm. How
much those should count beside the network's own logits is then chosen on photos that it has not seen.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.detection.head import Correction
from damage_inst.detection.samples import STEP, Sample
from damage_inst.detection.spec import CELL

_RIDGE = 0.1  # as a share of each channel's own variance
_ALARM_WEIGHT = 4  # added to the weight of a false alarm's cell, which has 1 like any other


class Blend(NamedTuple):
    """A correction, in logits: so much for a cell's share, less so much for its alarm, less `offset`."""

    share: float
    alarm: float
    offset: float


# The first of each is taken where the photos can't tell.
NEW_CLASS = [Blend(10, 0, 10 * cut) for cut in (0.36, 0.3, 0.42, 0.24, 0.5)]
KNOWN_CLASS = [
    Blend(0, 0, 0),
    *(Blend(0, alarm, -alarm * cut) for alarm, cut in product((8, 24), (0, 0.1, 0.2))),
    *(
        Blend(gain, alarm, gain * cut)
        for gain, alarm, cut in product((3, 6, 12, 24), (0, 8, 24), (0.1, 0.2, 0.3, 0.4, 0.5))
    ),
]
VETO = Blend(0, 24, -24 * 0.35)  # for a class with no true example: it acts only where the alarm is plain
_CLEAR_GAIN = 0.01  # in IoU, by which another blend must beat the first


class Regression(NamedTuple):
    """From a cell's features to its share of one class, and to how far it is a false alarm for it."""

    weights: NDArray[np.float32]  # (channels, 2)
    biases: NDArray[np.float32]  # (2,)

    def correction(self, cls: DamageClass, blend: Blend) -> Correction:
        mix = np.array([blend.share, -blend.alarm], np.float32)
        return Correction(
            cls=cls.to_json(),
            weights=(self.weights @ mix).tolist(),
            bias=float(self.biases @ mix) - blend.offset,
            only_lowers=blend == VETO,
        )


@dataclass
class Moments:
    """The sums that least squares needs. They add up, so memory does not grow with the photos."""

    products: NDArray[np.float64]  # of the features, with a 1 after them
    targets: dict[DamageClass, NDArray[np.float64]]  # (channels + 1, 2): with each class's share and alarm

    @staticmethod
    def of(samples: Sequence[Sample]) -> "Moments":
        """Of `samples`, which have evidence of the same classes."""
        features = np.concatenate([each.features[each.counts] for each in samples])
        wanted = {
            cls: np.concatenate(
                [np.dstack([s.evidence[cls].share, s.evidence[cls].alarm])[s.counts] for s in samples]
            )
            for cls in samples[0].evidence
        }
        roots = np.sqrt(1 + _ALARM_WEIGHT * np.max([each[:, 1:] for each in wanted.values()], axis=0))
        weighted = np.column_stack([features, np.ones(len(features), np.float32)]) * roots
        targets = {cls: (weighted.T @ (each * roots)).astype(float) for cls, each in wanted.items()}
        return Moments((weighted.T @ weighted).astype(float), targets)

    def __add__(self, other: "Moments") -> "Moments":
        targets = {cls: each + other.targets[cls] for cls, each in self.targets.items()}
        return Moments(self.products + other.products, targets)


def regress(moments: Sequence[Moments]) -> dict[DamageClass, Regression]:
    """Each class's regression, from those of `moments` that know of it."""
    taught_by: dict[tuple[int, ...], list[DamageClass]] = {}
    for cls in dict.fromkeys(cls for each in moments for cls in each.targets):
        taught_by.setdefault(tuple(i for i, each in enumerate(moments) if cls in each.targets), []).append(
            cls
        )
    regressions = {}
    for indexes, classes in taught_by.items():  # nearly always one group, and so one system to solve
        products = np.sum([moments[i].products for i in indexes], axis=0)
        targets = np.hstack([np.sum([moments[i].targets[cls] for i in indexes], axis=0) for cls in classes])
        if not products[-1, -1]:  # every cell was to be ignored
            continue
        spread = np.maximum(products.diagonal() - products[-1] ** 2 / products[-1, -1], 0)
        solved = np.linalg.solve(products + np.diag(_RIDGE * spread + 1e-3), targets).astype(np.float32)
        for cls, own in zip(classes, np.hsplit(solved, len(classes)), strict=True):
            regressions[cls] = Regression(own[:-1], own[-1])
    return regressions


def try_blends(
    samples: Iterable[Sample], cls: DamageClass, regression: Regression, blends: Sequence[Blend]
) -> NDArray:
    """(blends, 2): the intersection and the union with the truth that each would give in `samples`."""
    counts = np.zeros((len(blends), 2))
    for sample in samples:
        evidence, zoom = sample.evidence[cls], CELL // STEP
        counted = sample.counts.repeat(zoom, 0).repeat(zoom, 1)
        cells = sample.features @ regression.weights + regression.biases
        share, alarm = cv2.resize(cells, counted.shape[::-1])[counted].T.copy()
        logits, truth = evidence.logits[counted], evidence.truth[counted]
        for row, blend in zip(counts, blends, strict=True):
            corrected = logits + blend.share * share - blend.alarm * alarm - blend.offset
            # Damage that stays above the threshold is still lost if it falls under the reporting line.
            for predicted in (corrected > 0, corrected > evidence.reporting_line):
                row += np.count_nonzero(predicted & truth), np.count_nonzero(predicted | truth)
    return counts


def best_blend(trials: Mapping[int, NDArray], blends: Sequence[Blend], without: int | None = None) -> Blend:
    """The best of `blends`, by what `try_blends` gave in each fold but the one numbered `without`."""
    counts = [each for fold, each in trials.items() if fold != without]
    if not counts:
        return blends[0]
    shared, united = np.sum(counts, axis=0).T
    ious = shared / np.maximum(united, 1)
    return blends[int(ious.argmax())] if ious.max() > ious[0] + _CLEAR_GAIN else blends[0]
