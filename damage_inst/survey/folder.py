"""Opening a results folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from damage_inst.core.errors import InputError
from damage_inst.io.files import MARKER, claim_folder, write_text
from damage_inst.survey import version1
from damage_inst.survey.database import FILE_NAME, LOCK_NAME, Database
from damage_inst.survey.store import Survey


def holds_survey(folder: Path | str) -> bool:
    """Whether `folder` is a results folder, of this release or an earlier one."""
    return Path(folder, FILE_NAME).is_file() or bool(version1.record_files(Path(folder)))


def open_survey(folder: Path | str, *, write: bool = True) -> Survey:
    """The survey in a results folder. One from an earlier release is upgraded in place.

    Args:
        folder: What `inspect` was given as `out`.
        write: Whether it may be changed. A second writer gets an `InputError`; readers are never refused.
    """
    if not holds_survey(folder):
        raise InputError(f"{folder}: holds no survey. Give a folder that `damage-inst inspect` has written.")
    folder = Path(folder).resolve()
    if not write and version1.record_files(folder):
        open_survey(folder).close()
    survey = Survey(Database(folder, write))
    try:
        if write:
            version1.upgrade(survey)
    except BaseException:
        survey.close()
        raise
    return survey


@contextmanager
def open_or_create(folder: Path) -> Iterator[Survey]:
    """The survey in `folder`, for writing. A new one is taken away again if a bad call leaves it empty."""
    if holds_survey(folder):
        with open_survey(folder) as survey:
            if not (folder / MARKER).exists():  # being hidden, it is easily left behind in a move
                write_text(folder / MARKER, "inspect\n")
            claim_folder(folder, "inspect")
            yield survey
        return
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    claim_folder(folder, "inspect")
    with Survey(Database(folder, write=True)) as survey:
        try:
            yield survey
        except InputError:
            if not any(survey.records.reading(photo.id) for photo in survey.photos()):
                survey.close()
                _take_away(folder, made)
            raise


def _take_away(folder: Path, made: list[Path]) -> None:
    for name in (FILE_NAME, LOCK_NAME, MARKER):
        (folder / name).unlink(missing_ok=True)
    for each in made:
        if not any(each.iterdir()):
            each.rmdir()
