"""Parting a finding along a line, and joining two."""

import cv2
import numpy as np

from damage_inst.core.defect import Defect, Points, as_bytes, components, paint, shared_area, unite
from damage_inst.core.errors import InputError
from damage_inst.detection.linking import pixel_points
from damage_inst.detection.tracing import trace_crack
from damage_inst.review.shapes import Canvas

_EDGE_POINTS = 2000  # of each outline, among which the nearest two are looked for


def without(defect: Defect, other: Defect) -> Defect | None:
    """What is left of `defect` outside `other`, if anything."""
    return defect.redrawn(defect.mask & ~paint([other], defect.box), defect.x, defect.y)


def split(defect: Defect, line: Points) -> list[Defect]:
    """The parts of `defect` on each side of the `line` between two points, the larger first.

    A winding crack may cross the line's extension again, so each piece goes to the side where it is cut.
    """
    ends = np.rint(line - 0.5 - (defect.x, defect.y)).astype(int).tolist()
    blade = cv2.line(np.zeros_like(as_bytes(defect.mask)), *ends, 1, thickness=2).view(bool)
    left = np.zeros_like(defect.mask)
    for piece in components(defect.cls, defect.mask & ~blade):
        sides, distances = _beside(pixel_points(piece) + np.array([defect.x, defect.y]) + 0.5, line)
        if sides[distances.argmin()]:
            left[piece.box.slices()] |= piece.mask
    is_parted = left.any() and (defect.mask & ~blade & ~left).any()
    if not is_parted:
        raise InputError("That line does not part the finding. Draw it right across.")
    rows, columns = np.nonzero(defect.mask & blade)
    left[rows, columns] = _beside(np.column_stack([columns + defect.x, rows + defect.y]) + 0.5, line)[0]
    halves = (defect.redrawn(mask, defect.x, defect.y) for mask in (left, defect.mask & ~left))
    return sorted(filter(None, halves), key=lambda half: -half.area)


def _beside(points: Points, line: Points) -> tuple[np.ndarray, np.ndarray]:
    """For each of `points`: whether it is left of `line`, and how far it is from it."""
    offsets, course = points - line[0], line[1] - line[0]
    along = np.clip(offsets @ course / max(course @ course, 1e-9), 0, 1)
    return offsets @ (course[1], -course[0]) > 0, np.hypot(*(offsets - along[:, None] * course).T)


def joined(defect: Defect, other: Defect, canvas: Canvas) -> Defect:
    """Both as one. Between two cracks, the gap is traced in the photo."""
    if not defect.cls.slender or shared_area(defect.widened(1), other):
        return unite([defect, other])
    ours, theirs = (_edge(each) for each in (defect, other))
    gaps = np.linalg.norm(ours[:, None] - theirs, axis=2)
    mine, yours = np.unravel_index(gaps.argmin(), gaps.shape)
    ends = np.array([ours[mine], theirs[yours]])
    bridge = trace_crack(canvas.pixels(), ends, defect.cls, reach=0)
    return unite([defect, other, bridge])


def _edge(defect: Defect) -> Points:
    """The centres of some of the pixels along the edge of `defect`."""
    contours, _ = cv2.findContours(as_bytes(defect.mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points = np.concatenate(contours)[:, 0] + np.array([defect.x, defect.y]) + 0.5
    return points[:: len(points) // _EDGE_POINTS + 1]
