"""Where a model looks: the scales at which a photo is viewed, and the tiles of each view."""

import math
from itertools import pairwise
from typing import NamedTuple

import cv2

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box
from damage_inst.detection.spec import ModelSpec
from damage_inst.io.photos import Pixels

STRIDE = 32  # networks take multiples of this
_SAME_VIEW = 1.3  # scales closer than this would show the model the same thing
_LARGEST_STEP = 4  # between two scales, so that no size of defect falls between them


class View(NamedTuple):
    scale: float
    classes: tuple[DamageClass, ...]


class Tile(NamedTuple):
    window: Box  # what the model is shown
    core: Box  # where its answer counts; the cores divide the view exactly


def plan_views(spec: ModelSpec, width: int, height: int) -> list[View]:
    """The views of a photo, from the whole of it to the finest."""
    longest = max(width, height)
    if not spec.tiled:
        return [View(spec.size / longest, spec.classes)]
    ratio = longest / spec.overview
    if ratio < _SAME_VIEW:
        return [View(max(spec.smallest / longest, 1), spec.classes)]
    steps = math.ceil(math.log(ratio, _LARGEST_STEP))
    views = [View(ratio ** (step / steps - 1), spec.classes) for step in range(steps)]
    fine = tuple(cls for cls in spec.classes if not spec.rule(cls).coarse)
    return [*views, View(1, fine)] if fine else views


def plan_tiles(width: int, height: int, size: int, margin: int) -> list[Tile]:
    """Cover a view with near-equal tiles of at most `size`, each seeing `margin` beyond its core."""
    frame = Box(0, 0, width, height)
    cores = [
        Box(x0, y0, x1, y1)
        for y0, y1 in _spans(height, size, margin)
        for x0, x1 in _spans(width, size, margin)
    ]
    return [Tile(core.grown(margin).within(frame), core) for core in cores]


def padded_to_square(tile: Pixels, size: int) -> Pixels:
    """With black to the right and below, as the papers' models are trained."""
    return cv2.copyMakeBorder(tile, 0, size - tile.shape[0], 0, size - tile.shape[1], cv2.BORDER_CONSTANT)


def _spans(length: int, size: int, margin: int) -> list[tuple[int, int]]:
    if length <= size:
        return [(0, length)]
    # Tiles start on the network's own grid, so that a pixel gets the same answer in any of them.
    cells, most = math.ceil(length / STRIDE), max((size - 2 * margin) // STRIDE, 1)
    count = math.ceil(cells / most)
    edges = [min(i * cells // count * STRIDE, length) for i in range(count + 1)]
    return list(pairwise(edges))
