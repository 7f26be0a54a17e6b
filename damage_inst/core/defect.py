"""The one type for labels and predictions, and the geometry of sets of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.runs import Runs

Mask = NDArray[np.bool_]
Points = NDArray[np.float64]  # (n, 2): x, y

_LARGE_BOX = 2**24  # pixels, which is more than most photos have
_THIN = 1 / 64  # the share of such a box under which its mask is kept as runs


class Box(NamedTuple):
    """Whole pixels; `x1` and `y1` are just past the last column and row."""

    x0: int
    y0: int
    x1: int
    y1: int

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.y1 - self.y0, 0), max(self.x1 - self.x0, 0)

    def grown(self, margin: int) -> "Box":
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def within(self, other: "Box") -> "Box":
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        return Box(x0, y0, max(min(self.x1, other.x1), x0), max(min(self.y1, other.y1), y0))

    def slices(self, x: int = 0, y: int = 0) -> tuple[slice, slice]:
        """Index this box in an array whose top left pixel is at (x, y)."""
        return slice(self.y0 - y, self.y1 - y), slice(self.x0 - x, self.x1 - x)

    @staticmethod
    def of(image: NDArray) -> "Box":
        return Box(0, 0, image.shape[1], image.shape[0])

    @staticmethod
    def around(boxes: Iterable["Box"]) -> "Box":
        x0, y0, x1, y1 = zip(*boxes, strict=True)
        return Box(min(x0), min(y0), max(x1), max(y1))


def is_mostly_empty(shape: tuple[int, ...], area: int) -> bool:
    """Whether a mask of this `shape` with so many pixels is better kept as `Runs`."""
    return shape[0] * shape[1] > max(_LARGE_BOX, area / _THIN)


class _MaskField:
    """Keeps a mask in the defect's `pixels`: as it is, or as runs if it is large and mostly empty."""

    def __get__(self, defect: "Defect | None", _: type) -> Mask:
        if defect is None:
            raise AttributeError("mask")  # which tells `dataclass` that it has no default
        return defect.pixels[:, :] if isinstance(defect.pixels, Runs) else defect.pixels

    def __set__(self, defect: "Defect", mask: Mask | Runs) -> None:
        if isinstance(mask, np.ndarray) and mask.size > _LARGE_BOX:
            mask = Runs.of(mask) if is_mostly_empty(mask.shape, int(np.count_nonzero(mask))) else mask
        vars(defect)["pixels"] = mask


@dataclass(frozen=True, eq=False)
class Defect:
    """One piece of damage, whose memory follows the damage and not the photo.

    The mask is cropped to its box. That of a very long, thin defect is drawn anew each time that it is asked
    for, so take a part of it by slicing `pixels`.
    """

    cls: DamageClass
    mask: _MaskField = _MaskField()  # (height, width) of the box; never empty
    x: int = 0  # the box's left column in the photo
    y: int = 0  # the box's top row
    score: float = 1.0  # a label has 1
    pixels: Mask | Runs = field(init=False, repr=False)  # the mask as it is kept

    @property
    def box(self) -> Box:
        height, width = self.pixels.shape
        return Box(self.x, self.y, self.x + width, self.y + height)

    @cached_property
    def area(self) -> int:
        return self.pixels.area if isinstance(self.pixels, Runs) else int(np.count_nonzero(self.pixels))

    @cached_property
    def outlines(self) -> list[NDArray[np.int32]]:
        """The outer edges and the holes, each as (n, 2) pixel corners x, y in the photo."""
        if isinstance(self.pixels, Runs):
            return [ring + np.array([self.x, self.y], np.int32) for ring in self.pixels.rings()]
        # OpenCV traces pixel centres. At twice the size, each of those is next to one pixel corner.
        doubled = cv2.resize(as_bytes(self.mask), None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
        contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        rings = ((contour[:, 0] + 1) // 2 + np.array([self.x, self.y], np.int32) for contour in contours)
        return [ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)] for ring in rings]

    def moved(self, dx: int, dy: int) -> "Defect":
        return Defect(self.cls, self.pixels, self.x + dx, self.y + dy, self.score)

    def holds(self, x: NDArray, y: NDArray) -> NDArray[np.bool_]:
        """Whether each pixel of the photo, by its whole column `x` and row `y`, is one of its own."""
        box = self.box
        in_box = (x >= box.x0) & (x < box.x1) & (y >= box.y0) & (y < box.y1)
        rows, columns = np.where(in_box, y - self.y, 0), np.where(in_box, x - self.x, 0)
        if isinstance(self.pixels, Runs):
            return in_box & self.pixels.holds(rows, columns)
        return in_box & self.pixels[rows, columns]

    def redrawn(self, mask: NDArray, x: int, y: int) -> "Defect | None":
        """This defect with other pixels, or None if there are none."""
        return from_mask(self.cls, mask, x, y, self.score)

    def clipped(self, window: Box) -> "Defect | None":
        part = self.box.within(window)
        if part == self.box:
            return self
        return self.redrawn(self.pixels[part.slices(self.x, self.y)], part.x0, part.y0)

    def widened(self, pixels: int) -> "Defect":
        """With every pixel up to `pixels` steps away added, diagonal steps included."""
        mask = cv2.dilate(as_bytes(np.pad(self.mask, pixels)), np.ones((2 * pixels + 1,) * 2, np.uint8))
        return replace(self, mask=mask.view(bool), x=self.x - pixels, y=self.y - pixels)


def as_bytes(mask: NDArray) -> NDArray[np.uint8]:
    """A mask as the zeros and ones that OpenCV takes, without a copy where possible."""
    return np.ascontiguousarray(mask, dtype=bool).view(np.uint8)


def from_mask(cls: DamageClass, mask: NDArray, x: int = 0, y: int = 0, score: float = 1.0) -> Defect | None:
    """All of `mask` as one defect, or None if it is empty."""
    if mask.size == 0:
        return None
    pixels = as_bytes(mask)
    left, top, width, height = cv2.boundingRect(pixels)
    if width == 0:
        return None
    return Defect(cls, pixels[top : top + height, left : left + width].astype(bool), x + left, y + top, score)


def components(cls: DamageClass, mask: NDArray, x: int = 0, y: int = 0, score: float = 1.0) -> list[Defect]:
    """Each connected part of `mask` as a defect. Pixels that share a corner are connected."""
    whole = from_mask(cls, mask, x, y)
    if whole is None:
        return []
    _, labels, stats, _ = cv2.connectedComponentsWithStats(as_bytes(whole.mask), connectivity=8)
    return [
        Defect(
            cls, labels[top : top + height, left : left + width] == n, whole.x + left, whole.y + top, score
        )
        for n, (left, top, width, height, _) in enumerate(stats[1:].tolist(), start=1)
    ]


def paint(defects: Iterable[Defect], window: Box) -> Mask:
    """The pixels of `window` that any of the defects covers."""
    canvas = np.zeros(window.shape, bool)
    for defect in defects:
        part = defect.box.within(window)
        if all(part.shape):
            canvas[part.slices(window.x0, window.y0)] |= defect.pixels[part.slices(defect.x, defect.y)]
    return canvas


def unite(parts: Sequence[Defect]) -> Defect:
    """One defect from several of a class. Its score is theirs, averaged by area."""
    if len(parts) == 1:
        return parts[0]
    box = Box.around(part.box for part in parts)
    score = np.average([part.score for part in parts], weights=[part.area for part in parts])
    return Defect(parts[0].cls, paint(parts, box), box.x0, box.y0, float(score))


def shared_area(a: Defect, b: Defect) -> int:
    part = a.box.within(b.box)
    return int(np.count_nonzero(a.pixels[part.slices(a.x, a.y)] & b.pixels[part.slices(b.x, b.y)]))


def nearby_pairs(defects: Sequence[Defect], reach: int = 0) -> Iterator[tuple[int, int]]:
    """The index pairs whose boxes overlap once one of them is grown by `reach`."""
    boxes = np.array([defect.box for defect in defects]).reshape(-1, 4)
    order = np.argsort(boxes[:, 0], kind="stable")
    x0, y0, x1, y1 = boxes[order].T
    for i, stop in enumerate(np.searchsorted(x0, x1 + reach).tolist()):
        later = slice(i + 1, stop)
        for j in order[later][(y0[later] < y1[i] + reach) & (y1[later] > y0[i] - reach)].tolist():
            yield int(order[i]), j


def linked_groups(count: int, links: Iterable[tuple[int, int]]) -> list[list[int]]:
    """Partition `range(count)` so that the two ends of each link are in one group."""
    # SciPy has this, but importing it would take longer than inspecting a small photo.
    groups = {i: [i] for i in range(count)}
    for i, j in links:
        if groups[i] is not groups[j]:
            small, large = sorted((groups[i], groups[j]), key=len)
            large += small
            groups.update(dict.fromkeys(small, large))
    return [sorted(group) for i, group in groups.items() if group[0] == i]


def distance_to(mask: Mask) -> NDArray[np.float32]:
    """Each pixel's Euclidean distance to the nearest pixel of `mask`."""
    distance: NDArray[np.float32] = cv2.distanceTransform(as_bytes(~mask), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return distance
