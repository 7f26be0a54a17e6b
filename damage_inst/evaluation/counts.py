"""What is counted on one photo. Every reported figure comes from these counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from damage_inst.core import rle
from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, Mask, nearby_pairs, paint, shared_area
from damage_inst.core.pieces import cut
from damage_inst.core.spalls import include_bars
from damage_inst.datasets.specks import without_specks
from damage_inst.evaluation.slender import SizePair, count_centrelines, size_pairs
from damage_inst.evaluation.sweep import Levels, Probabilities, count_levels
from damage_inst.evaluation.tally import Tally, count, near


@dataclass(frozen=True)
class Protocol:
    """How scores are taken. No model's config changes this."""

    piece_size: int = 128  # slender defects are counted in pieces of this size; 0 counts them whole
    coverage: float = 0.7  # the share of a mask that must lie in the other side's
    match_iou: float = 0.5  # for one-to-one matching
    tolerance: float = 4  # between centrelines, in pixels
    pixel_tolerance: float = 2  # between a predicted pixel and a true one, for the tolerant figures


@dataclass
class ClassCounts:
    masks: Tally  # by coverage, in pieces
    matches: Tally  # one to one, whole
    pixels: Tally
    near_pixels: Tally  # within the pixel tolerance
    false_defects: int  # predictions that touch no label of their class
    truth: list[dict[str, Any]] = field(repr=False)  # COCO annotations, for AP
    predictions: list[dict[str, Any]] = field(repr=False)
    centreline: Tally = field(default_factory=Tally)  # this and the next two are for slender classes
    by_width: Sequence[Tally] = ()
    sizes: Sequence[SizePair] = ()
    levels: Levels | None = field(default=None, repr=False)  # these two need probabilities
    near_levels: Levels | None = field(default=None, repr=False)


@dataclass
class PhotoCounts:
    name: str
    classes: dict[DamageClass, ClassCounts]
    background: Tally
    correct_pixels: int
    all_pixels: int  # less the ignored ones
    confusion: Counter[tuple[DamageClass | None, DamageClass | None]]  # true, predicted; None is background


def count_photo(
    name: str,
    size: tuple[int, int],
    truth: Sequence[Defect],
    predictions: Sequence[Defect],
    classes: Sequence[DamageClass],
    protocol: Protocol,
    ignored: Sequence[Defect] = (),
    probabilities: Probabilities | None = None,
    with_sizes: bool = False,
) -> PhotoCounts:
    """Compare the two sides on one photo.

    Args:
        name: What the tables call the photo.
        size: Its width and height.
        truth: Its labels.
        predictions: What was found on it.
        classes: What is scored. Whatever else the two sides hold is not.
        protocol: How it is scored.
        ignored: Regions that count on neither side.
        probabilities: The maps of the predictions, for the threshold sweep. A class without one is all 0.
        with_sizes: Also measure slender defects, which takes about as long as all the rest.
    """
    frame = Box(0, 0, *size)
    unscored = paint(ignored, frame)
    truth = [d for d in include_bars(truth) if d.cls in classes]
    predictions = [d for d in include_bars(predictions) if d.cls in classes]
    # Outside this window both sides are background, and masks of the whole frame would be slow.
    boxes = [defect.box for defect in (*truth, *predictions)] or [Box(0, 0, 0, 0)]
    window = Box.around(boxes).grown(1).within(frame)
    counts, true_masks, predicted_masks = {}, {}, {}
    for cls in classes:
        true, predicted = (
            _Side([d for d in side if d.cls == cls], window, unscored) for side in (truth, predictions)
        )
        predicted.drop_leaks(true)
        true_masks[cls], predicted_masks[cls] = true.mask, predicted.mask
        counts[cls] = own = _count_class(cls, true, predicted, size, protocol)
        if cls.slender and with_sizes:
            own.sizes = size_pairs(true.defects, predicted.defects)
        if probabilities is not None:
            plane = probabilities[cls] if cls in probabilities else np.zeros(frame.shape, np.float32)
            whole = np.zeros(frame.shape, bool)
            whole[window.slices()] = true.mask
            own.levels = count_levels(plane, whole, unscored if ignored else None)
            own.near_levels = count_levels(
                plane, whole, unscored if ignored else None, protocol.pixel_tolerance
            )
    return _with_totals(name, counts, true_masks, predicted_masks, unscored.size - count(unscored))


class _Side:
    """One class of the truth or of the predictions, less the ignored pixels."""

    def __init__(self, defects: Sequence[Defect], window: Box, ignored: Mask) -> None:
        self.window = window
        self._mostly_ignored: list[Defect] = []
        kept = []
        for defect in defects:
            hidden = ignored[defect.box.slices()]
            rest = defect.redrawn(defect.mask & ~hidden, defect.x, defect.y) if hidden.any() else defect
            if rest:
                kept.append(rest)
                if 2 * rest.area < defect.area:
                    self._mostly_ignored.append(rest)
        self.mask = paint(kept, window)  # every pixel, specks included
        self.defects = without_specks(kept)

    def shared_with(self, defect: Defect) -> int:
        return count(self.mask[defect.box.slices(self.window.x0, self.window.y0)] & defect.mask)

    def drop_leaks(self, truth: "_Side") -> None:
        """A finding that only leaks out of an ignored region is no false defect. Its pixels still count."""
        leaks = {defect for defect in self._mostly_ignored if not truth.shared_with(defect)}
        self.defects = [defect for defect in self.defects if defect not in leaks]


def _count_class(
    cls: DamageClass, true: _Side, predicted: _Side, size: tuple[int, int], protocol: Protocol
) -> ClassCounts:
    both, true_area, predicted_area = (
        count(true.mask & predicted.mask),
        count(true.mask),
        count(predicted.mask),
    )
    near_true, reached = (near(side.mask, protocol.pixel_tolerance) for side in (true, predicted))
    counts = ClassCounts(
        masks=Tally(*_covered(predicted, true, protocol), *_covered(true, predicted, protocol)),
        matches=_matches(true.defects, predicted.defects, protocol.match_iou),
        pixels=Tally(both, predicted_area, both, true_area),
        near_pixels=Tally(
            count(predicted.mask & near_true), predicted_area, count(true.mask & reached), true_area
        ),
        false_defects=sum(not true.shared_with(defect) for defect in predicted.defects),
        truth=[_for_ap(defect, size) for defect in true.defects],
        predictions=[_for_ap(defect, size) for defect in predicted.defects],
    )
    if cls.slender:
        counts.centreline, counts.by_width = count_centrelines(
            true.mask, predicted.mask, reached, protocol.tolerance
        )
    return counts


def _with_totals(
    name: str,
    counts: dict[DamageClass, ClassCounts],
    true: Mapping[DamageClass, Mask],
    predicted: Mapping[DamageClass, Mask],
    scored_pixels: int,
) -> PhotoCounts:
    """Add what is counted over all classes at once."""
    # The confusion matrix needs one class a pixel: a bar or a crack, and not the spall around it.
    upwards = [None, *sorted(counts, key=lambda cls: cls.slender)]
    true_top = predicted_top = np.zeros((), np.uint16)
    wrong = np.zeros((), bool)
    for number, cls in enumerate(upwards):
        if cls:
            true_top = np.where(true[cls], np.uint16(number), true_top)
            predicted_top = np.where(predicted[cls], np.uint16(number), predicted_top)
            wrong = wrong | (true[cls] ^ predicted[cls])
    pairs = np.atleast_1d(true_top * len(upwards) + predicted_top)
    matrix = np.bincount(pairs[pairs > 0], minlength=len(upwards) ** 2).reshape(len(upwards), -1)
    matrix[0, 0] = agreed = scored_pixels - int(matrix.sum())
    background = Tally(agreed, int(matrix[:, 0].sum()), agreed, int(matrix[0].sum()))
    confusion = Counter({(upwards[i], upwards[j]): int(matrix[i, j]) for i, j in np.argwhere(matrix)})
    return PhotoCounts(name, counts, background, scored_pixels - count(wrong), scored_pixels, confusion)


def _covered(side: _Side, other: _Side, protocol: Protocol) -> tuple[int, int]:
    """How many of a side's masks lie far enough inside the other side, and how many there are."""
    masks = without_specks(cut(side.defects, protocol.piece_size)) if protocol.piece_size else side.defects
    return sum(other.shared_with(each) / each.area >= protocol.coverage for each in masks), len(masks)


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


def _for_ap(defect: Defect, size: tuple[int, int]) -> dict[str, Any]:
    return {
        "segmentation": rle.encode(defect, *size),
        "area": defect.area,
        "score": defect.score,
        "iscrowd": 0,
    }
