"""The scale that printed markers give: the plane that each lies in, and the distortion of the lens.

A lens that bends straight lines makes a marker look tilted, and a false tilt is a large error far from the
marker. So the distortion is fitted too. Two things show it: the marker's own edges bend, and a true tilt
shortens the marker by an amount that agrees with its perspective.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Points
from damage_inst.io.photos import Pixels
from damage_inst.measure.marker import CELLS
from damage_inst.measure.marker_edges import SQUARE, Edges, find_corners, find_edges, side_of
from damage_inst.measure.scale import Lens, Scale

Vector = NDArray[np.float64]

MIN_SIDE = 60  # pixels; a smaller marker can't fix the tilt
_MOST_MARKERS = 6
_STEPS = 6  # of Gauss and Newton's method, in each of two rounds
_OUTLIER = 4  # standard deviations, as under the edge of a shadow
_COVERAGE = 2  # standard deviations in a stated uncertainty
# What is expected before the fit, each as a standard deviation.
_DISTORTION = 0.025  # at the photo's corner
_OUT_OF_SQUARE = 0.002  # a printer's
_LEAST_EDGE_ERROR = 0.05  # pixels
_SHARED_ERROR = 3  # neighbouring points share their errors, so each counts for less
_KNOWN_FOCAL, _UNKNOWN_FOCAL = 0.04, 0.7  # of its logarithm
_KNOWN_AXIS, _UNKNOWN_AXIS = 0.02, 0.2  # from the photo's middle, in half diagonals: it may be a crop
_SHARED = 5  # unknowns ahead of each marker's eight: distortion, ink spread, focal length, and the axis


def find_marker(pixels: Pixels, size_mm: float, focal_px: float | None = None) -> Scale | None:
    """The scale of the plane that the largest marker lies in, with the origin at its top left corner.

    The scales of any other markers are its `others`.

    Args:
        pixels: The photo.
        size_mm: The side of the marker's black square.
        focal_px: The focal length in pixels, if the photo is known to be the camera's whole frame.
    """
    quads = [corners for corners in find_corners(pixels) if side_of(corners) >= MIN_SIDE][:_MOST_MARKERS]
    if not quads:
        return None
    view = _View(
        [find_edges(pixels, corners) for corners in quads], np.array(pixels.shape[1::-1]) / 2, focal_px
    )
    unknowns, covariance = view.fit()
    scales = []
    for index in range(len(quads)):
        own = np.array([0, *range(_SHARED + 8 * index, _SHARED + 8 * index + 8)])
        deviations = np.zeros((len(own), len(unknowns)))
        deviations[:, own] = np.linalg.cholesky(covariance[np.ix_(own, own)]).T
        variants = tuple(view.scale(unknowns + _COVERAGE * each, index, size_mm) for each in deviations)
        scales.append(replace(view.scale(unknowns, index, size_mm), variants=variants))
    return replace(scales[0], others=tuple(scales[1:]))


def is_on_marker(points: Points, scale: Scale, size_mm: float) -> bool:
    """Whether all `points` lie on one of the markers of `scale`, or on the white around it."""
    offsets = (np.abs(each.to_mm(points) / size_mm - 0.5) for each in (scale, *scale.others))
    return any((offset < 0.5 + 2 / CELLS).all() for offset in offsets)


@dataclass(frozen=True)
class _View:
    """The markers of one photo. Each one's unknowns are its corners, as a perfect lens would show them."""

    markers: Sequence[Edges]
    centre: Points
    focal_px: float | None

    @property
    def radius(self) -> float:
        return math.hypot(*self.centre)

    def fit(self) -> tuple[Vector, NDArray[np.float64]]:
        """The unknowns, and their covariance."""
        unknowns = np.concatenate([np.zeros(_SHARED), *(marker.corners.ravel() for marker in self.markers)])
        weights = np.full(sum(len(marker.seen) for marker in self.markers), 1.0)

        def residuals(trial: Vector) -> Vector:
            return np.concatenate([self._edge_errors(trial) * weights, self._surprises(trial)])

        unknowns, _ = _least_squares(residuals, unknowns)
        errors = self._edge_errors(unknowns)
        spread = max(1.5 * float(np.median(np.abs(errors))), _LEAST_EDGE_ERROR)
        weights = (np.abs(errors) < _OUTLIER * spread) / (_SHARED_ERROR * spread)
        return _least_squares(residuals, unknowns)

    def scale(self, unknowns: Vector, index: int, size_mm: float) -> Scale:
        corners = self.markers[index].corners
        homography = np.diag([size_mm, size_mm, 1]) @ np.linalg.inv(_to_photo(unknowns, index))
        homography /= homography[2] @ [*corners.mean(axis=0), 1]
        x, y = corners.mean(axis=0).tolist()
        origin = f"{size_mm:g} mm marker"
        return Scale(homography, origin, size_mm / side_of(corners), self._lens(unknowns), anchor=(x, y))

    def _lens(self, unknowns: Vector) -> Lens:
        return Lens(centre=tuple(self.centre), k=unknowns[0] / self.radius**2)

    def _edge_errors(self, unknowns: Vector) -> Vector:
        """How many pixels each point lies from its printed edge."""
        errors, lens = [], self._lens(unknowns)
        for index, marker in enumerate(self.markers):
            to_marker = np.linalg.inv(_to_photo(unknowns, index))
            places = cv2.perspectiveTransform(lens.straightened(marker.seen)[None], to_marker)[0]
            errors.append(((places - marker.places) * marker.lighter).sum(axis=1) * side_of(marker.corners))
        return np.concatenate(errors) - unknowns[1]

    def _surprises(self, unknowns: Vector) -> Vector:
        """How far the unknowns are from a usual camera that looks at squares, in standard deviations."""
        distortion, ink_spread, log_focal, *axis = unknowns[:_SHARED]
        focal_spread, axis_spread = (
            (_KNOWN_FOCAL, _KNOWN_AXIS) if self.focal_px else (_UNKNOWN_FOCAL, _UNKNOWN_AXIS)
        )
        surprises = [
            distortion / _DISTORTION,
            ink_spread,
            log_focal / focal_spread,
            *np.divide(axis, axis_spread),
        ]
        focal = (self.focal_px or 1.6 * self.radius) * math.exp(min(max(log_focal, -3), 3))
        x, y = self.centre + np.multiply(axis, self.radius)
        to_rays = np.array([[1, 0, -x], [0, 1, -y], [0, 0, focal]])
        for index in range(len(self.markers)):
            along, down = (to_rays @ _to_photo(unknowns, index))[:, :2].T  # the marker's sides, in space
            unequal, askew = (along @ along - down @ down) / 2, along @ down
            surprises += [part / (along @ along) / _OUT_OF_SQUARE for part in (unequal, askew)]
        return np.array(surprises)


def _to_photo(unknowns: Vector, index: int) -> NDArray[np.float64]:
    """The homography from a marker's unit square to its corners. OpenCV's own is in single precision."""
    corners = np.column_stack([unknowns[_SHARED + 8 * index :][:8].reshape(4, 2), np.ones(4)]).T
    square = np.column_stack([SQUARE, np.ones(4)]).T
    to_corners, to_square = (
        each[:, :3] * np.linalg.solve(each[:, :3], each[:, 3]) for each in (corners, square)
    )
    return to_corners @ np.linalg.inv(to_square)


def _least_squares(
    residuals: Callable[[Vector], Vector], start: Vector
) -> tuple[Vector, NDArray[np.float64]]:
    """The unknowns with the least sum of squared `residuals`, and their covariance."""
    # SciPy has this, but is no dependency of the light install.
    unknowns, nudge = start, 1e-6
    for _ in range(_STEPS):
        now = residuals(unknowns)
        slopes = (
            np.column_stack([residuals(unknowns + step) - now for step in nudge * np.eye(len(start))]) / nudge
        )
        covariance = np.linalg.inv(slopes.T @ slopes + 1e-6 * np.eye(len(start)))
        step = covariance @ slopes.T @ now
        shorter = (unknowns - share * step for share in (1, 0.5, 0.2, 0.05))
        unknowns = next((trial for trial in shorter if np.sum(residuals(trial) ** 2) < now @ now), unknowns)
    return unknowns, covariance
