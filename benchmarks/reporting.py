"""What the PDF of a large survey costs: `reporting.py FOLDER [PHOTOS]`.

FOLDER gets drawn photos, labels and their results, and is used again by the next run. The PDF is made from
previews, so the photos are only as large as those. Each is an element of its own, which spares the search
for overlaps and makes the report's tables as long as they can be.
"""

import sys
from pathlib import Path

from timing import COMMAND, process_cost

import damage_inst
from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.core.defect import Box
from damage_inst.datasets.formats.coco import CocoWriter, to_annotation
from damage_inst.evaluation.tables import Table
from damage_inst.io.photos import write_image
from damage_inst.synthetic import make_scene

SCENES, SIZE, SLACK = 8, (1600, 1200), 32
CLASSES = (CRACK, SPALLING, REBAR)


def draw_survey(folder: Path, count: int) -> None:
    """Two and a half defects to a photo. No two photos are alike, as a PDF keeps equal pictures once."""
    scenes = [make_scene(seed, SIZE[0] + SLACK, SIZE[1] + SLACK, CLASSES) for seed in range(SCENES)]
    with CocoWriter(folder / "labels.json") as labels:
        for number in range(count):
            scene, (y, x) = scenes[number % SCENES], divmod(number // SCENES % SLACK**2, SLACK)
            window, path = Box(x, y, x + SIZE[0], y + SIZE[1]), folder / "photos" / f"bay {number}" / "a.jpg"
            write_image(path, scene.pixels[window.slices()])
            largest = [max((d for d in scene.defects if d.cls == c), key=lambda d: d.area) for c in CLASSES]
            inside = filter(None, (each.clipped(window) for each in largest[: 2 + number % 2]))
            labels.add(path, *SIZE, [to_annotation(each.moved(-x, -y), *SIZE) for each in inside])
        labels.save(CLASSES)


def main(folder: Path, count: int = 2000) -> None:
    results = folder / "results"
    if not (folder / "labels.json").exists():
        draw_survey(folder, count)
    if not (results / "report.html").exists():
        labels = folder / "labels.json"
        damage_inst.inspect(annotations=labels, out=results, mm_per_px=0.25, rule="aashto-reinforced")
    cost = process_cost(*COMMAND, "report", results)
    megabytes = (results / "report.pdf").stat().st_size / 1e6
    row = [f"{cost.seconds:.0f} s", f"{cost.mebibytes:.0f} MiB", f"{megabytes:.1f} MB"]
    print(Table(f"damage-inst report, {count} photos", ["Time", "Memory", "File"], [row]).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
