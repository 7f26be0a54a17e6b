"""Augmentations that add something to a sample: damage, or what is mistaken for it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from damage_inst.core.defect import Mask, as_bytes, distance_to
from damage_inst.io.photos import Pixels
from damage_inst.synthetic.brushes import blur, coat, noise, shade, to_bytes
from damage_inst.synthetic.damage import crack_strokes, draw_crack, straight_strokes
from damage_inst.synthetic.distractors import DISTRACTORS

_TOO_DARK = 25  # grey level under which no crack shows, as in the black corners of turned photos
# Widths, and the least darkness at each: a hairline must be dark to show, and a wide crack is deep.
_FAINTEST = (1, 2, 6, 14), (0.4, 0.2, 0.25, 0.6)
_WALL_TEXTURE = 5  # grey levels of fine variation; foliage and gravel have more
_BOLD = 0.6  # the least darkness of a straight crack; a fainter one could be a formwork line
_OPEN = 8  # px; the bottom of a wider crack can be seen
_LEAST_CONTRAST = 6  # grey levels by which an added crack must darken a plain surface
_OVER_TEXTURE = 4  # and by this many times the surface's own fine variation on top


def add_distractors(pixels: Pixels, rng: Generator) -> Pixels:
    image = pixels.astype(np.float32)
    for index in rng.choice(len(DISTRACTORS), rng.integers(1, 3)):
        DISTRACTORS[index](image, rng)
    return to_bytes(image)


def add_crack(
    pixels: Pixels, rng: Generator, widths: Sequence[float], straight: float = 0
) -> tuple[Pixels, Mask]:
    """A crack, more often fine than wide, and its label with the adjacent pixels, as people paint it.

    It is from `widths[0]` to `widths[1]` pixels wide, and `straight` is the chance that it keeps one line.
    """
    image = pixels.astype(np.float32)
    narrowest, widest = widths
    width = narrowest * (widest / narrowest) ** (rng.random() ** 1.4)
    darkness = rng.uniform(np.interp(width, *_FAINTEST), 0.92)
    if rng.random() < straight:
        strokes, darkness = straight_strokes(rng, image.shape, width), max(darkness, _BOLD)
    else:
        strokes = crack_strokes(rng, image.shape, width, rng.uniform(0.05, 0.3) if rng.random() < 0.25 else 1)
    label = draw_crack(image, rng, strokes, darkness)
    if width > _OPEN and rng.random() < 0.6:  # with dirt and stones in it
        shade(image, 1 + label * rng.uniform(0, 0.4) * noise(rng, image.shape, rng.uniform(3, 12), 3))
    change = blur(image - pixels, rng.uniform(0.4, 1))  # the lens blurs it too
    label = cv2.dilate(as_bytes(label), np.ones((3, 3), np.uint8)) > 0
    return _if_it_shows(pixels, to_bytes(pixels + change), label)


def copy_crack(pixels: Pixels, source: Pixels, crack: Mask, rng: Generator) -> tuple[Pixels, Mask]:
    """Darken `pixels` as the real `crack` darkens `source`, a crop of the same size. Also its label."""
    grey = cv2.cvtColor(source, cv2.COLOR_RGB2GRAY).astype(np.float32) + 1
    distance = distance_to(crack)
    beside = ((distance > 2) & _is_lit(source)).astype(np.float32)
    surface = (cv2.blur(grey * beside, (41, 41)) + 1e-3 * grey.mean()) / (cv2.blur(beside, (41, 41)) + 1e-3)
    shading = np.clip(grey / surface, 0.02, 1.05) ** rng.uniform(0.6, 1.5)
    image = pixels.astype(np.float32)
    shade(image, 1 + (shading - 1) * np.clip(1 - distance / 3, 0, 1))
    return _if_it_shows(pixels, to_bytes(image), crack)


def copy_patch(pixels: Pixels, source: Pixels, patch: Mask, rng: Generator) -> Pixels:
    """Set the real `patch` of `source`, a crop of the same size, into `pixels`, partly in their light.

    So a spall is learned by its own look, and not by the kind of structure that it was photographed on.
    """
    image, inside = pixels.astype(np.float32), blur(patch.astype(np.float32), 1)
    light = (image[patch].mean(axis=0) + 1) / (source[~patch].mean(axis=0) + 1)
    coat(image, source * light ** rng.uniform(0.3, 1), inside)
    return to_bytes(image)


def is_like_a_wall(pixels: Pixels) -> bool:
    """Whether a crop is plain and light enough for a patch on it to be told from what is there."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return bool(np.median(np.abs(grey - blur(grey, 3))) < _WALL_TEXTURE and grey.mean() > 2 * _TOO_DARK)


def _if_it_shows(before: Pixels, after: Pixels, label: Mask) -> tuple[Pixels, Mask]:
    """`after` and its label, unless the crack is lost in the texture, as among leaves: then `before`."""
    label = label & _is_lit(before)
    if label.any():
        grey, cracked = (
            cv2.cvtColor(each, cv2.COLOR_RGB2GRAY).astype(np.float32) for each in (before, after)
        )
        texture = np.abs(grey - blur(grey, 3))[label].mean()
        if np.quantile((grey - cracked)[label], 0.85) > _LEAST_CONTRAST + _OVER_TEXTURE * texture:
            return after, label
    return before, np.zeros_like(label)


def _is_lit(pixels: Pixels) -> Mask:
    return cv2.blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (5, 5)) > _TOO_DARK
