"""From the width of a valley to the width of the crack: what blur adds, and what stays in doubt."""

from typing import NamedTuple

import numpy as np

from damage_inst.measure.stations import Flags, Values, median
from damage_inst.measure.valleys import Valleys, blurred_slots

_LEAST_WIDTH = 2.65  # pixels; anything narrower is only bounded
_LEAST_WIDTH_TO_BLUR = 2.1  # below this, a darker crack and a wider one look the same
_USUAL_BLUR = 1.25  # pixels; walls that are softer than this may truly slope
_MOST_BLUR = 2.2  # and beyond this, they can't be told from a blurred hairline's
_LEAST_BLUR = 0.3  # that of the pixels themselves
# These were set on drawn cracks.
_GRAIN_SOFTNESS = 0.025  # what surface grain and JPEG add to the softness of the walls
_LEAST_UNCERTAINTY, _UNCERTAINTY = 0.12, 0.015  # in pixels, and as a share of the width
_DOUBTFUL_WIDTH = 3.1  # pixels; from here down to a bound, the uncertainty grows
_PALE = 0.8  # of a crack's usual contrast, which varies that much anyway
_HAIRLINE_PALENESS = 1.3  # blur makes a hairline at least this much paler than a resolved crack


class Sharpened(NamedTuple):
    values: Values  # NaN where none was found
    uncertainties: Values
    is_bound: Flags


def sharpened(valleys: Valleys, found: Flags, steady: Values) -> Sharpened:
    """The widths without what blur adds. `steady` is each valley's width, averaged with those near it."""
    seen = np.where(found, valleys.widths, np.nan)
    blur = _blur(seen[found], valleys.walls[found])
    likely = min(blur, _MOST_BLUR)
    is_bound = _without(likely, steady) < max(_LEAST_WIDTH, _LEAST_WIDTH_TO_BLUR * likely)
    sharp = _without(min(blur, _USUAL_BLUR), steady)
    added = steady - sharp

    contrasts = valleys.depths / np.maximum(valleys.surfaces, 1)
    contrast, usual = median(contrasts[found]), median(steady[found])
    # Were all of the softness blur, the crack could be this much finer, though never darker than black.
    finer = np.minimum(2 * (sharp - _without(blur, steady)), steady * max(1 - contrast, 0))
    sloping = max(blur - _USUAL_BLUR, 0)
    barely_resolved = np.maximum(_DOUBTFUL_WIDTH - sharp, 0)
    # A crack that widens gets no paler, so a wide, pale stretch may be a stain or a chip.
    due = contrast * (_HAIRLINE_PALENESS if is_bound[found].mean() > 0.5 else 1)
    stained = np.maximum(steady - usual, 0) * np.clip(3 * (_PALE - contrasts / due), 0, 1)
    doubts = np.maximum.reduce([added / 2, finer, barely_resolved, stained, np.full(len(seen), sloping)])
    uncertainties = np.hypot(_LEAST_UNCERTAINTY, _UNCERTAINTY * steady) + np.where(is_bound, 0, doubts)
    return Sharpened(np.where(is_bound, seen, seen - added), uncertainties, is_bound & found)


def _without(sigma: float, widths: Values) -> Values:
    """The widths of the slots that a blur of `sigma` makes look `widths` wide."""
    slots = blurred_slots()
    return widths - sigma * np.interp(widths / sigma, slots.widths, slots.widths - slots.true)


def _blur(widths: Values, walls: Values) -> float:
    """The sigma of the blur that would make the valley's walls as soft as they are where it is widest."""
    slots, is_wide = blurred_slots(), widths >= median(widths)
    width, wall = median(widths[is_wide]), median(walls[is_wide])
    softness = slots.walls / slots.widths
    measured = wall / max(width, 1e-6) - _GRAIN_SOFTNESS
    if measured < softness[-1]:  # the walls are far apart, so each is a plain blurred edge
        return max(measured * width / slots.walls[-1], _LEAST_BLUR)
    return max(width / float(np.interp(-measured, -softness, slots.widths)), _LEAST_BLUR)
