"""How well overlapping photos are counted once, and what it costs. Each part writes under FOLDER.

surfaces.py totals FOLDER [SET.json NAME...]  cut-up scenes against the whole: drawn ones, or those photos
surfaces.py strangers FOLDER PHOTOS        which of the unrelated photos in the folder PHOTOS get joined
surfaces.py growth FOLDER COUNT...         the cost of placing so many small photos of one wall
surfaces.py overhead FOLDER PHOTO [MODEL]  what surfaces add to inspecting 12 MP photos
"""

import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import damage_inst
from damage_inst.core.classes import CRACK, SPALLING, in_order
from damage_inst.core.defect import Box, Defect, components
from damage_inst.datasets.formats.coco import CocoWriter, to_annotation
from damage_inst.io.photos import Pixels, find_photos, photo_size, write_image
from damage_inst.placing import homography
from damage_inst.survey.exports import write_exports
from damage_inst.survey.folder import open_survey
from damage_inst.survey.report import measured_states
from damage_inst.survey.surfaces.surface import surfaces_of
from damage_inst.synthetic import damage
from damage_inst.synthetic.brushes import blur, to_bytes
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.views import shoot

Labels = dict[Path, list[Defect]]
STEP = 0.68  # of a photo's side, from one to the next


def save_labels(path: Path, labels: Labels) -> Path:
    with CocoWriter(path) as writer:
        for photo, defects in labels.items():
            size = photo_size(photo)
            writer.add(photo, *size, [to_annotation(defect, *size) for defect in defects])
        writer.save(in_order([CRACK, *(each.cls for defects in labels.values() for each in defects)]))
    return path


def drawn_wall(seed: int, width: int, height: int) -> tuple[Pixels, list[Defect]]:
    rng = np.random.default_rng(seed)
    image, defects = concrete(rng, height, width), []
    for y in range(0, height - 399, 400):
        for x in range(0, width - 399, 400):
            part = image[y : y + 400, x : x + 400]
            if (x + y) % 1200:
                strokes = damage.crack_strokes(rng, part.shape, rng.uniform(3, 6))
                defects += components(CRACK, damage.draw_crack(part, rng, strokes, 0.7), x, y)
            else:
                defects += components(SPALLING, damage.draw_spall(part, rng), x, y)
    return to_bytes(blur(image, 0.5)), defects


def centres_of(scene: Pixels, size: tuple[int, int], columns: int, rows: int) -> list[tuple[float, float]]:
    """A grid about the middle of `scene`, walked to and fro."""
    x, y = (
        whole / 2 + STEP * side * (np.arange(count) - (count - 1) / 2)
        for whole, side, count in zip(scene.shape[1::-1], size, (columns, rows), strict=True)
    )
    return [(across, down) for row, down in enumerate(y) for across in (x[::-1] if row % 2 else x)]


def compare_totals(
    name: str, folder: Path, scene: Pixels, defects: list[Defect], columns: int, rows: int
) -> None:
    """Only the first photo has a scale. The damage is cut to what the photos surely cover."""
    height, width = scene.shape[:2]
    size = round(width / (1.3 + STEP * (columns - 1))), round(height / (1.3 + STEP * (rows - 1)))
    x, y = round(0.28 * size[0]), round(0.28 * size[1])
    defects = [part for each in defects if (part := each.clipped(Box(x, y, width - x, height - y)))]
    rng, labels, centres = np.random.default_rng(0), {}, centres_of(scene, size, columns, rows)
    shots = [shoot(scene, rng, centre, size) for centre in centres]
    for number, shot in enumerate(shots):
        write_image(path := folder / "photos" / f"{number:02}.jpg", shot.pixels)
        labels[path] = shot.labels(defects)
    mm_per_px = 1 / homography.zoom(shots[0].matrix, np.array(centres[:1]))[0]
    (folder / "scale.csv").write_text(f"photo,mm_per_px\n00.jpg,{mm_per_px:.6f}\n")
    annotations = save_labels(folder / "labels.json", labels)
    damage_inst.inspect(out=folder / "results", annotations=annotations, photo_csv=folder / "scale.csv")
    with open_survey(folder / "results") as survey:
        report = write_exports(survey)
    whole = [damage_inst.measure_defect(defect, scene).px for defect in defects]
    print(f"{name}: {len(shots)} photos of {size}, {len(report.layout.apart)} apart", end="")
    print(f", {len(report.register)} defects for {len(defects)}", end="")
    for column, true in (
        ("length_mm", sum(e.length or 0 for e in whole)),
        ("area_mm2", sum(e.area for e in whole)),
    ):
        once = sum(float(entry.sizes.get(column) or 0) for entry in report.register)
        summed = sum(
            float(each.fields.get(column) or 0) for photo in report.photos for each in photo.findings
        )
        print(f"; {column} {once / true - 1:+.1%} (summed {summed / true - 1:+.0%})" if true else "", end="")
    print(flush=True)


def totals(folder: Path, dataset: str | None = None, *names: str) -> None:
    if dataset is None:
        compare_totals("drawn grid", folder / "grid", *drawn_wall(0, 1300, 1000), 3, 3)
        compare_totals("drawn strip", folder / "strip", *drawn_wall(1, 6000, 420), 20, 1)
        return
    for entry in (each for each in damage_inst.load_dataset(dataset).entries if each.path.name in names):
        scene, defects = damage_inst.read_photo(entry.path), entry.drawn()
        if scene.shape[1] < 3000:
            compare_totals(entry.path.name, folder / entry.path.stem, scene, defects, 3, 3)
            continue
        top = max(int(np.median([each.box.y0 + each.box.y1 for each in defects]) / 2) - 400, 0)
        band, defects = scene[top : top + 800], [each.moved(0, -top) for each in defects]
        compare_totals(f"a band of {entry.path.name}", folder / entry.path.stem, band, defects, 20, 1)


def placed(folder: Path, photos: Sequence[Path]) -> list[list[str]]:
    """The names of the photos on each surface, when all of `photos` are one element."""
    (folder / "elements.csv").write_text("photo,element\n" + "".join(f'"{each}",all\n' for each in photos))
    annotations = save_labels(folder / "labels.json", {photo: [] for photo in photos})
    damage_inst.inspect(out=folder / "results", annotations=annotations, photo_csv=folder / "elements.csv")
    with open_survey(folder / "results") as survey:
        surfaces = surfaces_of(survey, measured_states(survey, {})[0])
    return [[state.photo.name for state in surface.states] for surface in surfaces]


def strangers(folder: Path, photos: str) -> None:
    """Public sets hold copies and crops of one wall, so look at the maps in FOLDER to judge each."""
    folder.mkdir(parents=True, exist_ok=True)
    for names in placed(folder, find_photos(Path(photos).resolve())):
        if len(names) > 1:
            print(*names)


def growth(folder: Path, *counts: str) -> None:
    size = 360, 280
    for count in map(int, counts):
        rows = max(round((count / 5) ** 0.5), 1)
        shape = (
            round(side * (1.3 + STEP * (n - 1)))
            for side, n in zip(size[::-1], (rows, count // rows), strict=True)
        )
        rng, photos = np.random.default_rng(0), []
        scene = to_bytes(concrete(rng, *shape))
        for number, centre in enumerate(centres_of(scene, size, count // rows, rows)):
            photos.append(path := folder.resolve() / str(count) / "photos" / f"{number:04}.jpg")
            write_image(path, shoot(scene, rng, centre, size, tilt=5, softness=0.5).pixels)
        began = time.process_time()
        sizes = Counter(map(len, placed(folder / str(count), photos)))
        each = (time.process_time() - began) / len(photos)
        print(
            f"{len(photos)} photos: {1000 * each:.0f} ms of CPU each; surfaces by size: {dict(sizes)}",
            flush=True,
        )


def overhead(folder: Path, photo: str, model: str | None = None) -> None:
    """Four 12 MP photos of `photo` are inspected as four elements, and then made one, with one scale."""
    scene, rng, size = damage_inst.read_photo(photo), np.random.default_rng(0), (4000, 3000)
    part = scene.shape[1] // 2, scene.shape[0] // 2
    for number, centre in enumerate(centres_of(scene, part, 2, 2)):
        shot = shoot(scene, rng, centre, size, zoom=size[0] / part[0])
        write_image(folder / "photos" / str(number) / f"{number}.jpg", shot.pixels)
    (folder / "one.csv").write_text(
        "photo,element,mm_per_px\n0.jpg,wall,0.2\n1.jpg,wall,\n2.jpg,wall,\n3.jpg,wall,\n"
    )
    began = time.process_time()
    damage_inst.inspect(folder / "photos", out=folder / "results", model=model)
    alone = time.process_time() - began
    result = damage_inst.inspect(out=folder / "results", photo_csv=folder / "one.csv")
    added = time.process_time() - began - alone
    print(f"{alone / 4:.2f} s of CPU a photo; surfaces add {added / 4:.2f} s; {result.apart} apart")


if __name__ == "__main__":
    parts: dict[str, Callable[..., None]] = {
        each.__name__: each for each in (totals, strangers, growth, overhead)
    }
    parts[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
