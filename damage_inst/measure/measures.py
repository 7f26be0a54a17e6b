"""Everything that is measured on one defect, in pixels and, with a scale, in millimetres."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from damage_inst.core.classes import REBAR
from damage_inst.core.defect import Defect, Points
from damage_inst.core.errors import reading
from damage_inst.io.photos import Pixels
from damage_inst.measure import pattern
from damage_inst.measure.bars import outline_widths
from damage_inst.measure.centreline import step_lengths, trace
from damage_inst.measure.scale import PIXELS, Scale
from damage_inst.measure.summary import Summary, summarise
from damage_inst.measure.width import TOO_FINE, Widths, crack_widths


@dataclass(frozen=True)
class Sizes:
    """In one unit. Length and widths are for slender classes, and a width may be unknown."""

    area: float
    extent: float  # the longest distance across
    length: float | None = None
    width_mean: float | None = None
    width_max: float | None = None
    width_mean_uncertainty: float | None = None  # plus or minus; a bound has none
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
    width_note: str | None = None  # why a width is unknown or a bound
    scale_uncertainty: float | None = None  # of every length in millimetres here, as a share
    widths: Widths | None = None  # at every station, in pixels


def measure_defect(defect: Defect, pixels: Pixels, scale: Scale | float | None = None) -> Measures:
    """Measure a defect in its photo.

    Args:
        defect: A finding or a label. A crack's mask may be a line, tight or loose.
        pixels: The upright photo, as `read_photo` gives it.
        scale: Millimetres per pixel, or the photo's `Scale`. Without one, `Measures.mm` is None.
    """
    rings = [ring.astype(np.float64) for ring in defect.outlines]
    signed_areas = [_signed_area(ring) for ring in rings]
    centroid = _centroid(defect, rings, signed_areas)
    scale = _scale_for(rings, centroid, scale)
    hull = cv2.convexHull(np.concatenate(defect.outlines))[:, 0].astype(np.float64)
    measures = Measures(
        _outline_sizes(rings, hull, PIXELS),
        _outline_sizes(rings, hull, scale) if scale else None,
        centroid,
        scale_uncertainty=(float(scale.uncertainties(hull).mean()) or None) if scale else None,
    )
    if not defect.cls.slender:
        return measures

    branches, mask_width = trace(defect)
    if defect.cls == REBAR:
        return _with_widths(measures, outline_widths(defect, branches, mask_width), scale)
    measures = _with_widths(measures, crack_widths(pixels, branches, mask_width / 2 + 1, defect), scale)
    if not (cells := pattern.cells(rings, signed_areas, mask_width)):
        return measures
    px, mm = replace(measures.px, spacing=pattern.spacing(cells, mask_width)), measures.mm
    if scale and mm:
        mask_width *= (mm.area / px.area) ** 0.5
        mm = replace(mm, spacing=pattern.spacing([scale.to_mm(cell) for cell in cells], mask_width))
    return replace(measures, px=px, mm=mm)


def _scale_for(
    rings: Sequence[Points], centroid: tuple[float, float], scale: Scale | float | None
) -> Scale | None:
    if scale is None:
        return None
    if not isinstance(scale, Scale):
        with reading("scale"):
            return Scale.uniform(float(scale), "given")
    scale = scale.near(centroid)
    return scale if scale.depth(np.concatenate(rings)).min() > 0 else None  # beyond the plane's horizon


def _signed_area(ring: Points) -> float:
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2


def _centroid(defect: Defect, rings: Sequence[Points], signed_areas: Sequence[float]) -> tuple[float, float]:
    moments = [cv2.moments((ring - defect.box[:2]).astype(np.float32)) for ring in rings]
    signs = np.sign(signed_areas)
    m00, m10, m01 = (float(signs @ [each[key] for each in moments]) for key in ("m00", "m10", "m01"))
    return defect.x + m10 / m00, defect.y + m01 / m00


def _outline_sizes(rings: Sequence[Points], hull: Points, scale: Scale) -> Sizes:
    area = abs(sum(_signed_area(scale.to_mm(ring)) for ring in rings))
    x, y = scale.to_mm(hull).T
    return Sizes(area, float(np.hypot(x[:, None] - x, y[:, None] - y).max()))


def _with_widths(measures: Measures, widths: Widths, scale: Scale | None) -> Measures:
    points = widths.points + 0.5
    px, summary, profile = _slender_sizes(measures.px, widths, PIXELS)
    mm = None
    if scale and measures.mm:
        mm, summary, profile = _slender_sizes(measures.mm, widths, scale)
    measures = replace(
        measures,
        px=px,
        mm=mm,
        direction=_direction(points),
        centrelines=np.split(points, np.unique(widths.stations.first)[1:]),
        width_note=widths.note,
        widths=widths,
    )
    if summary is None:
        return measures
    is_bound = summary.mean.is_bound or summary.maximum.is_bound
    return replace(
        measures,
        widest_at=(float(points[summary.widest, 0]), float(points[summary.widest, 1])),
        width_mean_is_bound=summary.mean.is_bound,
        width_max_is_bound=summary.maximum.is_bound,
        width_note=widths.note or (TOO_FINE if is_bound else None),
        profile=profile,
    )


def _slender_sizes(sizes: Sizes, widths: Widths, scale: Scale) -> tuple[Sizes, Summary | None, list[Points]]:
    """`sizes` with the length and widths in the scale's unit; their summary; and each branch's profile."""
    points, stations = widths.points + 0.5, widths.stations
    steps = np.concatenate([[0], step_lengths(scale.to_mm(points))])
    steps[stations.first] = 0
    sizes = replace(sizes, length=float(steps.sum()))
    summary = summarise(
        widths, scale.across(points, widths.normals[:, ::-1] * (1, -1)), scale.uncertainties(points)
    )
    if summary is None:
        return sizes, None, []
    along = steps.cumsum()
    rows = np.column_stack([along - along[stations.first], summary.steady])
    profile = [part[np.isfinite(part[:, 1])] for part in np.split(rows, np.unique(stations.first)[1:])]
    sizes = replace(
        sizes,
        width_mean=summary.mean.value,
        width_max=summary.maximum.value,
        width_mean_uncertainty=summary.mean.uncertainty,
        width_max_uncertainty=summary.maximum.uncertainty,
    )
    return sizes, summary, profile


def _direction(points: Points) -> float:
    x, y = (points - points.mean(axis=0)).T
    return float(np.degrees(np.arctan2(-2 * x @ y, x @ x - y @ y) / 2) % 180)
