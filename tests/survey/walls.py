"""Drawn walls, photographed in overlapping parts, with exact labels."""

import csv

import numpy as np
from helpers import save, write_coco

import damage_inst
from damage_inst.core.classes import CRACK, SPALLING
from damage_inst.core.defect import components
from damage_inst.synthetic.brushes import Stroke, blur, to_bytes, wobble
from damage_inst.synthetic.damage import draw_crack, draw_spall
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.views import shoot

SIZE = 400, 300  # of a photo


def crack(start, end, width=4.0, seed=0, share=1.0):
    """A wavy stroke. A `share` under 1 is the same one, cut short."""
    points = np.linspace(start, end, 61) + 4 * wobble(np.random.default_rng(seed), 61, 5)[:, None]
    points = points[: round(60 * share) + 1]
    return Stroke(points, np.full(len(points), float(width)))


class Wall:
    def __init__(self, width, height, cracks=(), spalls=(), seed=0):
        """`spalls` are the top left corners of squares of 160 pixels, each with a spall in it."""
        image = concrete(np.random.default_rng(seed), height, width)
        self.defects = []
        for stroke in cracks:
            self.defects += components(CRACK, draw_crack(image, np.random.default_rng(seed), [stroke], 0.7))
        for x, y in spalls:
            mask = draw_spall(image[y : y + 160, x : x + 160], np.random.default_rng(x))
            self.defects += [max(components(SPALLING, mask, x, y), key=lambda each: each.area)]
        self.pixels = to_bytes(blur(image, 0.5))

    def photograph(self, folder, centres, seed=0, **options):
        """Save a photo about each of `centres`. Returns each one's path with its labels."""
        rng, labels = np.random.default_rng(seed), {}
        for centre in centres:
            shot = shoot(self.pixels, rng, centre, SIZE, **options)
            path = folder / f"{len(list(folder.glob('*.jpg'))):02}.jpg"
            labels[save(path, shot.pixels, quality=92)] = shot.labels(self.defects)
        return labels


def inspect_labelled(labels, out, **options):
    file = write_coco(out.with_suffix(".json"), labels, [CRACK, SPALLING])
    return damage_inst.inspect(*labels, out=out, annotations=file, **options)


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def register(out):
    return table(out / "register.csv")


def scale_csv(path, **mm_per_px):
    """A photo CSV, from arguments such as `p00=0.5` for `00.jpg`."""
    path.write_text("photo,mm_per_px\n" + "".join(f"{name[1:]}.jpg,{mm}\n" for name, mm in mm_per_px.items()))
    return path
