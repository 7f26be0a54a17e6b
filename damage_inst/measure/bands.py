"""The first look across a crack: at which size, and where, a band stands out from the surface beside it.

Every size from a hairline to 360 px is tried at every station, so the outline's own width decides nothing.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Points
from damage_inst.io.photos import Pixels
from damage_inst.measure.stations import Indices, Stations, Values, sample_across

_SIZES = 2 * np.sqrt(2) ** np.arange(16)  # pixels
_EVEN_WITHIN = 14  # samples lie a pixel apart this near the line, and ever farther apart beyond
_OFFSETS = (_EVEN_WITHIN * np.sinh(np.arange(-64, 65) / _EVEN_WITHIN)).astype(np.float32)
_STRIDE = 3  # every third station is looked at
_VEIL = 40  # grey levels added before the logarithm, so that noise in black is no contrast
_SIZE_HANDICAP = (_SIZES / _SIZES[0]) ** -0.1  # stains and shadows are wide, so a wide band must be plainer
_BRANCH_SAY = 0.5  # the weight of the whole branch in each station's choice of size
_LIGHT_HANDICAP = 2  # a dark line inside a white deposit is the crack
_MOTTLING = 0.1  # a contrast, as the logarithm of a ratio
_PLAIN = 0.15  # a contrast that the floor of a wide crack does not have
_MEMBER_IN_LINES, _MEMBER_IN_SLACKS = 14, 8  # such a band is wider than both the line and its outline


@dataclass(frozen=True)
class Band:
    offsets: Values  # of its middle, along each station's normal
    widths: Values  # to within a factor of about √2
    is_light: bool


def find_band(pixels: Pixels, stations: Stations, points: Points, normals: Points, slack: float) -> Band:
    """The band that covers `points`, or lies at most `slack` pixels to the side of them."""
    places = stations.index - stations.first
    is_looked_at = (places % _STRIDE == 0) | (stations.index == stations.last)
    looked_at = np.flatnonzero(is_looked_at)
    few = Stations.of(
        np.unique(stations.first[looked_at], return_counts=True)[1].tolist(), _STRIDE * stations.spacing
    )
    grey = sample_across(pixels, points[looked_at], normals[looked_at], _OFFSETS, cv2.INTER_NEAREST)
    trials = _trials(math.ceil(slack))
    brightness = np.log(grey + _VEIL)
    left, right = brightness @ trials.left, brightness @ trials.right
    dark, light = (np.minimum(sign * left, sign * right) * trials.weights for sign in (1, -1))
    dark_by_size, light_by_size = (np.maximum.reduceat(each, trials.starts, axis=1) for each in (dark, light))
    # The surface itself is mottled, so a band far wider than its outline must be plainer than that.
    mottling = _MOTTLING * np.clip(_SIZES / (2 * slack + 8) - 1, 0, 1)
    dark_by_size, light_by_size = dark_by_size - mottling, light_by_size - mottling
    dark_means, light_means = dark_by_size.mean(axis=0), light_by_size.mean(axis=0)
    handicaps = _handicaps(np.maximum(dark_means, light_means / _LIGHT_HANDICAP), slack)
    is_light = bool((light_means * handicaps).max() > _LIGHT_HANDICAP * (dark_means * handicaps).max())
    contrasts, by_size = (light, light_by_size) if is_light else (dark, dark_by_size)

    sizes = _choose_sizes(few, by_size * handicaps)
    best = np.where(trials.sizes == sizes[:, None], contrasts, -np.inf).argmax(axis=1)
    offsets = few.median(trials.middles[best], _SIZES[sizes] / 2, count=3)
    return Band(
        np.interp(stations.index, looked_at, offsets),
        np.interp(stations.index, looked_at, _SIZES[sizes]),
        is_light,
    )


def _choose_sizes(stations: Stations, by_size: NDArray[np.float64]) -> Indices:
    """At each station, the size with the best contrast over a stretch of twice that size or more."""
    running = np.vstack([np.zeros(len(_SIZES)), by_size.cumsum(axis=0, dtype=float)])
    steps = np.ceil(np.maximum(_SIZES, 9) / stations.spacing).astype(np.intp)
    first, stop, index = stations.first[:, None], stations.last[:, None] + 1, stations.index[:, None]
    before, after = np.maximum(index - steps, first), np.minimum(index + steps + 1, stop)
    columns = np.arange(len(_SIZES))
    nearby = (running[after, columns] - running[before, columns]) / (after - before)
    whole = (running[stations.last + 1] - running[stations.first]) / (stop - first)
    return (nearby + _BRANCH_SAY * whole).argmax(axis=1)


def _handicaps(contrasts: Values, slack: float) -> Values:
    """The weight of each size, given its mean contrast along the defect.

    A far wider band around a plain line is the column or the beam that the crack is in.
    """
    is_peak = contrasts > np.append(contrasts[1:], 0)  # a line of that size, and not part of a wider one
    plain = _SIZES[is_peak & (contrasts > _PLAIN)]
    is_member = max(_MEMBER_IN_LINES * plain.min(initial=np.inf), _MEMBER_IN_SLACKS * slack) < _SIZES
    return np.where(is_member, 0, _SIZE_HANDICAP)


@dataclass(frozen=True)
class _Trials:
    """The bands that are tried, in order of size."""

    left: NDArray[np.float32]  # (offsets, trials): takes a profile to its left shoulder less the band
    right: NDArray[np.float32]
    weights: NDArray[np.float32]  # a band nearer to the line wins a tie with a neighbouring pore
    middles: Values
    sizes: Indices
    starts: Indices  # the first trial of each size


@cache
def _trials(slack: int) -> _Trials:
    farthest = slack + 0.4 * _SIZES
    counts = np.minimum(np.ceil(farthest / np.maximum(_SIZES / 4, 1)), 12).astype(int)
    sizes = np.repeat(np.arange(len(_SIZES)), 2 * counts + 1)
    shares = np.concatenate([np.linspace(-1, 1, 2 * count + 1) for count in counts])
    middles, widths = shares * farthest[sizes], _SIZES[sizes]
    near, far = widths / 2 + np.maximum(widths / 5, 1), widths + 3
    band = _averaging(middles - widths / 2, middles + widths / 2)
    return _Trials(
        _averaging(middles - far, middles - near) - band,
        _averaging(middles + near, middles + far) - band,
        (1 - 0.25 * shares**2).astype(np.float32),
        middles,
        sizes,
        np.searchsorted(sizes, np.arange(len(_SIZES))),
    )


def _averaging(starts: Values, stops: Values) -> NDArray[np.float32]:
    """The matrix that takes a profile to its mean from each start to its stop."""
    edges = np.concatenate([[-np.inf], (_OFFSETS[1:] + _OFFSETS[:-1]) / 2, [np.inf]])[:, None]
    return (np.diff(np.clip(edges, starts, stops), axis=0) / (stops - starts)).astype(np.float32)
