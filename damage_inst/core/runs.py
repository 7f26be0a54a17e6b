"""A mask as the runs in its columns, for a long, thin defect whose box would fill the memory."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
_STRIP = 2**22  # pixels that are looked through at once


@dataclass(frozen=True, eq=False)
class Runs:
    """In order of column, and then of row. No two touch within a column."""

    shape: tuple[int, int]  # height and width
    columns: Numbers
    starts: Numbers  # rows
    stops: Numbers  # just past each run's last row

    @staticmethod
    def of(mask: NDArray[np.bool_]) -> "Runs":
        height, width = mask.shape
        step, edges = max(_STRIP // height, 1), []
        for left in range(0, width, step):
            padded = np.pad(mask[:, left : left + step], ((1, 1), (0, 0)))
            rows, columns = np.divmod(np.flatnonzero(padded[1:] != padded[:-1]), padded.shape[1])
            edges.append((columns + left) * (height + 1) + rows)
        columns, rows = np.divmod(np.sort(np.concatenate(edges)), height + 1)
        return Runs((height, width), columns[::2], rows[::2], rows[1::2])

    @property
    def area(self) -> int:
        return int((self.stops - self.starts).sum())

    def __getitem__(self, part: tuple[slice, slice]) -> NDArray[np.bool_]:
        """The pixels of two slices, of rows and of columns, as the whole mask would give them."""
        (top, bottom, _), (left, right, _) = (
            each.indices(side) for each, side in zip(part, self.shape, strict=True)
        )
        mask = np.zeros((max(bottom - top, 0), max(right - left, 0)), bool)
        chosen = slice(*np.searchsorted(self.columns, (left, right)))
        starts, stops = (np.clip(rows[chosen] - top, 0, len(mask)) for rows in (self.starts, self.stops))
        lengths = stops - starts
        rows = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - stops, lengths)
        mask[rows, np.repeat(self.columns[chosen] - left, lengths)] = True
        return mask

    def holds(self, rows: NDArray, columns: NDArray) -> NDArray[np.bool_]:
        """Whether each pixel, which must be inside its shape, is in a run."""
        edges = np.column_stack([self.starts, self.stops]) + self.columns[:, None] * (self.shape[0] + 1)
        return np.searchsorted(edges.ravel(), columns * (self.shape[0] + 1) + rows, side="right") % 2 == 1

    def rings(self) -> list[NDArray[np.int32]]:
        """The outer edges, anticlockwise, and the holes, as pixel corners x, y. Diagonals connect."""
        # A ring walks left along the top of a run, and right along its bottom. Between two such steps it
        # goes up or down a column's side, where their ends, in order from the top, belong together in twos.
        count = len(self.columns)
        y = np.concatenate([self.starts, self.stops])
        is_bottom = np.arange(2 * count) >= count
        x_from = np.tile(self.columns, 2) + ~is_bottom
        x_to = np.tile(self.columns, 2) + is_bottom
        ends = np.lexsort((np.tile(is_bottom, 2), np.tile(y, 2), np.concatenate([x_to, x_from])))
        arriving, leaving = np.sort(ends.reshape(-1, 2), axis=1).T
        following = dict(zip(arriving.tolist(), (leaving - 2 * count).tolist(), strict=True))
        rings = []
        while following:
            steps = [next(reversed(following))]
            while (step := following.pop(steps[-1])) != steps[0]:
                steps.append(step)
            ring = np.column_stack([x_from[steps], y[steps], x_to[steps], y[steps]]).reshape(-1, 2)
            is_corner = np.roll(ring[:, 1], 1) != np.roll(ring[:, 1], -1)
            rings.append(ring[is_corner].astype(np.int32))
        return rings
