"""Specks: the stray pixels that JPEG, resizing and a shaky brush leave around real damage."""

from collections.abc import Sequence

import numpy as np

from damage_inst.core.defect import Defect, paint, unite

SMALLEST = 9  # pixels; a mark below 3×3 is a speck, if its photo has a larger one of its class
_REACH = 32  # pixels; a speck farther off would stretch its defect's box and extent


def without_specks(defects: Sequence[Defect]) -> list[Defect]:
    """Those of one photo's `defects` that count as defects of their own."""
    with_larger = {defect.cls for defect in defects if defect.area >= SMALLEST}
    return [defect for defect in defects if defect.area >= SMALLEST or defect.cls not in with_larger]


def attach_specks(defects: Sequence[Defect]) -> list[Defect]:
    """Make each speck a part of the nearest defect of its class, if one is near. No pixel is lost."""
    groups = {defect: [defect] for defect in without_specks(defects)}
    larger = list(groups)
    x0, y0, x1, y1 = np.array([defect.box for defect in larger]).reshape(-1, 4).T
    for speck in [defect for defect in defects if defect not in groups]:
        window = speck.box.grown(_REACH)
        near = np.flatnonzero((x0 < window.x1) & (x1 > window.x0) & (y0 < window.y1) & (y1 > window.y0))
        nearest, owner = np.inf, speck
        for defect in (larger[index] for index in near if larger[index].cls == speck.cls):
            rows, columns = np.nonzero(paint([defect], window))
            distance = np.hypot(rows - _REACH, columns - _REACH).min(initial=np.inf)
            if distance < nearest:
                nearest, owner = distance, defect
        groups.setdefault(owner, []).append(speck)
    return [unite(parts) for parts in groups.values()]
