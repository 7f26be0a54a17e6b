"""The work on one photo. It runs in any thread, process or machine, and leaves its results on disk."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import numpy as np

from damage_inst import __version__, rle
from damage_inst.annotations.coco import to_annotation
from damage_inst.annotations.dataset import Entry, require_size
from damage_inst.annotations.labelme import write_labelme
from damage_inst.classes import DamageClass
from damage_inst.defect import Defect
from damage_inst.drawing import overlay
from damage_inst.errors import InputError, reading
from damage_inst.inference.detector import Detector
from damage_inst.measure.exif import Camera, read_camera
from damage_inst.measure.marker import find_marker, is_on_marker
from damage_inst.measure.measures import measure_defect
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.measure.scale import Scale
from damage_inst.models import load_model
from damage_inst.photos import Pixels, fitted, read_photo, write_image
from damage_inst.report.dxf import write_dxf
from damage_inst.report.page import PAGE_DATA, write_shapes
from damage_inst.report.record import Record, defect_id, measured_fields

_PREVIEW = 1600  # pixels on the longer side


@dataclass(frozen=True)
class ModelChoice:
    """How a worker gets the model, which can't itself be sent to it."""

    path: Path
    digest: str
    device: str
    tiled: bool
    threads: int | None

    def load(self) -> Detector:
        with _loading:
            return _load(self)


_loading = Lock()


@lru_cache(maxsize=1)
def _load(choice: ModelChoice) -> Detector:
    return load_model(choice.path, device=choice.device, tiled=choice.tiled, threads=choice.threads)


@dataclass(frozen=True)
class Settings:
    out: Path
    classes: Sequence[DamageClass]
    model: ModelChoice | None  # None when the tasks bring labels
    mm_per_px: float | None
    marker_mm: float | None
    rejected: frozenset[str]
    labelme: bool
    dxf: bool


@dataclass(frozen=True)
class Task:
    path: Path
    name: str
    stem: str  # the name without its extension, where no other photo has that
    key: str
    notes: PhotoNotes
    labels: Entry | None = None

    def file(
        self, out: Path, kind: Literal["record", "preview", "shapes", "overlay", "labelme", "dxf"]
    ) -> Path:
        return out.joinpath(
            {
                "record": f"{PAGE_DATA}/{self.key}.json",
                "preview": f"{PAGE_DATA}/{self.key}.jpg",
                "shapes": f"{PAGE_DATA}/{self.key}.js",
                "overlay": f"overlays/{self.stem}.jpg",
                "labelme": f"labelme/{self.stem}.json",
                "dxf": f"dxf/{self.stem}.dxf",
            }[kind]
        )


def file_digest(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()


def inspect_photo(settings: Settings, task: Task) -> bool | InputError:
    """Bring the photo's files up to date. Returns whether there was work to do, or why it failed."""
    try:
        return _update(settings, task)
    except InputError as error:
        return error


def _update(settings: Settings, task: Task) -> bool:
    out, model, notes = settings.out, settings.model, task.notes
    source = (model.digest, model.tiled) if model else task.labels and task.labels.annotations
    detected_with = digest(__version__, file_digest(task.path), source)
    scaling = settings.mm_per_px, settings.marker_mm, notes.mm_per_px, notes.origin, notes.camera_distance_mm
    measured_with = digest(detected_with, task.name, scaling, settings.labelme, settings.dxf)
    before = Record.load(task.file(out, "record"))
    if before and before.measured_with == measured_with and _is_whole(before, settings, task):
        return False

    pixels, camera = read_photo(task.path), read_camera(task.path)
    size = pixels.shape[1], pixels.shape[0]
    scale, marker = _scale(settings, task, pixels, camera)
    if before and before.detected_with == detected_with:
        detections = before.detections
    else:
        detections = [to_annotation(defect, *size) for defect in _detect(settings, task, pixels)]
    mm_per_px, origin = (scale.mm_per_px, scale.origin) if scale else (None, None)
    record = Record(
        task.name, *size, detections, [], mm_per_px, origin, camera.position, detected_with, measured_with
    )
    record.labelme_digest = before.labelme_digest if before else None

    classes = {cls.name: cls for cls in settings.classes}
    findings = {}
    for index, detection in enumerate(detections):
        defect = rle.decode(detection["segmentation"], classes[detection["class"]], detection.get("score", 1))
        assert defect is not None
        corners = np.reshape(defect.box, (2, 2)).astype(float)
        name = defect_id(task.name, defect)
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
        before.save(task.file(out, "record"))
    preview = fitted(pixels, _PREVIEW)
    write_image(task.file(out, "preview"), preview, quality=82)
    write_image(
        task.file(out, "overlay"), overlay(preview, [defect for _, defect, _ in kept], full_width=size[0])
    )
    write_shapes(task.file(out, "shapes"), list(findings.values()))
    if settings.dxf:
        write_dxf(task.file(out, "dxf"), kept, size[1], scale)
    else:
        task.file(out, "dxf").unlink(missing_ok=True)  # it would be out of date
    if settings.labelme:
        _write_unless_edited(task.file(out, "labelme"), task, record, [defect for _, defect, _ in kept])
    record.save(task.file(out, "record"))
    return True


def _is_whole(record: Record, settings: Settings, task: Task) -> bool:
    out = settings.out
    files = [task.file(out, "preview"), task.file(out, "shapes"), task.file(out, "overlay")]
    files += [task.file(out, "labelme")] * settings.labelme + [task.file(out, "dxf")] * settings.dxf
    rejected = [finding["id"] for finding in record.findings if finding["id"] in settings.rejected]
    return rejected == record.rejected and all(file.is_file() for file in files)


def _detect(settings: Settings, task: Task, pixels: Pixels) -> list[Defect]:
    if task.labels:
        require_size(task.path, (pixels.shape[1], pixels.shape[0]), (task.labels.width, task.labels.height))
        defects = task.labels.defects()
    else:
        assert settings.model is not None
        defects = settings.model.load()(pixels)
    return sorted(defects, key=lambda defect: (settings.classes.index(defect.cls), -defect.area, defect.box))


def _scale(
    settings: Settings, task: Task, pixels: Pixels, camera: Camera
) -> tuple[Scale | None, Scale | None]:
    """The scale to use, from the most particular source that has one; and the marker's, if there is one."""
    notes = task.notes
    marker = find_marker(pixels, settings.marker_mm) if settings.marker_mm else None
    if notes.mm_per_px:
        return Scale.uniform(notes.mm_per_px, notes.origin), marker
    if marker:
        return marker, marker
    if notes.camera_distance_mm:
        if not camera.focal_px:
            raise InputError(
                f"{task.path}: has no focal length in its EXIF, so its camera distance gives no scale. "
                "Give it mm_per_px or two points."
            )
        origin = f"a camera distance of {notes.camera_distance_mm / 1000:g} m"
        return Scale.uniform(notes.camera_distance_mm / camera.focal_px, origin), None
    return (
        Scale.uniform(settings.mm_per_px, "the scale given for all photos") if settings.mm_per_px else None
    ), None


def _write_unless_edited(path: Path, task: Task, record: Record, defects: Sequence[Defect]) -> None:
    """People correct these files where they lie, and their work is never replaced."""
    if not path.exists() or file_digest(path) == record.labelme_digest:
        write_labelme(path, task.path, (record.width, record.height), defects)
        record.labelme_digest = file_digest(path)
