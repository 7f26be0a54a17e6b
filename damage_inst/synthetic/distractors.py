"""Sound concrete, and the things on it that are mistaken for damage."""

import cv2
import numpy as np
from numpy.random import Generator

from damage_inst.synthetic.brushes import (
    Field,
    Image,
    Shape,
    Stroke,
    blob,
    blur,
    coat,
    noise,
    shade,
    shifted,
    somewhere,
    walk,
    wobble,
)

_PAINTS = np.array(
    [(190, 40, 35), (150, 70, 45), (35, 60, 160), (225, 200, 60), (235, 235, 235), (35, 35, 40)]
)


def concrete(rng: Generator, height: int, width: int) -> Image:
    shape = (height, width)
    image = np.empty((*shape, 3), np.float32)
    image[:] = rng.uniform(125, 180) * (1 + rng.normal(0.01, 0.02) * np.array([1, 0, -1.5]))
    mottling = 0.045 * noise(rng, shape, 140, 6) + 0.015 * noise(rng, shape, 14, 3, stretch=12)
    grain = rng.uniform(0.015, 0.035) * noise(rng, shape, 2.5, 2)
    pores = 0.5 * np.clip(noise(rng, shape, 2.5) - 2.2, 0, 1)
    shade(image, 1 + mottling + grain - pores)
    return image


def _offsets(rng: Generator, shape: Shape) -> Field:
    """Each pixel's signed distance to a straight line, which is often nearly level or plumb."""
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.06)
    x, y = somewhere(rng, shape)
    columns, rows = (np.arange(shape[1]) - x) * np.sin(angle), (np.arange(shape[0]) - y) * np.cos(angle)
    return rows.astype(np.float32)[:, None] - columns.astype(np.float32)


def _band(offsets: Field, width: float) -> Field:
    return np.clip(width / 2 + 0.5 - np.abs(offsets), 0, 1)


def draw_joint(image: Image, rng: Generator) -> None:
    """A straight groove with a lit lip."""
    offsets, width = _offsets(rng, image.shape), float(np.exp(rng.uniform(0.3, 2.5)))
    offsets += rng.uniform(0, 0.35) * noise(rng, image.shape, 6)
    depth = np.clip(rng.uniform(0.3, 0.8) * (1 + 0.2 * noise(rng, image.shape, 25)), 0, 0.95)
    shade(image, 1 - depth * _band(offsets, width) + rng.uniform(0, 0.18) * _band(offsets - width / 2 - 1, 2))


def draw_formwork_lines(image: Image, rng: Generator) -> None:
    """Faint parallel seams, with a step in tone at each."""
    offsets, spacing = _offsets(rng, image.shape), rng.uniform(40, 140)
    strength = rng.uniform(0.08, 0.35) * (1 + 0.4 * noise(rng, image.shape, 18))
    gain = np.ones_like(offsets)
    for seam in range(rng.integers(1, 4)):
        moved = offsets - seam * spacing
        gain += rng.normal(0, 0.04) * np.clip(moved, 0, 1) - strength * _band(moved, rng.uniform(1, 3))
    shade(image, gain)


def _curve(rng: Generator, shape: Shape, length: float, bend: float, width: float) -> Field:
    headings = rng.uniform(0, 2 * np.pi) + (bend * wobble(rng, 36, 12)).cumsum()
    points = walk((0, 0), headings, length / 36)
    return Stroke(points - points[18] + somewhere(rng, shape), np.full(37, width)).coverage(shape)


def draw_cable(image: Image, rng: Generator) -> None:
    width = float(np.exp(rng.uniform(0.3, 2.9)))
    cable = _curve(rng, image.shape, 2 * max(image.shape), rng.uniform(0, 0.05), width)
    shade(
        image, 1 - rng.uniform(0, 0.45) * blur(shifted(cable, *rng.uniform(-1.5, 1.5, 2) * (width + 2)), 1.5)
    )
    coat(image, np.full(3, rng.choice([20, 35, 60, 90, 210])) + rng.normal(0, 5, 3), cable)
    coat(image, (200, 200, 200), 0.3 * cable * (1 - shifted(cable, width / 3, width / 3)))


def draw_marking(image: Image, rng: Generator) -> None:
    """A scrawl of pen, crayon or spray paint."""
    line = _curve(rng, image.shape, rng.uniform(60, 260), rng.uniform(0.1, 0.4), rng.uniform(1.5, 6))
    coat(image, rng.choice(_PAINTS), blur(line, rng.uniform(0.4, 1.3)) * rng.uniform(0.5, 0.95))


def draw_lettering(image: Image, rng: Generator) -> None:
    """A date stamp, or stencilled or chalked characters."""
    is_stamp = rng.random() < 0.4
    text = "".join(rng.choice(list("0123456789 /" if is_stamp else "0123456789ABCDEFHKLMNPRSTXZ+-#"), 10))
    size = float(np.exp(rng.uniform(-0.9, 0.7 if is_stamp else 1.4)))
    ink = np.zeros(image.shape[:2], np.uint8)
    x, y = somewhere(rng, image.shape).astype(int).tolist()
    thickness = max(round(size * rng.uniform(1, 4)), 1)
    cv2.putText(ink, text, (x // 2, y), int(rng.integers(8)), size, 255, thickness, cv2.LINE_AA)
    turn = cv2.getRotationMatrix2D((x, y), rng.choice([0, 0, 90]) + (0 if is_stamp else rng.normal(0, 15)), 1)
    letters = cv2.warpAffine(ink, turn, ink.shape[::-1]).astype(np.float32) / 255
    if is_stamp:
        coat(image, (rng.uniform(200, 255), rng.uniform(70, 170), 30), letters)
    else:
        worn = np.clip(0.8 + 0.25 * noise(rng, image.shape, 4, 2), 0, 1)
        coat(image, rng.choice(_PAINTS), letters * worn)


def draw_stain(image: Image, rng: Generator) -> None:
    radii = rng.uniform(0.05, 0.25, 2) * min(image.shape[:2]) * (1, 2)
    field = blob(rng, image.shape, somewhere(rng, image.shape), radii, 0.2)
    field += rng.uniform(0, 0.25) * noise(rng, image.shape, 5, 2, stretch=20)
    wet = np.clip(field * rng.uniform(1, 5), 0, 1) * rng.uniform(0.15, 0.5)
    image *= 1 - wet[..., None] * np.array([rng.uniform(0.6, 1), rng.uniform(0.85, 1), 1.1], np.float32)


def draw_leak(image: Image, rng: Generator) -> None:
    """A dark, wet run with ragged sides, through which the surface still shows."""
    offsets, width = _offsets(rng, image.shape), float(np.exp(rng.uniform(2, 4.2)))
    offsets += 0.25 * width * noise(rng, image.shape, 3 * width)
    sides = width / 2 * (1 + 0.35 * noise(rng, image.shape, width, 4))
    wet = np.clip((sides - np.abs(offsets)) / rng.uniform(0.15, 0.5) / width + 0.5, 0, 1)
    depth = rng.uniform(0.3, 0.75) * wet * (1 + 0.12 * noise(rng, image.shape, 5, 3, stretch=4))
    image *= 1 - depth[..., None] * np.array([rng.uniform(0.8, 1), rng.uniform(0.88, 1), 1.05], np.float32)


def draw_shadow(image: Image, rng: Generator) -> None:
    edge = np.clip(_offsets(rng, image.shape) / rng.uniform(1, 14), 0, 1)
    shade(image, 1 - rng.uniform(0.15, 0.5) * edge)


DISTRACTORS = (
    draw_joint,
    draw_formwork_lines,
    draw_cable,
    draw_marking,
    draw_lettering,
    draw_stain,
    draw_leak,
    draw_shadow,
)
