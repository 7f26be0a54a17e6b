"""From a width at every station to a defect's mean and maximum width, with their uncertainties."""

import math
from dataclasses import dataclass

import numpy as np

from damage_inst.measure.stations import Flags, Values, median
from damage_inst.measure.width import Widths

_MOST_IN_STEADY = 1.5  # what one station may add to the mean, in steadied widths
_SPREAD_IN_MEAN = 0.05  # the ends and junctions that are left out may differ from the rest
_SWELLING, _SWELLING_LENGTH = 2, 2  # times the usual width, for less than so many of its own widths
_SWELLING_MARGIN = 30  # pixels that steadying adds to that length
_MOSTLY = 0.75  # a width is exact when this share of its stations is


@dataclass(frozen=True)
class Width:
    value: float
    uncertainty: float | None  # plus or minus; a bound has none
    is_bound: bool  # the true width is at most `value`


@dataclass(frozen=True)
class Summary:
    mean: Width
    maximum: Width
    widest: int  # the station of the maximum
    steady: Values  # each station's width, averaged with those near it; NaN where none was measured


def summarise(widths: Widths, units: Values, scale_uncertainties: Values) -> Summary | None:
    """The mean and the maximum, or None if no width was measured.

    Args:
        widths: In pixels.
        units: What a pixel of width comes to at each station, such as millimetres.
        scale_uncertainties: What `units` may be off by at each station, as a share.
    """
    stations, measured = widths.stations, np.isfinite(widths.values)
    if not measured.any():
        return None
    in_pixels, reach = widths.steadied
    values, steady = widths.values * units, in_pixels * units

    def width(value: float, at: Flags, spread: float) -> Width:
        """`value`, which comes from the stations `at`. `spread` is the doubt that their differences leave."""
        error = float(((widths.uncertainties + 2 * widths.noise / np.sqrt(at.sum())) * units)[at].mean())
        from_scale = value * float(scale_uncertainties[at].mean())
        if widths.is_bound[at].mean() > 1 - _MOSTLY:
            return Width(value + math.hypot(error, from_scale), None, True)
        return Width(value, math.hypot(error, spread, from_scale), False)

    # The cap keeps a pore, or a stain that the crack runs through, from raising the mean.
    capped = np.minimum(values, _MOST_IN_STEADY * steady)[measured]
    mean = width(float(capped.mean()), measured, _SPREAD_IN_MEAN * float(capped.std()))
    widest = int(np.nanargmax(steady))
    is_near = (stations.first == stations.first[widest]) & measured
    is_near &= np.abs(stations.index - widest) * stations.spacing <= reach[widest]
    # Steadying takes the top off a peak, by about as much as the widths near it vary.
    near = np.sort(values[is_near])
    spread = float(near[3 * len(near) // 4] - near[len(near) // 4])
    if _is_swelling(widths, widest):
        spread = max(spread, steady[widest] - median(np.where(widths.is_bound, 0, values)[measured]))
    top = width(float(steady[widest]), is_near, spread)
    return Summary(mean, top if top.value >= mean.value else mean, widest, steady)


def _is_swelling(widths: Widths, widest: int) -> bool:
    """Whether the widest stretch is so sudden and short that it may be a hole in the crack's way."""
    steady, _ = widths.steadied
    usual, top = median(steady[np.isfinite(steady)]), steady[widest]
    length = (steady > (usual + top) / 2).sum() * widths.stations.spacing
    return bool(top > _SWELLING * usual and length < _SWELLING_LENGTH * top + _SWELLING_MARGIN)
