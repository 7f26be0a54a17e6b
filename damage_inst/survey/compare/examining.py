"""Going through the pairs of photos, and looking at each part of each defect in one of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

import cv2
import numpy as np
import shapely
from shapely import Geometry

from damage_inst.core.classes import REBAR
from damage_inst.core.errors import InputError
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import Pixels, write_image
from damage_inst.io.progress import track
from damage_inst.placing import homography
from damage_inst.placing.homography import Matrix
from damage_inst.placing.layout import Place
from damage_inst.reports.changes import picture_names
from damage_inst.survey.compare.identity import Subject
from damage_inst.survey.compare.looking import Evidence, look_along, look_at
from damage_inst.survey.compare.overlaps import Overlap
from damage_inst.survey.compare.twins import Frame, Sight
from damage_inst.survey.compare.verdict import Side
from damage_inst.survey.photos import PhotoFile
from damage_inst.survey.register import Registered
from damage_inst.survey.state import PhotoState
from damage_inst.survey.surfaces.sighting import Sighting, grown, near_pairs, polygons_of, size_of
from damage_inst.survey.surfaces.surface import ALONE

_EDGE = 4  # pixels along a photo's edge that are not looked at
_PICTURE_SIDE = 560
_MARK = (255, 200, 0)


@dataclass(frozen=True)
class _Look:
    """A part of a defect, to be looked at in one pair of photos."""

    subject: Subject
    is_new: bool  # whether it is the later survey's outline
    sighting: Sighting  # with its own photo as the plane
    part: Geometry  # in that photo
    unit: float  # that photo's pixel, in the units of its surface


@dataclass
class Examined:
    sides: dict[tuple[str, bool], Side] = field(
        default_factory=dict
    )  # by number, and whether it is the later
    pictured: dict[str, tuple[float, float]] = field(default_factory=dict)  # how telling its pictures are
    failures: dict[str, None] = field(default_factory=dict)  # a set of sentences that keeps its order


def is_line(defect: Registered) -> bool:
    """Whether it is judged as a crack is. A bar is no line of shadow."""
    return bool(defect.shares[0].sighting.centrelines) and defect.entry.cls != REBAR


def examine(subjects: Sequence[Subject], overlaps: Sequence[Overlap], out: Path) -> Examined:
    """Look at `subjects` in the photos of `overlaps`, and save each one's most telling pictures in `out`."""
    result, of_photo = Examined(), defaultdict(list)
    for overlap in overlaps:
        of_photo[False, overlap.old.photo.id].append(overlap)
        of_photo[True, overlap.new.photo.id].append(overlap)
    looks: dict[Overlap, list[_Look]] = {overlap: [] for overlap in overlaps}
    for subject in subjects:
        for is_new, defect in ((False, subject.old), (True, subject.new)):
            size = 0.0
            for sighting, whole, unit in _parts(defect) if defect else ():
                size += size_of(whole, whole) * unit ** (2 if whole.area else 1)
                for overlap, part in _divided(whole, of_photo[is_new, sighting.state.photo.id], is_new):
                    looks[overlap].append(_Look(subject, is_new, sighting, part, unit))
            if defect:
                result.sides[subject.number, is_new] = Side(max(size, 1e-9), Evidence())

    read = lru_cache(maxsize=4)(PhotoFile.pixels)
    for overlap in track([each for each in overlaps if looks[each]], "Comparing"):
        try:
            photos = read(overlap.old.photo.file), read(overlap.new.photo.file)
        except InputError as error:
            result.failures[str(error)] = None
            for look in looks[overlap]:
                result.sides[look.subject.number, look.is_new].evidence.covered += np.inf
            continue
        found = threaded_map(partial(_look, overlap, photos), looks[overlap])
        for look, evidence in zip(looks[overlap], found, strict=True):
            number = look.subject.number
            result.sides[number, look.is_new].evidence.add(evidence)
            if (telling := (evidence.differs, evidence.seen)) > result.pictured.get(number, (-1, -1)):
                result.pictured[number] = telling
                _save_pictures(overlap, photos, look, out)
    return result


def _parts(defect: Registered) -> Iterator[tuple[Sighting, Geometry, float]]:
    """Each finding that adds to it, with what it adds in its photo, and the size of that photo's pixel."""
    for share in defect.shares:
        seen = share.sighting
        part = shapely.MultiLineString(share.stretches)
        if not is_line(defect):
            part = _moved(share.area, np.linalg.inv(seen.place.matrix))
        if not part.is_empty:
            yield Sighting(seen.state, seen.finding, ALONE), part, seen.pixel


def _moved(geometry: Geometry, matrix: Matrix) -> Geometry:
    moved = shapely.transform(geometry, partial(homography.mapped, matrix))
    return moved if moved.is_valid else moved.buffer(0)


def _other(overlap: Overlap, is_new: bool) -> tuple[PhotoState, Matrix]:
    """The other survey's photo, and the map from its pixels to those of this survey's."""
    return (overlap.old, np.linalg.inv(overlap.matrix)) if is_new else (overlap.new, overlap.matrix)


def _divided(
    whole: Geometry, overlaps: Sequence[Overlap], is_new: bool
) -> Iterator[tuple[Overlap, Geometry]]:
    """The parts of `whole` that the other survey covers, each with the finest photo that does."""

    def coarseness(overlap: Overlap) -> float:
        state, matrix = _other(overlap, is_new)
        return round(float(np.log2(homography.zoom(matrix, homography.middle(state.photo.file.size))[0])))

    views = {overlap: _view(overlap, is_new) for overlap in overlaps}
    for overlap in sorted(
        overlaps, key=lambda e: (coarseness(e), -size_of(whole.intersection(views[e]), whole))
    ):
        if size_of(part := whole.intersection(views[overlap]), whole) > 0:
            yield overlap, part
            whole = whole.difference(views[overlap])


@lru_cache(maxsize=64)
def _view(overlap: Overlap, is_new: bool) -> Geometry:
    """What the other survey's photo shows and has inspected, in the pixels of this survey's."""
    state, matrix = _other(overlap, is_new)
    width, height = state.photo.file.size
    view = shapely.box(_EDGE, _EDGE, width - _EDGE, height - _EDGE)
    if is_new:  # so that nothing beyond the later photo's horizon is mapped
        view &= _moved(shapely.box(0, 0, *overlap.new.photo.file.size), overlap.matrix)
    for outline in state.masked:
        view = view.difference(polygons_of(outline))
    return _moved(view, matrix)


def _sights(overlap: Overlap, photos: tuple[Pixels, Pixels], is_new: bool) -> tuple[Sight, Sight]:
    return Sight(photos[is_new], np.eye(3)), Sight(photos[not is_new], _other(overlap, is_new)[1])


def _look(overlap: Overlap, photos: tuple[Pixels, Pixels], look: _Look) -> Evidence:
    own, other = _sights(overlap, photos, look.is_new)
    seen = look.sighting
    if look.part.area:
        state, matrix = _other(overlap, look.is_new)
        rivals = [
            Sighting(state, each, Place(matrix, 0)) for each in state.reported if each.cls == seen.finding.cls
        ]
        outlined = [grown(rivals[j].area, rivals[j].pixel) for _, j in near_pairs([seen], rivals)]
        return look_at(own, other, look.part, look.part.difference(shapely.union_all(outlined)), look.unit)
    evidence, width = Evidence(), seen.finding.outline.area / max(seen.body.length, 1)
    for line in shapely.get_parts(look.part):
        if line.length:
            evidence.add(look_along(own, other, shapely.get_coordinates(line), width, look.unit))
    return evidence


def _save_pictures(overlap: Overlap, photos: tuple[Pixels, Pixels], look: _Look, out: Path) -> None:
    """The same spot from both photos, with the outline drawn clear of the damage."""
    points = shapely.get_coordinates(look.part)
    span = max(float(np.ptp(points, axis=0).max()), 1)
    zoom = min(0.85 * _PICTURE_SIDE / span, 2)
    square = (
        points.min(axis=0) + points.max(axis=0) + np.array([[-0.85], [0.85]]) * _PICTURE_SIDE / zoom
    ) / 2
    frame = Frame.around(square, zoom, 0.075 * _PICTURE_SIDE)
    halo = _moved(grown(look.part, look.sighting.reach + 10 / zoom), frame.matrix)
    rings = [np.rint(ring.coords).astype(np.int32) for ring in shapely.get_rings(shapely.get_parts(halo))]
    sights = _sights(overlap, photos, look.is_new)
    for name, sight in zip(
        picture_names(look.subject.number), sights[::-1] if look.is_new else sights, strict=True
    ):
        picture, shown = frame.cut(sight)
        picture[~shown] = 235
        write_image(out / name, cv2.polylines(picture, rings, True, _MARK, 1, cv2.LINE_AA))
