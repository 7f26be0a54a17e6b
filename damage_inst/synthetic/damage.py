"""The five kinds of damage. Each function draws on an image, and returns what it drew."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from damage_inst.core.defect import Mask, distance_to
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


def straight_strokes(rng: Generator, shape: Shape, width: float) -> list[Stroke]:
    """One or two cracks that keep their line, as over a bar. Unlike joints they tremble, swell and end."""
    step, heading = rng.uniform(5, 20) + width / 2, rng.uniform(0, np.pi)
    count = max(int(rng.uniform(0.6, 2) * max(shape[:2]) / step), 4)
    across, middle = np.array([-np.sin(heading), np.cos(heading)]), somewhere(rng, shape, 0.2)
    strokes = []
    for offset in (0, rng.uniform(20, 80) + 2 * width)[: rng.choice([1, 1, 2])]:
        points = walk((0, 0), heading + rng.uniform(0, 0.06) * wobble(rng, count, 4), step)
        tremble = rng.normal(0, rng.uniform(0.3, 1.2) + width / 40, count + 1)
        points += middle - points[count // 2] + (offset + tremble)[:, None] * across
        strokes.append(Stroke(points, width * np.exp(rng.uniform(0.04, 0.2) * wobble(rng, count + 1, 1.5))))
    return strokes


def crack_strokes(rng: Generator, shape: Shape, width: float, bend: float = 1) -> list[Stroke]:
    """A crack that opens to about `width`, with up to two branches. A `bend` under 1 makes it less jagged."""
    step = rng.uniform(3, 7) + width / 2
    count = max(int(rng.uniform(0.5, 1.5) * max(shape[:2]) / step), 8)
    heading, rough = rng.uniform(0, 2 * np.pi), rng.uniform(0.15, 0.55)

    def course(count: int, heading: float) -> np.ndarray:
        turns = 0.3 * wobble(rng, count, 14) + rough * (wobble(rng, count, 3) + wobble(rng, count, 1))
        return walk((0, 0), heading + bend * turns, step)

    points = course(count, heading)
    points += somewhere(rng, shape, 0.2) - points[count // 2]
    taper = np.sin(np.linspace(0.25, np.pi - 0.25, count + 1)) ** 0.6
    strokes = [Stroke(points, width * taper * np.exp(0.25 * bend**0.4 * wobble(rng, count + 1, 2.5)))]
    for _ in range(rng.choice([0, 0, 1, 2])):
        fork, steps = rng.integers(2, count - 2), int(rng.integers(4, count // 3 + 5))
        branch = points[fork] + course(steps, heading + rng.choice([-1, 1]) * rng.uniform(0.5, 1.3))
        strokes.append(Stroke(branch, strokes[0].widths[fork] * np.linspace(0.8, 0.35, steps + 1)))
    return strokes


def draw_crack(image: Image, rng: Generator, strokes: Sequence[Stroke], darkness: float) -> Mask:
    """The label is the pixels that are half covered, or on the middle of a hairline."""
    coverage = np.max([stroke.coverage(image.shape) for stroke in strokes], axis=0)
    middles = [Stroke(stroke.points, np.ones_like(stroke.widths)).coverage(image.shape) for stroke in strokes]
    depth = np.clip(darkness * (1 + 0.15 * noise(rng, image.shape, 12)), 0, 0.95)
    shade(image, 1 - coverage * depth)
    return (coverage >= 0.5) | (np.max(middles, axis=0) >= 0.5)


def _relief(height: Field) -> Field:
    """How a surface with these heights is lit from the upper left."""
    return np.clip(1 + shifted(height, -1, -1) - height, 0.3, 1.4)


def draw_spall(image: Image, rng: Generator) -> Mask:
    shape = image.shape
    field = blob(rng, shape, somewhere(rng, shape, 0.25), rng.uniform(0.12, 0.26, 2) * min(shape[:2]), 0.16)
    mask = field > 0
    inside = blur(mask.astype(np.float32), 0.7)
    stones = np.clip(noise(rng, shape, rng.uniform(5, 10), 2) - 0.4, 0, 0.8)
    broken = np.empty_like(image)
    broken[:] = image.mean(axis=(0, 1)) * rng.uniform(0.78, 1) * (1.05, 1, 0.92)
    shade(broken, 1 + 0.4 * stones * noise(rng, shape, 9) + 0.07 * noise(rng, shape, 30, 5))
    shade(broken, _relief(0.45 * stones + 0.25 * noise(rng, shape, 14, 4)))
    shade(broken, 1 - 0.6 * blur(shifted(1 - inside, 2, 4), 2))  # the rim's shadow
    coat(image, broken, inside)
    return mask


def draw_bars(image: Image, rng: Generator, spall: Mask) -> list[Mask]:
    """One to three ribbed, rusty bars, where `spall` is deep enough to bare them."""
    depth = distance_to(~spall)
    centre = np.array(np.unravel_index(depth.argmax(), depth.shape)[::-1])
    angle = rng.choice([0, np.pi / 2]) + rng.normal(0, 0.08)
    width = max(float(depth.max()) * rng.uniform(0.18, 0.28), 4)
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    rows, columns = np.indices(spall.shape, np.float32)
    bars = []
    for offset in [0, 3.2, -3.2][: rng.integers(1, 4)]:
        x, y = centre + offset * width * across
        side = ((columns - x) * across[0] + (rows - y) * across[1]) / (width / 2)
        mask = (np.abs(side) < 1) & (depth > 4)
        steel = blur(mask.astype(np.float32), 0.6)
        coat(
            image, (150, 90, 45), np.clip(blur(steel, width) * (0.8 + 0.4 * noise(rng, spall.shape, 9)), 0, 1)
        )
        shade(image, 1 - 0.6 * blur(shifted(steel, 2, 3), 1.5))
        ribs = np.sin((columns * along[0] + rows * along[1]) * 9 / width + side)
        light = 0.55 + 0.5 * np.sqrt(np.clip(1 - (side + 0.3) ** 2, 0, 1)) + 0.12 * ribs
        coat(image, (light + 0.12 * noise(rng, spall.shape, 4))[..., None] * (112, 66, 44), steel)
        bars.append(mask)
    return bars


def draw_efflorescence(image: Image, rng: Generator) -> Mask:
    """A white crust that runs down in streaks."""
    shape = image.shape
    radii = rng.uniform(0.07, 0.15) * min(shape[:2]) * np.array([1, rng.uniform(1, 1.8)])
    field = blob(rng, shape, somewhere(rng, shape, 0.2), radii, 0.12) + 0.13 * noise(
        rng, shape, 6, 2, stretch=10
    )
    crust = 232 + 7 * noise(rng, shape, 5, 3, stretch=3)
    coat(image, crust[..., None] * (1, 1, 0.97), np.clip(0.45 + 3 * field, 0, 0.9))
    return field > 0


def draw_voids(image: Image, rng: Generator, count: int) -> Mask:
    holes = np.zeros(image.shape[:2], np.float32)
    for _ in range(count):
        path = walk(
            somewhere(rng, image.shape, 0.05), rng.uniform(0, 6.3) + rng.normal(0, 0.7, 2), rng.uniform(1, 3)
        )
        holes = np.maximum(
            holes, Stroke(path, rng.uniform(6, 13) * rng.uniform(0.7, 1, 3)).coverage(image.shape)
        )
    shade(image, 1 - holes * (0.8 - 0.45 * blur(shifted(holes, 3, 4), 1.5)))
    return holes >= 0.5
