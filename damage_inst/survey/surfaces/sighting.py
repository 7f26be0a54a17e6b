"""A finding on its surface's plane, and whether two of them are the same damage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from shapely import Geometry

from damage_inst.core.classes import DamageClass, class_named
from damage_inst.core.defect import Points
from damage_inst.core.outline import Outline
from damage_inst.placing import homography
from damage_inst.placing.layout import Place
from damage_inst.survey.findings import Finding
from damage_inst.survey.overlap import TOLERANCE
from damage_inst.survey.state import PhotoState

NOTHING = shapely.GeometryCollection()
_SAME = 0.5  # the share of one that must lie on the other, of what both photos show
_SHARED_STRETCH = 10  # or so many times their reach of centreline, which is more than a crossing gives
_SMOOTHING, _SMALL = 0.75, 400  # pixels; takes the staircase out of an outline with more than so many
_USUAL_BLUR = 0.8  # pixels; a photo that is sharper than this shows no more for it


@dataclass(frozen=True, eq=False)
class Sighting:
    """Its geometry is on the plane, in the plane's units."""

    state: PhotoState
    finding: Finding
    place: Place

    def to_plane(self, points: Points) -> Points:
        return homography.mapped(self.place.matrix, points)

    @cached_property
    def view(self) -> Geometry:
        """All that its photo shows."""
        return shapely.Polygon(self.to_plane(homography.corners(self.state.photo.file.size)))

    @cached_property
    def pixel(self) -> float:
        """The side of one of its photo's pixels, where it is."""
        middle = np.reshape(self.finding.outline.box, (2, 2)).mean(axis=0, keepdims=True)
        return float(homography.zoom(self.place.matrix, middle)[0])

    @property
    def coarseness(self) -> float:
        """Lowest for the photo that shows it best."""
        quality = self.state.reading.quality if self.state.reading else None
        return self.pixel * max(quality.blur_px or 0 if quality else 0, _USUAL_BLUR)

    @cached_property
    def centrelines(self) -> list[Points]:
        """In its photo. A patch has none, nor has a finding that is not measured."""
        return self.finding.measurement.lines().centrelines if self.finding.measurement else []

    @cached_property
    def area(self) -> Geometry:
        return self.area_of(self.finding.outline)

    @cached_property
    def body(self) -> Geometry:
        """Its centrelines, or failing those its area."""
        lines = [self.to_plane(line) for line in self.centrelines if len(line) > 1]
        return shapely.MultiLineString(lines) if lines else self.area

    @cached_property
    def reach(self) -> float:
        """How far from its body another photo's outline of the same damage may lie."""
        half_width = 0.0
        if self.centrelines:
            half_width = self.finding.outline.area * self.pixel**2 / max(self.body.length, self.pixel) / 2
        return TOLERANCE * self.pixel + self.place.error + half_width

    @cached_property
    def bounds(self) -> Geometry:
        """A cheap polygon around it, and around what a person has taken away from it."""
        outlines = [each.outline for each in (self.finding, self.finding.proposal) if each]
        corners = np.array(
            [(box[x], box[y]) for box in (o.box for o in outlines) for x in (0, 2) for y in (1, 3)]
        )
        points, margin = self.to_plane(corners.astype(float)), TOLERANCE * self.pixel + self.place.error
        return shapely.box(*(points.min(axis=0) - margin), *(points.max(axis=0) + margin))

    def area_of(self, outline: Outline) -> Geometry:
        """An `outline` in its photo, as polygons."""
        return shapely.transform(polygons_of(outline), self.to_plane)

    def around(self, reach: float) -> Geometry:
        """All within `reach` of its body that its photo shows."""
        return grown(self.body, reach).intersection(self.view)

    def denied(self, cls: DamageClass) -> Geometry:
        """Where a person has said, by editing it, that there is no damage of class `cls`."""
        finding, proposal = self.finding, self.finding.proposal
        if finding.rejected:
            return grown(self.area, self.reach) if finding.cls == cls else NOTHING
        if finding.status != "edited" or proposal is None or proposal.cls != cls.name:
            return NOTHING
        was = grown(self.area_of(proposal.outline), self.reach)
        return was.difference(grown(self.area, self.reach)) if finding.cls == cls else was


def polygons_of(outline: Outline) -> Geometry:
    """`outline` in its photo's pixels."""
    rings = outline.to_defect(class_named("any")).outlines
    # As shells, one within another, they make an invalid shape, whose repair turns inner ones into holes.
    shells = shapely.MultiPolygon([shapely.Polygon(ring) for ring in rings])
    area = shapely.make_valid(shells if outline.area < _SMALL else shells.simplify(_SMOOTHING))
    return area if area.geom_type.endswith("Polygon") else area.buffer(0)


def grown(geometry: Geometry, reach: float) -> Geometry:
    """All within about `reach` of `geometry`."""
    return geometry.simplify(reach / 8).buffer(reach, quad_segs=3)


def size_of(geometry: Geometry, like: Geometry) -> float:
    """The area of `geometry`, which is a part of `like`; or its length, if `like` is lines."""
    return float(geometry.area if like.area else geometry.length)


def is_same_damage(a: Sighting, b: Sighting) -> bool:
    """Whether the findings `a` and `b`, of two photos, lie on each other where both photos show the wall."""
    reach = max(a.reach, b.reach)
    if not a.body.dwithin(b.body, reach):
        return False
    for own, other in ((a, b), (b, a)):
        shown = own.body.intersection(other.view)
        shared = size_of(shown.intersection(grown(other.body, reach)), own.body)
        if shared > _SAME * size_of(shown, own.body) or (
            not own.body.area and shared > _SHARED_STRETCH * reach
        ):
            return True
    return False


def near_pairs(first: Sequence[Sighting], second: Sequence[Sighting]) -> Iterator[tuple[int, int]]:
    """The indexes of those of `first` and `second` whose bounds meet, in two photos."""
    if first and second:
        tree = shapely.STRtree([each.bounds for each in second])
        for i, j in sorted(tree.query([each.bounds for each in first]).T.tolist()):
            if first[i].state is not second[j].state:
                yield i, j
