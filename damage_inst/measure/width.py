"""A crack's width, from the photo's brightness across it. docs/measuring.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box, Defect
from damage_inst.io.photos import Pixels
from damage_inst.measure.centreline import Branch, contains, resampled, smoothed, step_lengths

Values = NDArray[np.float64]  # one for each station of a branch

_LEVELS = (0.25, 0.5, 0.75)  # of the valley's depth
_MIN_DEPTH = 6  # grey levels
_MIN_WIDTH = 2.55  # pixels; anything narrower is only bounded
_MIN_WIDTH_TO_BLUR = 2.4  # below this, a darker crack and a wider one look the same
_GRAIN_SOFTNESS = 0.028  # what surface grain and JPEG add to the softness, found on drawn cracks
MOSTLY = 0.75  # a mean width is exact when this share of it is
_COMPASS = np.array([(math.cos(n * math.pi / 8), math.sin(n * math.pi / 8)) for n in range(16)])
_CHUNK = 256  # stations sampled at once


@dataclass(frozen=True)
class Widths:
    branch: Branch
    values: Values  # in pixels; NaN where nothing could be measured
    is_bound: NDArray[np.bool_]  # where the value is only an upper bound


class _Valleys(NamedTuple):
    """The dark valley at each station. Widths are NaN where there is none."""

    widths: NDArray[np.float64]  # (levels, stations)
    offsets: Values  # of its middle, along the normal
    depths: Values


def outline_widths(
    defect: Defect, branches: Sequence[Branch], mask_width: float, is_bound: bool
) -> list[Widths]:
    """Widths of the mask itself."""
    result = []
    for branch in branches:
        widest = mask_width * 2 ** _doublings(defect, branch, mask_width).max()
        step = max(0.25, widest / 64)
        offsets = np.arange(step / 2, 3 * widest + 4, step)[:, None]
        rays = (branch.points[:, None] + side * offsets * branch.normals[:, None] for side in (-1, 1))
        values = step * sum(
            np.logical_and.accumulate(contains(defect, ray), axis=1).sum(axis=1) for ray in rays
        )
        values = np.where(_near_junction(branch, mask_width) | (values == 0), np.nan, values)
        result.append(Widths(branch, values, np.full(len(values), is_bound)))
    return result


def profile_widths(
    pixels: Pixels, defect: Defect, branches: Sequence[Branch], mask_width: float
) -> list[Widths] | None:
    """Widths of the dark line under the mask, along that line. None if the photo shows no such line."""
    # The first look finds the crack inside its loose mask, and the second is square to the crack itself.
    branches = [_centred(pixels, defect, branch, mask_width) for branch in branches]
    valleys = [_valleys(pixels, defect, branch, mask_width) for branch in branches]
    for branch, valley in zip(branches, valleys, strict=True):
        valley.widths[:, _near_junction(branch, mask_width)] = np.nan
    widths = np.concatenate([valley.widths for valley in valleys], axis=1)
    found = np.isfinite(widths).all(axis=0)
    if found.mean() < 0.3:
        return None
    blur = _blur(widths[:, found])
    true, half_depth, _ = _blurred_slot()
    seen = widths[1]  # blur only ever widens this, so it is an upper bound
    sharp = np.where(seen < blur * half_depth[-1], blur * np.interp(seen / blur, half_depth, true), seen)
    is_bound = sharp < max(_MIN_WIDTH, _MIN_WIDTH_TO_BLUR * blur)
    values = np.where(is_bound | (1 - is_bound[np.isfinite(seen)].mean() < MOSTLY), seen, sharp)
    ends = np.cumsum([len(branch.points) for branch in branches])[:-1]
    return list(map(Widths, branches, np.split(values, ends), np.split(is_bound, ends)))


@cache
def _blurred_slot() -> tuple[Values, Values, Values]:
    """For slots of rising width under a Gaussian blur of 1: the width, half-depth width and softness."""
    true, x = np.linspace(0.2, 12, 60), np.linspace(0, 10, 201)
    erf = np.vectorize(math.erf)
    profiles = erf((x + true[:, None] / 2) / math.sqrt(2)) - erf((x - true[:, None] / 2) / math.sqrt(2))
    profiles /= _floors(profiles, profiles[:, 0])[:, None]
    wide, half, narrow = (np.array([2 * np.interp(-level, -p, x) for p in profiles]) for level in _LEVELS)
    return true, half, (wide - narrow) / half


def _blur(widths: NDArray[np.float64]) -> float:
    """The photo's blur here, from how soft the valley's walls are where it is widest."""
    wide, half, narrow = widths[:, widths[1] >= np.median(widths[1])]
    _, half_depth, softness = _blurred_slot()
    measured = float(np.median((wide - narrow) / half)) - _GRAIN_SOFTNESS
    if measured < softness[-1]:  # the walls are far apart, so each is a plain blurred edge
        return max(float(np.median(wide - narrow)) / 2.698, 0.3)
    return float(np.median(half) / np.interp(-measured, -softness, half_depth))


def _doublings(defect: Defect, branch: Branch, mask_width: float) -> NDArray[np.intp]:
    """At each station, how often the mask's mean width must be doubled to span the mask there."""
    counts, radius = np.zeros(len(branch.points), np.intp), 0.6 * (mask_width + 4)
    while (fits := contains(defect, branch.points[:, None] + radius * _COMPASS).all(axis=1)).any():
        # The disc fits neither at the ends of a wide stretch, nor where the centreline strays in it.
        around = np.ones(2 * math.ceil(2 * radius / max(step_lengths(branch.points).mean(), 1)) + 1, np.uint8)
        counts += cv2.dilate(fits.astype(np.uint8)[:, None], around[:, None])[:, 0]
        radius *= 2
    return counts


def _valleys(pixels: Pixels, defect: Defect, branch: Branch, mask_width: float) -> _Valleys:
    doublings = _doublings(defect, branch, mask_width)
    looks = [_valleys_within(pixels, branch, (mask_width + 4) * 2**n - 4) for n in range(doublings.max() + 1)]
    return _Valleys(*(np.choose(doublings, part) for part in zip(*looks, strict=True)))


def _valleys_within(pixels: Pixels, branch: Branch, mask_width: float) -> _Valleys:
    reach = mask_width + 5
    step = max(0.5, reach / 48)
    offsets = step * np.arange(-math.ceil(reach / step), math.ceil(reach / step) + 1)
    profiles = _sample(pixels, branch.points[:, None] + offsets[:, None] * branch.normals[:, None])
    profiles = cv2.blur(profiles, (1, 3))  # along the crack

    # The surface is a straight line through the two shoulders, so a gradient of light does no harm.
    shoulder = len(offsets) // 6
    left, right = np.median(profiles[:, :shoulder], axis=1), np.median(profiles[:, -shoulder:], axis=1)
    darkness = (
        left[:, None] + (right - left)[:, None] * (0.5 + offsets / (2 * offsets[-shoulder // 2])) - profiles
    )
    stations, columns = np.arange(len(profiles)), np.arange(len(offsets))
    # The darkest point under the mask; nearer to its middle wins a tie with a neighbouring pore.
    deepest = (darkness * np.clip(1.3 - np.abs(offsets) / (mask_width / 2 + 1.5), 0, 1)).argmax(axis=1)
    depths = _floors(darkness, darkness[stations, deepest])

    def walls(level: float) -> tuple[Values, Values]:
        excess = darkness - level * depths[:, None]
        before = np.where((excess < 0) & (columns < deepest[:, None]), columns, -1).max(axis=1)
        after = np.where((excess < 0) & (columns > deepest[:, None]), columns, len(columns)).min(axis=1)
        valid = (before >= 0) & (after < len(columns)) & (depths >= _MIN_DEPTH)

        def crossing(index: NDArray[np.intp]) -> Values:
            index = np.where(valid, index, 0)
            a, b = excess[stations, index], excess[stations, index + 1]
            return np.where(valid, offsets[index] + step * a / np.where(a == b, 1, a - b), np.nan)

        return crossing(before), crossing(after - 1)

    pairs = [walls(level) for level in _LEVELS]
    return _Valleys(np.array([right - left for left, right in pairs]), np.mean(pairs[1], axis=0), depths)


def _floors(darkness: NDArray[np.float64], darkest: Values) -> Values:
    """Each valley's depth. Its darkest sample is darker than its floor by the noise, so average near that."""
    weights = np.clip(0.15 - np.abs(darkness / np.maximum(darkest, 1e-6)[:, None] - 1), 1e-9, 0.05)
    return (darkness * weights).sum(axis=1) / weights.sum(axis=1)


def _sample(pixels: Pixels, points: NDArray[np.float64]) -> NDArray[np.float32]:
    """The grey value at each x, y on the last axis. Only the photo near them is touched."""
    frame, parts = Box.of(pixels), []
    points = np.clip(points, 0, (frame.x1 - 1, frame.y1 - 1)).astype(np.float32)
    for first in range(0, len(points), _CHUNK):
        chunk = points[first : first + _CHUNK]
        x, y, width, height = cv2.boundingRect(chunk.reshape(-1, 2))
        box = Box(x, y, x + width, y + height).grown(3).within(frame)
        grey = cv2.cvtColor(pixels[box.slices()], cv2.COLOR_RGB2GRAY).astype(np.float32)
        local = chunk - np.array(box[:2], np.float32)
        parts.append(cv2.remap(grey, local, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))
    return np.concatenate(parts)


def _centred(pixels: Pixels, defect: Defect, branch: Branch, mask_width: float) -> Branch:
    """Move the stations onto the valley, and drop those that the mask adds beyond the crack's tips."""
    valleys = _valleys(pixels, defect, branch, mask_width)
    found = np.isfinite(valleys.offsets) & ~_near_junction(branch, mask_width)
    if found.sum() < 3:
        return branch
    stations, spacing = np.arange(len(found)), float(step_lengths(branch.points).mean())
    shifts = running_median(np.interp(stations, stations[found], valleys.offsets[found]), 3)
    points = smoothed(branch.points + shifts[:, None] * branch.normals, 0.8)
    margin = min(math.ceil(mask_width / spacing), len(points) // 3)

    def beyond_tip(way: int) -> int:
        depths, widths, (x, y) = valleys.depths[::way], valleys.widths[1, found][::way], points[::way][0]
        if not branch.tips[::way][0] or min(x, y, pixels.shape[1] - 1 - x, pixels.shape[0] - 1 - y) < 1:
            return 0
        dark = np.argmax(depths[: margin + 1] >= np.median(depths[margin : 3 * margin + 1]) / 2)
        # A blunt tip is rounded, and the centreline ends in the middle of the rounding.
        return min(int(dark + np.median(widths[: margin + 1]) / 2 / spacing), margin)

    return Branch(resampled(points[beyond_tip(1) : len(points) - beyond_tip(-1)], spacing), branch.tips)


def _near_junction(branch: Branch, mask_width: float) -> NDArray[np.bool_]:
    """Where a line across one branch would run into another."""
    along = np.concatenate([[0], step_lengths(branch.points).cumsum()])
    return (~np.array(branch.tips)[:, None] & (np.array([along, along[-1] - along]) < mask_width)).any(axis=0)


def running_median(values: Values, window: int) -> Values:
    padded = np.pad(values, window // 2, mode="reflect" if len(values) > 1 else "edge")
    return np.sort(np.lib.stride_tricks.sliding_window_view(padded, window), axis=1)[:, window // 2]
