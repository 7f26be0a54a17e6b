"""`check`: what a dataset holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset, Entry, require_size
from damage_inst.datasets.duplicates import near_duplicates
from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.io.drawing import montage, overlay
from damage_inst.io.files import claim_folder
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import Pixels, photo_size, write_image
from damage_inst.io.progress import track

_SPECK = 4  # pixels; a label smaller than this is a slip of the brush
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


def check(*files: Path | str, images: Path | str | None = None, out: Path | str | None = None) -> Findings:
    """Read every photo and label. Several files are taken as splits, which must share no photo.

    Contact sheets go to `out`, by default a folder beside the first file.
    """
    paths = [Path(file) for file in files]
    datasets = [load_dataset(path, images) for path in paths]
    folder = Path(out or paths[0].with_name(f"{paths[0].stem}_check"))
    claim_folder(folder, "check")
    findings = Findings()
    for number, (path, dataset) in enumerate(zip(paths, datasets, strict=True), start=1):
        _examine(path, dataset, folder / f"{number}_{path.stem}.jpg", findings)
    _find_duplicates(paths, datasets, findings)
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
            f"smaller than {_SPECK} pixels": sum(defect.area < _SPECK for defect in defects),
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
        return overlay(entry.pixels(), entry.drawn(), 240)
    except InputError as error:
        return error


def _find_duplicates(paths: Sequence[Path], datasets: Sequence[Dataset], findings: Findings) -> None:
    photos = [
        (entry.path, path) for path, dataset in zip(paths, datasets, strict=True) for entry in dataset.entries
    ]
    for i, j in near_duplicates([photo for photo, _ in photos]):
        (a, a_in), (b, b_in) = photos[i], photos[j]
        if a_in == b_in:
            findings.warnings.append(f"{a} and {b} are nearly the same photo.")
        else:
            findings.problems.append(f"{a} in {a_in.name} is nearly the same photo as {b} in {b_in.name}.")
