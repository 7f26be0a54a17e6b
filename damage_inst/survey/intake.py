"""Bringing the survey's list of photos into line with the files that a call names."""

import logging
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from damage_inst.core.errors import InputError, raise_all
from damage_inst.io.files import common_folder
from damage_inst.io.photos import page_name
from damage_inst.measure.photo_csv import PhotoNotes, read_photo_csv
from damage_inst.survey import version1
from damage_inst.survey.edits import in_force
from damage_inst.survey.matching import match, scan
from damage_inst.survey.photos import Photo, PhotoFile
from damage_inst.survey.store import Survey

log = logging.getLogger(__name__)


@dataclass
class Intake:
    top: Path  # the folder that the photos are named from
    failures: dict[Path, str]
    replaced: dict[Path, Photo]  # each path that holds another picture now, with the photo that it held


def name_from(top: Path, path: Path) -> str:
    """What the outputs call `path`, which lies under `top`."""
    # A name in no known encoding still has to be written into text files.
    return os.fsencode("/".join(path.parts[len(top.parts) :]) or path.name).decode(errors="replace")


def take_in(
    survey: Survey,
    roots: Sequence[Path],
    paths: Sequence[Path],
    photo_csv: Path | None,
    labelled: Collection[Path] = (),
) -> Intake:
    """Make the files `paths` the survey's photos. Those that are gone keep their edits, out of sight.

    A call that merely leaves photos out is refused, as it would replace the whole report with a part.

    Args:
        survey: Is changed, so call this in a transaction.
        roots: The files and folders as the call names them.
        paths: The photo files in those.
        photo_csv: Replaces all photos' notes. Without it, new photos get theirs from the one last given.
        labelled: Those of `paths` that the call has labels for.
    """
    known = survey.records.photos()
    found = scan(paths, known, labelled)
    if not found.files:
        raise_all(list(found.failures.values()))
    pairs = match(found.files, known, partial(version1.resembles, survey.folder))
    matched = {photo.id for photo in pairs.values()}
    gone = [photo for photo in known if photo.present and photo.id not in matched]
    given = set(paths)
    _refuse_a_part(survey, gone, given, is_all=not matched)

    top = common_folder([root.resolve() for root in roots if root.is_dir()] + [path.parent for path in paths])
    notes = _notes(survey, paths, [file for file in found.files if file not in pairs], photo_csv)
    for file in found.files:
        before = pairs.get(file)
        own_notes = before.notes if before and not photo_csv else notes.get(file.path, PhotoNotes())
        name = page_name(name_from(top, file.path), file.page)
        if before is None or (before.present, before.name, before.file, before.notes) != (
            True,
            name,
            file,
            own_notes,
        ):
            survey.records.save_photo(before.id if before else None, name, file, own_notes)
    for photo in gone:
        survey.records.mark_absent(photo.id)
        _tell_of_edits(survey, photo, is_replaced=photo.file.path in given)
    absent = (photo for photo in known if photo.id not in matched)
    return Intake(top, found.failures, {each.file.path: each for each in absent if each.file.path in given})


def take_notes(survey: Survey, photo_csv: Path) -> None:
    """Give the photos that `survey` has their rows of `photo_csv`, in place of any earlier ones."""
    photos = survey.photos()
    notes = read_photo_csv(photo_csv, list(dict.fromkeys(photo.file.path for photo in photos)))
    for photo in photos:
        survey.records.save_photo(photo.id, photo.name, photo.file, notes.get(photo.file.path, PhotoNotes()))


def _refuse_a_part(survey: Survey, gone: Sequence[Photo], given: set[Path], is_all: bool) -> None:
    left_out = [photo.file.path for photo in gone if photo.file.path not in given]
    if gone and is_all and len(left_out) == len(gone):
        raise InputError(
            f"{survey.folder}: holds an inspection of other photos. Choose a new or empty folder."
        )
    if still_there := {path for path in left_out if path.is_file()}:
        raise InputError(
            f"{survey.folder}: also covers {len(still_there)} other photos, such as {min(still_there)}. "
            "Give those too, or choose another folder."
        )


def _notes(
    survey: Survey, paths: Sequence[Path], new: Sequence[PhotoFile], photo_csv: Path | None
) -> Mapping[Path, PhotoNotes]:
    if photo_csv:
        return read_photo_csv(photo_csv, paths)
    if not new or (place := survey.settings.photo_csv) is None:
        return {}
    if (remembered := place.find(survey.folder)) is None:
        log.warning("%s is gone, so new photos get no scale or element from it.", place.absolute)
        return {}
    try:
        return read_photo_csv(remembered, paths)
    except InputError as error:
        raise InputError(f"{error} It is this survey's --photo-csv, which new photos need too.") from error


def _tell_of_edits(survey: Survey, photo: Photo, is_replaced: bool) -> None:
    count = len(in_force(survey.history(photo.id)))
    kept = f" Its edits ({count}) are kept, and hold again if it comes back." if count else ""
    if is_replaced:
        log.warning("%s has been replaced by another picture.%s", photo.name, kept)
    elif count:
        log.warning("%s is gone.%s", photo.name, kept)
