"""How surely `compare` finds growth: `comparing.py FOLDER SEED WALLS [DATASET.json]`.

Each wall is photographed twice, from other angles, at other distances, and with other blur and light.
Without a dataset, the walls are drawn, and of their cracks a quarter widen by 1 px or 25%, and a quarter
lengthen by 15%. With one, they are its first photos, whose cracks all stay as they are.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from surfaces import Labels, save_labels

import damage_inst
from damage_inst.core.classes import CRACK
from damage_inst.core.defect import Defect, from_mask
from damage_inst.io.photos import Pixels, write_image
from damage_inst.placing import homography
from damage_inst.synthetic.brushes import Stroke, blur, to_bytes, walk, wobble
from damage_inst.synthetic.damage import draw_crack
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.views import shoot

KINDS = ("same", "wider", "same", "longer")
CELL, COLUMNS, ROWS, RIM = (260, 80), 2, 6, 70
Scene = tuple[Pixels, list[Defect]]


def drawn_twice(rng: np.random.Generator) -> tuple[Scene, Scene]:
    """Crack n is in cell n, row by row, and changes as `KINDS` says."""
    wall = concrete(rng, ROWS * CELL[1] + 2 * RIM, COLUMNS * CELL[0] + 2 * RIM)
    images, defects = (wall, wall.copy()), ([], [])  # type: ignore[var-annotated]
    for n in range(COLUMNS * ROWS):
        x, y, kind = RIM + n % COLUMNS * CELL[0], RIM + n // COLUMNS * CELL[1], KINDS[n % len(KINDS)]
        points = walk((20, 0), 0.35 * (wobble(rng, 46, 3) + wobble(rng, 46, 1)), 5)
        points[:, 1] += CELL[1] / 2 - np.linspace(0, points[-1, 1], 47)
        widths = float(rng.choice([1.5, 2, 3, 4, 6, 9])) * np.exp(0.15 * wobble(rng, 47, 3))
        before = Stroke(points[:41], widths[:41]) if kind == "longer" else Stroke(points, widths)
        after = Stroke(points, np.maximum(widths + 1, 1.25 * widths) if kind == "wider" else widths)
        darkness = rng.uniform(0.45, 0.8)
        for image, found, stroke in zip(images, defects, (before, after), strict=True):
            mask = draw_crack(
                image[y : y + CELL[1], x : x + CELL[0]], np.random.default_rng(n), [stroke], darkness
            )
            found.append(from_mask(CRACK, mask, x, y))
    return (to_bytes(blur(images[0], 0.5)), defects[0]), (to_bytes(blur(images[1], 0.5)), defects[1])


def main(folder: Path, seed: int, walls: int, dataset: str | None) -> None:
    rng, entries = np.random.default_rng(seed), damage_inst.load_dataset(dataset).entries if dataset else []
    labels: tuple[Labels, Labels] = {}, {}
    to_scene = {}
    for wall in range(walls):
        if entries:
            entry = entries[seed + wall]
            scenes = ((damage_inst.read_photo(entry.path), [e for e in entry.drawn() if e.cls == CRACK]),) * 2
        else:
            scenes = drawn_twice(rng)
        for year, (pixels, defects) in enumerate(scenes):
            size = pixels.shape[1], pixels.shape[0]
            zoom = rng.uniform(1, 1.3) if entries else rng.uniform(0.9, 1.1)
            shot = shoot(pixels, rng, (size[0] / 2, size[1] / 2), size, zoom, softness=1.2)
            write_image(path := folder / f"photos{year}" / str(wall) / "a.jpg", shot.pixels)
            labels[year][path], to_scene[str(wall)] = shot.labels(defects), np.linalg.inv(shot.matrix)
    for year in (0, 1):
        annotations = save_labels(folder / f"labels{year}.json", labels[year])
        damage_inst.inspect(folder / f"photos{year}", out=folder / f"results{year}", annotations=annotations)
    result = damage_inst.compare(folder / "results0", folder / "results1", out=folder / "changes")
    called: dict[str, Counter[str]] = defaultdict(Counter)
    for change in result.changes:
        kind = "same"
        if change.after and not entries:
            centroid = np.array([[change.after["centroid_x"], change.after["centroid_y"]]], float)
            column, row = (homography.mapped(to_scene[change.element], centroid)[0] - RIM) // CELL
            kind = KINDS[int(row * COLUMNS + column) % len(KINDS)]
        called[kind][change.change] += 1
        if (kind == "same") == (change.change in {"grown", "new"}):
            print(kind, change.defect, change.after.get("width_mean_px"), change.change, change.reason)
    for kind, counts in called.items():
        print(f"{kind}: {dict(counts)}")
    print(f"{len(result.unplaced)} of {walls} photos were not placed.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), (*sys.argv, None)[4])
