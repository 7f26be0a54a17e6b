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
    """A stroke that bends every 10 pixels, or every half width, with `widths` spread evenly along it."""
    count = round(length / max(10, max(widths) / 2))
    points = walk((0, 0), np.radians(-degrees) + 0.25 * wobble(rng, count, 3), length / count)
    spread = np.interp(np.linspace(0, 1, count + 1), np.linspace(0, 1, len(widths)), widths)
    return Stroke(points - points[count // 2] + middle, spread)


def gauge_crack(
    surface: Pixels, strokes: Sequence[Stroke], darkness: float, sigma: float, slack: float
) -> tuple[Pixels, Defect]:
    """The photo, and a mask that is `slack` pixels too wide on each side.

    The crack takes the share `darkness` of the light, or adds to it if below zero. `sigma` is the blur.
    """
    coverage = np.max([stroke.coverage(surface.shape) for stroke in strokes], axis=0)
    image = surface.astype(np.float32)
    shade(image, 1 - darkness * coverage)
    defect = from_mask(CRACK, distance_to(coverage > 0.3) <= slack)
    assert defect is not None
    return photographed(image, sigma), defect


def traced(strokes: Sequence[Stroke], shape: Sequence[int], aside: Sequence[float] = (0, 0)) -> Defect:
    """The label of someone who draws a thin line along each stroke, but `aside` of its middle."""
    lines = [np.rint(stroke.points + aside).astype(np.int32) for stroke in strokes]
    defect = from_mask(CRACK, cv2.polylines(np.zeros(shape[:2], np.uint8), lines, False, 1))
    assert defect is not None
    return defect


def tilted_marker(
    surface: Pixels,
    mm_per_px: float,
    marker_mm: float,
    tilt: float,
    turn: float,
    at: Sequence[float] = (-2.2, -0.6),
) -> tuple[Pixels, NDArray[np.float64]]:
    """A 3,000 × 2,000 photo of a wall with the marker on it, seen `tilt` degrees off square.

    The axis of the tilt is `turn` degrees from level. Also returns the map from the wall's millimetres,
    counted from the point in the middle of the photo, to pixels. The marker's sheet has its top left
    corner `at` so many marker sides from that point.
    """
    focal, centre = 2400.0, np.array([1499.5, 999.5])
    axis = np.array([np.cos(np.radians(turn)), np.sin(np.radians(turn)), 0])
    rotation = cv2.Rodrigues(axis * np.radians(tilt))[0]
    camera = np.array([[focal, 0, centre[0]], [0, focal, centre[1]], [0, 0, 1]])
    to_photo = camera @ np.column_stack([rotation[:, :2], [0, 0, focal * mm_per_px]])
    step = marker_mm / 7 / 100
    placed = np.array([[step, 0, at[0] * marker_mm], [0, step, at[1] * marker_mm], [0, 0, 1]])
    sheet = np.dstack([marker_image(100) * 0.75 + 30, np.ones((900, 900))]).astype(np.float32)
    ink, cover = cv2.split(
        cv2.warpPerspective(blur(sheet, 0.7 * mm_per_px / step), to_photo @ placed, (3000, 2000))
    )
    wall = cv2.resize(surface, (3000, 2000)).astype(np.float32)
    return photographed(wall * (1 - cover[..., None]) + ink[..., None], 0.6), to_photo


def undistorted(points: NDArray, shape: Sequence[int], barrel: float) -> NDArray:
    """Where `points` of a photo belong, if its lens draws its corners in by the share `barrel`."""
    centre = (np.array(shape[1::-1], points.dtype) - 1) / 2
    radial = points - centre
    return centre + radial * (1 + barrel * (radial**2).sum(axis=-1, keepdims=True) / (centre @ centre))


def distorted(pixels: Pixels, barrel: float) -> Pixels:
    """The photo through such a lens."""
    grid = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in pixels.shape[1::-1])))
    return cv2.remap(pixels, undistorted(grid, pixels.shape, barrel), None, cv2.INTER_LINEAR)
