"""`labelme/`: a copy of each photo with its findings, for LabelMe, and the way back for corrections."""

import itertools
import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from damage_inst.core.classes import BACKGROUND, IGNORED
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError, reading
from damage_inst.core.spalls import include_bars
from damage_inst.datasets.dataset import require_size
from damage_inst.datasets.formats import labelme
from damage_inst.datasets.palette import Palette
from damage_inst.datasets.sheet import Canvas, Context
from damage_inst.io.files import file_digest, read_json, replacing
from damage_inst.io.photos import open_image, write_image
from damage_inst.io.progress import track
from damage_inst.survey.corrections import LabelCopy, as_labels, correct, label_copies, save_copy
from damage_inst.survey.photos import Photo, PhotoFile
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey

log = logging.getLogger(__name__)

FOLDER = "labelme"
ORIGIN = "corrections in LabelMe"
_AS_THEY_ARE = (".jpg", ".jpeg", ".png")  # every LabelMe opens these
_COPY_QUALITY = 95


def read_corrections(survey: Survey) -> dict[Path, str]:
    """Turn each file that a person has saved since into edits. Returns a sentence for each that failed."""
    failures = {}
    for photo_id, copy in label_copies(survey, FOLDER).items():
        path = survey.folder / copy.file
        try:
            if not path.is_file() or (digest := file_digest(path)) == copy.digest:
                continue
            state = survey.state(photo_id)
            defects = _read(path, state.photo, survey)
        except InputError as error:
            failures[path] = str(error)
            continue
        classes = {*state.looked_for, *(defect.cls for defect in defects)}
        with survey.database.transaction():
            labels = correct(survey, photo_id, defects, classes, copy.labels, ORIGIN)
            save_copy(
                survey, photo_id, FOLDER, LabelCopy(labels=labels, digest=digest, edited=True, file=copy.file)
            )
        if not state.photo.present:
            log.warning(
                "%s was drawn on a picture that has since been replaced or removed. "
                "Its corrections are kept with that picture, and are not in the report.",
                path,
            )
    return failures


def _read(path: Path, photo: Photo, survey: Survey) -> list[Defect]:
    context = Context(Palette.load("kim-cho"), fill_boxes=True)  # whatever a person drew here counts
    for cls in survey.classes:
        context.declare(cls)
        context.expect(cls.name)
    document = read_json(path)
    with reading(path):
        if not labelme.is_labelme(document):
            raise ValueError("is not a LabelMe file.")
        [sheet] = labelme.read_sheets(path, document, context)
        require_size(photo.file.path, photo.file.size, sheet.size or photo.file.size)
        defects = sheet.draw(Canvas(*photo.file.size, photo.file.pixels))
    for note, count in context.notes.items():
        log.warning("%s: %s: %d.", path, note, count)
    return include_bars([defect for defect in defects if defect.cls not in (BACKGROUND, IGNORED)])


def write_folder(survey: Survey, states: Sequence[PhotoState], stems: Mapping[int, str]) -> None:
    """Bring the files up to date. One that a person has edited stays as it is, and where it is.

    Args:
        survey: Remembers what each file holds.
        states: The photos that should have a file.
        stems: The name for each one's files, by its id.
    """
    copies = _clear_outdated(survey, states, stems)
    for state in track(states, "Writing LabelMe files", len(states)):
        photo, copy = state.photo, copies.get(state.photo.id)
        path = survey.folder / copy.file if copy else _free_path(survey.folder / FOLDER, stems[photo.id])
        try:
            picture = (copy and _picture_of(path)) or _write_picture(path, photo.file)
        except InputError as error:
            log.warning("%s So it has no copy for LabelMe.", error)
            continue
        if copy:
            continue
        with replacing(path) as scratch:
            labelme.write_labelme(
                scratch, picture, photo.file.size, [each.defect() for each in state.reported]
            )
            # Before the file has its name, so that a kill never leaves one that looks like a person's.
            file = path.relative_to(survey.folder).as_posix()
            written = LabelCopy(labels=as_labels(state.reported), digest=file_digest(scratch), file=file)
            save_copy(survey, photo.id, FOLDER, written)


def _clear_outdated(
    survey: Survey, states: Sequence[PhotoState], stems: Mapping[int, str]
) -> dict[int, LabelCopy]:
    """Delete our own files that no longer hold, and return what the others hold."""
    wanted = {each.photo.id: as_labels(each.reported) for each in states}
    kept = {}
    for photo_id, copy in label_copies(survey, FOLDER).items():
        path = survey.folder / copy.file
        is_in_place = photo_id in wanted and copy.file == f"{FOLDER}/{stems[photo_id]}.json"
        is_current = is_in_place and copy.labels == wanted[photo_id] and _picture_of(path) is not None
        if path.is_file() and (is_current or copy.edited or file_digest(path) != copy.digest):
            kept[photo_id] = copy
            continue
        path.unlink(missing_ok=True)
        if picture := _picture_of(path):
            picture.unlink()
        save_copy(survey, photo_id, FOLDER, None)
    return kept


def _free_path(folder: Path, stem: str) -> Path:
    """An edited file of some other picture may have the name already."""
    names = itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))
    return next(path for name in names if not (path := folder / f"{name}.json").exists())


def _picture_of(label_file: Path) -> Path | None:
    return next((path for suffix in _AS_THEY_ARE if (path := label_file.with_suffix(suffix)).is_file()), None)


def _write_picture(label_file: Path, file: PhotoFile) -> Path:
    """LabelMe lists a folder's pictures, and takes the labels from the file of the same name beside each."""
    file.check()
    if file.path.suffix.lower() in _AS_THEY_ARE and _is_plain(file.path):
        picture = label_file.with_suffix(file.path.suffix.lower())
        with replacing(picture) as scratch:
            shutil.copyfile(file.path, scratch)
    else:
        picture = label_file.with_suffix(".jpg")
        write_image(picture, file.pixels(), _COPY_QUALITY)
    return picture


def _is_plain(path: Path) -> bool:
    with open_image(path) as image:
        return image.mode in {"RGB", "L"} and image.format in {"JPEG", "MPO", "PNG"}
