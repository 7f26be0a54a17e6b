"""The rule that makes flat paint and polygons agree: a spall includes its bars."""

from collections.abc import Sequence

import numpy as np

from damage_inst.core.classes import REBAR, SPALLING
from damage_inst.core.defect import (
    Box,
    Defect,
    components,
    distance_to,
    linked_groups,
    paint,
    shared_area,
    unite,
)


def include_bars(defects: Sequence[Defect]) -> list[Defect]:
    """Add to each spall the stretches of bar that it encloses or that cross it.

    The halves of a spall that a painted bar cut apart become one. The bars stay as they are.
    """
    spalls = [defect for defect in defects if defect.cls == SPALLING]
    if not spalls:
        return list(defects)
    x0, y0, x1, y1 = np.array([spall.box for spall in spalls]).T
    parts, links = list(spalls), []
    for bar in (defect for defect in defects if defect.cls == REBAR):
        radius = int(2 * distance_to(~np.pad(bar.mask, 1)).max()) + 2
        box = bar.box.grown(2 * radius + 1)
        near = np.flatnonzero((x0 < box.x1) & (x1 > box.x0) & (y0 < box.y1) & (y1 > box.y0)).tolist()
        for fill in _between_spalls(bar, [spalls[i] for i in near], radius, box):
            reach = fill.widened(2)
            links += [(i, len(parts)) for i in near if shared_area(reach, spalls[i])]
            parts.append(fill)
    groups = [group for group in linked_groups(len(parts), links) if group[0] < len(spalls)]
    whole = [unite([parts[i] for i in group]) for group in groups]
    return [*whole, *(defect for defect in defects if defect.cls != SPALLING)]


def _between_spalls(bar: Defect, spalls: Sequence[Defect], radius: int, window: Box) -> list[Defect]:
    """The parts of `bar` that a disc of `radius`, its width, can't reach without touching a spall."""
    spalled, steel = paint(spalls, window), paint([bar], window)
    if not spalled.any() or spalled[steel].all():
        return []
    closed = distance_to(distance_to(spalled) > radius) > radius
    score = max(spall.score for spall in spalls)
    return components(SPALLING, closed & steel & ~spalled, window.x0, window.y0, score)
