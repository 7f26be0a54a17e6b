"""The survey's tables of surfaces, as typed reads and writes. All that they hold can be made again."""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from damage_inst.measure.scale import Scale
from damage_inst.placing import homography
from damage_inst.placing.features import Descriptors
from damage_inst.placing.layout import Place
from damage_inst.placing.links import Link, Match
from damage_inst.placing.plane import Pair
from damage_inst.survey.photos import Photo
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import Stored

_Row = tuple[float, float, float]


class _StoredMatch(Stored):
    points: tuple[tuple[float, float, float, float], ...] = ()  # in both photos; none without a link
    weight: int = 0
    doubt: float = 0
    is_partial: bool = False


class _StoredPlace(Stored):
    matrix: tuple[_Row, _Row, _Row]
    error: float


class Placement(NamedTuple):
    surface: int  # the id of its first photo
    place: Place


class Stamps(NamedTuple):
    """Of all that an element's pairs were chosen from, and of all that its surfaces were made from."""

    searched: str = ""
    laid_out: str = ""


class SurfaceTables:
    """Wherever a method takes `photo`, that is the photo's id."""

    def __init__(self, survey: Survey) -> None:
        self._run, self._parse = survey.database.run, survey.records.parse

    def summary(self, photo: int) -> Descriptors | None:
        rows = self._run("SELECT spots FROM summaries WHERE photo = ?", photo)
        return np.frombuffer(rows[0][0], np.uint8).reshape(-1, 128) if rows else None

    def save_summary(self, photo: int, summary: Descriptors) -> None:
        self._run("INSERT OR REPLACE INTO summaries VALUES (?, ?)", photo, summary.tobytes())

    def matches(self, photos: Iterable[int]) -> dict[Pair, Match]:
        """The outcome for each pair of `photos` that has been tried. The lower id comes first."""
        among, found = set(photos), {}
        for photo in sorted(among):
            for other, body in self._run("SELECT other, body FROM matches WHERE photo = ?", photo):
                if other in among:
                    stored = self._parse(_StoredMatch, body)
                    here, there = np.hsplit(np.reshape(stored.points, (-1, 4)), 2)
                    link = Link(here, there, stored.weight, stored.doubt) if stored.points else None
                    found[photo, other] = Match(link, stored.is_partial)
        return found

    def save_match(self, pair: Pair, match: Match) -> None:
        stored = _StoredMatch(is_partial=match.is_partial)
        if link := match.link:
            points = np.hstack([link.here, link.there]).round(3).tolist()
            stored = _StoredMatch(points=points, weight=link.weight, doubt=link.doubt)
        self._run("INSERT OR REPLACE INTO matches VALUES (?, ?, ?)", *pair, stored.model_dump_json())

    def stamps(self) -> dict[str, Stamps]:
        """By element."""
        return {name: Stamps(*both) for name, *both in self._run("SELECT * FROM elements")}

    def forget_element(self, element: str) -> None:
        for table in ("placements", "apart", "elements"):
            self._run(f"DELETE FROM {table} WHERE element = ?", element)

    def save_element(self, element: str, stamps: Stamps, apart: Mapping[int, str]) -> None:
        """`apart` has the reason for each of its photos that is on no surface."""
        self._run("INSERT INTO elements VALUES (?, ?, ?)", element, *stamps)
        for photo, reason in apart.items():
            self._run("INSERT OR REPLACE INTO apart VALUES (?, ?, ?)", photo, element, reason)

    def apart(self) -> dict[int, str]:
        return {row[0]: row[1] for row in self._run("SELECT photo, reason FROM apart")}

    def save_placement(self, photo: Photo, element: str, placement: Placement) -> None:
        surface, place = placement
        corners = homography.mapped(place.matrix, homography.corners(photo.file.size))
        body = _StoredPlace(matrix=place.matrix.tolist(), error=place.error).model_dump_json()
        values = photo.id, element, surface, *corners.min(axis=0), *corners.max(axis=0), body
        self._run("INSERT OR REPLACE INTO placements VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *values)

    def placements(self) -> dict[int, Placement]:
        """Of every photo that is on a surface with others, or is a window of a raster."""
        return self._placements(self._run("SELECT photo, surface, body FROM placements"))

    def placements_around(self, photo: int) -> dict[int, Placement]:
        """Of the photo, and of those whose boxes on its surface meet its own."""
        return self._placements(
            self._run(
                "SELECT b.photo, b.surface, b.body FROM placements a JOIN placements b USING (surface) "
                "WHERE a.photo = ? AND b.x0 < a.x1 AND a.x0 < b.x1 AND b.y0 < a.y1 AND a.y0 < b.y1",
                photo,
            )
        )

    def _placements(self, rows: Iterable) -> dict[int, Placement]:
        stored = {photo: (surface, self._parse(_StoredPlace, body)) for photo, surface, body in rows}
        return {
            photo: Placement(surface, Place(np.array(each.matrix), each.error))
            for photo, (surface, each) in stored.items()
        }

    def lend(self, photo: int, scale: Scale | None) -> None:
        body = json.dumps(scale.to_json()) if scale else None
        self._run("UPDATE photos SET lent_scale = ? WHERE id = ?", body, photo)
