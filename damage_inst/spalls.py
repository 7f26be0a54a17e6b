"""The rule that makes flat paint and polygons agree: a spall includes its bars."""

from collections.abc import Sequence

import numpy as np

from damage_inst.classes import REBAR, SPALLING
from damage_inst.defect import (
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
    fills = [fill for bar in defects if bar.cls == REBAR for fill in _between_spalls(bar, spalls)]
    links = [
        (i, len(spalls) + j)
        for j, reach in enumerate(fill.widened(2) for fill in fills)
        for i, spall in enumerate(spalls)
        if shared_area(reach, spall)
    ]
    parts = spalls + fills
    groups = [group for group in linked_groups(len(parts), links) if group[0] < len(spalls)]
    whole = [unite([parts[i] for i in group]) for group in groups]
    return [*whole, *(defect for defect in defects if defect.cls != SPALLING)]


def _between_spalls(bar: Defect, spalls: Sequence[Defect]) -> list[Defect]:
    """The parts of `bar` that a disc twice its width can't reach without touching a spall."""
    radius = int(2 * distance_to(~np.pad(bar.mask, 1)).max()) + 2
    window = bar.box.grown(2 * radius + 1)
    spalled, steel = paint(spalls, window), paint([bar], window)
    if not spalled.any() or spalled[steel].all():
        return []
    closed = distance_to(distance_to(spalled) > radius) > radius
    score = max(spall.score for spall in spalls if all(spall.box.within(window).shape))
    return components(SPALLING, closed & steel & ~spalled, window.x0, window.y0, score)
