"""A slender defect's centreline, as smooth branches between its ends and junctions."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import REBAR
from damage_inst.core.defect import Defect, Mask, Points, as_bytes
from damage_inst.core.thinning import NEIGHBOURS, thin

SPACING = 1.5  # pixels between stations, where the mask is narrow
_SOLID = 0.55  # a mask that fills this share of the rectangle around it has no branches or bends to follow
_STUBBY = 3  # a crack's mask is a blob when it is less than this many times as long as wide
_COMPASS = np.array([(np.cos(turn), np.sin(turn)) for turn in np.arange(12) * np.pi / 6])

_Graph = dict[int, list[int]]  # each centreline pixel's neighbours, by flat index


@dataclass(frozen=True)
class Branch:
    points: Points  # evenly spaced, in the photo, with pixel centres at whole numbers
    tips: tuple[bool, bool]  # whether each end is free, and not at a junction


def step_lengths(points: Points) -> NDArray[np.float64]:
    return np.hypot(*(points[1:] - points[:-1]).T)


def smoothed(points: Points, sigma: float) -> Points:
    """Gaussian smoothing that leaves both ends, and any straight line, where they are."""
    reach = min(int(3 * sigma) + 1, len(points) - 1)
    padded = np.concatenate(
        [2 * points[0] - points[reach:0:-1], points, 2 * points[-1] - points[-2 : -reach - 2 : -1]]
    )
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), sigma, sigmaY=sigma)[reach : reach + len(points)]


def resampled(points: Points, spacing: float) -> Points:
    along = np.concatenate([[0], step_lengths(points).cumsum()])
    count = max(round(along[-1] / spacing), 1)
    stations = np.arange(count + 1) * (along[-1] / count)
    return np.column_stack([np.interp(stations, along, axis) for axis in points.T])


def trace(defect: Defect) -> tuple[list[Branch], float]:
    """The branches, without the spurs of a ragged outline, and the mask's mean width."""
    axis, breadth = _long_axis(defect)
    length = float(step_lengths(axis).sum())
    straight = [Branch(resampled(axis, max(SPACING, breadth / 16)), (True, True))], defect.area / length
    # Thinning a short, ragged patch gives a tree that is longer than the patch.
    if defect.area > _SOLID * length * breadth and (defect.cls == REBAR or length < _STUBBY * breadth):
        return straight
    skeleton = np.pad(thin(_without_pinholes(defect.mask)), 1)
    graph = _graph(skeleton)
    width = defect.area / len(graph)
    _prune(graph, _spur_limits(graph, skeleton.shape[1], defect, width))
    branches = []
    for path in _paths(graph):
        rows, columns = np.divmod(path, skeleton.shape[1])
        points = np.column_stack([columns + defect.x - 1.0, rows + defect.y - 1.0])
        tips = len(graph[path[0]]) == 1, len(graph[path[-1]]) == 1
        # Smoothing takes out the pixel staircase, which would add up to 8% to the length.
        points = _to_the_outline(smoothed(points, max(1.5, width / 4)), tips, defect, width)
        branches.append(Branch(resampled(points, max(SPACING, width / 16)), tips))
    return (branches, width) if branches else straight


def _without_pinholes(mask: Mask) -> Mask:
    """The mask with its small holes filled. Each would put a loop in the centreline."""
    contours, _ = cv2.findContours(as_bytes(mask), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    holes = [contour for contour in contours if 0 < cv2.contourArea(contour, oriented=True) < 50]
    return cv2.fillPoly(mask.astype(np.uint8), holes, 1).view(bool) if holes else mask


def _graph(skeleton: Mask) -> _Graph:
    flat, steps = skeleton.reshape(-1), NEIGHBOURS @ [skeleton.shape[1], 1]
    pixels = np.flatnonzero(flat)
    around = pixels[:, None] + steps
    linked = flat[around]
    # No diagonal link where two straight ones go the same way, or every bend would be a junction.
    linked[:, 1::2] &= ~(linked[:, 0::2] | np.roll(linked[:, 0::2], -1, axis=1))
    neighbours, ends = around[linked].tolist(), [0, *linked.sum(axis=1).cumsum().tolist()]
    return {pixel: neighbours[a:b] for pixel, (a, b) in zip(pixels.tolist(), pairwise(ends), strict=True)}


def _walk(graph: _Graph, start: int, towards: int, limit: float = np.inf) -> list[int]:
    path = [start, towards]
    while len(neighbours := graph[path[-1]]) == 2 and path[-1] != start and len(path) <= limit:
        path.append(neighbours[neighbours[0] == path[-2]])
    return path


def _paths(graph: _Graph) -> list[list[int]]:
    """Every link once, in paths between ends and junctions; then the closed loops."""
    paths: list[list[int]] = []
    arrivals: set[tuple[int, int]] = set()
    for start, neighbours in graph.items():
        for towards in neighbours if len(neighbours) != 2 else ():
            if (start, towards) not in arrivals:
                paths.append(path := _walk(graph, start, towards))
                arrivals.add((path[-1], path[-2]))
    seen = {pixel for path in paths for pixel in path}
    for start, neighbours in graph.items():
        if start not in seen and neighbours:
            paths.append(_walk(graph, start, neighbours[0]))
            seen.update(paths[-1])
    return paths


def _spur_limits(graph: _Graph, row_length: int, defect: Defect, width: float) -> dict[int, float]:
    """For each junction, how long a twig may be and still be a spur: about the mask's width there."""
    junctions = [pixel for pixel, neighbours in graph.items() if len(neighbours) > 2]
    rows, columns = np.divmod(np.array(junctions, int), row_length)
    places = np.column_stack([columns + defect.x - 1.0, rows + defect.y - 1.0])
    diameters = width * 1.25 ** np.arange(14)
    fits = contains(defect, places[:, None, None] + diameters[:, None, None] / 2 * _COMPASS).all(axis=2)
    limits = diameters[np.logical_and.accumulate(fits[:, :-1], axis=1).sum(axis=1)] + 2
    return dict(zip(junctions, limits.tolist(), strict=True))


def _prune(graph: _Graph, limits: dict[int, float]) -> None:
    longest = max(limits.values(), default=0)
    walks = [_walk(graph, tip, each[0], longest) for tip, each in graph.items() if len(each) == 1]
    spurs = [walk for walk in walks if len(walk) <= limits.get(walk[-1], 0)]
    for *spur, junction in spurs:
        if len(graph[junction]) > 1:
            graph[junction].remove(spur[-1])
            for pixel in spur:
                del graph[pixel]


def _to_the_outline(points: Points, tips: tuple[bool, bool], defect: Defect, width: float) -> Points:
    """Thinning eats half a width off each free end; put that back."""
    for is_tip in tips[::-1]:
        heading = points[-1] - points[max(len(points) - int(width) - 4, 0)]
        if is_tip and heading.any():
            ahead = points[-1] + np.arange(0.25, 2 * width + 2, 0.25)[:, None] * heading / np.linalg.norm(
                heading
            )
            inside = contains(defect, ahead)
            points = np.vstack([points, ahead[inside.argmin()]])
        points = points[::-1]
    return points


def contains(defect: Defect, points: NDArray) -> NDArray[np.bool_]:
    """Whether each x, y on the last axis lies in the defect."""
    pixels = np.floor(points + 0.5).astype(int)
    return defect.holds(pixels[..., 0], pixels[..., 1])


def _long_axis(defect: Defect) -> tuple[Points, float]:
    """The two ends of the long axis of the smallest rectangle around the mask, and its breadth."""
    corners = (np.concatenate(defect.outlines) - defect.box[:2]).astype(np.float32)
    centre, (a, b), degrees = cv2.minAreaRect(corners)
    angle = np.radians(degrees + 90 * (b > a))
    half = np.array([np.cos(angle), np.sin(angle)]) * max(a, b) / 2
    return np.array([-half, half]) + centre + (defect.x - 0.5, defect.y - 0.5), min(a, b)
