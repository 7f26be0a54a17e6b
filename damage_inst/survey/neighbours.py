"""Quick questions about one photo or finding on its surface. They read no pixels, and match nothing."""

from functools import cache

import numpy as np
import shapely

from damage_inst.placing import homography
from damage_inst.placing.homography import Matrix
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.sighting import Sighting, is_same_damage
from damage_inst.survey.surfaces.tables import SurfaceTables


def overlapping(survey: Survey, photo_id: int) -> list[tuple[int, Matrix]]:
    """The ids of the photos that overlap this one, each with the map from this one's pixels to its own."""
    around = SurfaceTables(survey).placements_around(photo_id)
    matrices = {photo: placement.place.matrix for photo, placement in sorted(around.items())}
    views = {
        photo: shapely.Polygon(
            homography.mapped(matrix, homography.corners(survey.records.photo(photo).file.size))
        )
        for photo, matrix in matrices.items()
    }
    return [
        (photo, np.linalg.inv(matrix) @ matrices[photo_id])
        for photo, matrix in matrices.items()
        if photo != photo_id and views[photo].intersects(views[photo_id])
    ]


def why_apart(survey: Survey, photo_id: int) -> str | None:
    """A sentence, if the photo shares its element with others and is on no surface."""
    return SurfaceTables(survey).apart().get(photo_id)


def same_defect(survey: Survey, finding_id: str) -> list[tuple[int, str]]:
    """The other findings of the defect that this one is a part of, each as its photo's id and its own.

    For a rejected finding, they are the rejected ones that it would be one defect with.
    """
    if (photo_id := survey.records.photo_of(finding_id)) is None:
        return []
    around = cache(SurfaceTables(survey).placements_around)

    @cache
    def seen_in(photo: int) -> list[Sighting]:
        state = survey.state(photo)
        return [Sighting(state, finding, around(photo)[photo].place) for finding in state.findings]

    if len(around(photo_id)) < 2:
        return []
    group = [each for each in seen_in(photo_id) if each.finding.id == finding_id]
    for own in group:  # which grows meanwhile
        for photo in sorted(around(own.state.photo.id).keys() - {own.state.photo.id}):
            group += [each for each in seen_in(photo) if each not in group and _goes_with(own, each)]
    return [(each.state.photo.id, each.finding.id) for each in group[1:]]


def _goes_with(own: Sighting, other: Sighting) -> bool:
    is_alike = other.finding.rejected if own.finding.rejected else other.finding.is_reported
    is_near = is_alike and other.finding.cls == own.finding.cls and own.bounds.intersects(other.bounds)
    return is_near and is_same_damage(own, other)
