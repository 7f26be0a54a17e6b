"""The work on one photo's pixels. It runs in any thread, process or machine, and writes nothing."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect, Mask, as_bytes
from damage_inst.core.errors import InputError
from damage_inst.core.outline import Outline
from damage_inst.io.photos import Pixels, fitted, open_image, read_exif
from damage_inst.measure.exif import Camera, read_camera
from damage_inst.measure.fields import MEASURING_VERSION
from damage_inst.measure.measures import measure_defect
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.measure.photo_scale import FOR_ALL_PHOTOS, PhotoScale, scale_photo
from damage_inst.measure.quality import PhotoQuality, judge_photo
from damage_inst.measure.scale import Scale
from damage_inst.reports.photo_files import (
    PREVIEW_SIDE,
    Tiles,
    cut_tiles,
    needs_tiles,
    simple_rings,
    tiles_at,
)
from damage_inst.survey.edits import ScaleJson
from damage_inst.survey.findings import Measurement, measurement_key
from damage_inst.survey.model_choice import ModelChoice
from damage_inst.survey.photos import ASSUMED_METRES, PhotoFile
from damage_inst.survey.stored import Stored, digest_of

_PREVIEW_QUALITY = 82
_NO_CAMERA = Camera(None, "is an orthophoto", None, None, None)
_RIM = 8  # pixels along a raster's area of no data, whose edge a model takes for a crack


@dataclass(frozen=True)
class ScaleSources:
    """All that a photo's scale can come from, besides the photo."""

    own: Scale | None  # set by a person
    notes: PhotoNotes
    marker_mm: float | None
    mm_per_px: float | None
    placed: Scale | None = None  # from its surface or its raster

    @property
    def stamp(self) -> str:
        """Changes whenever the photo must be measured again."""
        if self.own:
            return digest_of(MEASURING_VERSION, self.own.to_json(), self.marker_mm)
        notes = {name: value for name, value in vars(self.notes).items() if value and name != "element"}
        if self.placed:
            notes["placed"] = self.placed.to_json()
        return digest_of(MEASURING_VERSION, notes, self.marker_mm, self.mm_per_px)


class Reading(Stored):
    """What was read off a photo as a whole."""

    stamp: str  # of the `ScaleSources` that it and the photo's measurements were made with
    scale: ScaleJson | None = None
    is_scale_placed: bool = False  # it is that of its surface or its raster
    focal_px: float | None = None
    remarks: tuple[str, ...] = ()  # sentences for the inspector
    position: tuple[float, float] | None = None  # longitude and latitude
    taken: datetime | None = None  # by the camera's clock
    quality: PhotoQuality | None = None


class Detected(NamedTuple):
    """A proposal that has no id yet."""

    cls: DamageClass
    outline: Outline
    score: float | None
    doubtful: bool


@dataclass(frozen=True)
class Job:
    file: PhotoFile
    sources: ScaleSources
    outlines: Sequence[tuple[DamageClass, Outline]] = ()  # to measure, besides what the model finds
    reading: Reading | None = None  # where it still holds
    model: ModelChoice | None = None
    wants_preview: bool = False


@dataclass
class Outcome:
    reading: Reading
    measurements: dict[str, Measurement] = field(default_factory=dict)  # by `measurement_key`
    detected: list[Detected] | None = None  # None if no model looked
    preview: bytes | None = None  # a JPEG file
    tiles: Tiles | None = None  # of what was measured, so that the exports need not decode the photo again


def attempt(job: Job) -> Outcome | InputError:
    """The outcome of `job`, or why it failed, so that one bad photo stops no others."""
    try:
        return run_job(job)
    except InputError as error:
        return error
    except MemoryError:
        return InputError(f"{job.file.path}: is too large for the memory that is free here.")


def run_job(job: Job, pixels: Pixels | None = None) -> Outcome:
    """Do `job`, on `pixels` if the photo is in memory already."""
    pixels, valid = job.file.read() if pixels is None else (pixels, None)
    camera = _NO_CAMERA if job.file.window else read_camera(job.file.path, job.file.page)
    scaled = _scale(job.file, pixels, camera, job.sources)
    outcome = Outcome(job.reading or _read(job, pixels, camera, scaled, is_whole=valid is None))
    wants_tiles, rings = needs_tiles(job.file.size) and (job.wants_preview or job.model), []

    def measure(defect: Defect, outline: Outline) -> None:
        measures = measure_defect(defect, pixels, scaled.scale)
        key = measurement_key(defect.cls, outline)
        outcome.measurements[key] = Measurement.of(measures, scaled.is_on_marker(defect))
        if wants_tiles:
            rings.append(simple_rings(defect))

    for cls, outline in job.outlines:
        measure(outline.to_defect(cls), outline)
    if job.model:
        outcome.detected = []
        for defect, doubtful in _within(_detect(job.model, pixels), valid):
            outline = Outline.of(defect, job.file.size)
            outcome.detected.append(Detected(defect.cls, outline, round(defect.score, 4), doubtful))
            if not doubtful:
                measure(defect, outline)
    if job.wants_preview:
        outcome.preview = make_preview(pixels)
    if rings:
        outcome.tiles = cut_tiles(pixels, tiles_at(rings, job.file.size))
    return outcome


def make_preview(pixels: Pixels) -> bytes:
    """The photo `pixels` as a small JPEG file, with none of the original's metadata."""
    file = io.BytesIO()
    Image.fromarray(fitted(pixels, PREVIEW_SIDE)).save(file, "JPEG", quality=_PREVIEW_QUALITY)
    return file.getvalue()


def _detect(model: ModelChoice, pixels: Pixels) -> list[tuple[Defect, bool]]:
    """Each defect that the model sees, and whether it is doubtful."""
    seen = model.load().candidates(pixels)
    return [(defect, False) for defect in seen.findings] + [(defect, True) for defect in seen.doubtful]


def _within(detected: list[tuple[Defect, bool]], valid: Mask | None) -> list[tuple[Defect, bool]]:
    """What of `detected` lies well inside the `valid` pixels."""
    if valid is None:
        return detected
    inside = cv2.erode(as_bytes(valid), np.ones((2 * _RIM + 1,) * 2, np.uint8)).view(bool)
    return [
        (part, doubtful)
        for defect, doubtful in detected
        if (part := defect.redrawn(defect.mask & inside[defect.box.slices()], defect.x, defect.y))
    ]


def _scale(file: PhotoFile, pixels: Pixels, camera: Camera, sources: ScaleSources) -> PhotoScale:
    if sources.own:  # the marker is still looked for, so that its pattern is not taken for damage
        marked = scale_photo(file.path, pixels, PhotoNotes(), marker_mm=sources.marker_mm, camera=camera)
        return replace(marked, scale=sources.own, remarks=())
    scaled = scale_photo(
        file.path,
        pixels,
        sources.notes,
        marker_mm=sources.marker_mm,
        mm_per_px=sources.mm_per_px,
        camera=camera,
    )
    placed, found = sources.placed, scaled.scale
    if placed is None or (found and (found.origin != FOR_ALL_PHOTOS or placed.origin == ASSUMED_METRES)):
        return scaled
    remarks: tuple[str, ...] = ()
    if placed.origin == ASSUMED_METRES:
        remarks = (
            "Its georeference names no unit, so it is taken to be in metres. If not, give --mm-per-px.",
        )
    return replace(scaled, scale=placed, remarks=remarks)


def _read(job: Job, pixels: Pixels, camera: Camera, scaled: PhotoScale, is_whole: bool) -> Reading:
    return Reading(
        stamp=job.sources.stamp,
        scale=scaled.scale.to_json() if scaled.scale else None,
        is_scale_placed=scaled.scale is not None and scaled.scale is job.sources.placed,
        focal_px=camera.optics.focal_px if camera.optics else None,
        remarks=scaled.remarks,
        position=camera.position,
        taken=None if job.file.window else _time_taken(job.file),
        quality=judge_photo(pixels) if is_whole else None,
    )


def _time_taken(file: PhotoFile) -> datetime | None:
    with open_image(file.path, file.page) as image:
        text = read_exif(image).get_ifd(IFD.Exif).get(Base.DateTimeOriginal)
    with suppress(ValueError):  # a camera whose clock is unset writes blanks or zeros
        return datetime.strptime(str(text).strip("\0 "), "%Y:%m:%d %H:%M:%S")
    return None
