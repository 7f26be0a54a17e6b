"""Textures, paths and strokes that every drawing is made of."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from damage_inst.core.defect import Box

Image = NDArray[np.float32]  # (height, width, 3) from 0 to 255, drawn on in place
Field = NDArray[np.float32]  # (height, width)
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Stroke:
    points: NDArray[np.float64]  # (n, 2): x, y, with pixel centres at whole numbers
    widths: NDArray[np.float64]  # (n), in pixels

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.points, axis=0), axis=1).sum())

    def coverage(self, shape: Shape) -> Field:
        """The share of each pixel that the stroke covers. Across it, the shares sum to its width."""
        field = np.zeros(shape[:2], np.float32)
        for first in range(0, len(self.points) - 1, 6):
            points = self.points[first : first + 7].astype(np.float32)
            widths = self.widths[first : first + 7].astype(np.float32)[:, None, None]
            box = Box(*points.min(axis=0).astype(int), *points.max(axis=0).astype(int))
            box = box.grown(int(widths.max() / 2) + 3).within(Box.of(field))
            if not all(box.shape):
                continue
            x = np.arange(box.x0, box.x1, dtype=np.float32) - points[:-1, 0, None, None]
            y = np.arange(box.y0, box.y1, dtype=np.float32)[:, None] - points[:-1, 1, None, None]
            dx, dy = np.diff(points, axis=0).T[..., None, None]
            along = np.clip((x * dx + y * dy) / (dx**2 + dy**2 + 1e-9), 0, 1)
            width = widths[:-1] + along * np.diff(widths, axis=0)
            distance = np.sqrt((x - along * dx) ** 2 + (y - along * dy) ** 2)
            share = np.minimum(width / 2 + 0.5 - distance, np.minimum(width, 1)).max(axis=0)
            np.maximum(field[box.slices()], share, out=field[box.slices()])
        return field


def noise(rng: Generator, shape: Shape, size: float, octaves: int = 1, stretch: float = 1) -> Field:
    """Smooth noise of about unit spread, with features `size` pixels wide and `stretch` times as tall."""
    field = np.zeros(shape[:2], np.float32)
    for octave in range(octaves):
        step = max(size / 2**octave, 1)
        coarse = rng.standard_normal(
            (int(shape[0] / step / stretch) + 2, int(shape[1] / step) + 2), np.float32
        )
        field += 0.6**octave * cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    return field


def wobble(rng: Generator, count: int, period: float) -> NDArray[np.float64]:
    """`noise` along a line."""
    knots = rng.standard_normal(int(count / period) + 2)
    return np.interp(np.arange(count) / period, np.arange(len(knots)), knots)


def walk(start: ArrayLike, headings: NDArray[np.float64], step: float) -> NDArray[np.float64]:
    moves = step * np.column_stack([np.cos(headings), np.sin(headings)])
    return np.vstack([[0, 0], moves.cumsum(axis=0)]) + start


def somewhere(rng: Generator, shape: Shape, margin: float = 0.1) -> NDArray[np.float64]:
    return rng.uniform(margin, 1 - margin, 2) * (shape[1], shape[0])


def blob(rng: Generator, shape: Shape, centre: ArrayLike, radii: ArrayLike, ragged: float) -> Field:
    """A field that falls from 1 at `centre` through 0 at a ragged ellipse."""
    (x, y), (radius_x, radius_y) = np.asarray(centre, np.float32), np.asarray(radii, np.float32)
    columns, rows = np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)[:, None]
    reach = np.sqrt(((columns - x) / radius_x) ** 2 + ((rows - y) / radius_y) ** 2)
    return 1 - reach + ragged * noise(rng, shape, float(min(radius_x, radius_y)), octaves=5)


def blur(field: NDArray[np.float32], sigma: float) -> NDArray[np.float32]:
    return cv2.GaussianBlur(field, (0, 0), sigma)


def shifted(field: Field, dx: float, dy: float) -> Field:
    return cv2.warpAffine(field, np.array([[1, 0, dx], [0, 1, dy]], float), field.shape[::-1])


def shade(image: Image, gain: NDArray) -> None:
    image *= cv2.merge([gain.astype(np.float32, copy=False)] * 3)


def coat(image: Image, colour: ArrayLike, opacity: NDArray) -> None:
    rows, columns = np.nonzero(opacity > 0.004)
    fresh = np.broadcast_to(np.asarray(colour, np.float32), image.shape)[rows, columns]
    image[rows, columns] += (fresh - image[rows, columns]) * opacity[rows, columns, None]


def to_bytes(image: Image) -> NDArray[np.uint8]:
    return np.clip(image + 0.5, 0, 255).astype(np.uint8)
