"""One spot in two photos, made alike in place, size and sharpness, so that only the concrete differs."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box, Mask, Points
from damage_inst.io.photos import Pixels, resized
from damage_inst.measure.stations import median
from damage_inst.placing import homography
from damage_inst.placing.homography import Matrix, Size, mapped
from damage_inst.placing.overlap import grain, peak

_SEARCH = 8  # pixels by which the photos' own map may be off here
_ALIKE = 0.2  # the correlation of their grain, below which something hides the spot in one
_UNLIKE = 0.3  # the share of the surroundings' correlation under which the grain of a place is another
_MOST_GAIN = 1.4
_LEAST_SURROUNDINGS = 1500  # pixels
_MOST_BLUR = 3.0  # pixels; a photo that is this much softer than the other shows too little
_BLURS = (0, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 2.5, _MOST_BLUR)
_BANDS = (1, 2, 4)  # sigmas, between which lie the grain's fine and coarse detail


@dataclass(frozen=True)
class Sight:
    """A photo, with the map from its pixels to those of the photo that a defect is outlined in."""

    pixels: Pixels
    matrix: Matrix


@dataclass(frozen=True)
class Frame:
    """A part of the photo that a defect is outlined in."""

    matrix: Matrix  # from that photo's pixels
    size: Size

    @staticmethod
    def around(points: Points, zoom: float, margin: float) -> "Frame":
        """It holds `points`, at `zoom` times their size, with a `margin` of its own pixels."""
        origin = np.floor(points.min(axis=0) * zoom - margin)
        width, height = np.ceil(points.max(axis=0) * zoom + margin - origin).astype(int).tolist()
        return Frame(homography.shift(*-origin) @ homography.scaling(zoom), (width, height))

    def cut(self, sight: Sight) -> tuple[Pixels, Mask]:
        """What `sight` shows in it, and where it shows anything."""
        matrix, (width, height) = self.matrix @ sight.matrix, sight.pixels.shape[1::-1]
        corners = mapped(np.linalg.inv(matrix), homography.corners(self.size))
        x0, y0 = np.clip(corners.min(axis=0) - 4, 0, (width - 1, height - 1)).astype(int).tolist()
        x1, y1 = np.clip(corners.max(axis=0) + 4, (x0 + 1, y0 + 1), (width, height)).astype(int).tolist()
        part = sight.pixels[Box(x0, y0, x1, y1).slices()]
        zoom = float(homography.zoom(matrix, corners.mean(axis=0, keepdims=True))[0])
        small = resized(part, zoom) if zoom < 0.7 else part
        from_small = homography.shift(x0, y0) @ homography.scaling(
            *np.divide(part.shape[1::-1], small.shape[1::-1])
        )
        shown = np.zeros(self.size[::-1], np.uint8)
        edge = mapped(matrix @ homography.shift(x0, y0), homography.corners(part.shape[1::-1]))
        cv2.fillConvexPoly(shown, np.rint(edge - 0.5).astype(np.int32), 1)
        return homography.warped(small, matrix @ from_small, self.size, cv2.INTER_CUBIC), shown.view(bool)


@dataclass(frozen=True)
class Twins:
    own: Pixels  # from the photo that the defect is outlined in
    other: Pixels
    surroundings: Mask  # what both show, away from the defect
    is_same: Mask  # where their grain is
    gain: float  # how much more contrast the same grain has in `other`


def make_twins(own: Sight, other: Sight, frame: Frame, damage: Mask) -> Twins | None:
    """Both sights in `frame`. None unless the concrete around the `damage` there is plainly the same."""
    (first, first_shown), (second, second_shown) = frame.cut(own), frame.cut(other)
    around = cv2.erode((first_shown & second_shown & ~damage).view(np.uint8), np.ones((9, 9), np.uint8)).view(
        bool
    )
    if around.sum() < _LEAST_SURROUNDINGS or (offset := _offset(first, second, around)) is None:
        return None
    second, _ = Frame(homography.shift(*-offset) @ frame.matrix, frame.size).cut(other)
    likeness = _likeness(first, second)
    is_same = likeness > _UNLIKE * np.median(likeness[around])  # other damage nearby may have changed too
    around &= cv2.erode(is_same.view(np.uint8), np.ones((13, 13), np.uint8)).view(bool)
    if around.sum() < _LEAST_SURROUNDINGS:
        return None
    pictures, logs = [first, second], [brightness(first), brightness(second)]
    (first_fine, first_coarse), (second_fine, second_coarse) = strengths = [
        _strengths(e, around) for e in logs
    ]
    sharper = int(second_fine / second_coarse > first_fine / first_coarse)
    fine, coarse = strengths[1 - sharper]
    if (sigma := _blur_to(logs[sharper], around, fine / coarse)) is None:
        return None
    if sigma > 0.2:
        pictures[sharper] = cv2.GaussianBlur(pictures[sharper], (0, 0), sigma)
        strengths[sharper] = _strengths(brightness(pictures[sharper]), around)
    gain = strengths[1][1] / strengths[0][1]
    return Twins(pictures[0], pictures[1], around, is_same, float(np.clip(gain, 1 / _MOST_GAIN, _MOST_GAIN)))


def brightness(pixels: Pixels) -> NDArray[np.float32]:
    """As a logarithm, so that more light only adds to it."""
    return np.log(cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY) + 1)


def nearby(values: NDArray) -> NDArray[np.float32]:
    """Each of `values` averaged with those around it."""
    return cv2.GaussianBlur(values, (0, 0), 5)


def _likeness(first: Pixels, second: Pixels) -> NDArray[np.float32]:
    """The correlation of the two pictures' grain around each pixel."""
    own, other = (grain(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY))[0] for each in (first, second))
    return cv2.divide(nearby(own * other), cv2.sqrt(nearby(own**2) * nearby(other**2) + 1e-9))


def _offset(first: Pixels, second: Pixels, around: Mask) -> NDArray[np.float64] | None:
    """How far what `first` shows `around` the damage has moved in `second`."""
    own, other = (grain(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY))[0] * around for each in (first, second))
    scores = cv2.matchTemplate(np.pad(other, _SEARCH), own, cv2.TM_CCORR_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    if best < _ALIKE or not (0 < x < 2 * _SEARCH and 0 < y < 2 * _SEARCH):
        return None
    return np.array([x + peak(*scores[y, x - 1 : x + 2]), y + peak(*scores[y - 1 : y + 2, x])]) - _SEARCH


def _strengths(logs: NDArray[np.float32], around: Mask, blur: float = 0) -> tuple[float, float]:
    """Of the grain's fine and its coarse detail, after some more `blur`."""
    fine, middle, coarse = (cv2.GaussianBlur(logs, (0, 0), float(np.hypot(each, blur))) for each in _BANDS)
    return median(np.abs(fine - middle)[around]) + 1e-9, median(np.abs(middle - coarse)[around]) + 1e-9


def _blur_to(logs: NDArray[np.float32], around: Mask, ratio: float) -> float | None:
    """The blur that leaves `logs` with this `ratio` of fine detail to coarse."""
    ratios = []
    for blur in _BLURS:
        fine, coarse = _strengths(logs, around, blur)
        ratios.append(fine / coarse)
        if ratios[-1] <= ratio:
            return float(np.interp(ratio, ratios[::-1], _BLURS[: len(ratios)][::-1]))
    return None
