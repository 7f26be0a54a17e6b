"""The four counts that every precision, recall, IoU and F1 is a ratio of."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Mask, as_bytes


def ratio(part: float, whole: float) -> float | None:
    """None where there is nothing to count."""
    return part / whole if whole else None


@dataclass(frozen=True)
class Tally:
    """How many predicted things are right, and how many true ones are found."""

    right: int = 0
    predicted: int = 0
    found: int = 0
    true: int = 0

    @property
    def counts(self) -> tuple[int, int, int, int]:
        return self.right, self.predicted, self.found, self.true

    def __add__(self, other: Self) -> "Tally":
        return Tally(*(a + b for a, b in zip(self.counts, other.counts, strict=True)))

    @property
    def precision(self) -> float | None:
        return ratio(self.right, self.predicted)

    @property
    def recall(self) -> float | None:
        return ratio(self.found, self.true)

    @property
    def iou(self) -> float | None:
        return ratio(self.found, self.true + self.predicted - self.right)

    @property
    def f1(self) -> float | None:
        """The harmonic mean of precision and recall; 0 if nothing agrees, None if both sides are empty."""
        if not self.right or not self.found:
            return ratio(0, self.predicted + self.true)
        return 2 * self.right * self.found / (self.right * self.true + self.found * self.predicted)


def count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def spread(values: NDArray[np.uint8], pixels: float) -> NDArray[np.uint8]:
    """At each pixel, the greatest of `values` within a Euclidean distance of `pixels`."""
    offsets = np.arange(-int(pixels), int(pixels) + 1)
    disc = np.hypot(offsets[:, None], offsets) <= pixels
    return cv2.dilate(values, as_bytes(disc)) if pixels >= 1 and values.size else values


def near(mask: Mask, pixels: float) -> Mask:
    """Whatever is within a Euclidean distance of `pixels` from `mask`."""
    return spread(as_bytes(mask), pixels).view(bool)
