"""How a photo's pixels map to millimetres on the concrete."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Points


@dataclass(frozen=True)
class Scale:
    homography: NDArray[np.float64]  # 3×3, from pixels to millimetres on a flat surface
    origin: str  # where it came from, in words
    mm_per_px: float  # at the marker, where it varies over the photo

    @staticmethod
    def uniform(mm_per_px: float, origin: str) -> "Scale":
        if not (math.isfinite(mm_per_px) and mm_per_px > 0):
            raise ValueError(f"a scale must be above zero, and {mm_per_px:g} is not.")
        return Scale(np.diag([mm_per_px, mm_per_px, 1.0]), origin, mm_per_px)

    def to_json(self) -> dict[str, Any]:
        return {"homography": self.homography.tolist(), "origin": self.origin, "mm_per_px": self.mm_per_px}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Scale":
        return Scale(np.array(fields["homography"]), fields["origin"], fields["mm_per_px"])

    def depth(self, points: Points) -> NDArray[np.float64]:
        """Positive on the surface's side of the horizon."""
        return points @ self.homography[2, :2] + self.homography[2, 2]

    def to_mm(self, points: Points) -> Points:
        return (points @ self.homography[:2, :2].T + self.homography[:2, 2]) / self.depth(points)[:, None]

    def pixel_areas(self, points: Points) -> NDArray[np.float64]:
        """The square millimetres that a pixel covers at each point."""
        return np.abs(np.linalg.det(self.homography) / self.depth(points) ** 3)

    def across(self, points: Points, tangents: Points) -> NDArray[np.float64]:
        """The millimetres per pixel of width, for a strip that runs along `tangents`."""
        along = np.linalg.norm(self.to_mm(points + tangents / 2) - self.to_mm(points - tangents / 2), axis=1)
        return self.pixel_areas(points) / np.maximum(along, 1e-12)


PIXELS = Scale.uniform(1, "pixels")
