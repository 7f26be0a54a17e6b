"""The linear system of many photos, of which each is linked to a few.

Taken by their distance in links from one end, photos meet only those of their own level and the next. The
system is then block tridiagonal, and is solved a level at a time, with no need for SciPy.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def levels_of(count: int, pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
    """The `count` photos that `pairs` connect, by their distance from one at the rim."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for i, j in pairs:
        neighbours[i].append(j)
        neighbours[j].append(i)

    def levels_from(first: int) -> list[list[int]]:
        levels, seen = [[first]], {first}
        while level := sorted({other for photo in levels[-1] for other in neighbours[photo]} - seen):
            levels.append(level)
            seen.update(level)
        return levels

    return levels_from(levels_from(0)[-1][0])


def tree_of(levels: Sequence[Sequence[int]], pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """For each photo but the first, in the order of `levels`: a link's index, an earlier photo, and it."""
    depth = {photo: n for n, level in enumerate(levels) for photo in level}
    reaching = {
        j: (n, i, j) for n, pair in enumerate(pairs) for i, j in (pair, pair[::-1]) if depth[i] < depth[j]
    }
    return [reaching[photo] for level in levels[1:] for photo in level]


def solve(
    levels: Sequence[Sequence[int]], pairs: NDArray, diagonal: Array, between: Array, right: NDArray
) -> NDArray:
    """The solution of a symmetric system, as (photos, n).

    Args:
        levels: From `levels_of`.
        pairs: The two photos of each link, as (links, 2).
        diagonal: Each photo's own block, as (photos, n, n).
        between: The block of each link, with the first photo's rows and the second's columns.
        right: The right-hand side, as (photos, n).
    """
    n = right.shape[1]
    places = {
        photo: (depth, slice(n * at, n * at + n))
        for depth, level in enumerate(levels)
        for at, photo in enumerate(level)
    }
    entries = defaultdict(list)  # by the level of their rows and that of their columns
    own_pairs = [(photo, photo) for photo in range(len(diagonal))]
    for (i, j), block in zip([*own_pairs, *pairs.tolist()], [*diagonal, *between], strict=True):
        (first, rows), (second, columns) = places[i], places[j]
        entries[first, second].append((rows, columns, block))
        entries[second, first].append((columns, rows, block.T))

    def matrix(first: int, second: int) -> Array:
        whole = np.zeros((n * len(levels[first]), n * len(levels[second]) if second < len(levels) else 0))
        for rows, columns, block in entries[first, second]:
            whole[rows, columns] = block
        return whole

    # Each level in terms of the next: its last column, less the other columns times the next level.
    eliminated, carried = [], np.zeros((n, n + 1))
    for depth, level in enumerate(levels):
        onward = matrix(depth, depth + 1)
        own, known = matrix(depth, depth) - carried[:, :-1].real, right[list(level)].ravel() - carried[:, -1]
        eliminated.append(np.linalg.solve(own, np.column_stack([onward, known])))
        carried = onward.T @ eliminated[-1]
    solution, following = np.zeros_like(right), np.zeros(0)
    for level, terms in zip(levels[::-1], eliminated[::-1], strict=True):
        following = terms[:, -1] - terms[:, :-1] @ following
        solution[list(level)] = following.reshape(-1, n)
    return solution
