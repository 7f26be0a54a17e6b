"""What a large survey costs to change and to keep up to date: `surveying.py FOLDER [PHOTOS]`.

FOLDER gets drawn photos and their results, and is used again by the next run. The photos are small, so
the figures show the store's own cost.
"""

import statistics
import sys
from functools import partial
from pathlib import Path

from timing import COMMAND, best_seconds, process_cost, seconds

import damage_inst
from damage_inst.evaluation.tables import Table
from damage_inst.io.photos import write_image
from damage_inst.survey.edits import Reject
from damage_inst.survey.folder import open_survey
from damage_inst.synthetic import make_scene

SCENES, REJECTIONS = 50, 30


def draw_photos(folder: Path, count: int) -> None:
    scenes = [make_scene(seed, 200, 128).pixels for seed in range(SCENES)]
    for number in range(count):
        shift = number // SCENES % 40  # so that no two are the same file
        pixels = scenes[number % SCENES][:, shift : shift + 160]
        write_image(folder / f"span {number // 100:02}" / f"{number:04}.jpg", pixels)


def reject(results: Path, finding: str) -> None:
    with open_survey(results) as survey:
        survey.apply(Reject(finding=finding))


def rejection_times(results: Path) -> list[float]:
    """Each from opening the survey to closing it. The rejections are undone again."""
    with open_survey(results) as survey:
        ids = [each.id for photo in survey.photos()[-200:] for each in survey.state(photo.id).reported]
    times = [seconds(partial(reject, results, finding)) for finding in ids[:REJECTIONS]]
    with open_survey(results) as survey:
        survey.undo(*(logged.number for logged in survey.history()[-len(times) :]))
    return times


def main(folder: Path, count: int = 2000) -> None:
    photos, results = folder / "photos", folder / "results"
    if not photos.exists():
        draw_photos(photos, count)
    done = damage_inst.inspect(photos, out=results, mm_per_px=0.3, rule="aashto-reinforced")
    times = rejection_times(results)
    idle = best_seconds(partial(damage_inst.inspect, photos, out=results), repeats=2)
    command = process_cost(*COMMAND, "inspect", photos, "--out", results)
    rows = [
        ["One rejection, median", f"{1000 * statistics.median(times):.1f} ms"],
        [f"One rejection, slowest of {len(times)}", f"{1000 * max(times):.1f} ms"],
        ["damage_inst.inspect() with nothing to do", f"{idle:.2f} s"],
        ["damage-inst inspect with nothing to do", f"{command.seconds:.2f} s, {command.mebibytes:.0f} MiB"],
    ]
    print(Table(f"{done.photos} photos with {done.defects.total()} findings", ["", "Cost"], rows).markdown())


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
