"""How long a person waits in the review app: `reviewing.py FOLDER [--photos N] [--model FILE.onnx]`.

FOLDER gets a survey, and is used again by the next run. Its first photos are drawn scenes of 12 MP. The rest
are one small photo under many names, because only their number matters. Needs Chromium on the PATH.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import cv2
from playwright.sync_api import Page, sync_playwright
from timing import COMMAND

import damage_inst
from damage_inst.core.outline import Outline
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.formats.coco import save_dataset
from damage_inst.evaluation.tables import Table
from damage_inst.io.photos import write_image
from damage_inst.survey.folder import open_survey
from damage_inst.survey.photo_job import Detected
from damage_inst.survey.pipeline import choose_model
from damage_inst.synthetic import make_scene

LARGE, ZOOM = 4, 5  # photos of 12 MP, and by how much a scene is enlarged to make one
LOOKING = 0.5  # seconds that a person spends on a finding, at the very least

# Each resolves to the milliseconds until its result is painted, with every picture in view loaded.
TIMERS = """
const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
const loaded = () => Promise.all([...document.querySelectorAll("#stage image")].map((each) => each.decode()));
window.timeKey = async (key) => {
    const { inTurn } = await import("./session.js");
    const began = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await inTurn(loaded);
    await painted();
    return performance.now() - began;
};
window.timeClick = async (point) => {
    const { viewer } = await import("./stage.js");
    const began = performance.now();
    viewer.tool.tap(point);
    while (viewer.element.matches(".busy")) await painted();
    return performance.now() - began;
};
"""


def make_survey(folder: Path, count: int, model: Path | None) -> None:
    """The findings are the scenes' own labels, put in as a model's."""
    scene = make_scene(3, 800, 600)
    large = cv2.resize(scene.pixels, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_CUBIC)
    entries = []
    for number in range(LARGE + 1):
        pixels = cv2.add(large, (number,) * 3) if number < LARGE else scene.pixels
        write_image(path := folder / "photos" / str(number) / "photo.jpg", pixels)
        entries.append(Entry(path, *pixels.shape[1::-1]))
    save_dataset(Dataset([damage_inst.load_model(model).spec.classes[0]], entries), folder / "none.json")
    damage_inst.inspect(out=folder / "results", annotations=folder / "none.json", mm_per_px=0.3)
    with open_survey(folder / "results") as survey, survey.database.transaction():
        survey.undo(*(logged.number for logged in survey.history()))
        choice = choose_model(survey, model or "shipped", "cpu", 1)
        assert choice
        survey.records.add_model(choice.describe())
        survey.add_classes(*(each.cls for each in scene.defects))
        for photo in survey.photos():
            zoom = photo.file.size[0] // 800
            masks = (
                each.redrawn(each.mask.repeat(zoom, 0).repeat(zoom, 1), each.x * zoom, each.y * zoom)
                for each in scene.defects
            )
            detected = [Detected(d.cls, Outline.of(d, photo.file.size), 0.9, False) for d in masks if d]
            survey.add_detection(photo.id, choice.key, detected)
            survey.measure(photo.id)
        measures = survey.records.reading(photo.id), survey.records.measurements(photo.id)
        assert measures[0]
        for number in range(LARGE + 1, count):
            file = replace(photo.file, digest=f"copy {number}")
            copy = survey.records.save_photo(None, f"more/{number:04}/photo.jpg", file, photo.notes)
            survey.add_detection(copy, choice.key, detected)
            survey.records.save_measures(copy, measures[0], measures[1])


def waits(page: Page) -> dict[str, list[float]]:
    """Milliseconds, by what was waited for."""

    def after_a_look(call: str, argument: object, seconds: float = LOOKING) -> float:
        time.sleep(seconds)
        return float(page.evaluate(f"(argument) => {call}(argument)", argument))

    found = {"Confirm, until the next finding shows sharp": [after_a_look("timeKey", "c") for _ in range(3)]}
    found["The next 12 MP photo"] = [after_a_look("timeKey", "PageDown") for _ in range(LARGE - 1)]
    after_a_look("timeKey", "t")
    traces = found["A trace of 2,000 px"] = []
    for y in (800, 1500, 2200):
        after_a_look("timeClick", [1000, y], 0)
        traces.append(after_a_look("timeClick", [2900, y + 600], 0))
        after_a_look("timeKey", "Escape", 0)
    after_a_look("timeKey", "o", 0)
    found["A click's outline, 2 s after taking the tool"] = [after_a_look("timeClick", [2000, 1500], 2)]
    found["A further click"] = [after_a_look("timeClick", [x, 1400], 0) for x in (1900, 2100)]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=2000)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--prepare", action="store_true", help="only make the survey")
    options = parser.parse_args()
    results, working = options.folder / "results", options.folder / "working"
    if not results.exists():
        make_survey(options.folder, options.photos, options.model)
    if options.prepare:
        return
    shutil.rmtree(working, ignore_errors=True)
    shutil.copytree(results, working)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 850})
        page.add_init_script(TIMERS)
        began = time.perf_counter()
        with subprocess.Popen(
            [*COMMAND, "review", working, "--no-browser"], stderr=subprocess.PIPE
        ) as server:
            try:
                assert server.stderr
                page.goto(re.findall(r"http\S+", server.stderr.readline().decode())[0])
                page.wait_for_function("() => document.querySelector('.viewer-shape.selected')")
                found = {"From the command to the first finding": [1000 * (time.perf_counter() - began)]}
                page.wait_for_function(
                    "() => document.querySelector('#progress').innerText.includes('decide')"
                )
                found["Until the totals of all photos are in"] = [1000 * (time.perf_counter() - began)]
                found |= waits(page)
            finally:
                server.kill()
    rows = [[name, f"{statistics.median(each):.0f}", f"{max(each):.0f}"] for name, each in found.items()]
    print(Table(f"{options.photos} photos", ["Wait", "Median, ms", "Longest"], rows).markdown())


if __name__ == "__main__":
    main()
