"""Looking at the same stretch of crack, or the same patch, in a photo of each survey."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
import shapely

from damage_inst.core.defect import Mask, Points
from damage_inst.measure.centreline import resampled, step_lengths
from damage_inst.measure.stations import Flags, Values, median
from damage_inst.measure.valleys import read_valleys
from damage_inst.measure.width import LIGHT, widths_along
from damage_inst.placing import homography
from damage_inst.placing.homography import mapped
from damage_inst.survey.compare.twins import Frame, Sight, Twins, brightness, make_twins, nearby

# Lengths are in pixels of the twins, which are those of the coarser photo, or coarser still.
_PIECE = 160  # of a line; each is aligned by itself
_MARGIN = 48
_WIDEST = 14  # a wider outline is looked at reduced
_STEADYING = 6  # to either side along a line
_PLAIN = 2.0  # times the grain: how deep a line must be for its absence to mean anything
_LEAST_DEPTH = 8  # grey levels
_ABSENT = 0.3  # the share of its contrast under which a line is not there
_PATCH_SIDE = 400
_TONE = 0.15  # by which a patch's brightness must have changed, beside that of its surroundings


@dataclass(frozen=True)
class Widening:
    """Of one piece of a crack: what it measures in the outlined photo and in the other."""

    length: float
    own: float  # the width at half its depth
    other: float
    doubt: float  # of their difference
    darkness: float  # how many times as much light it takes in the outlined photo


@dataclass
class Evidence:
    """Lengths of a crack, or areas of a patch, in the units of its surface."""

    covered: float = 0  # what the other survey's photos cover
    seen: float = 0  # of that, what they show well enough to judge
    differs: float = 0  # of that, where the damage is not in them
    pixel: float = 0  # the largest at which it was judged
    widenings: list[Widening] = field(default_factory=list)  # in order along the crack

    def add(self, other: "Evidence") -> None:
        self.covered += other.covered
        self.seen += other.seen
        self.differs += other.differs
        self.pixel = max(self.pixel, other.pixel)
        self.widenings += other.widenings


def look_along(own: Sight, other: Sight, line: Points, width: float, unit: float) -> Evidence:
    """Compare a crack in two photos.

    Args:
        own: The photo that it is outlined in.
        other: The other survey's.
        line: Its centreline, in the pixels of `own`. Both photos cover it.
        width: That of its outline, in those pixels.
        unit: One of those pixels, in the units of the result.
    """
    zoom = min(_finest(other, line), _WIDEST / width)
    length = float(step_lengths(line).sum())
    evidence, points = Evidence(covered=length * unit, pixel=unit / zoom), resampled(line, 1 / zoom)
    if len(points) <= _STEADYING:
        return evidence
    for piece in np.array_split(points, math.ceil(len(points) / _PIECE)):
        frame = Frame.around(piece, zoom, _MARGIN)
        damage, course = np.zeros(frame.size[::-1], np.uint8), mapped(frame.matrix, points).astype(np.int32)
        cv2.polylines(damage, [course], False, 1, round(width * zoom) + 12)
        if twins := make_twins(own, other, frame, damage.view(bool)):
            shows, is_absent, widening = _along(twins, mapped(frame.matrix, piece), width * zoom / 2 + 1)
            share = len(piece) / len(points) * length * unit
            evidence.seen += share * shows.mean()
            evidence.differs += share * is_absent.mean()
            evidence.widenings += [widening] if widening else []
    return evidence


def look_at(
    own: Sight, other: Sight, area: shapely.Geometry, added: shapely.Geometry, unit: float
) -> Evidence:
    """Compare a patch in two photos.

    Args:
        own: The photo that it is outlined in.
        other: The other survey's.
        area: The patch, in the pixels of `own`. Both photos cover it.
        added: The part of it that the other survey has not outlined.
        unit: One of those pixels, in the units of the result.
    """
    points, size = shapely.get_coordinates(area), area.area * unit**2
    zoom = min(_finest(other, points), _PATCH_SIDE / np.ptp(points, axis=0).max())
    frame = Frame.around(points, zoom, _MARGIN)
    twins = make_twins(own, other, frame, _painted(added, frame))
    if twins is None:
        return Evidence(covered=size)
    differs = (_has_changed(twins) & _painted(added, frame)).sum() * (unit / zoom) ** 2
    return Evidence(size, size, float(differs), unit / zoom)


def _finest(other: Sight, points: Points) -> float:
    """The zoom at which neither photo is enlarged."""
    middle = mapped(np.linalg.inv(other.matrix), points.mean(axis=0, keepdims=True))
    return min(1 / float(homography.zoom(other.matrix, middle)[0]), 1)


def _along(twins: Twins, line: Points, slack: float) -> tuple[Flags, Flags, Widening | None]:
    """At each station: whether a line shows plainly, and whether the other photo lacks it. And its widths."""
    widths = widths_along(twins.own, line, slack)
    stations, is_measured = widths.stations, np.isfinite(widths.values)
    usual = median(widths.values[is_measured]) if is_measured.any() else 2
    expected = np.maximum(stations.mean(widths.values, 2 * _STEADYING, is_measured, usual), 2.5)
    own, other = (
        read_valleys(pixels, stations, widths.points, widths.normals, expected, widths.note == LIGHT)
        for pixels in (twins.own, twins.other)
    )

    def steadied(values: Values) -> Values:
        return stations.median(values, _STEADYING, count=9)

    # As deep as it would be in the other photo's light.
    due = own.depths * other.surfaces / np.maximum(own.surfaces, 1) * twins.gain
    is_there = steadied(other.depths) >= _ABSENT * steadied(due)
    is_plain = steadied(due) > np.maximum(_PLAIN * other.grains, _LEAST_DEPTH)
    shows = is_plain | (is_there & (steadied(own.found.astype(float)) > 0.5))
    both = own.found & other.found & is_there
    widening = None
    if both.sum() > 2 * _STEADYING:
        length = float(both.sum() * stations.spacing)
        differences = (own.widths - other.widths)[both]
        scatter = 1.5 * median(np.abs(differences - median(differences)))
        darkness = median((own.widths * due)[both] / np.maximum(other.widths * other.depths, 1e-6)[both])
        width = median(other.widths[both])
        doubt = 2 * scatter / math.sqrt(length / _STEADYING)
        widening = Widening(length, width + median(differences), width, doubt, darkness)
    return shows, is_plain & ~is_there, widening


def _painted(area: shapely.Geometry, frame: Frame) -> Mask:
    canvas = np.zeros(frame.size[::-1], np.uint8)
    rings = [
        mapped(frame.matrix, np.array(ring.coords)) for ring in shapely.get_rings(shapely.get_parts(area))
    ]
    return cv2.fillPoly(canvas, [np.rint(ring - 0.5).astype(np.int32) for ring in rings], 1).view(bool)


def _has_changed(twins: Twins) -> Mask:
    """Where the grain is another, as on broken concrete, or the tone is, as under a stain."""
    around = twins.surroundings
    tone = nearby(brightness(twins.own) * twins.gain - brightness(twins.other))
    rows, columns = np.indices(around.shape)
    slope = np.dstack([rows, columns, np.ones_like(rows)])  # the light may fall off across the spot
    change = tone - slope @ np.linalg.lstsq(slope[around][::7], tone[around][::7])[0]
    return ~twins.is_same | (np.abs(change) > _TONE)
