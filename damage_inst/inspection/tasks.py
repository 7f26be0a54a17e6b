"""Which photos an inspection covers, what they are called, and the labels that they bring."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from damage_inst.annotations.coco import load_dataset
from damage_inst.annotations.dataset import Entry
from damage_inst.annotations.writers import label_names
from damage_inst.classes import DamageClass
from damage_inst.errors import InputError
from damage_inst.files import relative_name
from damage_inst.inspection.photo_job import Task, digest
from damage_inst.measure.photo_csv import PhotoNotes, read_photo_csv
from damage_inst.photos import find_photos


def _real(path: Path) -> Path:
    """One spelling for a file, under its own name even if it is a link."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def gather_photos(roots: Sequence[Path]) -> list[Path]:
    photos = list(dict.fromkeys(photo for root in roots for photo in find_photos(_real(root))))
    if roots and not photos:
        raise InputError(f"{', '.join(map(str, roots))}: no JPEG, PNG, TIFF, WebP, HEIC or BMP photos found.")
    return photos


def read_annotations(
    source: Path, photos: Sequence[Path]
) -> tuple[list[DamageClass], dict[Path, Entry], list[str]]:
    """The classes, each photo's labels and the failures, from any format that `convert` reads."""
    from damage_inst.annotations.convert import convert

    with tempfile.TemporaryDirectory() as folder:
        result = convert(source, images=photos or None, out=Path(folder, "labels.json"))
        dataset = load_dataset(Path(folder, "labels.json"))
        labels = {_real(entry.path): entry for entry in dataset.entries}
    if photos:
        return (
            dataset.classes,
            labels,
            [f"{photo}: {source} has no labels for it." for photo in photos if photo not in labels],
        )
    return dataset.classes, labels, result.failures


def make_tasks(
    photos: Sequence[Path],
    roots: Sequence[Path],
    out: Path,
    photo_csv: Path | None,
    labels: Mapping[Path, Entry],
) -> list[Task]:
    folders = [root.resolve() for root in roots if root.is_dir()] + [photo.parent for photo in photos]
    top = os.path.commonpath(folders)
    notes = read_photo_csv(photo_csv, photos) if photo_csv else {}
    # A name in no known encoding still has to be written into text files.
    names = [os.fsencode(photo.relative_to(top).as_posix()).decode(errors="replace") for photo in photos]
    stems = label_names([Path(name) for name in names], Path())
    return [
        Task(
            photo,
            name,
            stem,
            digest(relative_name(photo, out))[:16],
            notes.get(photo, PhotoNotes()),
            labels.get(photo),
        )
        for photo, name, stem in zip(photos, names, stems, strict=True)
    ]


def element_of(task: Task) -> str:
    """The part of the structure that a photo shows: from the photo CSV, or else its folder."""
    return task.notes.element or "/".join(PurePosixPath(task.name).parent.parts)
