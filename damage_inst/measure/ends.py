"""The ends of a crack's branches: tips, where it stops, and junctions, where it meets another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from damage_inst.core.defect import Points
from damage_inst.measure.centreline import Branch, step_lengths
from damage_inst.measure.stations import Flags, Indices, Stations, Values

_END_IN_WIDTHS = 0.6  # how far a tip's rounding, or the other branch at a junction, reaches along a branch
_JUNCTION_MARGIN = 3  # pixels more


def _ends(branches: Sequence[Branch]) -> Iterator[tuple[bool, tuple[int, int], Indices]]:
    """For each end of each branch: whether it is a tip, its pixel, and the stations from there inwards."""
    start = 0
    for branch in branches:
        own = np.arange(start, start := start + len(branch.points))
        for is_tip, end, inwards in zip(branch.tips, (0, -1), (own, own[::-1]), strict=True):
            x, y = branch.points[end]
            yield is_tip, (round(x), round(y)), inwards


def near_junctions(branches: Sequence[Branch], stations: Stations, widths: Values) -> Flags:
    """Where a line across one branch would run into another. Never everywhere."""
    junctions = [(place, inwards) for is_tip, place, inwards in _ends(branches) if not is_tip]
    widest: dict[tuple[int, int], float] = defaultdict(float)  # of the branches that meet there
    for place, inwards in junctions:
        widest[place] = max(widest[place], np.sort(widths[inwards])[len(inwards) // 2])
    is_near = np.zeros(len(widths), bool)
    for place, inwards in junctions:
        is_near[inwards[: round((_END_IN_WIDTHS * widest[place] + _JUNCTION_MARGIN) / stations.spacing)]] = (
            True
        )
    return is_near & ~is_near.all()


def near_tips(branches: Sequence[Branch], points: Points, widths: Values) -> Flags:
    """Where a crack looks narrower than it is, because its tip is rounded."""
    along = np.concatenate([[0], step_lengths(points).cumsum()])
    is_near = np.zeros(len(points), bool)
    for is_tip, _, inwards in _ends(branches):
        if is_tip:
            is_near[inwards] |= np.abs(along[inwards] - along[inwards[0]]) < _END_IN_WIDTHS * widths[inwards]
    return is_near


def trimmed(branches: Sequence[Branch], points: Points, depths: Values, most: int) -> Points:
    """`points`, with those that an outline adds beyond a tip, `most` at most, pulled back onto that tip.

    The tip is where the valley's `depths` fall to half, so a blunt crack is measured to its very end.
    """
    points = points.copy()
    for is_tip, _, inwards in _ends(branches):
        margin = min(most, len(inwards) // 3)
        if not is_tip or not margin:
            continue
        near = depths[inwards[: 3 * margin + 1]]
        half = np.sort(near[margin:])[len(near[margin:]) // 2] / 2
        if inside := int(np.argmax(near[: margin + 1] >= half)):
            share = (half - near[inside - 1]) / (near[inside] - near[inside - 1])
            outer, inner = points[inwards[inside - 1 : inside + 1]]
            points[inwards[:inside]] = outer + share * (inner - outer)
    return points
