"""How a photo's pixels map to millimetres on the concrete."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from damage_inst.core.defect import Points

_Row = tuple[float, float, float]


class Lens(BaseModel):
    """Radial distortion, in the division model: a point at radius r belongs at r / (1 + k r²)."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    centre: tuple[float, float] = (0, 0)  # pixels
    k: float = 0  # per square pixel; below zero for barrel distortion

    def straightened(self, points: Points) -> Points:
        """Where a lens without distortion would have put `points`."""
        if not self.k:
            return points
        radial = points - self.centre
        return self.centre + radial / (1 + self.k * (radial**2).sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Scale:
    homography: NDArray[np.float64]  # 3×3, from straightened pixels to millimetres on a flat surface
    origin: str  # where it came from, in words
    mm_per_px: float  # at the marker, where it varies over the photo
    lens: Lens = field(default_factory=Lens)
    uncertainty: float = 0  # what any length may be off by, as a share
    variants: tuple["Scale", ...] = ()  # one for each independent way in which a fit could be off
    anchor: tuple[float, float] = (0, 0)  # the middle of its marker, in pixels
    others: tuple["Scale", ...] = ()  # those of the photo's other markers

    @staticmethod
    def uniform(mm_per_px: float, origin: str, uncertainty: float = 0) -> "Scale":
        """The same `mm_per_px` everywhere. Raises a `ValueError` unless that is above zero."""
        if not (math.isfinite(mm_per_px) and mm_per_px > 0):
            raise ValueError(f"a scale must be above zero, and {mm_per_px:g} is not.")
        return Scale(np.diag([mm_per_px, mm_per_px, 1.0]), origin, mm_per_px, uncertainty=uncertainty)

    def to_json(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in _StoredScale.model_fields},
            "homography": self.homography.tolist(),
            "lens": self.lens.model_dump(mode="json"),
            "anchor": list(self.anchor),
            "variants": [each.to_json() for each in self.variants],
            "others": [each.to_json() for each in self.others],
        }

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Scale":
        """Read what `to_json` wrote. Raises pydantic's `ValidationError` for anything else."""
        return _StoredScale.model_validate(fields).to_scale()

    def near(self, point: tuple[float, float]) -> "Scale":
        """The scale of the marker that is nearest to `point`."""
        return min((self, *self.others), key=lambda scale: math.dist(scale.anchor, point))

    def depth(self, points: Points) -> NDArray[np.float64]:
        """Positive on the surface's side of the horizon."""
        return self.lens.straightened(points) @ self.homography[2, :2] + self.homography[2, 2]

    def to_mm(self, points: Points) -> Points:
        """`points`, counted in pixels from the photo's top left corner, on the surface."""
        if self._is_uniform:
            return points * self.mm_per_px
        mapped = self.lens.straightened(points) @ self.homography[:, :2].T + self.homography[:, 2]
        return mapped[:, :2] / mapped[:, 2:]

    def pixel_areas(self, points: Points) -> NDArray[np.float64]:
        """The square millimetres that a pixel covers at each point."""
        (a, b), (c, d) = (self._step(points, direction).T for direction in np.eye(2))
        return np.abs(a * d - b * c)

    def across(self, points: Points, tangents: Points) -> NDArray[np.float64]:
        """The millimetres per pixel of width, for a strip that runs along `tangents`."""
        if self._is_uniform:
            return np.full(len(points), self.mm_per_px)
        along = np.hypot(*self._step(points, tangents).T)
        return np.where(along > 0, self.pixel_areas(points) / np.maximum(along, 1e-12), self.mm_per_px)

    def uncertainties(self, points: Points) -> NDArray[np.float64]:
        """What a length at each point may be off by, as a share, in its worse direction."""
        if not self.variants:
            return np.full(len(points), self.uncertainty, float)
        squares = []
        for direction in np.eye(2):
            own, *others = (np.hypot(*each._step(points, direction).T) for each in (self, *self.variants))
            squares.append(((np.array(others) / own - 1) ** 2).sum(axis=0))
        return np.sqrt(np.maximum(*squares) + self.uncertainty**2)

    @cached_property
    def _is_uniform(self) -> bool:
        return not self.lens.k and np.array_equal(
            self.homography, np.diag([self.mm_per_px, self.mm_per_px, 1])
        )

    def _step(self, points: Points, directions: Points) -> Points:
        """Where a pixel's step in `directions` leads on the surface."""
        return self.to_mm(points + directions / 2) - self.to_mm(points - directions / 2)


class _StoredScale(BaseModel):
    model_config = ConfigDict(extra="forbid")

    homography: tuple[_Row, _Row, _Row]
    origin: str
    mm_per_px: float
    lens: Lens = Lens()
    uncertainty: float = 0
    variants: list["_StoredScale"] = []
    anchor: tuple[float, float] = (0, 0)
    others: list["_StoredScale"] = []

    def to_scale(self) -> Scale:
        return Scale(
            np.array(self.homography),
            self.origin,
            self.mm_per_px,
            self.lens,
            self.uncertainty,
            tuple(each.to_scale() for each in self.variants),
            self.anchor,
            tuple(each.to_scale() for each in self.others),
        )


PIXELS = Scale.uniform(1, "pixels")
