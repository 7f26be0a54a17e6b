"""A crack's width at each station, from the brightness across it. docs/measuring.md gives the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from damage_inst.core.defect import Defect, Points
from damage_inst.io.photos import Pixels
from damage_inst.measure.bands import Band, find_band
from damage_inst.measure.blur import sharpened
from damage_inst.measure.centreline import SPACING, Branch, resampled, step_lengths
from damage_inst.measure.ends import near_junctions, near_tips, trimmed, without_twigs
from damage_inst.measure.filling import is_filled
from damage_inst.measure.stations import Flags, Stations, Values, median
from damage_inst.measure.valleys import Valleys, read_valleys

NO_LINE = "no line stands out in the photo"
FILLED = "a dark line runs inside a wider band: the crack is filled, chipped or stained"
LIGHT = "a light line: the crack is at most as wide as its filling"
TOO_FINE = "too fine for the photo to resolve, in whole or in part"

_LOOKS = 3  # each starts from the middles and widths that the one before found
_SETTLED = 0.15  # no third look is needed where the second changed every width by less than this share
_LEAST_FOUND = 0.55  # the share of stations that must show a valley; a rough surface's grain gives up to 0.45
_WIDEST = 400  # pixels
_LEAST_REACH = 15  # pixels to either side over which a width is steadied, or else its own size
_LEAST_SUPPORT = 0.8  # the share of that stretch that must be measured for it to stand alone


@dataclass(frozen=True)
class Widths:
    """A slender defect's widths in pixels, at every station of its branches in turn."""

    stations: Stations
    points: Points  # on the middle of the crack, with pixel centres at whole numbers
    normals: Points
    values: Values  # NaN where nothing could be measured
    uncertainties: Values  # plus or minus, for a mean over many stations
    noise: Values  # what one station's value may be off by, beyond that
    is_bound: Flags  # where the width is at most its value plus its uncertainty, and may be far less
    note: str | None = None  # why the widths are unknown, or bounds

    @cached_property
    def steadied(self) -> tuple[Values, Values]:
        """Each station's width, averaged with those near it; and how many pixels to either side those lie."""
        stations, measured = self.stations, np.isfinite(self.values)
        usual = median(self.values[measured])
        reach = np.maximum(stations.mean(self.values, _LEAST_REACH, measured, usual), _LEAST_REACH)
        # The median drops a pore or a chip, and the mean then drops the median's jumps.
        plain = stations.median(self.values, reach, count=15)
        plain = np.where(measured, np.where(np.isnan(plain), self.values, plain), 0)
        sums, counts = stations.total(np.column_stack([plain, measured]), reach).T
        # A few stations alone, on a spur or at the photo's edge, are drawn towards the usual width.
        lacking = np.maximum(_LEAST_SUPPORT * 2 * reach / stations.spacing - counts, 1e-9)
        return np.where(measured, (sums + lacking * usual) / (counts + lacking), np.nan), reach


def widths_along(pixels: Pixels, line: ArrayLike, slack: float = 2) -> Widths:
    """A crack's widths along a line that was traced on it.

    The stations lie evenly along `line`, so one line gives the same stations in any photo.

    Args:
        pixels: The photo.
        line: (n, 2) points x, y, counted from the photo's top left corner.
        slack: How many pixels the crack may lie to the side of the line.
    """
    branch = Branch(resampled(np.asarray(line, float) - 0.5, SPACING), (True, True))
    return crack_widths(pixels, [branch], slack)


def crack_widths(
    pixels: Pixels, branches: Sequence[Branch], slack: float, outline: Defect | None = None
) -> Widths:
    """The widths of the dark or light line that lies on `branches`, or up to `slack` pixels from them.

    The `outline` that they were traced from, if any, helps to tell a filled crack.
    """
    points = np.concatenate([branch.points for branch in branches])
    spacing = sum(step_lengths(branch.points).sum() for branch in branches) / (len(points) - len(branches))
    stations = Stations.of([len(branch.points) for branch in branches], max(spacing, 0.5))
    normals = stations.normals(points, 6 + slack)
    band = find_band(pixels, stations, points, normals, slack)
    if (pruned := without_twigs(branches, band.widths)) is not branches:
        return crack_widths(pixels, pruned, slack, outline)
    is_clear = ~near_junctions(branches, stations, band.widths)

    centred, normals, valleys, expected = _followed(pixels, stations, points, normals, band, is_clear)
    found = valleys.found & is_clear
    if found.sum() < max(_LEAST_FOUND * is_clear.sum(), 1):
        return _unknown(stations, points, normals, NO_LINE)
    if median(expected[found]) > spacing * len(points) + 2 * slack:
        return _unknown(stations, points, normals, NO_LINE)  # a band that is wider than long
    if not band.is_light and is_filled(pixels, stations, centred, normals, valleys, outline):
        return _unknown(stations, points, normals, FILLED)
    centred = trimmed(branches, centred, valleys.depths, int(2 * slack / stations.spacing) + 1)
    if (away_from_tips := found & ~near_tips(branches, centred, expected)).any():
        found = away_from_tips
    values, uncertainties, is_bound = sharpened(valleys, found, expected)
    noise = valleys.grains / np.maximum(valleys.depths, 1) * (2 + expected / 4)
    if band.is_light:
        return Widths(stations, centred, normals, values, uncertainties, noise, found, LIGHT)
    return Widths(stations, centred, normals, values, uncertainties, noise, is_bound)


def _followed(
    pixels: Pixels, stations: Stations, points: Points, normals: Points, band: Band, is_clear: Flags
) -> tuple[Points, Points, Valleys, Values]:
    """The stations moved onto the crack, their normals, the valleys there, and their running width."""
    expected, shifts, found = band.widths, band.offsets, is_clear
    for look in range(_LOOKS):
        shifts = stations.mean(shifts, expected / 3, found, 0)
        points = stations.smoothed(points + shifts[:, None] * normals, expected / 3)
        normals = stations.normals(points, 3 + expected / 2)
        valleys = read_valleys(pixels, stations, points, normals, expected, band.is_light)
        found, shifts, before = valleys.found & is_clear, valleys.offsets, expected
        expected = np.clip(stations.mean(valleys.widths, 3 + expected / 2, found, expected), 2, _WIDEST)
        if look and (np.abs(expected - before) < _SETTLED * (before + 4)).all():
            break
    return points, normals, valleys, expected


def _unknown(stations: Stations, points: Points, normals: Points, note: str) -> Widths:
    nothing = np.full(len(points), np.nan)
    return Widths(stations, points, normals, nothing, nothing, nothing, np.zeros(len(points), bool), note)
