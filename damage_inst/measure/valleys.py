"""The close look across a crack: the valley that it makes in the brightness, at each station.

Nothing here picks a darkest sample or a first crossing. Each figure is a sum that changes smoothly with
the pixels, so that another crop or another JPEG of the same photo gives the same widths.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Points
from damage_inst.io.photos import Pixels
from damage_inst.measure.stations import Flags, Stations, Values, sample_across

Profiles = NDArray[np.float32]  # (stations, samples)

_SIDE = 18  # samples to either side of the middle
_GRID = np.linspace(-1, 1, 2 * _SIDE + 1, dtype=np.float32)  # in reaches
_SHOULDER = 6  # the outermost samples, which show the surface
_SHOULDERS = np.zeros((len(_GRID), 2), np.float32)  # takes a profile to the means of its two shoulders
_SHOULDERS[:_SHOULDER, 0] = _SHOULDERS[-_SHOULDER:, 1] = 1 / _SHOULDER
_MARGIN = 5.5  # pixels that a profile reaches beyond the crack's expected width, from its middle
_FLOOR = 0.25  # how far from the middle the floor is averaged, in widths
# Each of the valley's three widths is averaged over a range of its depth.
_RIM, _MIDDLE, _BOTTOM = (0.05, 0.45), (0.15, 0.85), (0.55, 0.95)
_LEAST_DEPTH = 6  # grey levels
_LEAST_GRAINS = 1.5  # and how many times the grain of the surface


@dataclass(frozen=True)
class Valleys:
    widths: Values  # at half the depth, so blur widens those of narrow cracks
    walls: Values  # the width near the rim less that near the bottom
    offsets: Values  # of its middle, along the normal
    depths: Values  # grey levels
    surfaces: Values  # the grey level beside it
    grains: Values  # the spread of that level
    found: Flags


def read_valleys(
    pixels: Pixels, stations: Stations, points: Points, normals: Points, expected: Values, is_light: bool
) -> Valleys:
    """The valleys around `points`, which are about `expected` pixels wide. A light crack is a ridge."""
    reach = (expected + _MARGIN).astype(np.float32)[:, None]
    # Three neighbours are averaged. They are sampled a third of a step apart, to place a wide crack's walls.
    aside = ((stations.index % 3 - 1) / (3 * _SIDE)).astype(np.float32)[:, None]
    single = sample_across(pixels, points, normals, (_GRID + aside) * reach, cv2.INTER_CUBIC)
    before, after = stations.span(0)
    grey = (single[before] + single + single[after]) / 3

    # The surface is a straight line through the two shoulders, so a gradient of light does no harm.
    moments = np.hstack([single @ _SHOULDERS, single**2 @ _SHOULDERS, np.ones_like(reach)])
    sums = stations.total(moments, 4 + expected / 2)
    left, right, left_square, right_square = (sums[:, :4] / sums[:, 4:]).T
    grains = np.sqrt(np.maximum(np.minimum(left_square - left**2, right_square - right**2), 0))
    surfaces, slopes = (left + right) / 2, (right - left) / (2 * _GRID[-_SHOULDER:].mean())
    darkness = surfaces.astype(np.float32)[:, None] + slopes.astype(np.float32)[:, None] * _GRID - grey
    if is_light:
        darkness = -darkness

    depths = _depths(darkness, reach, expected)
    is_deep = depths > np.maximum(_LEAST_DEPTH, _LEAST_GRAINS * grains)
    floors = stations.mean(depths, 2 + expected / 2, is_deep, _LEAST_DEPTH)
    widths, walls, offsets = _shape(darkness, reach, expected, floors)
    room = np.minimum(points + 0.5, np.array(pixels.shape[1::-1]) - 0.5 - points)  # to the photo's edges
    is_in_view = (room > np.abs(normals) * (expected[:, None] / 2 + 2)).all(axis=1)
    found = is_deep & is_in_view & (depths > floors / 2)
    return Valleys(widths, walls, offsets, depths, surfaces, grains, found)


def _depths(darkness: Profiles, reach: Profiles, expected: Values) -> Values:
    distances = np.abs(_GRID) * (reach / (_FLOOR * expected[:, None] + reach / _SIDE)).astype(np.float32)
    weights = np.maximum(1 - distances**2, 0)
    return np.einsum("ij,ij->i", darkness, weights) / weights.sum(axis=1)


def _shape(
    darkness: Profiles, reach: Profiles, expected: Values, floors: Values
) -> tuple[Values, Values, Values]:
    """Each valley's width, the spread of its walls, and the offset of its middle."""
    shares = darkness / floors.astype(np.float32)[:, None]
    # Past the middle half, darkness counts only while it is joined to the valley: a pore is no part of it.
    is_inner = np.abs(_GRID) * reach < expected.astype(np.float32)[:, None] / 4 + 0.5
    joined = np.where(is_inner, np.float32(1), shares)
    for half in (joined[:, _SIDE:], joined[:, _SIDE::-1]):
        np.minimum.accumulate(half, axis=1, out=half)
    shares = np.where(is_inner, shares, joined)
    rim, middle, bottom = (
        (shares.clip(low, high) - low) / (high - low) for low, high in (_RIM, _MIDDLE, _BOTTOM)
    )
    step = reach[:, 0].astype(float) / _SIDE
    count = middle.sum(axis=1)
    return step * count, step * (rim - bottom).sum(axis=1), reach[:, 0] * (middle @ _GRID) / (count + 0.1)


@dataclass(frozen=True)
class Slots:
    """What `read_valleys` makes of plain slots of rising width, under a Gaussian blur of 1 px."""

    true: Values
    widths: Values
    walls: Values


@cache
def blurred_slots() -> Slots:
    true = np.linspace(0.2, 10, 50)
    erf = np.vectorize(math.erf)
    widths = walls = np.hypot(true, 2)
    for _ in range(2):
        reach = (widths + _MARGIN).astype(np.float32)[:, None]
        darkness = erf((_GRID * reach + true[:, None] / 2) / 2**0.5)
        darkness = darkness + darkness[:, ::-1]
        widths, walls, _ = _shape(darkness, reach, widths, _depths(darkness, reach, widths))
    return Slots(true, widths, walls)
