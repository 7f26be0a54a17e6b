"""Putting linked photos on one plane, all refined together so that a long strip does not drift.

Links say only how photos lie to each other. The plane's true shape comes from knowing that each photo is a
camera's view of it: squares on it are squares again once the lens is allowed for. A marker says so directly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from damage_inst.measure.scale import Scale
from damage_inst.placing import homography
from damage_inst.placing.homography import Matrix, Size, mapped
from damage_inst.placing.links import Link
from damage_inst.placing.solver import levels_of, solve, tree_of

Pair = tuple[int, int]
Array = NDArray[np.float64]

_USUAL_FOCAL = 0.8  # in longer sides: 28 mm on a full frame, as phones and drones have
# How far from square the plane may look, and how far turned away in radians.
_CAMERA_DOUBTS = (0.01, 0.01, 0.4, 0.4)
_MARKER_DOUBTS = (0.004, 0.004, 0.02, 0.02)
_BESIDE_A_MARKER = 3  # times the doubt in a guess at a lens, where a marker has measured the slant
# The links count for more and more. At their full weight from the start, they would throw the plane far off.
_STIFFNESSES = (0.01, 0.1, 1.0)
_MOST_STEPS = 8
_BOLDEST, _SETTLED = 0.3, 2e-4  # the most and the least change to any photo's shape in a step
_GENERATORS = np.eye(9)[:8].reshape(8, 3, 3)  # the ways in which a homography can change


@dataclass(frozen=True)
class View:
    """What is known of how one photo sees the plane."""

    size: Size
    focal_px: float | None = None
    scale: Scale | None = None  # only one that allows for a slant, such as the marker's

    @property
    def to_unit(self) -> Matrix:
        """To coordinates about its middle, in which its longer side is 1."""
        return homography.scaling(1 / max(self.size)) @ homography.shift(*-homography.middle(self.size)[0])

    @property
    def to_square(self) -> Matrix:
        """From those coordinates to ones in which the plane is only turned: as rays, or by its scale."""
        if self.scale is None:
            return homography.scaling(max(self.size) / self.focal_px if self.focal_px else 1 / _USUAL_FOCAL)
        anchor = mapped(self.scale.homography, np.array([self.scale.anchor], float))[0]
        about_anchor = homography.scaling(1 / max(self.size) / self.scale.mm_per_px) @ homography.shift(
            *-anchor
        )
        return about_anchor @ self.scale.homography @ np.linalg.inv(self.to_unit)


def fit_plane(views: Sequence[View], links: Mapping[Pair, Link]) -> list[Matrix]:
    """For each of `views`, the map from its pixels to the plane.

    The plane is upright as most photos are, and its unit is about the pixel of a middling photo.

    Args:
        views: The photos, which `links` must all connect.
        links: By two indexes of `views`.
    """
    problem = _Problem(views, links)
    shapes = np.tile(np.eye(3), (len(views), 1, 1))
    for stiffness in _STIFFNESSES:
        for _ in range(_MOST_STEPS):
            changes = _reshaping(shapes, problem.step(problem.hung(shapes), stiffness))
            largest = float(np.abs(changes).max())
            shapes = (np.eye(3) + changes / max(largest / _BOLDEST, 1)) @ shapes
            if largest < _SETTLED / stiffness:
                break
    maps = problem.hung(shapes)
    return _upright(views, [each @ view.to_unit for each, view in zip(maps, views, strict=True)])


class _Problem:
    """Gauss–Newton, on arrays of (photos, 3, 3) that start from each photo's unit coordinates.

    A photo's *shape* takes out its slant. Its *map* then also shifts, turns and zooms it onto the plane.
    Only the shapes are stepped, and the rest is solved anew each time: a small turn at one end of a long
    strip moves the other end much too far for a linear step.
    """

    def __init__(self, views: Sequence[View], links: Mapping[Pair, Link]) -> None:
        self.pairs = np.array(list(links))
        self.here = np.array([mapped(views[i].to_unit, link.here) for (i, _), link in links.items()])
        self.there = np.array([mapped(views[j].to_unit, link.there) for (_, j), link in links.items()])
        weights = [max(views[j].size) / link.doubt for (_, j), link in links.items()]
        self.weights = np.array(weights)[:, None, None, None]
        self.to_square = np.array([view.to_square for view in views])
        leeway = _BESIDE_A_MARKER if any(view.scale for view in views) else 1
        of_camera = np.multiply(_CAMERA_DOUBTS, leeway)
        self.doubts = np.array([_MARKER_DOUBTS if view.scale else of_camera for view in views])
        self.levels = levels_of(len(views), list(links))
        self.tree = tree_of(self.levels, list(links))

    def hung(self, shapes: Array) -> Array:
        """The maps that best join photos of these `shapes`. Points are complex numbers here."""
        first, second = self.pairs.T
        z, w = _applied(shapes[first], self.here) @ (1, 1j), _applied(shapes[second], self.there) @ (1, 1j)
        z_mean, w_mean = z.mean(axis=1), w.mean(axis=1)
        z, w = z - z_mean[:, None], w - w_mean[:, None]
        ratios = (w.conj() * z).sum(axis=1) / (w.conj() * w).sum(axis=1)  # the second's factor to the first's
        # Turns wrap around, so they are first passed along a tree, and then only corrected.
        factors = np.ones(len(shapes), complex)
        for n, i, j in self.tree:
            factors[j] = factors[i] * (ratios[n] if i == first[n] else 1 / ratios[n])
        weights = self.weights.ravel() ** 2
        spans = (np.abs(w) ** 2).sum(axis=1)
        factors *= np.exp(self._summed(np.log(ratios * factors[first] / factors[second]), weights * spans))
        gaps = factors[first] * z_mean - factors[second] * w_mean
        offsets = self._summed(gaps, weights / np.abs(factors[second]) ** 2)
        zero = np.zeros(len(shapes))
        rows = [
            [factors.real, -factors.imag, offsets.real],
            [factors.imag, factors.real, offsets.imag],
            [zero, zero, zero + 1],
        ]
        return np.moveaxis(np.array(rows), 2, 0) @ shapes

    def _summed(self, differences: NDArray[np.complex128], weights: Array) -> NDArray[np.complex128]:
        """A value for each photo, such that each link's second is `differences` above its first."""
        count = len(self.doubts)
        diagonal, right = np.zeros((count, 1, 1)), np.zeros((count, 1), complex)
        diagonal[0] = weights.mean()  # holds one photo at zero
        for photos, sign in zip(self.pairs.T, (-1, 1), strict=True):
            np.add.at(diagonal, photos, weights[:, None, None])
            np.add.at(right, photos, sign * (weights * differences)[:, None])
        return solve(self.levels, self.pairs, diagonal, -weights[:, None, None], right)[:, 0]

    def step(self, maps: Array, stiffness: float) -> Array:
        """How much of each of `_GENERATORS` to apply in each photo, as (photos, 8)."""
        landed, slopes = self._landed(maps)
        count, weights = len(self.pairs), stiffness * self.weights
        misses = ((landed - self.there)[..., None] * weights).reshape(count, -1, 1)
        by_first = (slopes @ _motions(self.here) * weights).reshape(count, -1, 8)
        by_second = (-_motions(landed) * weights).reshape(count, -1, 8)

        inverses, small = np.linalg.inv(maps), 1e-6
        priors = self._unsquareness(inverses)
        nudged = [self._unsquareness((np.eye(3) - small * each) @ inverses) for each in _GENERATORS]
        by_own = (np.stack(nudged, axis=2) - priors[..., None]) / small

        diagonal = by_own.mT @ by_own
        diagonal[0] += (
            np.diag([1, 1, 1, 0, 0, 1, 0, 0]) * weights.mean() ** 2
        )  # holds its place, turn and zoom
        gradient = by_own.mT @ priors[..., None]
        for photos, jacobian in zip(self.pairs.T, (by_first, by_second), strict=True):
            np.add.at(diagonal, photos, jacobian.mT @ jacobian)
            np.add.at(gradient, photos, jacobian.mT @ misses)
        return solve(self.levels, self.pairs, diagonal, by_first.mT @ by_second, -gradient[..., 0])

    def _landed(self, maps: Array) -> tuple[Array, Array]:
        """Where each link's points land in its second photo, and the 2×2 slopes of that."""
        across = np.linalg.inv(maps)[self.pairs[:, 1]] @ maps[self.pairs[:, 0]]
        lifted = self.here @ across[:, :, :2].mT + across[:, None, :, 2]
        landed = lifted[..., :2] / lifted[..., 2:]
        slopes = across[:, None, :2, :2] - landed[..., None] * across[:, None, None, 2, :2]
        return landed, slopes / lifted[..., 2, None, None]

    def _unsquareness(self, inverses: Array) -> Array:
        """The plane's two axes, as each photo sees them, should be as long as each other and square."""
        x, y = np.moveaxis((self.to_square @ inverses)[:, :, :2], 2, 0)
        xx, yy, xy = (x * x).sum(axis=1), (y * y).sum(axis=1), (x * y).sum(axis=1)
        length = np.sqrt((xx + yy) / 2)
        faults = (xx - yy) / (xx + yy), 2 * xy / (xx + yy), x[:, 2] / length, y[:, 2] / length
        return np.column_stack(faults) / self.doubts


def _applied(matrices: Array, points: Array) -> Array:
    """Each of `matrices` on its own row of `points`, which is (matrices, n, 2)."""
    lifted = points @ matrices[:, :, :2].mT + matrices[:, None, :, 2]
    return lifted[..., :2] / lifted[..., 2:]


def _reshaping(shapes: Array, step: Array) -> Array:
    """What a `step` does to each of `shapes`, as a change on the plane, without its shift, turn and zoom."""
    whole = shapes @ np.tensordot(step, _GENERATORS, 1) @ np.linalg.inv(shapes)
    changes = np.zeros_like(whole)
    changes[:, 0, 0] = (whole[:, 0, 0] - whole[:, 1, 1]) / 2
    changes[:, 1, 1] = -changes[:, 0, 0]
    changes[:, 0, 1] = changes[:, 1, 0] = (whole[:, 0, 1] + whole[:, 1, 0]) / 2
    changes[:, 2, :2] = whole[:, 2, :2]
    return changes


def _motions(points: Array) -> Array:
    """How each of `_GENERATORS` moves each point, as (..., 2, 8)."""
    x, y = np.moveaxis(points, -1, 0)
    zero, one = np.zeros_like(x), np.ones_like(x)
    across = np.stack([x, y, one, zero, zero, zero, -x * x, -x * y], axis=-1)
    down = np.stack([zero, zero, zero, x, y, one, -x * y, -y * y], axis=-1)
    return np.stack([across, down], axis=-2)


def _upright(views: Sequence[View], maps: Sequence[Matrix]) -> list[Matrix]:
    rights, zooms = [], []
    for view, matrix in zip(views, maps, strict=True):
        centre = homography.middle(view.size)
        right = (mapped(matrix, centre + (1, 0)) - mapped(matrix, centre))[0] @ (1, 1j)  # noqa: RUF005
        rights.append(right / abs(right))
        zooms.append(homography.zoom(matrix, centre)[0])
    # The mean turn, of those photos that are held the same way up as the most.
    turns = np.array(rights)
    quarters = np.rint(np.angle(turns / turns[0]) / (np.pi / 2)).astype(int) % 4
    usual = turns[quarters == np.bincount(quarters).argmax()].mean()
    factor = abs(usual) / usual / np.median(zooms)
    turn = np.array([[factor.real, -factor.imag, 0], [factor.imag, factor.real, 0], [0, 0, 1]])
    return [
        turn @ matrix / homography.depths(matrix, homography.middle(view.size))[0]
        for view, matrix in zip(views, maps, strict=True)
    ]
