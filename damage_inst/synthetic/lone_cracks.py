"""A bare wall with one crack of a given width, for checking that a model finds it whole."""

import numpy as np

from damage_inst.io.photos import Pixels
from damage_inst.synthetic.brushes import Stroke, blur, to_bytes, walk, wobble
from damage_inst.synthetic.damage import draw_crack
from damage_inst.synthetic.distractors import concrete

_SIDE_IN_WIDTHS, _LEAST_SIDE = 12, 1000  # a photographer steps back until the crack looks like one


def lone_crack(seed: int, width: float, straight: bool) -> tuple[Pixels, Stroke]:
    """The photo, and the course of its crack, `width` pixels wide. A `straight` one only trembles."""
    rng = np.random.default_rng([seed, round(10 * width)])
    side = max(round(_SIDE_IN_WIDTHS * width), _LEAST_SIDE)
    image = concrete(rng, side * 3 // 4, side)
    step = 5 + width / 2
    count = round(0.65 * side / step)
    roughness = 0.04 if straight else 0.3
    turns = roughness * (wobble(rng, count, 3) + wobble(rng, count, 1))
    points = walk((0, 0), rng.uniform(0, np.pi) + turns, step)
    points += np.array(image.shape[1::-1]) / 2 - (points[0] + points[-1]) / 2
    stroke = Stroke(points, width * np.exp(0.1 * wobble(rng, count + 1, 2.5)))
    draw_crack(image, rng, [stroke], rng.uniform(0.6, 0.85))
    return to_bytes(blur(image, 0.6)), stroke
