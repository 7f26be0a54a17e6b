"""Which photos of the later survey show the same places as which of the earlier one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from damage_inst.placing import homography
from damage_inst.placing.candidates import likely_pairs
from damage_inst.placing.homography import Matrix
from damage_inst.placing.links import Link
from damage_inst.placing.plane import Pair
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.search import FEW, FeatureCache, feature_cache, in_order_taken, match_pairs
from damage_inst.survey.surfaces.surface import Surface

_REACH = 2  # earlier photos to either side of where one that is still unplaced would come in their order


@dataclass(frozen=True, eq=False)
class Overlap:
    """A photo of each survey."""

    old: PhotoState
    new: PhotoState
    matrix: Matrix  # from the new photo's pixels to the old one's
    error: float  # how far off that may be, in the old photo's pixels


def find_overlaps(
    old: Survey, new: Survey, old_surfaces: Sequence[Surface], new_states: Sequence[PhotoState]
) -> list[Overlap]:
    """Place the photos `new_states` of the survey `new` on the `old_surfaces` of the survey `old`."""
    surface_of = {state.photo.id: surface for surface in old_surfaces for state in surface.states}
    old_states = sorted((state for each in old_surfaces for state in each.states), key=lambda s: s.photo.name)
    earlier, later = in_order_taken(old_states), in_order_taken(new_states)
    with feature_cache(old) as old_cache, feature_cache(new) as new_cache:
        links = _find_links(later, earlier, new_cache, old_cache)
    direct: dict[tuple[int, int], dict[int, Link]] = defaultdict(dict)  # for a new photo and an old surface
    for (i, j), link in links.items():
        direct[i, surface_of[earlier[j].photo.id].states[0].photo.id][earlier[j].photo.id] = link
    views = {key: _views(surface_of[key]) for _, key in direct}
    return [
        overlap
        for (i, key), own in sorted(direct.items())
        for overlap in _on_surface(later[i], surface_of[key], views[key], own)
    ]


def _find_links(
    later: Sequence[PhotoState],
    earlier: Sequence[PhotoState],
    new_cache: FeatureCache,
    old_cache: FeatureCache,
) -> dict[Pair, Link]:
    """By the indexes of the two photos. Elements may have been renamed, so they do not limit the search."""
    links: dict[Pair, Link | None] = {}

    def attempt(pairs: set[Pair]) -> None:
        due = sorted(pairs - links.keys())
        photos = [(later[i].photo, earlier[j].photo) for i, j in due]
        matches = match_pairs(photos, new_cache, old_cache)
        links.update({pair: match.link if match else None for pair, match in zip(due, matches, strict=True)})

    if len(later) * len(earlier) <= FEW**2:
        attempt({(i, j) for i in range(len(later)) for j in range(len(earlier))})
    else:
        asking = new_cache.summaries([state.photo for state in later], keep=True)
        attempt(set(likely_pairs(asking, old_cache.summaries([s.photo for s in earlier], keep=False))))
        found = {i: j for (i, j), link in links.items() if link}
        guesses, expected = set(), 0
        for i in range(len(later)):  # inspectors tend to walk the same way each time
            expected = found.get(i, expected)
            if i not in found:
                guesses |= {(i, (expected + step) % len(earlier)) for step in range(-_REACH, _REACH + 1)}
            expected += 1
        attempt(guesses)
    return {pair: link for pair, link in links.items() if link}


def _views(surface: Surface) -> shapely.STRtree:
    corners = (
        homography.mapped(surface.places[state.photo.id].matrix, homography.corners(state.photo.file.size))
        for state in surface.states
    )
    return shapely.STRtree([shapely.Polygon(each) for each in corners])


def _on_surface(
    new: PhotoState, surface: Surface, views: shapely.STRtree, links: Mapping[int, Link]
) -> list[Overlap]:
    """The overlaps of the photo `new`, which has `links` to some photos of `surface`, by their ids."""
    best = max(links, key=lambda photo: links[photo].weight)
    to_plane = surface.places[best].matrix @ links[best].matrix
    corners = homography.corners(new.photo.file.size)
    if homography.depths(to_plane, corners).min() <= 0:  # it also shows the horizon
        return []
    overlaps = []
    for index in sorted(views.query(shapely.Polygon(homography.mapped(to_plane, corners)), "intersects")):
        old = surface.states[index]
        place, link = surface.places[old.photo.id], links.get(old.photo.id)
        matrix = link.matrix if link else np.linalg.inv(place.matrix) @ to_plane
        pixel = homography.zoom(place.matrix, homography.middle(old.photo.file.size))[0]
        if homography.depths(matrix, corners).min() > 0:
            overlaps.append(
                Overlap(old, new, matrix, float(4 * (link or links[best]).doubt + place.error / pixel))
            )
    return overlaps
