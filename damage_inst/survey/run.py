"""The `inspect` command's function."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from damage_inst.core.arguments import Names, Paths
from damage_inst.core.classes import refuse_misspelt
from damage_inst.core.errors import InputError, raise_all, reading
from damage_inst.io.parallel import usable_cores
from damage_inst.measure.grades import impossible_size
from damage_inst.reports.data import Report
from damage_inst.survey import labelme_folder
from damage_inst.survey.annotations import apply_annotations, read_annotations
from damage_inst.survey.executors import open_executor
from damage_inst.survey.exports import REPORT, write_exports
from damage_inst.survey.failures import Failures
from damage_inst.survey.folder import holds_survey, open_or_create
from damage_inst.survey.intake import take_in, take_notes
from damage_inst.survey.matching import gather
from damage_inst.survey.options import choose_rule, forget_settings, forgotten_settings
from damage_inst.survey.pipeline import choose_model, plan_work, run_jobs
from damage_inst.survey.rejections import read_ids, reject_findings, restore_findings
from damage_inst.survey.settings import Place
from damage_inst.survey.store import Survey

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
    surfaces: int = 0  # groups of photos that overlap, and rasters; each has a map
    apart: int = 0  # photos that share their element with others and are on no surface
    retake: list[str] = field(default_factory=list)  # each photo to take again, with the reason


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
    labelme: bool | None = None,
    dxf: bool | None = None,
    title: str | None = None,
    forget: Names = (),
    device: str = "auto",
    tiled: bool | None = None,
    workers: int = 1,
    cluster: str | None = None,
) -> Inspection:
    """Find and measure the damage in photos, and write the survey, its report and its tables to `out`.

    Called again on the same `out`, it keeps every setting that is left as None, and does only what is
    missing or has changed. See docs/inspecting.md.

    Args:
        photos: Files, and folders to search. Without any, the photos that the survey has already.
        out: The results folder.
        model: An ONNX file, a run folder, a checkpoint or "shipped". It looks at every photo.
        annotations: Labels of any format, which become a person's edits.
        mm_per_px: The scale of photos that have none of their own.
        photo_csv: A table with a scale and an element for each photo.
        marker_mm: The side of the printed marker, which is then looked for.
        rule: The name or file of the rule that suggests grades.
        reject: The ids of false findings, or files that list them.
        restore: The ids of rejections to take back.
        labelme: Whether to write `labelme/`, for correcting.
        dxf: Whether to write `dxf/`.
        title: The report's heading.
        forget: The settings to drop, such as "rule" or "mm_per_px".
        device: "auto", "cpu" or "cuda".
        tiled: Whether a model that shrinks the photo looks at full resolution too.
        workers: The number of processes.
        cluster: The address of a Dask scheduler, whose workers see the photos and the model.
    """
    folder, roots = Path(out).resolve(), [Path(each) for each in photos]
    if not (roots or annotations or holds_survey(folder)):
        raise InputError("Give the photos, or the folders that hold them.")
    for name, value in {"--mm-per-px": mm_per_px, "--marker-mm": marker_mm, "--workers": workers}.items():
        if value is not None and not (math.isfinite(value) and value > 0):
            raise InputError(f"{name} must be above zero.")
    named = {
        "title": title,
        "tiled": tiled,
        "mm_per_px": mm_per_px,
        "marker_mm": marker_mm,
        "photo_csv": Place.of(Path(photo_csv), folder) if photo_csv else None,
        "rule": choose_rule(rule) if rule else None,
        "labelme": labelme,
        "dxf": dxf,
    }
    changes = {name: value for name, value in named.items() if value is not None}
    forgotten = forgotten_settings(forget, given={*changes, "model"} if model else set(changes))
    restored = read_ids(restore)
    rejected = read_ids(reject) - restored
    threads = 1 if cluster else max(usable_cores() // workers, 1)

    with ExitStack() as stack:
        survey = stack.enter_context(open_or_create(folder))
        executor, ahead = stack.enter_context(open_executor(workers, cluster))
        with survey.database.transaction():  # so that a bad call changes nothing
            forget_settings(survey, forgotten)
            survey.configure(**changes)
            failures = _take_in(survey, roots, _path(annotations), _path(photo_csv))
            restore_findings(survey, restored)
            unknown = reject_findings(survey, rejected)
            plan = plan_work(survey, choose_model(survey, model, device, threads))
            _check_rule(survey)
            survey.records.save_not_inspected(failures.for_report)
        for photo, message in run_jobs(survey, plan, executor, ahead):
            failures.add_photo(photo, message)
        survey.records.save_not_inspected(failures.for_report)
        if failures.messages and all(photo.name in failures.for_report for photo in survey.photos()):
            raise_all(failures.messages)
        _warn("Rejected ids that match no finding here", sorted(reject_findings(survey, unknown)))
        report = write_exports(survey, plan.settled)
    return _sum_up(
        report, Inspection(Path(out, REPORT), reused=len(plan.settled), failures=failures.all_of(report))
    )


def _path(name: Path | str | None) -> Path | None:
    return Path(name) if name else None


def _take_in(
    survey: Survey, roots: Sequence[Path], annotations: Path | None, photo_csv: Path | None
) -> Failures:
    """Bring in the photos that the call names, and every correction that a person has made outside."""
    if annotations and annotations.resolve().is_relative_to(survey.folder / labelme_folder.FOLDER):
        annotations = None  # these are read in any case
    paths, passed_over = gather(roots)
    labels = read_annotations(annotations, paths) if annotations else None
    if labels and not roots:
        still_there = [photo.file.path for photo in survey.photos() if photo.file.path.is_file()]
        paths = list(dict.fromkeys([*still_there, *labels.entries]))

    failures = Failures()
    if paths:
        intake = take_in(survey, roots, paths, photo_csv, labels.entries if labels else ())
        failures.add_files(passed_over | intake.failures, intake.top)
    else:
        failures.keep_others(survey)
        if photo_csv:
            take_notes(survey, photo_csv)
    if labels:
        failures.add_labels(labels.failures | apply_annotations(survey, labels, intake.replaced))
        unlabelled = [photo.name for photo in survey.photos() if photo.file.path not in labels.entries]
        _warn("Photos without labels, which show the model's findings", unlabelled)
    failures.add_labels(labelme_folder.read_corrections(survey))
    return failures


def _check_rule(survey: Survey) -> None:
    if rule := survey.settings.rule:
        with reading(f"--rule {rule.name}"):
            refuse_misspelt(rule.load().ladders, survey.classes)


def _sum_up(report: Report, result: Inspection) -> Inspection:
    result.photos = len(report.photos)
    result.unscaled = sum(photo.scale is None for photo in report.photos)
    result.rejected = sum(photo.rejected for photo in report.photos)
    result.defects.update({cls.name: 0 for cls in report.classes})
    result.defects.update(entry.cls.name for entry in report.register)
    result.surfaces, result.apart = len(report.layout.surfaces), len(report.layout.apart)
    for surface in report.layout.surfaces:
        for remark in surface.remarks:
            log.warning("%s: %s", surface.name, remark)
    result.retake = [f"{photo.name}: {', '.join(photo.faults)}" for photo in report.photos if photo.faults]
    impossible = [
        f"{photo.name}, where {reason}"
        for photo in report.photos
        for finding in photo.findings
        if (reason := impossible_size(finding.cls.name, finding.fields))
    ]
    _warn("Findings of an impossible size", impossible)
    remarked: dict[str, list[str]] = {}
    for photo in report.photos:
        for remark in photo.remarks:
            remarked.setdefault(remark, []).append(photo.name)
    for remark, names in remarked.items():
        _warn(f"{remark} Photos", names)
    return result


def _warn(remark: str, names: Sequence[str]) -> None:
    if names:
        log.warning("%s: %d, such as %s.", remark, len(names), names[0])
