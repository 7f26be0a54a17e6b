"""Ignored regions for Mask R-CNN, whose losses are on boxes and so can't leave out pixels."""

from collections.abc import Sequence

from damage_inst.core.classes import IGNORED
from damage_inst.core.defect import Box, Defect, paint
from damage_inst.io.photos import Pixels


def blank_ignored(pixels: Pixels, defects: Sequence[Defect]) -> tuple[Pixels, list[Defect]]:
    """Black out the `IGNORED` regions among `defects`, like the padding, and cut them from the labels."""
    regions = [each for each in defects if each.cls == IGNORED]
    if not regions:
        return pixels, list(defects)
    ignored = paint(regions, Box.of(pixels))
    blanked = pixels.copy()
    blanked[ignored] = 0
    rest = (each.redrawn(each.mask & ~ignored[each.box.slices()], each.x, each.y) for each in defects)
    return blanked, [each for each in rest if each]
