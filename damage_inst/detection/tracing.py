"""Following a crack through a photo, from one point that a person gives to the next.

The course is the cheapest path, where a dark line costs little. Its width is read across it.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, Points, from_mask, unite
from damage_inst.io.photos import Pixels, resized

Plane = NDArray[np.float32]

_DETOUR = 0.4  # how far a crack may stray from the box of its two points, in distances between them
_LEAST_ROOM = 40  # pixels around that box
_MOST_SEARCHED = 130_000  # pixels; a larger window is searched reduced, and then along that course
_LINE_OCTAVES = 3  # lines are looked for at this many sizes, each twice the last
_LINE_BLUR = 1.3  # pixels
_DARKNESS_WEIGHT = 0.15  # of being darker than the surroundings, beside being a line
_LEAST_COST = 0.01  # of a step on the plainest crack, so that the shorter way still wins
_STEEPNESS = 2.0  # how fast the cost falls as a line gets plainer
_WIDEST = 120  # pixels
_STEADYING = 4  # pixels along the crack, over which its edges are averaged
_FRACTION_BITS = 4  # of the coordinates that OpenCV draws with


def search_window(points: Points, size: tuple[int, int]) -> Box:
    """The part of a photo of `size`, its width and height, that a trace through `points` looks at."""
    longest = max((math.dist(a, b) for a, b in pairwise(points)), default=0)
    (x0, y0), (x1, y1) = points.min(axis=0).astype(int).tolist(), points.max(axis=0).astype(int).tolist()
    return (
        Box(x0, y0, x1 + 1, y1 + 1).grown(max(round(_DETOUR * longest), _LEAST_ROOM)).within(Box(0, 0, *size))
    )


def trace_crack(pixels: Pixels, points: Points, cls: DamageClass, reach: float = 4) -> Defect:
    """The crack that runs through `points`.

    Args:
        pixels: The photo.
        points: Two or more, in order along the crack, counted from the photo's top left corner.
        cls: The class to give it.
        reach: How many pixels beside the crack a point may lie.
    """
    size = pixels.shape[1], pixels.shape[0]
    stops = [_snapped(pixels, point, reach) for point in np.clip(points - 0.5, 0, np.subtract(size, 1))]
    stretches = []
    for ends in map(np.array, pairwise(stops)):
        window = search_window(ends, size)
        grey = cv2.cvtColor(pixels[window.slices()], cv2.COLOR_RGB2GRAY)
        course = _course(grey, ends - window[:2])
        stretch = from_mask(cls, _stroke(grey, course), window.x0, window.y0)
        assert stretch is not None
        stretches.append(stretch)
    return unite(stretches)


def _snapped(pixels: Pixels, point: Points, reach: float) -> Points:
    """The place within `reach` of `point` that is most plainly on a dark line."""
    x, y = np.rint(point).astype(int).tolist()
    window = Box(x, y, x + 1, y + 1).grown(math.ceil(reach) + _LEAST_ROOM).within(Box.of(pixels))
    plainness = _plainness(cv2.cvtColor(pixels[window.slices()], cv2.COLOR_RGB2GRAY))
    rows, columns = np.ogrid[window.y0 : window.y1, window.x0 : window.x1]
    away = np.hypot(columns - x, rows - y) / max(reach, 1)
    row, column = np.unravel_index(
        np.argmax((plainness + 1e-6) * (1 - away**2 / 2) * (away <= 1)), away.shape
    )
    return np.array([column + window.x0, row + window.y0], float)


def _course(grey: NDArray[np.uint8], ends: Points) -> Points:
    """The centres of the pixels from one of `ends` to the other, along the darkest line."""
    scale = min(math.sqrt(_MOST_SEARCHED / grey.size), 1)
    # Lines are found at twice the size of the search, which keeps hairlines that it would blur away.
    finer = resized(grey, min(2 * scale, 1))
    plainness = _plainness(finer)
    if scale == 1:
        return _cheapest_path(plainness, ends)
    plainness = resized(cv2.dilate(plainness, None), scale * grey.shape[1] / finer.shape[1])
    zoom = np.divide(plainness.shape, grey.shape)[::-1]
    rough = (_cheapest_path(plainness, (ends + 0.5) * zoom - 0.5) + 0.5) / zoom - 0.5
    rough[[0, -1]] = ends
    half = math.ceil(3 / scale)
    places = _across(_evenly(rough, 2 / scale), half)
    strip = _plainness(_sampled(grey, places))
    columns, rows = _cheapest_path(strip, np.array([(half, 0), (half, len(strip) - 1)])).astype(int).T
    return places[rows, columns].astype(float)


def _plainness(grey: NDArray) -> Plane:
    """How much each pixel looks like the middle of a dark line, of any width. Shade makes no difference."""
    level = np.log(grey.astype(np.float32) + 20)
    plainness = np.zeros(grey.shape, np.float32)
    smooth = fine = cv2.GaussianBlur(level, (0, 0), _LINE_BLUR)
    for _ in range(_LINE_OCTAVES):
        xx, yy, xy = (cv2.Sobel(smooth, -1, *order, scale=0.25) for order in ((2, 0), (0, 2), (1, 1)))
        # The two curvatures differ across a line, and not in a pore.
        line = np.minimum(cv2.magnitude(xx - yy, 2 * xy), np.maximum(xx + yy, 0) * 2)
        plainness += cv2.resize(line, grey.shape[::-1])
        smooth = cv2.GaussianBlur(cv2.pyrDown(smooth), (0, 0), _LINE_BLUR * 0.7)
    surroundings = cv2.resize(cv2.GaussianBlur(smooth, (0, 0), 3), grey.shape[::-1])
    return plainness + _DARKNESS_WEIGHT * np.maximum(surroundings - fine, 0)


def _cheapest_path(plainness: Plane, ends: Points) -> Points:
    usual = float(plainness.mean()) + 1e-6
    cost = np.maximum((1 + plainness / usual) ** -_STEEPNESS, _LEAST_COST).astype(np.float32)
    start, end = np.clip(np.rint(ends), 0, np.subtract(cost.shape[::-1], 1)).astype(int).tolist()
    # With these weights, OpenCV's scissors are Dijkstra's search over our own costs.
    search = cv2.segmentation.IntelligentScissorsMB()
    search.setWeights(0, 0, 1)
    search.applyImageFeatures(np.zeros(cost.shape, np.uint8), np.zeros((*cost.shape, 2), np.float32), cost)
    search.buildMap(start)
    return search.getContour(end).reshape(-1, 2).astype(float)


def _evenly(course: Points, smoothing: float) -> Points:
    """`course` with a point each pixel, smoothed over `smoothing` pixels. Its ends stay where they are."""
    along = np.concatenate([[0], np.hypot(*np.diff(course, axis=0).T).cumsum()])
    stations = np.linspace(0, along[-1], max(round(along[-1]), 2))
    even = np.column_stack([np.interp(stations, along, axis) for axis in course.T])
    margin = math.ceil(3 * smoothing)
    padded = np.pad(even, ((margin, margin), (0, 0)), mode="reflect", reflect_type="odd")
    return _steadied(padded, smoothing)[margin:-margin]


def _steadied(values: NDArray, smoothing: float) -> NDArray:
    return cv2.GaussianBlur(values, (1, 2 * math.ceil(3 * smoothing) + 1), 0, sigmaY=smoothing)


def _across(course: Points, half: int) -> Plane:
    """(stations, 2 × half + 1, 2): the places on a line across each point of `course`."""
    tangents = _steadied(np.gradient(course, axis=0), _STEADYING)
    normals = tangents[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*tangents.T), 1e-6)[:, None]
    return (course[:, None] + np.arange(-half, half + 1)[:, None] * normals[:, None]).astype(np.float32)


def _sampled(grey: NDArray, places: Plane) -> Plane:
    return cv2.remap(grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)


def _edges(profiles: Plane) -> tuple[NDArray, NDArray]:
    """Where each row of `profiles` has risen halfway from its middle to its flanks: to the left and right."""
    half = profiles.shape[1] // 2
    floor = profiles[:, half - 1 : half + 2].min(axis=1, keepdims=True)
    sides = []
    for side in (profiles[:, half::-1], profiles[:, half:]):
        halfway = (floor + np.median(side[:, half // 2 :], axis=1, keepdims=True)) / 2
        sides.append(np.maximum((side[:, 1:] >= halfway).argmax(axis=1) + 0.5, 0.5))
    return sides[0], sides[1]


def _stroke(grey: NDArray[np.uint8], course: Points) -> NDArray[np.uint8]:
    """The mask of the dark line that `course` runs along."""
    course = _evenly(course, 1.5)
    typical = np.median(_sampled(grey, _across(course, _WIDEST)[::4]), axis=0, keepdims=True)
    left, right = _edges(typical)
    half = min(max(round(3 * float(left[0] + right[0])), 8), _WIDEST)
    places = _across(course, half)
    left, right = (_median_along(side) for side in _edges(_steadied(_sampled(grey, places), 1.5)))
    normals = places[:, half + 1] - places[:, half]
    centres = _steadied(course + normals * ((right - left) / 2)[:, None], 1)
    return _discs(centres, (left + right) / 2, grey.shape)


def _median_along(values: NDArray) -> NDArray:
    padded = np.pad(values, 2 * _STEADYING, mode="reflect")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, 4 * _STEADYING + 1), axis=1)


def _discs(centres: Points, radii: Sequence[float], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    mask = np.zeros(shape, np.uint8)
    centres = np.clip(centres, 0, np.subtract(shape[::-1], 1))
    fixed = np.rint(centres * 2**_FRACTION_BITS).astype(np.int32)
    cv2.polylines(mask, [fixed], False, 1, shift=_FRACTION_BITS)
    for centre, radius in zip(fixed.tolist(), radii, strict=True):
        # OpenCV fills half a pixel beyond the radius.
        cv2.circle(mask, centre, round((radius - 0.5) * 2**_FRACTION_BITS), 1, -1, shift=_FRACTION_BITS)
    return mask
