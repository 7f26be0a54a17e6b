"""The width of an exposed bar. It is not a dark line, so its outline is all there is to go by."""

from collections.abc import Sequence

import numpy as np

from damage_inst.core.defect import Defect
from damage_inst.measure.centreline import Branch, contains, step_lengths
from damage_inst.measure.ends import near_junctions
from damage_inst.measure.stations import Stations
from damage_inst.measure.width import Widths

_REACH = 4  # mean widths to either side of the centreline
_LEAST_UNCERTAINTY, _UNCERTAINTY = 1.0, 0.1  # an outline is trusted to a pixel, or a tenth of the width


def outline_widths(defect: Defect, branches: Sequence[Branch], mask_width: float) -> Widths:
    """The widths of the mask of `defect` across its `branches`. `mask_width` is their mean."""
    points = np.concatenate([branch.points for branch in branches])
    spacing = max(float(step_lengths(branch.points).mean()) for branch in branches)
    stations = Stations.of([len(branch.points) for branch in branches], max(spacing, 0.5))
    normals = stations.normals(points, 3 + mask_width / 2)
    step = max(0.25, mask_width / 48)
    offsets = np.arange(step / 2, _REACH * mask_width + 4, step)[:, None]
    values = np.zeros(len(points))
    for side in (-1, 1):
        inside = contains(defect, points[:, None] + side * offsets * normals[:, None])
        values += step * np.logical_and.accumulate(inside, axis=1).sum(axis=1)
    usual = np.full(len(points), mask_width)
    measured = (values > 0) & ~near_junctions(branches, stations, usual)
    values = np.where(measured, values, np.nan) if measured.any() else usual
    uncertainties = np.maximum(_LEAST_UNCERTAINTY, _UNCERTAINTY * values)
    return Widths(
        stations, points, normals, values, uncertainties, np.zeros(len(points)), np.zeros(len(points), bool)
    )
