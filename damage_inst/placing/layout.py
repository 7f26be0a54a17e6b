"""From the links between an element's photos to its surfaces."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from damage_inst.core.defect import linked_groups
from damage_inst.placing import homography
from damage_inst.placing.features import SIDE
from damage_inst.placing.homography import Matrix, mapped
from damage_inst.placing.links import Link
from damage_inst.placing.overlap import FIT
from damage_inst.placing.plane import Pair, View, fit_plane

_MOST_MISFIT = 1.5 * FIT / SIDE  # of a link's points on average, in longer sides of its coarser photo
_MOST_SLANT = 4  # how many times as far off one corner of a photo may be as another
_LENIENT_ROUNDS = 4
_LEAST_OVERLAP = 0.15  # of the smaller photo, for two to be worth matching


@dataclass(frozen=True)
class Place:
    matrix: Matrix  # from the photo's pixels to its surface's plane
    error: float  # how far it may lie off its neighbours, in the plane's units


def lay_out(
    views: Sequence[View], links: Mapping[Pair, Link], tied: Collection[Pair], parted: Collection[Pair]
) -> list[dict[int, Place]]:
    """The surfaces of several photos, each as the places of its photos. All go by indexes of `views`.

    Args:
        views: The photos of one element.
        links: Those that were found, and those that a person made.
        tied: The links that a person made, which hold however badly they fit.
        parted: Pairs that a person has said must not be on one surface.
    """
    surfaces = []
    waiting = [(_without_parted(len(views), links, tied, parted), 0)]
    while waiting:
        remaining, round_number = waiting.pop()
        for photos, own in _connected(len(views), remaining):
            index = {photo: n for n, photo in enumerate(photos)}
            renumbered = {(index[i], index[j]): link for (i, j), link in own.items()}
            maps = dict(zip(photos, fit_plane([views[i] for i in photos], renumbered), strict=True))
            if wrong := _wrong_links(views, own, maps, tied, round_number < _LENIENT_ROUNDS):
                waiting.append(({p: link for p, link in own.items() if p not in wrong}, round_number + 1))
            else:
                surfaces.append(_places(own, maps))
    return sorted(surfaces, key=min)


def loose_neighbours(views: Sequence[View], links: Mapping[Pair, Link]) -> Iterator[Pair]:
    """Pairs of `views` that `links` put over each other only by a long way round, as rows walked to and fro.

    Until they are linked too, they may lie too far off each other for their findings to meet.
    """
    linked: dict[int, set[int]] = {photo: {photo} for photo in range(len(views))}
    for i, j in links:
        linked[i].add(j)
        linked[j].add(i)
    for surface in lay_out(views, links, (), ()):
        photos = list(surface)
        areas = shapely.polygons(
            [mapped(surface[n].matrix, homography.corners(views[n].size)) for n in photos]
        )
        tree = shapely.STRtree(areas)
        for photo, area in zip(photos, areas, strict=True):
            shares = {
                photos[n]: area.intersection(areas[n]).area / min(area.area, areas[n].area)
                for n in tree.query(area).tolist()
                if linked[photo].isdisjoint(linked[photos[n]])
            }
            if shares and max(shares.values()) > _LEAST_OVERLAP:
                yield photo, max(shares, key=shares.__getitem__)


def _without_parted(
    count: int, links: Mapping[Pair, Link], tied: Collection[Pair], parted: Collection[Pair]
) -> dict[Pair, Link]:
    """The links, from the surest on, but for those that would join two parted photos through any others."""
    if not parted:
        return dict(links)
    groups, kept = {photo: {photo} for photo in range(count)}, {}
    for pair in sorted(links, key=lambda pair: (pair not in tied, -links[pair].weight)):
        small, large = sorted((groups[photo] for photo in pair), key=len)
        if small is not large:
            if any((a in small and b in large) or (b in small and a in large) for a, b in parted):
                continue
            large |= small
            groups.update(dict.fromkeys(small, large))
        kept[pair] = links[pair]
    return kept


def _connected(count: int, links: Mapping[Pair, Link]) -> Iterator[tuple[list[int], dict[Pair, Link]]]:
    groups = [group for group in linked_groups(count, links) if len(group) > 1]
    group_of = {photo: n for n, group in enumerate(groups) for photo in group}
    own: list[dict[Pair, Link]] = [{} for _ in groups]
    for pair, link in links.items():
        own[group_of[pair[0]]][pair] = link
    return zip(groups, own, strict=True)


def _gaps(pair: Pair, link: Link, maps: Mapping[int, Matrix]) -> np.ndarray:
    """How far apart the two photos put each of the link's points on the plane."""
    return np.hypot(*(mapped(maps[pair[0]], link.here) - mapped(maps[pair[1]], link.there)).T)


def _wrong_links(
    views: Sequence[View],
    links: Mapping[Pair, Link],
    maps: Mapping[int, Matrix],
    tied: Collection[Pair],
    is_lenient: bool,
) -> set[Pair]:
    """Links that don't fit the plane. One wrong link strains its neighbours, so the worst go first."""
    misfits = {}
    for pair, link in links.items():
        if pair not in tied:
            sides = [
                max(views[photo].size) * homography.zoom(maps[photo], points).mean()
                for photo, points in zip(pair, (link.here, link.there), strict=True)
            ]
            misfits[pair] = float(_gaps(pair, link, maps).mean() / max(sides))
    limit = max(_MOST_MISFIT, 0.7 * max(misfits.values(), default=0) if is_lenient else 0)
    if wrong := {pair for pair, misfit in misfits.items() if not misfit <= limit}:
        return wrong
    # The surface bends away, as a round pier does, until a photo would reach to the plane's horizon.
    slanted = set()
    for photo, matrix in maps.items():
        depths = homography.depths(matrix, homography.corners(views[photo].size))
        if not depths.min() * _MOST_SLANT > depths.max():
            slanted.add(photo)
    return {pair for pair in links if slanted.intersection(pair)}


def _places(links: Mapping[Pair, Link], maps: Mapping[int, Matrix]) -> dict[int, Place]:
    errors = dict.fromkeys(maps, 0.0)
    for pair, link in links.items():
        gap = float(np.quantile(_gaps(pair, link, maps), 0.9))
        errors.update({photo: max(errors[photo], gap) for photo in pair})
    return {photo: Place(matrix, errors[photo]) for photo, matrix in maps.items()}
