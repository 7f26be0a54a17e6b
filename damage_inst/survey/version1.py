"""Upgrading a results folder of format version 1, which had a JSON record for each photo and no store."""

import csv
import html
import logging
import os
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import cv2
from pydantic import BaseModel, Field

from damage_inst.core import rle
from damage_inst.core.classes import DamageClass, class_named
from damage_inst.core.errors import InputError, reading
from damage_inst.core.outline import Outline
from damage_inst.io.files import file_digest, read_json
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import fitted, photo_size, read_photo
from damage_inst.io.progress import track
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.reports.photo_files import PAGE_DATA
from damage_inst.survey import labelme_folder
from damage_inst.survey.corrections import Label, LabelCopy, save_copy
from damage_inst.survey.edits import Draw, Review
from damage_inst.survey.findings import Proposal
from damage_inst.survey.photos import Photo, PhotoFile, Signature
from damage_inst.survey.rejections import ids_in, reject_findings
from damage_inst.survey.settings import Model, RuleChoice
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import Stored

log = logging.getLogger(__name__)

BACKUP = "version-1"  # the folder that the old records are moved to
_REJECTED = "rejected.txt"
_MODEL = "version 1"
_FOR_ALL_PHOTOS = "the scale given for all photos"
_MARKER = re.compile(r"(.+) mm marker")
_RULES = {
    "AASHTO condition states, reinforced concrete": "aashto-reinforced.yaml",
    "AASHTO condition states, prestressed concrete": "aashto-prestressed.yaml",
    "Crack width limit of 0.3 mm": "width-limit.yaml",
}
_THUMBNAIL = 200  # pixels; at this size, JPEG's noise is gone and a second shot of a wall still differs
_SAME_PICTURE = 3.0  # the mean difference in grey levels


class _Detection(BaseModel):
    segmentation: dict[str, Any]


class _Finding(BaseModel):
    """Its measures are not read, since they are made again."""

    id: str
    cls: str = Field(alias="class")
    score: float | None
    detection: int


class _Record(Stored):
    name: str
    source: str  # the photo's path from the results folder
    stem: str
    width: int
    height: int
    detections: list[_Detection]
    findings: list[_Finding]
    mm_per_px: float | None
    scale_origin: str | None
    position: tuple[float, float] | None
    detected_with: str
    measured_with: str
    rejected: list[str]
    labelme_digest: str | None
    from_labels: bool
    marker_missed: bool
    format_version: Literal[1]


class _Image(BaseModel):
    file_name: str
    element: str = ""


class _Info(BaseModel):
    source: str = "an earlier inspection"


class _Coco(BaseModel):
    """What `defects.json` knew and the records did not. A run that was killed left none."""

    info: _Info = _Info()
    categories: list[dict[str, Any]] = []
    images: list[_Image] = []


def record_files(folder: Path) -> list[Path]:
    """The records in a results `folder` that has yet to be upgraded."""
    if not (folder / PAGE_DATA).is_dir():
        return []
    return sorted((folder / PAGE_DATA).glob("[0-9a-f]" * 16 + ".json"))


def upgrade(survey: Survey) -> None:
    """Read the records beside `survey`, if there are any, into it, and then move them out of the way."""
    folder = survey.folder
    if not (files := record_files(folder)):
        return
    if survey.records.settings() is None:  # otherwise, an upgrade was killed once the store was whole
        with survey.database.transaction():
            _read_folder(survey, files)
        log.info("%s now keeps its survey in survey.db. Its old records are in %s/.", folder, BACKUP)
    (folder / BACKUP).mkdir(exist_ok=True)
    for path in (folder / _REJECTED, *files):
        if path.is_file():
            path.replace(folder / BACKUP / path.name)


def resembles(folder: Path, file: PhotoFile, photo: Photo) -> bool:
    """Whether `file` shows `photo`, going by its preview in the results `folder`: records held no digest."""
    return _shows(file, _kept_preview(folder, photo))


def _shows(file: PhotoFile, preview: Path) -> bool:
    if not preview.is_file():
        return True
    try:
        before = fitted(read_photo(preview), _THUMBNAIL)
        now = read_photo(file.path, at_least=8 * _THUMBNAIL)
    except InputError:
        return False
    now = cv2.resize(now, before.shape[1::-1], interpolation=cv2.INTER_AREA)
    return bool(cv2.absdiff(before, now).mean() < _SAME_PICTURE)


def _kept_preview(folder: Path, photo: Photo) -> Path:
    return folder / BACKUP / f"{photo.key}.jpg"


def _read_folder(survey: Survey, files: Sequence[Path]) -> None:
    folder = survey.folder
    records = sorted(((_read_record(path), path) for path in files), key=lambda pair: Path(pair[0].name))
    coco = _Coco()
    with reading(folder / "defects.json"):
        if (folder / "defects.json").is_file():
            coco = _Coco.model_validate(read_json(folder / "defects.json"))
        classes = [DamageClass.from_json(category) for category in coco.categories]
    classes += {class_named(f.cls, classes) for record, _ in records for f in record.findings} - set(classes)
    survey.add_classes(*classes)
    survey.records.add_model(
        Model(key=_MODEL, title=coco.info.source, classes=tuple(c.name for c in classes))
    )
    _read_settings(survey, [record for record, _ in records])

    elements = {image.file_name: image.element for image in coco.images}
    found = track(threaded_map(lambda pair: _find_photo(folder, *pair), records), "Upgrading", len(records))
    for (record, path), file in zip(records, found, strict=True):
        notes = _notes(record, elements.get(record.source, ""))
        photo = survey.records.photo(survey.records.save_photo(None, record.name, file, notes))
        with reading(path):
            outlines = _outlines(record, classes)
        _read_findings(survey, photo, record, outlines, coco.info.source)
        _adopt_files(survey, photo, record, path)

    listed = ids_in(folder / _REJECTED) if (folder / _REJECTED).is_file() else None
    rejected = listed if listed is not None else {each for record, _ in records for each in record.rejected}
    if lapsed := reject_findings(survey, rejected):
        log.warning("%s lists ids that match no finding: %s.", _REJECTED, ", ".join(sorted(lapsed)))


def _find_photo(folder: Path, record: _Record, record_file: Path) -> PhotoFile:
    """The photo of `record`. It has no digest unless it is still in its place, and still that picture."""
    path, size = Path(os.path.normpath(folder / record.source)), (record.width, record.height)
    with suppress(InputError):
        file = PhotoFile(path, 0, file_digest(path), Signature.of(path), photo_size(path))
        if file.size == size and _shows(file, record_file.with_suffix(".jpg")):
            return file
    return PhotoFile(path, 0, None, Signature(), size)


def _read_record(path: Path) -> _Record:
    try:
        document = read_json(path)
        with reading(path):
            return _Record.model_validate(document)
    except InputError as error:
        raise InputError(f"{error} To go on without what it holds for its photo, delete it.") from error


def _read_settings(survey: Survey, records: Sequence[_Record]) -> None:
    folder = survey.folder
    survey.configure(
        labelme=any(record.labelme_digest for record in records),
        dxf=(folder / "dxf").is_dir(),
        rule=_rule(folder / "defects.csv"),
    )
    for origin, mm_per_px in {record.scale_origin or "": record.mm_per_px for record in records}.items():
        if origin == _FOR_ALL_PHOTOS:
            survey.configure(mm_per_px=mm_per_px)
        elif marker := _MARKER.fullmatch(origin):
            survey.configure(marker_mm=float(marker[1]))
    if (page := folder / "report.html").is_file():
        with reading(page):
            title = re.search("<title>(.*?)</title>", page.read_text(encoding="utf-8"), re.DOTALL)
        if title:
            survey.configure(title=html.unescape(title[1]))


def _rule(table: Path) -> RuleChoice | None:
    """Only the rule's title was kept, in each graded row."""
    if not table.is_file():
        return None
    # A spreadsheet may have saved it in any encoding since, and the built-in titles are ASCII.
    with reading(table), table.open(encoding="utf-8", errors="replace", newline="") as file:
        cell = next((row["grade_rule"] for row in csv.DictReader(file) if row.get("grade_rule")), None)
    name = next((name for title, name in _RULES.items() if cell and cell.startswith(f"{title}: ")), None)
    if cell and not name:
        log.warning("%s was graded by a rule of your own. Give it as --rule once more.", table.parent)
    return RuleChoice(name=name) if name else None


def _notes(record: _Record, element: str) -> PhotoNotes:
    """What the photo CSV must have said."""
    if element == "/".join(PurePosixPath(record.name).parent.parts):
        element = ""
    origin = record.scale_origin
    if origin is None or origin == _FOR_ALL_PHOTOS or _MARKER.fullmatch(origin):
        return PhotoNotes(element)
    return PhotoNotes(element, record.mm_per_px, origin)


def _outlines(record: _Record, classes: Sequence[DamageClass]) -> list[Outline]:
    outlines, masks = [], dict(enumerate(record.detections))
    for finding in record.findings:
        defect = rle.decode(masks[finding.detection].segmentation, class_named(finding.cls, classes))
        if defect is None:
            raise ValueError(f"{finding.id} has no pixel.")
        outlines.append(Outline.of(defect, (record.width, record.height)))
    return outlines


def _read_findings(
    survey: Survey, photo: Photo, record: _Record, outlines: Sequence[Outline], source: str
) -> None:
    file = f"{labelme_folder.FOLDER}/{record.stem}.json"
    has_file = record.labelme_digest is not None and (survey.folder / file).is_file()
    is_edited = has_file and file_digest(survey.folder / file) != record.labelme_digest
    # Our own LabelMe files came back as labels whether or not a person had opened them.
    is_a_persons = record.from_labels and (is_edited or not has_file or not source.endswith(" in labelme"))
    labels = []
    if is_a_persons:
        for finding, outline in zip(record.findings, outlines, strict=True):
            draw = Draw(
                photo=photo.id, cls=finding.cls, outline=outline, score=finding.score, finding=finding.id
            )
            [logged] = survey.apply(draw, origin=source)
            assert isinstance(logged.edit, Draw)
            labels.append(Label(finding=logged.edit.finding, cls=finding.cls, outline=outline))
        names = survey.records.model(_MODEL).classes
        survey.apply(Review(photo=photo.id, classes=names), origin=source)
    else:
        proposals = []
        for finding, outline in zip(record.findings, outlines, strict=True):
            own_id = survey.records.new_id(photo, finding.cls, outline, finding.id)
            proposals.append(
                Proposal(id=own_id, model=_MODEL, cls=finding.cls, outline=outline, score=finding.score)
            )
            if finding.id not in record.rejected:
                labels.append(Label(finding=own_id, cls=finding.cls, outline=outline))
        survey.records.add_detection(photo.id, _MODEL, proposals)
    if record.labelme_digest and has_file:
        copy = LabelCopy(labels=tuple(labels), digest=record.labelme_digest, file=file)
        save_copy(survey, photo.id, labelme_folder.FOLDER, copy)


def _adopt_files(survey: Survey, photo: Photo, record: _Record, path: Path) -> None:
    """List the photo's old exports, so that the next writing replaces them or clears them away."""
    old_preview = path.with_suffix(".jpg")
    if old_preview.is_file():
        (survey.folder / BACKUP).mkdir(exist_ok=True)
        shutil.copyfile(old_preview, _kept_preview(survey.folder, photo))
    names = (
        f"{PAGE_DATA}/{path.stem}.jpg",
        f"{PAGE_DATA}/{path.stem}.js",
        f"overlays/{record.stem}.jpg",
        f"dxf/{record.stem}.dxf",
    )
    for name in names:
        survey.database.run("INSERT OR IGNORE INTO exports VALUES (?, NULL)", name)
