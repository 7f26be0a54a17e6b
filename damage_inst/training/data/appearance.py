"""Augmentations that change how a sample looks and leave its geometry alone."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from damage_inst.core.defect import as_bytes
from damage_inst.io.photos import Pixels
from damage_inst.synthetic.brushes import to_bytes
from damage_inst.synthetic.damage import crack_strokes, draw_crack
from damage_inst.synthetic.distractors import DISTRACTORS


def vary_camera(pixels: Pixels, rng: Generator, strength: float) -> Pixels:
    """Another exposure, white balance, focus, sensor and compression."""
    if strength == 0:
        return pixels
    gamma, contrast, gain, saturation = np.exp(strength * rng.uniform(-1, 1, 4) * (0.35, 0.35, 0.3, 0.5))
    levels = 0.5 + (np.linspace(0, 1, 256)[:, None] ** gamma - 0.5) * contrast
    curves = np.clip(255 * levels * gain * np.exp(strength * rng.normal(0, 0.04, 3)), 0, 255).astype(np.uint8)
    pixels = cv2.transform(cv2.LUT(pixels, curves[None]), saturation * np.eye(3) + (1 - saturation) / 3)
    if rng.random() < 0.3 * strength:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.4), sigmaY=rng.uniform(0.4, 1.4))
    if rng.random() < 0.25 * strength:
        grain = rng.standard_normal(pixels.shape[:2], np.float32) * np.float32(rng.uniform(1, 6))
        pixels = cv2.add(pixels, cv2.merge([grain] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.25 * strength:
        _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
        pixels = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    return pixels


def add_distractors(pixels: Pixels, rng: Generator) -> Pixels:
    image = pixels.astype(np.float32)
    for index in rng.choice(len(DISTRACTORS), rng.integers(1, 3)):
        DISTRACTORS[index](image, rng)
    return to_bytes(image)


def add_crack(pixels: Pixels, rng: Generator, widths: Sequence[float]) -> tuple[Pixels, NDArray[np.bool_]]:
    """A crack, more often fine than wide, and its label with the adjacent pixels, as people paint it."""
    image = pixels.astype(np.float32)
    width = float(np.exp(rng.uniform(*np.log(widths))))
    darkness = rng.uniform(0.4 if width < 1.6 else 0.22, 0.8)
    label = draw_crack(image, rng, crack_strokes(rng, image.shape, width), darkness)
    change = cv2.GaussianBlur(image - pixels, (0, 0), rng.uniform(0.4, 1))  # the lens blurs it too
    visible = pixels.max(axis=2) > 25
    return to_bytes(pixels + change), (cv2.dilate(as_bytes(label), np.ones((3, 3), np.uint8)) > 0) & visible
