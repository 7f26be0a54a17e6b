"""The stations of all a defect's branches in one array, with filters that keep to each branch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box, Points
from damage_inst.io.photos import Pixels

Values = NDArray[np.float64]  # one for each station
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

_LONGEST_SIDE = 2**15 - 2  # of an image or a map that OpenCV's remap takes


@dataclass(frozen=True)
class Stations:
    """Where each station lies in its branch. Every `reach` is in pixels, to either side."""

    first: Indices  # of each station's branch
    last: Indices
    spacing: float  # pixels from one station to the next

    @staticmethod
    def of(counts: Sequence[int], spacing: float) -> "Stations":
        """For branches with these `counts` of stations."""
        ends = np.cumsum(counts)
        return Stations(np.repeat(ends - counts, counts), np.repeat(ends - 1, counts), spacing)

    @cached_property
    def index(self) -> Indices:
        return np.arange(len(self.first))

    def span(self, reach: Values | float) -> tuple[Indices, Indices]:
        """The first and the last station within `reach` of each."""
        steps, index = np.maximum(np.rint(reach / self.spacing), 1).astype(np.intp), self.index
        return np.maximum(index - steps, self.first), np.minimum(index + steps, self.last)

    def total(self, values: NDArray, reach: Values | float) -> NDArray[np.float64]:
        return _sums(values, *self.span(reach))

    def mean(
        self, values: Values, reach: Values | float, counted: Flags, otherwise: Values | float
    ) -> Values:
        """The running mean over the `counted` stations, or `otherwise` where there are none."""
        span = self.span(reach)
        sums, counts = _sums(np.where(counted, values, 0), *span), _sums(counted, *span)
        return np.where(counts > 0.5, sums / np.maximum(counts, 1), otherwise)

    def around(self, reach: Values | float, count: int) -> Indices:
        """For each station, `count` stations spread over its reach, as (stations, count)."""
        before, after = self.span(reach)
        return np.rint(before[:, None] + (after - before)[:, None] * (np.arange(count) / (count - 1))).astype(
            np.intp
        )

    def median(self, values: Values, reach: Values | float, count: int = 5) -> Values:
        """The running median of `count` values spread over the reach. NaN is left out."""
        ordered = np.sort(values[self.around(reach, count)], axis=1)  # NaN comes last
        known, index = np.isfinite(ordered).sum(axis=1), self.index
        return (ordered[index, (known - 1) // 2] + ordered[index, known // 2]) / 2

    def smoothed(self, points: Points, reach: Values | float) -> Points:
        """A running mean that leaves both ends, and any straight line, where they are."""
        index, (before, after) = self.index, self.span(reach)
        steps = np.minimum(index - before, after - index)
        return _sums(points, index - steps, index + steps) / (2 * steps + 1)[:, None]

    def normals(self, points: Points, reach: Values | float) -> Points:
        """Unit vectors square to the chord over each station's reach."""
        before, after = self.span(reach)
        x, y = (points[after] - points[before]).T
        return np.column_stack([-y, x]) / np.maximum(np.hypot(x, y), 1e-9)[:, None]


def median(values: NDArray) -> float:
    """NumPy's own takes five times as long on a short array, and a crack needs a dozen."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _sums(values: NDArray, first: Indices, last: Indices) -> NDArray[np.float64]:
    running = np.zeros((len(values) + 1, *values.shape[1:]))
    values.cumsum(axis=0, out=running[1:])
    return running.take(last + 1, axis=0) - running.take(first, axis=0)


def sample_across(
    pixels: Pixels, points: Points, normals: Points, offsets: NDArray[np.float32], interpolation: int
) -> NDArray[np.float32]:
    """The grey value at `offsets` along each station's normal, as (stations, offsets).

    Only the pixels that are sampled are touched. Beyond the photo's edge, that edge goes on.
    """
    reach = int(np.abs(offsets).max()) + 3
    (x0, y0), (x1, y1) = points.min(axis=0).astype(int), points.max(axis=0).astype(int)
    frame = Box.of(pixels)
    # A corner of the frame at least, should all the stations lie outside it.
    box = Box(min(x0, frame.x1), min(y0, frame.y1), max(x1, 0), max(y1, 0)).grown(reach).within(frame)
    if max(*box.shape, len(points)) > _LONGEST_SIDE and len(points) > 1:
        rows = np.broadcast_to(offsets, (len(points), offsets.shape[-1]))
        halves = slice(len(points) // 2), slice(len(points) // 2, None)
        return np.vstack(
            [sample_across(pixels, points[h], normals[h], rows[h], interpolation) for h in halves]
        )
    local, across = (points - box[:2]).astype(np.float32), normals.astype(np.float32)
    x, y = (local[:, axis, None] + offsets * across[:, axis, None] for axis in (0, 1))
    colours = cv2.remap(pixels[box.slices()], x, y, interpolation, borderMode=cv2.BORDER_REPLICATE)
    return cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY).astype(np.float32)
