"""Whole scenes, and sets of them on disk as a researcher would have painted them."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from damage_inst.core.classes import BUILT_IN, CRACK, EFFLORESCENCE, REBAR, SPALLING, VOID, DamageClass
from damage_inst.core.defect import Defect, Mask, components
from damage_inst.datasets.palette import Palette
from damage_inst.datasets.writers import painted_mask
from damage_inst.io.photos import Pixels, write_image
from damage_inst.synthetic import damage
from damage_inst.synthetic.brushes import Stroke, blur, to_bytes
from damage_inst.synthetic.distractors import DISTRACTORS, concrete


@dataclass(frozen=True)
class Scene:
    pixels: Pixels
    defects: list[Defect]
    cracks: list[Stroke]  # the exact course and width of each crack and branch


def make_scene(
    seed: int,
    width: int = 512,
    height: int = 384,
    classes: Collection[DamageClass] = BUILT_IN,
    distractors: int = 2,
) -> Scene:
    """A wall with damage of each of `classes`. Rebar brings the spall that bares it."""
    rng = np.random.default_rng(seed)
    image = concrete(rng, height, width)
    for index in rng.choice(len(DISTRACTORS), distractors):
        DISTRACTORS[index](image, rng)
    masks: dict[DamageClass, Mask] = {}
    cracks = []
    if EFFLORESCENCE in classes:
        masks[EFFLORESCENCE] = damage.draw_efflorescence(image, rng)
    if VOID in classes:
        masks[VOID] = damage.draw_voids(image, rng, int(rng.integers(3, 9)))
    if CRACK in classes:
        cracks = damage.crack_strokes(rng, image.shape, rng.uniform(2, 6))
        masks[CRACK] = damage.draw_crack(image, rng, cracks, rng.uniform(0.55, 0.8))
    if SPALLING in classes or REBAR in classes:
        spall = damage.draw_spall(image, rng)
        masks = {cls: mask & ~spall for cls, mask in masks.items()} | {SPALLING: spall}
        if REBAR in classes:
            masks[REBAR] = np.any(damage.draw_bars(image, rng, spall), axis=0)
    pixels = to_bytes(blur(image, 0.5) + 1.5 * rng.standard_normal(image.shape, np.float32))
    return Scene(pixels, [defect for cls, mask in masks.items() for defect in components(cls, mask)], cracks)


def write_scenes(folder: Path, count: int, seed: int = 0, width: int = 512, height: int = 384) -> None:
    """Write `images/` and `masks/` in Kim & Cho's paint, going through the groups of their Table 1."""
    groups = ([CRACK], [EFFLORESCENCE], [SPALLING, REBAR], [CRACK, EFFLORESCENCE, SPALLING, REBAR])
    palette = Palette.load()
    for number in range(count):
        scene = make_scene(seed + number, width, height, groups[number % len(groups)])
        write_image(folder / "images" / f"scene{number:03}.jpg", scene.pixels, quality=92)
        write_image(
            folder / "masks" / f"scene{number:03}.png", painted_mask(scene.defects, (width, height), palette)
        )
