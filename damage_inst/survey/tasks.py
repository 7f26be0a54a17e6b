"""Which photos an inspection covers, what they are called, and the labels that they bring."""

import os
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from damage_inst.core.classes import DamageClass
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Entry
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.io.files import common_folder, label_names, relative_name
from damage_inst.io.photos import find_photos
from damage_inst.measure.photo_csv import PhotoNotes, read_photo_csv
from damage_inst.survey.folder import PhotoFiles


@dataclass(frozen=True)
class Task:
    path: Path
    name: str  # its path from the folder that holds all the photos
    identity: str  # goes into its defects' ids, so it must not change as photos are moved or added
    files: PhotoFiles
    notes: PhotoNotes
    labels: Entry | None

    @property
    def element(self) -> str:
        """The part of the structure that the photo shows: from the photo CSV, or else its folder."""
        return self.notes.element or "/".join(PurePosixPath(self.name).parent.parts)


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
    from damage_inst.datasets.convert import convert

    with tempfile.TemporaryDirectory() as folder:
        result = convert(source, images=photos or None, out=Path(folder, "labels.json"))
        dataset = load_dataset(Path(folder, "labels.json"))
        labels = {_real(entry.path): entry for entry in dataset.entries}
        if Path(folder, "labels_photos").exists():
            raise InputError(
                f"{source}: holds photos that have no file of their own. "
                "Run `convert` on it, which saves them, and give its output as --annotations."
            )
    if not photos:
        return dataset.classes, labels, result.failures
    reasons = {failure.partition(": ")[0]: failure for failure in result.failures}
    unlabelled = (photo for photo in photos if photo not in labels)
    return (
        dataset.classes,
        labels,
        [reasons.get(str(p), f"{p}: {source} has no labels for it.") for p in unlabelled],
    )


def make_tasks(
    photos: Sequence[Path],
    roots: Sequence[Path],
    out: Path,
    photo_csv: Path | None,
    labels: Mapping[Path, Entry],
) -> list[Task]:
    folders = [root.resolve() for root in roots if root.is_dir()] + [photo.parent for photo in photos]
    top = common_folder(folders)
    notes = read_photo_csv(photo_csv, photos) if photo_csv else {}
    # A name in no known encoding still has to be written into text files.
    names = [os.fsencode(photo.relative_to(top).as_posix()).decode(errors="replace") for photo in photos]
    stems = label_names([Path(name) for name in names], Path())
    tasks, copies = [], Counter[tuple[str, int]]()
    for photo, name, stem in zip(photos, names, stems, strict=True):
        likeness = PurePosixPath(name).name, photo.stat().st_size if photo.is_file() else 0
        copies[likeness] += 1
        files = PhotoFiles(out, relative_name(photo, out), stem)
        identity = f"{likeness[0]} {copies[likeness]}"
        tasks.append(Task(photo, name, identity, files, notes.get(photo, PhotoNotes()), labels.get(photo)))
    return tasks
