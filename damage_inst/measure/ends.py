"""The ends of a crack's branches: tips, where it stops, and junctions, where it meets another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from damage_inst.core.defect import Points
from damage_inst.measure.centreline import Branch, step_lengths
from damage_inst.measure.stations import Flags, Indices, Stations, Values, median

Pixel = tuple[int, int]

_END_IN_WIDTHS = 0.6  # how far a tip's rounding, or the other branch at a junction, reaches along a branch
_JUNCTION_MARGIN = 3  # pixels more


def _ends(branches: Sequence[Branch]) -> Iterator[tuple[bool, Pixel, Indices]]:
    """For each end of each branch: whether it is a tip, its pixel, and the stations from there inwards."""
    start = 0
    for branch in branches:
        own = np.arange(start, start := start + len(branch.points))
        for is_tip, end, inwards in zip(branch.tips, (0, -1), (own, own[::-1]), strict=True):
            yield is_tip, _pixel(branch.points[end]), inwards


def _pixel(point: Points) -> Pixel:
    return round(point[0]), round(point[1])


def _widest_at_junctions(branches: Sequence[Branch], widths: Values) -> dict[Pixel, float]:
    """The usual width of the widest of the branches that meet at each."""
    widest: dict[Pixel, float] = defaultdict(float)
    for is_tip, place, inwards in _ends(branches):
        if not is_tip:
            widest[place] = max(widest[place], median(widths[inwards]))
    return widest


def without_twigs(branches: Sequence[Branch], widths: Values) -> Sequence[Branch]:
    """Drop the branches that never leave the crack, and join what they parted. `branches` if there are none.

    A thin outline on a wide crack can have such twigs, which only the photo's `widths` show to be too short.
    """
    widest = _widest_at_junctions(branches, widths)
    degrees = Counter(place for is_tip, place, _ in _ends(branches) if not is_tip)
    kept = []
    for branch in sorted(branches, key=lambda branch: len(branch.points)):
        root = _pixel(branch.points[-1 if branch.tips[0] else 0])
        # Of a fork at the crack's end, the longer prong stays.
        if sum(branch.tips) == 1 and degrees[root] > 2 and step_lengths(branch.points).sum() < widest[root]:
            degrees[root] -= 1
        else:
            kept.append(branch)
    return _joined(kept) if len(kept) < len(branches) else branches


def _joined(branches: Sequence[Branch]) -> list[Branch]:
    """With one branch wherever only two meet."""
    meeting: dict[Pixel, list[int]] = defaultdict(list)
    by_number = dict(enumerate(branches))
    for number, branch in by_number.items():
        for is_tip, end in zip(branch.tips, (0, -1), strict=True):
            if not is_tip:
                meeting[_pixel(branch.points[end])].append(number)

    def ending_at(place: Pixel, branch: Branch) -> Branch:
        if not branch.tips[1] and _pixel(branch.points[-1]) == place:
            return branch
        return Branch(branch.points[::-1], branch.tips[::-1])

    for place, numbers in meeting.items():
        if len(numbers) != 2 or numbers[0] == numbers[1]:
            continue
        kept, gone = numbers
        first, second = ending_at(place, by_number[kept]), ending_at(place, by_number.pop(gone))
        by_number[kept] = Branch(
            np.vstack([first.points, second.points[-2::-1]]), (first.tips[0], second.tips[0])
        )
        if not second.tips[0]:
            others = meeting[_pixel(second.points[0])]
            others[others.index(gone)] = kept
    return list(by_number.values())


def near_junctions(branches: Sequence[Branch], stations: Stations, widths: Values) -> Flags:
    """Where a line across one branch would run into another. Never everywhere."""
    junctions = [(place, inwards) for is_tip, place, inwards in _ends(branches) if not is_tip]
    widest = _widest_at_junctions(branches, widths)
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
