"""Kim & Cho's small overlapping boxes: cutting slender defects into pieces, and joining pieces."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, partial

import cv2
import numpy as np

from damage_inst.core.defect import (
    Box,
    Defect,
    as_bytes,
    components,
    distance_to,
    linked_groups,
    nearby_pairs,
    paint,
    unite,
)

_CELL = 32


def cut(defects: Iterable[Defect], size: int, overlap: float = 0.25) -> list[Defect]:
    """Cut slender defects along their course into boxes of at most `size` pixels a side.

    Neighbours share about `overlap` × `size` pixels of length. Other classes pass through whole.
    """
    if size < 2 or not 0 <= overlap < 1:
        raise ValueError("pieces need a size of 2 or more, and an overlap from 0 up to 1")
    shared = int(size * overlap)
    return [piece for d in defects for piece in (_cut(d, size, shared) if d.cls.slender else [d])]


def _cut(defect: Defect, size: int, shared: int) -> list[Defect]:
    """Slice across the longer side into equal bands, then cut each part of each band in turn."""
    length = max(defect.box.shape)
    if length <= size:
        return [defect]
    upright = defect.box.shape[0] == length
    count = math.ceil((length - shared) / (size - shared))
    starts = [i * (length - shared) // count for i in range(count + 1)]
    pieces = []
    for i in range(count):
        start, stop = starts[i], starts[i + 1] + shared
        band = defect.pixels[start:stop, :] if upright else defect.pixels[:, start:stop]
        # A part that only dips into the shared strip is whole in the neighbouring band.
        own_start = start + shared // 2 if i else 0
        own_stop = starts[i + 1] + shared // 2 if i < count - 1 else length
        for part in components(defect.cls, band, score=defect.score):
            first, last = (part.box.y0, part.box.y1) if upright else (part.box.x0, part.box.x1)
            if start + last > own_start and start + first < own_stop:
                dx, dy = (0, start) if upright else (start, 0)
                pieces += _cut(part.moved(defect.x + dx, defect.y + dy), size, shared)
    return pieces


def join(pieces: Sequence[Defect], gap: int = 0) -> list[Defect]:
    """Unite pieces of one class whose masks touch; slender ones also across `gap` pixels.

    A gap is bridged with a line, so that the defect has one centreline.
    """
    links, bridges = [], []
    cells = cache(partial(_cells, size=max(_CELL, gap + 1)))
    for i, j in nearby_pairs(pieces, gap + 1):
        a, b = pieces[i], pieces[j]
        window = a.box.grown(gap + 1).within(b.box.grown(gap + 1))
        if a.cls != b.cls:
            continue
        if (
            a.cls.slender and min(window.shape) > 8 * _CELL
        ):  # long cracks, whose boxes overlap far more than they do
            window = window.within(Box.around(cells(a) & cells(b) or [Box(0, 0, 0, 0)]))
        if (link := _link(a, b, window, gap if a.cls.slender else 0)) is not None:
            links.append((i, j))
            bridges += [(i, bridge) for bridge in link]
    links += [(i, len(pieces) + n) for n, (i, _) in enumerate(bridges)]
    parts = [*pieces, *(bridge for _, bridge in bridges)]
    return [unite([parts[i] for i in group]) for group in linked_groups(len(parts), links)]


def _cells(defect: Defect, size: int) -> set[Box]:
    """The squares of a grid that the defect lies in or next to."""
    rows, columns = np.divmod(np.flatnonzero(defect.mask), defect.box.shape[1])
    own = np.unique((columns + defect.x) // size + 1j * ((rows + defect.y) // size)).tolist()
    around = {
        (int(cell.real) + dx, int(cell.imag) + dy) for cell in own for dx in (-1, 0, 1) for dy in (-1, 0, 1)
    }
    return {Box(x * size, y * size, (x + 1) * size, (y + 1) * size) for x, y in around}


def _link(a: Defect, b: Defect, window: Box, gap: int) -> list[Defect] | None:
    """What it takes to connect two pieces: nothing, or a bridge. None if they are too far apart."""
    near_a, near_b = paint([a], window), paint([b], window)
    if not near_a.any() or not near_b.any():
        return None
    if cv2.dilate(as_bytes(near_a), np.ones((3, 3), np.uint8))[near_b].any():
        return []
    if gap == 0:
        return None
    distance = np.where(near_b, distance_to(near_a), np.inf)
    y, x = np.unravel_index(distance.argmin(), distance.shape)
    if distance[y, x] > gap + 1:
        return None
    rows, columns = np.nonzero(near_a)
    nearest = np.hypot(rows - y, columns - x).argmin()
    line = np.zeros(window.shape, np.uint8)
    cv2.line(line, (int(x), int(y)), (int(columns[nearest]), int(rows[nearest])), 1)
    return components(a.cls, line, window.x0, window.y0, min(a.score, b.score))
