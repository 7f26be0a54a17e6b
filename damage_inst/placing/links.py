"""Matching two photos."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from damage_inst.core.defect import Points
from damage_inst.placing import homography
from damage_inst.placing.features import Features, unit_vectors
from damage_inst.placing.homography import Matrix, mapped
from damage_inst.placing.overlap import FIT, Overlap, check_overlap

POINTS = 16  # that a link keeps
_RATIO = 0.85  # of the distances to a spot's best and second best match
_LEAST_SPOTS = 5  # on one map, before the pixels are worth comparing
_GUESSES = 3  # a date stamp and a marker may each give a better map than the wall does
_CLICK = 0.003  # how far a person's points may be off, as a share of their span
_LEAST_DOUBT = 0.02  # pixels
_MOST_ZOOM = 12
_MOST_SQUASH = 3  # how much more a map may stretch one way than the other


@dataclass(frozen=True)
class Link:
    """The same `POINTS` places in two photos, spread over their overlap, in each photo's own pixels."""

    here: Points
    there: Points
    weight: int  # how many cells of the overlap agree
    doubt: float  # how far each point may be off, in the second photo's pixels

    @property
    def matrix(self) -> Matrix:
        """From the first photo's pixels to the second's."""
        matrix: Matrix = cv2.findHomography(self.here, self.there)[0]
        return matrix * np.sign(homography.depths(matrix, self.here[:1]))


@dataclass(frozen=True)
class Match:
    link: Link | None = None
    is_partial: bool = False  # a part agrees: a look-alike, or a place that is not flat


def match_photos(a: Features, b: Features) -> Match:
    """Link the photos `a` and `b`, if the pixels of their overlap leave no doubt."""
    is_partial = False
    for guess, near in _guesses(*_matching_spots(a, b)):
        overlap = check_overlap(a.grey, b.grey, guess, near)
        if overlap.is_sure and (link := _link(overlap, a, b)):
            return Match(link)
        is_partial |= overlap.is_partial
    return Match(is_partial=is_partial)


def tied(here: Points, there: Points) -> Link:
    """The link that a person's pairs of points make. Raises a `ValueError` if they fix no view of a plane.

    Two or three pairs give a shift, a turn and a zoom; four or more give a slant too.
    """
    if min(np.ptp(here, axis=0).max(), np.ptp(there, axis=0).max()) < 10:
        raise ValueError("the points are too close together. Choose some that lie far apart.")
    is_spread = len(here) >= 4 and np.divide(*np.linalg.svd(here - here.mean(axis=0))[1][::-1]) > 0.05
    matrix = cv2.findHomography(here, there)[0] if is_spread else homography.similarity(here, there)
    span = float(np.ptp(there, axis=0).max())
    if not _is_plausible(matrix, here) or np.abs(mapped(matrix, here) - there).max() > 0.1 * span:
        raise ValueError("the points can't be the same places on a flat surface. Check their order.")
    if not is_spread:  # a second row of points beside them carries the turn and the zoom
        across = (here - here.mean(axis=0))[:, ::-1] * (0.5, -0.5)
        here = np.vstack([here, here.mean(axis=0) + across])
    here = np.resize(here, (POINTS, 2))
    return Link(here, mapped(matrix, here), weight=0, doubt=_CLICK * span)


def _matching_spots(a: Features, b: Features) -> tuple[Points, Points]:
    if min(len(a.points), len(b.points)) < _LEAST_SPOTS:
        return np.zeros((0, 2)), np.zeros((0, 2))
    likeness = unit_vectors(a.descriptors) @ unit_vectors(b.descriptors).T
    rows, best = np.arange(len(likeness)), likeness.argmax(axis=1)
    first = likeness[rows, best]
    is_mutual = first >= likeness.max(axis=0)[best]
    likeness[rows, best] = 0
    # The square of the distance between unit vectors is 2 − 2 × their likeness.
    kept = is_mutual & (1 - first < _RATIO**2 * (1 - likeness.max(axis=1)))
    return a.points[kept], b.points[best[kept]]


def _guesses(here: Points, there: Points) -> Iterator[tuple[Matrix, Points]]:
    """Maps that many of the matching spots agree on, each with those spots."""
    for _ in range(_GUESSES):
        if len(here) < _LEAST_SPOTS:
            return
        # Two pairs fix a turn and a zoom, so this finds a few true pairs among many false ones.
        rough, is_near = cv2.estimateAffinePartial2D(here, there, ransacReprojThreshold=10 * FIT)
        if rough is None or (is_near := is_near[:, 0].astype(bool)).sum() < _LEAST_SPOTS:
            return
        matrix, fits = _refined(here, there, is_near)
        if matrix is not None and _is_plausible(matrix, here[fits]):
            yield matrix, here[fits]
        left = ~fits if fits.any() else ~is_near
        here, there = here[left], there[left]


def _refined(here: Points, there: Points, is_near: np.ndarray) -> tuple[Matrix | None, np.ndarray]:
    """The exact map of the spots that are `is_near` to a rough one, and all the spots that fit it."""
    nothing = None, np.zeros(len(here), bool)
    if is_near.sum() >= 3 * _LEAST_SPOTS:
        matrix = cv2.findHomography(here[is_near], there[is_near], cv2.USAC_MAGSAC, FIT)[0]
    else:  # too few to fix a slant
        affine = cv2.estimateAffine2D(here[is_near], there[is_near], ransacReprojThreshold=FIT)[0]
        matrix = None if affine is None else np.vstack([affine, (0, 0, 1)])
    if matrix is None:
        return nothing
    fits = np.hypot(*(mapped(matrix, here) - there).T) < 2 * FIT
    return (matrix, fits) if fits.sum() >= _LEAST_SPOTS else nothing


def _is_plausible(matrix: Matrix | None, points: Points) -> bool:
    """Whether two views of one side of a plane could be so related around `points`."""
    if matrix is None:
        return False
    depths = homography.depths(matrix, points)
    if not (depths * np.linalg.det(matrix) > 0).all():  # mirrored, or across the horizon
        return False
    start, *steps = mapped(matrix, points.mean(axis=0) + np.array([(0, 0), (1, 0), (0, 1)]))
    most, least = np.linalg.svd(np.array(steps) - start)[1]
    return bool(1 / _MOST_ZOOM < least <= most < min(_MOST_ZOOM, _MOST_SQUASH * least))


def _link(overlap: Overlap, a: Features, b: Features) -> Link | None:
    matrix = cv2.findHomography(overlap.here, overlap.there)[0]
    if not _is_plausible(matrix, overlap.here):
        return None
    # The points are put on the map of all the cells, so that they carry all that those know.
    here, matrix, cells = overlap.here[_spread(overlap.here)], b.to_photo @ matrix, len(overlap.here)
    scatter = (mapped(matrix, overlap.here) - mapped(b.to_photo, overlap.there)).std()
    doubt = max(float(scatter * np.sqrt(POINTS / cells)), _LEAST_DOUBT)
    return Link(mapped(a.to_photo, here), mapped(matrix, here), cells, doubt)


def _spread(points: Points) -> list[int]:
    """The indexes of `POINTS` of `points`, each as far as can be from those before it."""
    chosen: list[int] = []
    distances = np.hypot(*(points - points.mean(axis=0)).T)
    while len(chosen) < min(POINTS, len(points)):
        chosen.append(int(distances.argmax()))
        to_last = np.hypot(*(points - points[chosen[-1]]).T)
        distances = to_last if len(chosen) == 1 else np.minimum(distances, to_last)
    return np.resize(chosen, POINTS).tolist()
