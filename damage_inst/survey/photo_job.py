"""The work on one photo. It runs in any thread, process or machine, and leaves its results on disk."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from damage_inst import __version__
from damage_inst.core import rle
from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.dataset import require_size
from damage_inst.datasets.formats.coco import to_annotation
from damage_inst.datasets.formats.labelme import write_labelme
from damage_inst.io.drawing import overlay
from damage_inst.io.files import file_digest
from damage_inst.io.photos import Pixels, fitted, read_photo, write_image
from damage_inst.measure.exif import read_camera
from damage_inst.measure.marker import find_marker, is_on_marker
from damage_inst.measure.measures import measure_defect
from damage_inst.measure.photo_scale import choose_scale
from damage_inst.reports.dxf import write_dxf
from damage_inst.reports.page import write_shapes
from damage_inst.reports.record import Record, defect_id, measured_fields
from damage_inst.survey.folder import is_edited
from damage_inst.survey.model_choice import ModelChoice
from damage_inst.survey.tasks import Task

_PREVIEW = 1600  # pixels on the longer side


@dataclass(frozen=True)
class Settings:
    classes: Sequence[DamageClass]
    model: ModelChoice | None  # None when the tasks bring labels
    mm_per_px: float | None
    marker_mm: float | None
    rejected: frozenset[str]
    labelme: bool
    dxf: bool


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


def inspect_photo(settings: Settings, task: Task) -> bool | InputError:
    """Bring the photo's files up to date. Returns whether there was work to do, or why it failed."""
    try:
        return _update(settings, task)
    except InputError as error:
        return error
    except MemoryError:
        return InputError(f"{task.path}: is too large for the memory that is free here.")


def _update(settings: Settings, task: Task) -> bool:
    files, model, notes = task.files, settings.model, task.notes
    source = (model.digest, model.tiled) if model else task.labels and task.labels.annotations
    detected_with = _digest(__version__, file_digest(task.path), source)
    scaling = settings.mm_per_px, settings.marker_mm, notes.mm_per_px, notes.origin, notes.camera_distance_mm
    measured_with = _digest(
        detected_with, task.name, task.identity, files.stem, scaling, settings.labelme, settings.dxf
    )
    before = Record.load(files.record)
    if before and before.measured_with == measured_with and _is_whole(before, settings, task):
        return False

    pixels, camera = read_photo(task.path), read_camera(task.path)
    size = pixels.shape[1], pixels.shape[0]
    marker = find_marker(pixels, settings.marker_mm) if settings.marker_mm else None
    with reading(task.path):
        scale = choose_scale(notes, marker, camera, settings.mm_per_px)
    if before and before.detected_with == detected_with:
        detections = before.detections
    else:
        detections = [to_annotation(defect, *size) for defect in _detect(settings, task, pixels)]
    mm_per_px, origin = (scale.mm_per_px, scale.origin) if scale else (None, None)
    record = Record(
        task.name,
        files.source,
        files.stem,
        *size,
        detections,
        [],
        mm_per_px,
        origin,
        camera.position,
        detected_with,
        measured_with,
    )
    record.labelme_digest = before.labelme_digest if before else None
    record.from_labels = model is None
    record.marker_missed = bool(settings.marker_mm and not marker and not notes.mm_per_px)

    classes = {cls.name: cls for cls in settings.classes}
    findings = {}
    for index, detection in enumerate(detections):
        defect = rle.decode(detection["segmentation"], classes[detection["class"]], detection.get("score", 1))
        assert defect is not None
        corners = np.reshape(defect.box, (2, 2)).astype(float)
        name = defect_id(task.identity, defect)
        if name in findings or (model and marker and is_on_marker(corners, marker, settings.marker_mm or 1)):
            continue  # the same label twice, or the marker's own pattern
        measures = measure_defect(defect, pixels, scale)
        findings[name] = name, defect, measures
        score = detection.get("score", 1.0 if model else None)
        record.findings.append(
            {
                "id": name,
                "class": defect.cls.name,
                "score": score,
                "detection": index,
                **measured_fields(measures),
            }
        )
    record.rejected = [name for name in findings if name in settings.rejected]
    kept = [finding for name, finding in findings.items() if name not in settings.rejected]

    if before:  # so that a run killed among the writes below never trusts a mix of old and new files
        before.measured_with = ""
        before.save(files.record)
    preview = fitted(pixels, _PREVIEW)
    write_image(files.preview, preview, quality=82)
    write_image(files.overlay, overlay(preview, [defect for _, defect, _ in kept], full_width=size[0]))
    write_shapes(files.shapes, list(findings.values()))
    if settings.dxf or files.dxf.exists():
        write_dxf(files.dxf, kept, size[1], scale)
    if settings.labelme:
        _write_unless_edited(files.labelme, task, record, [defect for _, defect, _ in kept])
    record.save(files.record)
    return True


def _is_whole(record: Record, settings: Settings, task: Task) -> bool:
    files = task.files
    wanted = (
        [files.preview, files.shapes, files.overlay]
        + [files.labelme] * settings.labelme
        + [files.dxf] * settings.dxf
    )
    rejected = [finding["id"] for finding in record.findings if finding["id"] in settings.rejected]
    return rejected == record.rejected and all(file.is_file() for file in wanted)


def _detect(settings: Settings, task: Task, pixels: Pixels) -> list[Defect]:
    if task.labels:
        require_size(task.path, (pixels.shape[1], pixels.shape[0]), (task.labels.width, task.labels.height))
        defects = task.labels.defects()
    else:
        assert settings.model is not None
        defects = settings.model.load()(pixels)
    return sorted(defects, key=lambda defect: (settings.classes.index(defect.cls), -defect.area, defect.box))


def _write_unless_edited(path: Path, task: Task, record: Record, defects: Sequence[Defect]) -> None:
    """People correct these files where they lie, and their work is never replaced."""
    if not is_edited(path, record.labelme_digest):
        write_labelme(path, task.path, (record.width, record.height), defects)
        record.labelme_digest = file_digest(path)
