"""Whether two photos truly show the same place, judged by the grain all over their supposed overlap.

Identical piers, formwork, a date stamp or the printed marker give matching spots in photos of different
places. They never give the same pores and stains in the concrete between those spots.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Points
from damage_inst.io.photos import resized
from damage_inst.placing import homography
from damage_inst.placing.features import Grey
from damage_inst.placing.homography import Matrix, Size, mapped

FIT = 3.0  # pixels of the coarser copy that a cell may lie off the plane
_CELL = 32  # pixels a side
_SEARCH = 6  # pixels to either side in which a cell is looked for
_MOST_CELLS = 150
_LEAST_CELLS = 10
_ALIKE = 0.45  # a correlation; cells of unrelated grain reach about 0.3
_FLAT = 0.25  # grey levels of grain, under which a cell is sky, glare or deep shadow
_OF_GRAINY, _OF_ALL = 0.7, 0.5  # the shares of the cells that must agree
_LOOKS = 5


@dataclass(frozen=True)
class Overlap:
    """The cells of an overlap that agree, each as its middle in both copies."""

    here: Points
    there: Points
    cells: int  # how many were compared
    grainy: int  # how many of those have any grain

    @property
    def is_sure(self) -> bool:
        return len(self.here) >= max(_LEAST_CELLS, _OF_GRAINY * self.grainy, _OF_ALL * self.cells)

    @property
    def is_partial(self) -> bool:
        """Whether more agrees than chance would make."""
        return len(self.here) >= _LEAST_CELLS


_NONE = Overlap(np.zeros((0, 2)), np.zeros((0, 2)), 0, 0)


def check_overlap(here: Grey, there: Grey, guess: Matrix, near: Points) -> Overlap:
    """Compare two small copies where they would overlap.

    Args:
        here: One photo's copy.
        there: The other's.
        guess: Takes `here` to `there`, to within a few pixels at least around `near`.
        near: Points of `here` in the overlap.
    """
    zoom = float(np.median(homography.zoom(guess, near)))
    if zoom < 1:  # the comparison is made in the frame of the coarser
        found = _grow(there, here, np.linalg.inv(guess), 1 / zoom)
        return Overlap(found.there, found.here, found.cells, found.grainy)
    return _grow(here, there, guess, zoom)


def grain(grey: NDArray) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The fine detail of `grey` at one strength all over, whatever the light; and the strength that it had.

    A joint or a printed edge then weighs no more than the faint mottling beside it.
    """
    values = grey.astype(np.float32)
    detail = cv2.GaussianBlur(values, (0, 0), 1) - cv2.GaussianBlur(values, (0, 0), 2.5)
    strength = cv2.blur(np.abs(detail), (9, 9))
    return detail / (strength + _FLAT / 2), strength


def _grow(coarse: Grey, fine: Grey, guess: Matrix, zoom: float) -> Overlap:
    """Each look fits the map to the cells that agree, so that the next reaches further from them."""
    reduced = resized(fine, 1 / zoom)
    to_fine = homography.scaling(fine.shape[1] / reduced.shape[1], fine.shape[0] / reduced.shape[0])
    matrix, best, coarse_grain = np.linalg.inv(to_fine) @ guess, _NONE, grain(coarse)
    for _ in range(_LOOKS):
        found = _look(coarse_grain, reduced, matrix)
        if len(found.here) <= max(len(best.here), 5):
            break
        is_settled = len(found.here) >= 0.95 * found.cells
        best, matrix = found, cv2.findHomography(found.here, found.there)[0]
        if is_settled or matrix is None:
            break
    return Overlap(best.here, mapped(to_fine, best.there), best.cells, best.grainy)


def _look(own: tuple[NDArray, NDArray], other: Grey, matrix: Matrix) -> Overlap:
    detail, strength = own
    size, other_size = detail.shape[::-1], other.shape[::-1]
    middles = _cell_middles(size, other_size, matrix)
    if len(middles) < _LEAST_CELLS or abs(np.linalg.det(matrix)) < 1e-9:
        return _NONE
    reach = _CELL // 2 + _SEARCH
    origin = middles.min(axis=0) - reach
    frame = tuple(middles.max(axis=0) + reach - origin)
    to_frame = homography.shift(*-origin) @ np.linalg.inv(matrix)
    other_detail, other_strength = grain(homography.warped(other, to_frame, frame))

    here, shifts, grainy = [], [], 0
    for point in middles:
        cell, around = _square(point, _CELL // 2), _square(point - origin, reach)
        if max(strength[cell].mean(), other_strength[around].mean()) < _FLAT:
            continue
        grainy += 1
        if (offset := _offset(detail[cell], other_detail[around])) is not None:
            here.append(point)
            shifts.append(offset)
    if len(here) < 6:
        return _NONE
    points = np.array(here, float)
    moved = points + shifts
    correction, is_on_plane = cv2.findHomography(points, moved, cv2.RANSAC, FIT)
    if correction is None:
        return _NONE
    kept = is_on_plane[:, 0].astype(bool)
    return Overlap(points[kept], mapped(matrix, moved[kept]), len(middles), grainy)


def _cell_middles(size: Size, other_size: Size, matrix: Matrix) -> NDArray[np.intp]:
    """A grid over all that both pictures show, with cells that don't overlap."""
    reach = _CELL // 2 + _SEARCH
    x, y = (np.arange(reach, side - reach + 1, _CELL) for side in size)
    grid = np.stack(np.meshgrid(x, y), axis=2)
    points = grid.reshape(-1, 2)
    is_shared = homography.is_inside(mapped(matrix, points.astype(float)), other_size, reach)
    is_shared &= homography.depths(matrix, points.astype(float)) * np.linalg.det(matrix) > 0
    step = int(np.sqrt(is_shared.sum() / _MOST_CELLS)) + 1
    return grid[::step, ::step][is_shared.reshape(grid.shape[:2])[::step, ::step]]


def _square(point: NDArray, reach: int) -> tuple[slice, slice]:
    x, y = point
    return slice(y - reach, y + reach), slice(x - reach, x + reach)


def _offset(cell: NDArray, around: NDArray) -> tuple[float, float] | None:
    """Where `cell` is in `around`, from its middle and to a fraction of a pixel, if it is there."""
    scores = cv2.matchTemplate(around, cell, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    if best < _ALIKE or not (0 < x < 2 * _SEARCH and 0 < y < 2 * _SEARCH):
        return None
    return x - _SEARCH + peak(*scores[y, x - 1 : x + 2]), y - _SEARCH + peak(*scores[y - 1 : y + 2, x])


def peak(before: float, at: float, after: float) -> float:
    """Where the parabola through three neighbouring values is highest, from the middle one."""
    return float((after - before) / (2 * (2 * at - before - after) + 1e-9))
