"""Cracks and markers of known size, as a camera would record them, for checking the measurements."""

import io
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image

from damage_inst.core.classes import CRACK
from damage_inst.core.defect import Defect, distance_to, from_mask
from damage_inst.io.photos import Pixels, read_photo
from damage_inst.measure.marker import marker_image
from damage_inst.synthetic.brushes import Stroke, blur, shade, to_bytes, walk, wobble


def photographed(image: NDArray[np.float32], sigma: float, quality: int = 85) -> Pixels:
    """Blurred by a lens and saved as JPEG."""
    file = io.BytesIO()
    Image.fromarray(to_bytes(blur(image, sigma))).save(file, "JPEG", quality=quality)
    return read_photo(file)


def winding_stroke(
    rng: Generator, middle: Sequence[float], length: float, widths: Sequence[float], degrees: float
) -> Stroke:
    """A stroke that bends every 10 pixels, with `widths` spread evenly along it."""
    count = round(length / 10)
    points = walk((0, 0), np.radians(-degrees) + 0.25 * wobble(rng, count, 3), 10)
    spread = np.interp(np.linspace(0, 1, count + 1), np.linspace(0, 1, len(widths)), widths)
    return Stroke(points - points[count // 2] + middle, spread)


def gauge_crack(
    surface: Pixels, strokes: Sequence[Stroke], darkness: float, sigma: float, slack: float
) -> tuple[Pixels, Defect]:
    """The photo, and a mask that is `slack` pixels too wide on each side."""
    coverage = np.max([stroke.coverage(surface.shape) for stroke in strokes], axis=0)
    image = surface.astype(np.float32)
    shade(image, 1 - darkness * coverage)
    defect = from_mask(CRACK, distance_to(coverage > 0.3) <= slack)
    assert defect is not None
    return photographed(image, sigma), defect


def tilted_marker(
    surface: Pixels, mm_per_px: float, marker_mm: float, tilt: float, turn: float
) -> tuple[Pixels, NDArray[np.float64]]:
    """A 3,000 × 2,000 photo of a wall with the marker on it, seen `tilt` degrees off square.

    The axis of the tilt is `turn` degrees from level. Also returns the map from the wall's millimetres,
    counted from the point in the middle of the photo, to pixels.
    """
    focal, centre = 2400.0, np.array([1499.5, 999.5])
    axis = np.array([np.cos(np.radians(turn)), np.sin(np.radians(turn)), 0])
    rotation = cv2.Rodrigues(axis * np.radians(tilt))[0]
    camera = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
    to_photo = camera @ np.column_stack([rotation[:, :2], [0, 0, focal * mm_per_px]])
    step = marker_mm / 7 / 100
    placed = np.array([[step, 0, -2.2 * marker_mm], [0, step, -0.6 * marker_mm], [0, 0, 1]])
    sheet = np.dstack([marker_image(100) * 0.75 + 30, np.ones((900, 900))]).astype(np.float32)
    ink, cover = cv2.split(
        cv2.warpPerspective(blur(sheet, 0.4 * mm_per_px / step), to_photo @ placed, (3000, 2000))
    )
    wall = cv2.resize(surface, (3000, 2000)).astype(np.float32)
    return photographed(wall * (1 - cover[..., None]) + ink[..., None], 0.8), to_photo
