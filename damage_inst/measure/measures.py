"""Everything that is measured on one defect, in pixels and, with a scale, in millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from damage_inst.core.classes import REBAR
from damage_inst.core.defect import Defect, Points
from damage_inst.core.errors import reading
from damage_inst.io.photos import Pixels
from damage_inst.measure.centreline import step_lengths, trace
from damage_inst.measure.scale import PIXELS, Scale
from damage_inst.measure.width import MOSTLY, Widths, outline_widths, profile_widths, running_median

_MEDIAN_STATIONS = 13  # about 20 pixels: a pore or a chip shorter than half of this is not the widest point


@dataclass(frozen=True)
class Sizes:
    """In one unit. Length and widths are for slender classes."""

    area: float
    extent: float  # the longest distance across
    length: float | None = None
    width_mean: float | None = None
    width_max: float | None = None
    width_mean_uncertainty: float | None = None  # plus or minus
    width_max_uncertainty: float | None = None
    spacing: float | None = None  # between the cracks of a network


@dataclass(frozen=True)
class Measures:
    px: Sizes
    mm: Sizes | None
    centroid: tuple[float, float]  # positions count from the photo's top left corner
    direction: float | None = None  # degrees anticlockwise from level in the photo, from 0 to 180
    widest_at: tuple[float, float] | None = None
    width_mean_is_bound: bool | None = None  # the true width is at most the one given
    width_max_is_bound: bool | None = None
    centrelines: list[Points] = field(default_factory=list)
    profile: list[Points] = field(default_factory=list)  # for each branch: (distance, width), in mm if known
    width_note: str | None = None  # why a width is unknown or a bound, or that the crack is a light one
    scale_uncertainty: float | None = None  # of every size in millimetres here, as a share


def measure_defect(defect: Defect, pixels: Pixels, scale: Scale | float | None = None) -> Measures:
    """Measure `defect` in its photo. A plain number for `scale` is millimetres per pixel."""
    if isinstance(scale, int | float):
        with reading("scale"):
            scale = Scale.uniform(scale, "given")
    rings = [ring.astype(np.float64) for ring in defect.outlines]
    if scale and scale.depth(np.concatenate(rings)).min() <= 0:
        scale = None  # beyond the horizon of the marker's plane
    moments = [cv2.moments((ring - defect.box[:2]).astype(np.float32)) for ring in rings]
    signs = np.sign([_signed_area(ring) for ring in rings])
    m00, m10, m01 = (float(signs @ [each[key] for each in moments]) for key in ("m00", "m10", "m01"))
    centroid = defect.x + m10 / m00, defect.y + m01 / m00
    hull = cv2.convexHull(np.concatenate(defect.outlines))[:, 0].astype(np.float64)
    widths = _widths(defect, pixels) if defect.cls.slender else []
    px, profile = _sizes(rings, hull, widths, PIXELS)
    mm, profile = _sizes(rings, hull, widths, scale) if scale else (None, profile)
    if not widths:
        return Measures(px, mm, centroid)

    is_bound = np.concatenate([each.is_bound[np.isfinite(each.values)] for each in widths])
    points = np.concatenate([each.branch.points[np.isfinite(each.values)] for each in widths])
    widest, reach = int(np.concatenate(profile)[:, 1].argmax()), _MEDIAN_STATIONS // 2
    return Measures(
        px,
        mm,
        centroid,
        direction=_direction(np.concatenate([each.branch.points for each in widths])),
        widest_at=(float(points[widest, 0] + 0.5), float(points[widest, 1] + 0.5)),
        width_mean_is_bound=bool(1 - is_bound.mean() < MOSTLY),
        width_max_is_bound=bool(1 - is_bound[max(widest - reach, 0) : widest + reach + 1].mean() < MOSTLY),
        centrelines=[each.branch.points + 0.5 for each in widths],
        profile=profile,
    )


def _widths(defect: Defect, pixels: Pixels) -> list[Widths]:
    branches, mask_width = trace(defect)
    is_gap = defect.cls != REBAR  # a bar is not a dark line: its outline is its width
    widths = (is_gap and profile_widths(pixels, defect, branches, mask_width)) or outline_widths(
        defect, branches, mask_width, is_gap
    )
    if any(np.isfinite(each.values).any() for each in widths):
        return widths
    return [Widths(each.branch, np.full(len(each.values), mask_width), each.is_bound) for each in widths]


def _signed_area(ring: Points) -> float:
    x, y = (ring - ring[0]).T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def _sizes(
    rings: Sequence[Points], hull: Points, widths: Sequence[Widths], scale: Scale
) -> tuple[Sizes, list[Points]]:
    """The sizes in the scale's unit, and each branch's profile."""
    area = abs(sum(_signed_area(scale.to_mm(ring)) for ring in rings))
    x, y = scale.to_mm(hull).T
    extent = float(np.hypot(x[:, None] - x, y[:, None] - y).max())
    if not widths:
        return Sizes(area, extent), []
    lengths, profile = zip(*(_profile(each, scale) for each in widths), strict=True)
    steady = np.concatenate(profile)[:, 1]
    return Sizes(area, extent, sum(lengths), float(steady.mean()), float(steady.max())), list(profile)


def _profile(widths: Widths, scale: Scale) -> tuple[float, Points]:
    """A branch's length, and the distance along it and the steadied width at each measured station."""
    points, measured = widths.branch.points + 0.5, np.isfinite(widths.values)
    along = np.concatenate([[0], step_lengths(scale.to_mm(points)).cumsum()])
    values = (widths.values * scale.across(points, widths.branch.tangents))[measured]
    steady = running_median(values, _MEDIAN_STATIONS) if len(values) else values
    return float(along[-1]), np.column_stack([along[measured], steady])


def _direction(points: Points) -> float:
    x, y = (points - points.mean(axis=0)).T
    return float(np.degrees(np.arctan2(-2 * x @ y, x @ x - y @ y) / 2) % 180)
