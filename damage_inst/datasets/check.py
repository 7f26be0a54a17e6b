"""`check`: what a dataset holds, and what is wrong with it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset, Entry, require_size
from damage_inst.datasets.duplicates import near_duplicates
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.datasets.sources import compile_pattern, named_copies, tiles_of_one_photo
from damage_inst.datasets.specks import SMALLEST
from damage_inst.io.drawing import montage, overlay
from damage_inst.io.files import claim_folder
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import Pixels, photo_size, write_image
from damage_inst.io.progress import track

_ON_SHEET = 48


@dataclass
class ClassSummary:
    photos: int = 0
    areas: list[int] = field(default_factory=list)  # of each defect, in pixels

    @property
    def median_area(self) -> float:
        return median(self.areas or [0])


@dataclass
class DatasetSummary:
    path: Path
    sizes: Counter[tuple[int, int]]
    classes: dict[str, ClassSummary]
    undamaged: int
    contact_sheet: Path | None = None


@dataclass
class Findings:
    datasets: list[DatasetSummary] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # these break training, or spoil its scores
    warnings: list[str] = field(default_factory=list)


def quick_problems(dataset: Dataset) -> list[str]:
    """What can be told from the photos' headers alone."""
    problems = [] if dataset.entries else ["holds no photos."]
    for entry in dataset.entries:
        try:
            require_size(entry.path, photo_size(entry.path), (entry.width, entry.height))
        except InputError as error:
            problems.append(str(error))
    return problems


def check(
    *files: Path | str,
    images: Path | str | None = None,
    out: Path | str | None = None,
    source_pattern: str | None = None,
) -> Findings:
    """Read every photo and label.

    Args:
        files: COCO files. Several are taken as the parts of a split, which must share no source photo.
        images: The photos' folder, where that is not the files' own.
        out: A folder for the contact sheets; by default, one beside the first file.
        source_pattern: A regular expression for the part of a name that tiles of one photo share.
    """
    pattern = compile_pattern(source_pattern)
    paths = [Path(file) for file in files]
    datasets = [load_dataset(path, images) for path in paths]
    folder = Path(out or paths[0].with_name(f"{paths[0].stem}_check"))
    claim_folder(folder, "check")
    findings = Findings()
    for number, (path, dataset) in enumerate(zip(paths, datasets, strict=True), start=1):
        _examine(path, dataset, folder / f"{number}_{path.stem}.jpg", findings)
    _find_duplicates(paths, datasets, pattern, findings)
    return findings


def _examine(path: Path, dataset: Dataset, sheet: Path, findings: Findings) -> None:
    entries = dataset.entries
    summary = DatasetSummary(
        path,
        Counter((entry.width, entry.height) for entry in entries),
        {cls.name: ClassSummary() for cls in dataset.classes},
        sum(not entry.annotations for entry in entries),
    )
    findings.datasets.append(summary)
    step = -(-len(entries) // _ON_SHEET)
    thumbnails: list[tuple[Pixels, str]] = []
    looks = zip(entries, threaded_map(_look, entries), strict=True)
    for index, (entry, look) in enumerate(track(looks, "Checking", len(entries))):
        if isinstance(look, InputError):
            findings.problems.append(str(look))
        elif index % step == 0:
            thumbnails.append((look, entry.path.name))
        defects = entry.drawn()
        for defect in defects:
            summary.classes[defect.cls.name].areas.append(defect.area)
        for name in {defect.cls.name for defect in defects}:
            summary.classes[name].photos += 1
        oddities = {
            "empty": len(entry.annotations) - len(defects),
            f"smaller than {SMALLEST} pixels": sum(defect.area < SMALLEST for defect in defects),
            "as large as the photo": sum(defect.area == entry.width * entry.height for defect in defects),
            "repeated": len(defects) - len({(d.cls, d.box, d.area) for d in defects}),
        }
        findings.warnings += [
            f"{entry.path}: labels that are {what}: {n}." for what, n in oddities.items() if n
        ]
    if not entries:
        findings.problems.append(f"{path}: holds no photos.")
    if thumbnails:
        write_image(sheet, montage([t[0] for t in thumbnails], [t[1] for t in thumbnails], columns=8))
        summary.contact_sheet = sheet


def _look(entry: Entry) -> Pixels | InputError:
    try:
        return overlay(entry.pixels(), [*entry.drawn(), *entry.ignored()], 240)
    except InputError as error:
        return error


def _find_duplicates(
    paths: Sequence[Path], datasets: Sequence[Dataset], pattern: re.Pattern[str] | None, findings: Findings
) -> None:
    entries = [entry for dataset in datasets for entry in dataset.entries]
    files = [path for path, dataset in zip(paths, datasets, strict=True) for _ in dataset.entries]
    photos = [entry.path for entry in entries]
    alike = list(near_duplicates(photos))
    findings.warnings += [
        f"{photos[i]} and {photos[j]} are nearly the same photo." for i, j in alike if files[i] == files[j]
    ]
    relations = (
        ("is nearly the same photo as", alike),
        ("is named as a copy of the same photo as", named_copies(photos)),
        ("was cut from the same photo as", tiles_of_one_photo(entries, pattern)),
    )
    leaks: dict[int, str] = {}  # one for each photo of a later file
    for relation, links in relations:
        for i, j in map(sorted, links):
            if files[i] != files[j]:
                leaks.setdefault(
                    j, f"{photos[i]} in {files[i].name} {relation} {photos[j]} in {files[j].name}."
                )
    findings.problems += leaks.values()
