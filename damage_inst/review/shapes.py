"""What a person draws, as the page sends it, and the mask that each comes to."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, Points, from_mask
from damage_inst.detection.outlining import Glimpse, outline_patch
from damage_inst.detection.tracing import trace_crack
from damage_inst.io.photos import Pixels
from damage_inst.review.messages import Message, Point

_FRACTION_BITS = 4  # of the coordinates that OpenCV draws with


@dataclass(frozen=True)
class Canvas:
    """One photo to draw on. Its pixels are read, and the model is run, only for a shape that needs it."""

    frame: Box
    pixels: Callable[[], Pixels]
    glimpse: Callable[[Box], Glimpse]


class Trace(Message):
    """A crack, from point to point."""

    kind: Literal["trace"]
    points: list[Point] = Field(min_length=2, max_length=200)
    reach: float = Field(gt=0, le=500)  # pixels by which a click may have missed

    def mask(self, canvas: Canvas, cls: DamageClass) -> Defect | None:
        return trace_crack(canvas.pixels(), np.array(self.points), cls, self.reach)


class Patch(Message):
    """Whatever is like the places `inside`, as far as it reaches in `window`."""

    kind: Literal["patch"]
    inside: list[Point] = Field(min_length=1, max_length=200)
    outside: list[Point] = Field(default=[], max_length=200)
    window: Box  # what the person has in view

    def mask(self, canvas: Canvas, cls: DamageClass) -> Defect | None:
        inside, outside = (np.reshape(points, (-1, 2)) for points in (self.inside, self.outside))
        return outline_patch(canvas.glimpse(self.window), inside, outside, cls)


class Brush(Message):
    kind: Literal["brush"]
    points: list[Point] = Field(min_length=1, max_length=20_000)
    width: float = Field(gt=0, le=20_000)  # pixels

    def mask(self, canvas: Canvas, cls: DamageClass) -> Defect | None:
        window, mask, points = _blank(np.array([*self.points, self.points[-1]]), self.width, canvas.frame)
        if mask.size:
            # OpenCV draws a thick line a pixel wider than it is asked to.
            cv2.polylines(mask, [points], False, 1, max(round(self.width) - 1, 1), shift=_FRACTION_BITS)
        return from_mask(cls, mask, window.x0, window.y0)


class Polygon(Message):
    kind: Literal["polygon"]
    points: list[Point] = Field(min_length=3, max_length=2000)

    def mask(self, canvas: Canvas, cls: DamageClass) -> Defect | None:
        window, mask, points = _blank(np.array(self.points), 1, canvas.frame)
        if mask.size:
            cv2.fillPoly(mask, [points], 1, shift=_FRACTION_BITS)
        return from_mask(cls, mask, window.x0, window.y0)


Shape = Annotated[Trace | Patch | Brush | Polygon, Field(discriminator="kind")]


def _blank(points: Points, margin: float, frame: Box) -> tuple[Box, np.ndarray, np.ndarray]:
    """A window around `points`, its empty mask, and the points as OpenCV takes them for it."""
    corners = np.concatenate([points.min(axis=0), points.max(axis=0)]).astype(int).tolist()
    window = Box(*corners).grown(math.ceil(margin) + 1).within(frame)
    fixed = np.rint((points - 0.5 - window[:2]) * 2**_FRACTION_BITS).astype(np.int32)
    return window, np.zeros(window.shape, np.uint8), fixed
