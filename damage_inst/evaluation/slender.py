"""What is scored on slender classes alone: centrelines, recall by width, and errors of length and width."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from damage_inst.core.defect import Defect, Mask, distance_to, linked_groups, nearby_pairs, shared_area, unite
from damage_inst.core.thinning import thin
from damage_inst.evaluation.tally import Tally, count
from damage_inst.measure.centreline import step_lengths, trace

WIDTH_BANDS = ("1-2", "3-4", "5-8", "9-16", "17+")  # in pixels
_BAND_ENDS = (2, 4, 8, 16)


class Size(NamedTuple):
    length: float  # of the centreline, in pixels
    width: float  # the area over the length


class SizePair(NamedTuple):
    true: Size
    predicted: Size


def count_centrelines(
    true: Mask, predicted: Mask, reached: Mask, tolerance: float
) -> tuple[Tally, list[Tally]]:
    """Benz & Rodehorst's tally, whose `iou` is the centreline IoU, and a tally for each of WIDTH_BANDS.

    The latter count the true centreline, by the truth's width there, and how much of it lies in `reached`.
    """
    true_line, predicted_line = thin(true), thin(predicted)
    if not true_line.any():
        return Tally(predicted=count(predicted_line)), [Tally()] * len(WIDTH_BANDS)
    widths = 2 * distance_to(~true)[true_line] - 1
    bands, is_reached = np.searchsorted(_BAND_ENDS, widths), reached[true_line]
    by_width = [
        Tally(found=count(is_reached[bands == band]), true=count(bands == band))
        for band in range(len(WIDTH_BANDS))
    ]
    if not predicted_line.any():
        return Tally(true=count(true_line)), by_width
    right = distance_to(true_line)[predicted_line] <= tolerance
    found = distance_to(predicted_line)[true_line] <= tolerance
    return Tally(count(right), len(right), count(found), len(found)), by_width


def size_pairs(true: Sequence[Defect], predicted: Sequence[Defect]) -> list[SizePair]:
    """The sizes of each true defect that is found, and of what overlaps it.

    Defects that overlap in a chain count as one, so a crack that is found in three parts is compared whole.
    """
    both = [*true, *predicted]
    links = [
        (i, j)
        for i, j in map(sorted, nearby_pairs(both))
        if i < len(true) <= j and shared_area(both[i], both[j])
    ]
    return [
        SizePair(
            _size([both[i] for i in group if i < len(true)]),
            _size([both[i] for i in group if i >= len(true)]),
        )
        for group in linked_groups(len(both), links)
        if len(group) > 1
    ]


def _size(parts: Sequence[Defect]) -> Size:
    whole = unite(parts)
    branches, _ = trace(whole)
    length = max(sum(float(step_lengths(branch.points).sum()) for branch in branches), 1.0)
    return Size(length, whole.area / length)
