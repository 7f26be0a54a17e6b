"""Bringing a survey's surfaces up to date, and passing scales between their photos."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from damage_inst.core.errors import InputError
from damage_inst.io.parallel import threaded_map
from damage_inst.io.progress import track
from damage_inst.measure.scale import Scale
from damage_inst.placing import homography
from damage_inst.placing.layout import Place, lay_out
from damage_inst.placing.links import Match
from damage_inst.placing.plane import Pair, View
from damage_inst.survey.edits import Part, Tie
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import digest_of
from damage_inst.survey.surfaces.search import search
from damage_inst.survey.surfaces.surface import has_own_scale, surfaces_of
from damage_inst.survey.surfaces.tables import Placement, Stamps, SurfaceTables
from damage_inst.survey.ties import Ties

PLACING_VERSION = 1  # rises when the same links would give other places
NO_OVERLAP = "No other photo of its element was found to overlap it."
NOT_SURE = (
    "It resembles another photo only in part. The place is not flat, or the two show look-alikes, "
    "so they were not joined."
)
NOT_FLAT = "It overlaps other photos, but does not fit on one plane with them."
PARTED = "A person has parted it from the photos that it seemed to overlap."
_SAME_SCALE = 0.002  # a lent scale that changes by less is kept, which spares measuring again


def place_photos(survey: Survey, states: Sequence[PhotoState]) -> list[PhotoState]:
    """Put the photos that overlap on surfaces. What has not changed since the last call costs nothing.

    Args:
        survey: Open for writing.
        states: All its photos that are reported, measured.

    Returns:
        `states`, of which those that a surface gives another scale have been measured again.
    """
    tables, elements = SurfaceTables(survey), defaultdict(list)
    for state in states:
        elements[state.element].append(state)
    due = {name: group for name, group in elements.items() if len(group) > 1 or group[0].photo.file.window}
    stamps = tables.stamps()
    with survey.database.transaction():
        for name in stamps.keys() - due.keys():
            tables.forget_element(name)
    for name, group in due.items():
        _place_element(survey, name, group, stamps.get(name, Stamps()))
    return _lend_scales(survey, states)


def _place_element(survey: Survey, element: str, states: Sequence[PhotoState], before: Stamps) -> None:
    tables, photos = SurfaceTables(survey), [state for state in states if not state.photo.file.window]
    ids, views = [state.photo.id for state in photos], [_view(state) for state in photos]
    log = [logged for state in photos for logged in state.edits]
    ties = Ties.of([(each.number, each.edit) for each in log if isinstance(each.edit, Part | Tie)], ids)
    searched = digest_of(sorted(ids))
    windows = [(state.photo.id, state.photo.file.window) for state in states]
    slants = [view.scale and view.scale.homography.tolist() for view in views]
    stamps = Stamps(searched, digest_of(PLACING_VERSION, windows, slants, ties.stamp))
    if stamps == before:
        return
    if searched != before.searched and len(photos) > 1 and not search(survey, photos):
        stamps = stamps._replace(searched="")  # so that a photo which comes back is tried

    matches = tables.matches(ids)
    surfaces = [*_laid_out(ids, views, matches, ties), *_rasters(states)]
    placed = {photo: Placement(min(each), place) for each in surfaces for photo, place in each.items()}
    reasons = _reasons(matches, ties)
    apart = {photo: reasons.get(photo, NO_OVERLAP) for photo in ids if photo not in placed}
    with survey.database.transaction():
        tables.forget_element(element)
        tables.save_element(element, stamps, apart)
        for state in states:
            if placement := placed.get(state.photo.id):
                tables.save_placement(state.photo, element, placement)


def _view(state: PhotoState) -> View:
    scale = state.scale if has_own_scale(state) else None
    knows_slant = scale is not None and bool(scale.variants or scale.homography[2, :2].any())
    focal_px = state.reading.focal_px if state.reading else None
    return View(state.photo.file.size, focal_px, scale if knows_slant else None)


def _laid_out(
    ids: Sequence[int], views: Sequence[View], matches: Mapping[Pair, Match], ties: Ties
) -> Iterator[dict[int, Place]]:
    index = {photo: n for n, photo in enumerate(ids)}
    found = {
        pair: match.link
        for pair, match in matches.items()
        if match.link and ties.alone.isdisjoint(pair) and pair[::-1] not in ties.links
    }
    links = {(index[a], index[b]): link for (a, b), link in (found | ties.links).items()}
    tied, parted = ({(index[a], index[b]) for a, b in pairs} for pairs in (ties.links, ties.parted))
    for surface in lay_out(views, links, tied, parted):
        yield {ids[n]: place for n, place in surface.items()}


def _rasters(states: Sequence[PhotoState]) -> list[dict[int, Place]]:
    """The windows of each raster, whose places are known."""
    rasters: dict[object, dict[int, Place]] = defaultdict(dict)
    for state in states:
        if window := state.photo.file.window:
            matrix = window.ground.to_square @ homography.shift(window.box.x0, window.box.y0)
            rasters[state.photo.file.path][state.photo.id] = Place(matrix, 0)
    return list(rasters.values())


def _reasons(matches: Mapping[Pair, Match], ties: Ties) -> dict[int, str]:
    """Why each photo would be apart, if it is, where there is more to say than `NO_OVERLAP`."""
    reasons = {photo: NOT_SURE for pair, match in matches.items() if match.is_partial for photo in pair}
    linked = {pair for pair, match in matches.items() if match.link} | ties.links.keys()
    for pair in linked:
        reasons |= dict.fromkeys(pair, NOT_FLAT if ties.alone.isdisjoint(pair) else PARTED)
    return reasons | dict.fromkeys(ties.alone.union(*ties.parted), PARTED)


def _lend_scales(survey: Survey, states: Sequence[PhotoState]) -> list[PhotoState]:
    tables, changed = SurfaceTables(survey), []
    with survey.database.transaction():
        for surface in surfaces_of(survey, states):
            for state in surface.states:
                scale = surface.lent_scale(state)
                if _is_same(scale, state.photo.lent_scale, state.photo.file.size):
                    continue
                with suppress(
                    InputError
                ):  # a photo that is gone can't be measured again, and keeps its sizes
                    state.photo.file.check()
                    tables.lend(state.photo.id, scale)
                    changed.append(state.photo.id)
    measured = track(threaded_map(survey.measure, changed), "Measuring", len(changed))
    fresh = dict(zip(changed, measured, strict=True))
    return [fresh.get(state.photo.id, state) for state in states]


def _is_same(a: Scale | None, b: Scale | None, size: tuple[int, int]) -> bool:
    if a is None or b is None:
        return a is b
    corners = homography.corners(size)
    gap = np.abs(a.to_mm(corners) - b.to_mm(corners)).max() / (a.mm_per_px * max(size))
    return bool(gap < _SAME_SCALE) and (a.origin, a.uncertainty) == (b.origin, b.uncertainty)
