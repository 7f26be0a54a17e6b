"""The `inspect` command's function."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from damage_inst.core.arguments import Paths
from damage_inst.core.classes import refuse_misspelt
from damage_inst.core.errors import InputError, raise_all, reading
from damage_inst.datasets.dataset import Entry
from damage_inst.detection.models import model_file
from damage_inst.io.files import file_digest
from damage_inst.io.parallel import bounded_map, usable_cores
from damage_inst.io.progress import track
from damage_inst.measure.grades import Rule
from damage_inst.reports.page import write_page
from damage_inst.reports.record import Photo, Record, Survey, table_rows
from damage_inst.reports.tables import write_coco, write_csv, write_geojson, write_workbook
from damage_inst.survey.executors import open_executor
from damage_inst.survey.folder import claim_results, is_edited
from damage_inst.survey.model_choice import ModelChoice
from damage_inst.survey.photo_job import Settings, inspect_photo
from damage_inst.survey.rejections import read_rejections, save_rejections
from damage_inst.survey.tasks import Task, gather_photos, make_tasks, read_annotations

log = logging.getLogger(__name__)


@dataclass
class Inspection:
    """What `inspect` did."""

    report: Path
    photos: int = 0
    reused: int = 0  # photos whose results were already there
    unscaled: int = 0
    rejected: int = 0
    defects: Counter[str] = field(default_factory=Counter)  # every class that was looked for is listed
    failures: list[str] = field(default_factory=list)


def inspect(
    *photos: Path | str,
    out: Path | str,
    model: Path | str | None = None,
    annotations: Path | str | None = None,
    mm_per_px: float | None = None,
    photo_csv: Path | str | None = None,
    marker_mm: float | None = None,
    rule: Path | str | None = None,
    reject: Paths = (),
    restore: Paths = (),
    labelme: bool = False,
    dxf: bool = False,
    title: str = "Concrete damage report",
    device: str = "auto",
    tiled: bool = False,
    workers: int = 1,
    cluster: str | None = None,
) -> Inspection:
    """Find and measure the damage in photos and folders, and write the report and tables to `out`.

    Called again on the same `out`, it does only what is missing or has changed. See docs/inspecting.md.
    """
    if model and annotations:
        raise InputError("Give --model or --annotations, not both.")
    if not photos and not annotations:
        raise InputError("Give the photos, or the folders that hold them.")
    for name, value in {"--mm-per-px": mm_per_px, "--marker-mm": marker_mm, "--workers": workers}.items():
        if value is not None and not (math.isfinite(value) and value > 0):
            raise InputError(f"{name} must be above zero.")
    result = Inspection(Path(out, "report.html"))
    folder, roots = Path(out).resolve(), [Path(each) for each in photos]
    grading, rejected = Rule.load(rule) if rule else None, read_rejections(folder, reject, restore)
    paths = given = gather_photos(roots)

    labels: dict[Path, Entry] = {}
    if annotations:
        classes, labels, result.failures = read_annotations(Path(annotations), paths)
        paths, choice, source = list(labels), None, f"the labels in {Path(annotations).resolve().name}"
    else:
        file = model_file(model).resolve()
        threads = 1 if cluster else max(usable_cores() // workers, 1)
        choice = ModelChoice(file, file_digest(file), device, tiled, threads)
        classes, source = list(choice.load().spec.classes), f"the model {file.name} ({choice.digest[:8]})"
    with reading(f"--rule {rule}"):
        refuse_misspelt(grading.ladders if grading else (), classes)
    tasks = make_tasks(paths, roots, folder, Path(photo_csv) if photo_csv else None, labels)
    settings = Settings(classes, choice, mm_per_px, marker_mm, rejected, labelme, dxf)

    done = []
    with open_executor(workers, cluster) as (executor, ahead):
        claim_results(folder, (task.files for task in tasks), given, by_default=not (model or annotations))
        save_rejections(folder, rejected)
        outcomes = bounded_map(executor, partial(inspect_photo, settings), tasks, ahead)
        for task, outcome in track(zip(tasks, outcomes, strict=True), "Inspecting", len(tasks)):
            if isinstance(outcome, InputError):
                result.failures.append(str(outcome))
            else:
                done.append(task)
                result.reused += not outcome
    if not done:
        raise_all(result.failures)

    # The report leaves this machine, so it names photos without their folders here.
    top = str(tasks[0].path)[: -len(tasks[0].name)]
    failures = [failure.replace(top, "") for failure in result.failures]
    survey = Survey(title, source, classes, grading, partial(_photos, done, folder, grading), failures)
    write_coco(folder / "defects.json", survey)
    write_csv(folder / "defects.csv", survey)
    write_workbook(folder / "defects.xlsx", survey)
    write_geojson(folder / "photos.geojson", survey)
    write_page(folder / "report.html", survey)
    _sum_up(survey, done, rejected, result)
    return result


def _photos(tasks: Sequence[Task], folder: Path, rule: Rule | None) -> Iterator[Photo]:
    for task in tasks:
        if (record := Record.load(task.files.record)) is None:
            raise InputError(
                f"{folder}: lacks the results for {task.name}. Do all workers see this same folder?"
            )
        yield Photo(task.path, task.files.key, task.element, record, table_rows(record, task.element, rule))


def _sum_up(survey: Survey, tasks: Sequence[Task], rejected: frozenset[str], result: Inspection) -> None:
    result.defects.update({cls.name: 0 for cls in survey.classes})
    unused, unmarked, edited = set(rejected), [], []
    for task, photo in zip(tasks, survey.photos(), strict=True):
        result.photos += 1
        result.unscaled += photo.record.mm_per_px is None
        result.rejected += len(photo.record.rejected)
        result.defects.update(row["class"] for row in photo.kept)
        unused -= set(photo.record.rejected)
        if photo.record.marker_missed:
            unmarked.append(task.name)
        if not task.labels and is_edited(task.files.labelme, photo.record.labelme_digest):
            edited.append(task.name)
    for remark, names in (
        ("Rejected ids that match no finding here", sorted(unused)),
        ("Photos in which no marker was found", unmarked),
        ("Photos with LabelMe corrections, which only --annotations puts in the report", edited),
    ):
        if names:
            log.warning("%s: %d, such as %s.", remark, len(names), names[0])
