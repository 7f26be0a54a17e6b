"""Making one crack of its stretches, where it fades for a while between them."""

import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box, Defect, Mask, Points, linked_groups, nearby_pairs, unite

Places = NDArray[np.int64]  # (n, 2): columns and rows

_LOOK_BACK = 24  # pixels of a stretch that give the direction of its end
_MOST_TURN = math.radians(50)  # between that direction and the way across the break
_LEAST_LEAN = 3  # pixels from a tip to the middle of what lies behind it; less, and it is a side or a speck


def link_ends(stretches: Sequence[Defect], reach: int, frame: Box) -> list[Defect]:
    """Unite stretches whose ends point at each other across at most `reach` pixels of `frame`.

    Cracks that run side by side stay apart, however near they are.
    """
    if not reach:
        return list(stretches)
    points = cache(pixel_points)
    parts, links = list(stretches), []
    for i, j in nearby_pairs(stretches, reach):
        a, b = stretches[i], stretches[j]
        window = a.box.grown(reach).within(b.box.grown(reach))
        tips = _nearest(_edge_within(a, window), _edge_within(b, window))
        # A break may be no longer than the stretch beyond it, or specks would draw cracks onward.
        longest = min(reach, max(a.mask.shape), max(b.mask.shape))
        if tips is None or math.dist(*tips) > longest:
            continue
        if _points_at(points(a), tips[0], tips[1]) and _points_at(points(b), tips[1], tips[0]):
            links += [(i, len(parts)), (j, len(parts))]
            parts.append(_bridge(a, tips, frame))
    return [unite([parts[i] for i in group]) for group in linked_groups(len(parts), links)]


def pixel_points(defect: Defect) -> Places:
    """Each pixel's column and row."""
    rows, columns = np.divmod(np.flatnonzero(defect.mask), defect.mask.shape[1])
    return np.column_stack([columns + defect.x, rows + defect.y])


def lie_in(places: Places, box: Box) -> Mask:
    return ((places >= box[:2]) & (places < box[2:])).all(axis=1)


def _edge_within(defect: Defect, window: Box) -> Points:
    edge = np.concatenate(defect.outlines)
    return edge[((edge >= window[:2]) & (edge <= window[2:])).all(axis=1)].astype(float)


def _nearest(first: Points, second: Points) -> Points | None:
    """The point of each that is nearest to the other, or None if either has none."""
    if not len(first) or not len(second):
        return None
    distances, partners = cv2.batchDistance(first.astype(np.float32), second.astype(np.float32), -1, K=1)
    best = distances.argmin()
    return np.array([first[best], second[partners[best, 0]]])


def _points_at(body: Places, tip: Points, target: Points) -> bool:
    behind = body[np.abs(body - tip).max(axis=1) <= _LOOK_BACK]
    lean, across = tip - 0.5 - behind.mean(axis=0), target - tip
    size = math.hypot(*lean)
    if size < _LEAST_LEAN or lean @ across < size * math.hypot(*across) * math.cos(_MOST_TURN):
        return False
    # Beside a line, the body spreads across the lean; behind an end, along it.
    offsets = behind - behind.mean(axis=0)
    return bool((offsets @ lean).std() > (offsets @ (lean[1], -lean[0])).std())


def _bridge(like: Defect, tips: Points, frame: Box) -> Defect:
    """A line between two pixel corners, thick enough to touch the pixels around each."""
    (left, top), (right, bottom) = (
        tips.min(axis=0).astype(int).tolist(),
        tips.max(axis=0).astype(int).tolist(),
    )
    box = Box(left, top, right, bottom).grown(1).within(frame)
    start, end = (tips - box[:2]).astype(int).tolist()
    line = cv2.line(np.zeros(box.shape, np.uint8), start, end, 1, thickness=2)
    bridge = like.redrawn(line, box.x0, box.y0)
    assert bridge is not None
    return bridge
