"""Augmentations that change the light and the camera, and leave the labels alone."""

import cv2
import numpy as np
from numpy.random import Generator

from damage_inst.io.photos import Pixels

_BRIGHTEST_MEAN = 250  # any brighter, and the labelled damage is burnt out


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


def odd_light(pixels: Pixels, rng: Generator) -> Pixels:
    """As under a sodium lamp or in blue shade, without colour, or up to a stop and a half off."""
    kind = rng.choice(["cast", "grey", "exposure", "hue"], p=[0.4, 0.2, 0.25, 0.15])
    if kind == "grey":
        return cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if kind == "hue":  # paint and stone come in every colour
        return np.ascontiguousarray(pixels[..., rng.permutation(3)])
    gains = np.full(3, 2 ** rng.uniform(-1.5, 1))
    if kind == "cast":
        gains = rng.uniform(0.7, 1.2) * np.exp(
            -rng.uniform(-0.35, 1.6) * np.array([0, rng.uniform(0.2, 0.45), 1])
        )
    return cv2.transform(pixels, np.diag(np.minimum(gains, _BRIGHTEST_MEAN / (pixels.mean() + 1))))
