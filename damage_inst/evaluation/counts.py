"""What is counted on one photo. Every reported figure is a ratio of these counts."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from typing import Any, Self

import numpy as np

from damage_inst.core import rle
from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, Mask, distance_to, nearby_pairs, paint, shared_area
from damage_inst.core.pieces import cut
from damage_inst.core.spalls import include_bars
from damage_inst.core.thinning import thin


@dataclass(frozen=True)
class Protocol:
    """How scores are taken. No model's config changes this."""

    piece_size: int = 128  # slender defects are counted in pieces of this size; 0 counts them whole
    coverage: float = 0.7  # the share of a mask that must lie in the other side's
    match_iou: float = 0.5  # for one-to-one matching
    tolerance: float = 4  # between centrelines, in pixels


def ratio(part: float, whole: float) -> float | None:
    """None where there is nothing to count."""
    return part / whole if whole else None


@dataclass(frozen=True)
class Tally:
    """How many predicted things are right, and how many true ones are found."""

    right: int = 0
    predicted: int = 0
    found: int = 0
    true: int = 0

    def __add__(self, other: Self) -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float | None:
        return ratio(self.right, self.predicted)

    @property
    def recall(self) -> float | None:
        return ratio(self.found, self.true)

    @property
    def iou(self) -> float | None:
        return ratio(self.found, self.true + self.predicted - self.right)

    @property
    def f1(self) -> float | None:
        return ratio(2 * self.found, self.true + self.found + self.predicted - self.right)


@dataclass
class ClassCounts:
    masks: Tally  # by coverage, in pieces
    matches: Tally  # one to one, whole
    pixels: Tally
    centreline: Tally
    false_defects: int  # predictions that touch no label of their class
    truth: list[dict[str, Any]] = field(repr=False)  # COCO annotations, for AP
    predictions: list[dict[str, Any]] = field(repr=False)


@dataclass
class PhotoCounts:
    name: str
    classes: dict[DamageClass, ClassCounts]
    background: Tally
    correct_pixels: int
    all_pixels: int


def count_photo(
    name: str,
    size: tuple[int, int],
    truth: Sequence[Defect],
    predictions: Sequence[Defect],
    classes: Sequence[DamageClass],
    protocol: Protocol,
) -> PhotoCounts:
    """Compare the two sides on `classes`; whatever else they hold is not scored."""
    truth, predictions, frame = include_bars(truth), include_bars(predictions), Box(0, 0, *size)
    any_true, any_predicted, wrong = (np.zeros(frame.shape, bool) for _ in range(3))
    counts = {}
    for cls in classes:
        true, predicted = [d for d in truth if d.cls == cls], [d for d in predictions if d.cls == cls]
        true_mask, predicted_mask = paint(true, frame), paint(predicted, frame)
        any_true |= true_mask
        any_predicted |= predicted_mask
        wrong |= true_mask ^ predicted_mask
        counts[cls] = ClassCounts(
            Tally(*_covered(predicted, true_mask, protocol), *_covered(true, predicted_mask, protocol)),
            _matches(true, predicted, protocol.match_iou),
            _pixels(true_mask, predicted_mask),
            _centrelines(true_mask, predicted_mask, protocol.tolerance) if cls.slender else Tally(),
            sum(not true_mask[d.box.slices()][d.mask].any() for d in predicted),
            [_for_ap(d, size) for d in true],
            [_for_ap(d, size) for d in predicted],
        )
    return PhotoCounts(name, counts, _pixels(~any_true, ~any_predicted), _count(~wrong), wrong.size)


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def _pixels(true: Mask, predicted: Mask) -> Tally:
    both = _count(true & predicted)
    return Tally(both, _count(predicted), both, _count(true))


def _covered(defects: Sequence[Defect], other_side: Mask, protocol: Protocol) -> tuple[int, int]:
    """How many masks lie far enough inside the other side, and how many there are."""
    masks = cut(defects, protocol.piece_size) if protocol.piece_size else defects
    shares = (_count(other_side[each.box.slices()] & each.mask) / each.area for each in masks)
    return sum(share >= protocol.coverage for share in shares), len(masks)


def _matches(true: Sequence[Defect], predicted: Sequence[Defect], min_iou: float) -> Tally:
    """Pair greedily, best IoU first."""
    both = [*true, *predicted]
    pairs = []
    for i, j in map(sorted, nearby_pairs(both)):
        if i < len(true) <= j:
            shared = shared_area(both[i], both[j])
            pairs.append((shared / (both[i].area + both[j].area - shared), i, j))
    taken: set[int] = set()
    for iou, i, j in sorted(pairs, reverse=True):
        if iou >= min_iou and not {i, j} & taken:
            taken |= {i, j}
    return Tally(len(taken) // 2, len(predicted), len(taken) // 2, len(true))


def _centrelines(true: Mask, predicted: Mask, tolerance: float) -> Tally:
    """Benz & Rodehorst's centreline IoU is this tally's `iou`."""
    true, predicted = thin(true), thin(predicted)
    if not true.any() or not predicted.any():
        return Tally(0, _count(predicted), 0, _count(true))
    right, found = distance_to(true)[predicted] <= tolerance, distance_to(predicted)[true] <= tolerance
    return Tally(_count(right), len(right), _count(found), len(found))


def _for_ap(defect: Defect, size: tuple[int, int]) -> dict[str, Any]:
    return {
        "segmentation": rle.encode(defect, *size),
        "area": defect.area,
        "score": defect.score,
        "iscrowd": 0,
    }
