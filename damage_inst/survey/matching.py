"""Which files a call names, and which of the survey's photos each of them is."""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from damage_inst.core.defect import Box
from damage_inst.core.errors import InputError, reading
from damage_inst.io import rasters
from damage_inst.io.files import file_digest
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photo_search import search_photos
from damage_inst.io.photos import check_size, page_name, photo_pages, photo_size
from damage_inst.io.progress import track
from damage_inst.survey.photos import Photo, PhotoFile, Signature

log = logging.getLogger(__name__)


@dataclass
class Scan:
    files: list[PhotoFile] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)  # each with a sentence that names it


def real_path(path: Path) -> Path:
    """One spelling for a file or folder. A file keeps its own name even if it is a link."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def gather(roots: Sequence[Path]) -> tuple[list[Path], dict[Path, str]]:
    """The photo files in `roots`, and a sentence for each picture or folder there that can't be inspected."""
    searches = [search_photos(real_path(root)) for root in roots]
    paths = list(dict.fromkeys(path for search in searches for path in search.photos))
    passed_over = {path: f"{path}: {cause}" for each in searches for path, cause in each.passed_over.items()}
    if roots and not paths:
        none = f"{', '.join(map(str, roots))}: no JPEG, PNG, TIFF, WebP, HEIC, AVIF or BMP photos found."
        raise InputError("\n".join([none, *list(passed_over.values())[:3]]))
    return paths, passed_over


def scan(paths: Sequence[Path], known: Sequence[Photo], labelled: Collection[Path] = ()) -> Scan:
    """Identify each page of `paths`. A file that has stayed untouched as a `known` photo is not read.

    A large raster is cut into windows, unless it is known whole or is `labelled`, as outlines need.
    """
    whole = {*labelled, *(each.file.digest or each.file.path for each in known if each.file.page == 0)}
    untouched: dict[tuple[Path, Signature], dict[int, PhotoFile]] = defaultdict(dict)
    for photo in known:
        if photo.file.digest:
            untouched[photo.file.path, photo.file.signature][photo.file.page] = photo.file
    result = Scan()
    identified = threaded_map(partial(_identify, dict(untouched), whole), paths)
    for each in track(identified, "Finding photos", len(paths)):
        result.files += each.files
        result.failures |= each.failures
    return result


def _identify(
    untouched: dict[tuple[Path, Signature], dict[int, PhotoFile]], whole: set[Path | str], path: Path
) -> Scan:
    result = Scan()
    try:
        signature = Signature.of(path)
        known = untouched.get((path, signature), {})
        ground = _ground(path)
        digest = next(iter(known.values())).digest if known else file_digest(path)
        if ground:
            file = PhotoFile(path, 0, digest, signature, ground.size)
            return Scan(_windows(file, ground, known, is_whole=not whole.isdisjoint({path, digest})))
    except InputError as error:
        return Scan(failures={path: str(error)})
    for page in photo_pages(path):
        try:
            result.files.append(
                known.get(page) or PhotoFile(path, page, digest, signature, photo_size(path, page))
            )
        except InputError as error:
            result.failures[path.with_name(page_name(path.name, page))] = str(error)
    return result


def _ground(path: Path) -> rasters.Ground | None:
    """None for an ordinary photo."""
    if not rasters.is_raster(path):
        return None
    if rasters.has_rasterio():
        return rasters.read_ground(path)
    try:
        photo_size(path)
    except InputError as error:
        raise InputError(f"{path}: {rasters.NEEDS_RASTERIO}") from error
    log.warning("%s is inspected as a plain photo. %s", path.name, rasters.NEEDS_RASTERIO)
    return None


def _windows(
    file: PhotoFile, ground: rasters.Ground, known: Collection[int], is_whole: bool
) -> list[PhotoFile]:
    """The windows of the raster `file` that hold data. Where some pages are `known`, those are the ones."""
    boxes = rasters.window_boxes(ground.size)
    if is_whole or len(boxes) == 1:
        with reading(file.path):
            check_size(*ground.size)
        return [replace(file, window=rasters.Window(box=Box(0, 0, *ground.size), ground=ground))]
    windows = [
        replace(file, page=page, size=box.shape[::-1], window=rasters.Window(box=box, ground=ground))
        for page, box in enumerate(boxes, start=1)
        if (page in known if known else rasters.has_data(file.path, box))
    ]
    if not windows:
        raise InputError(f"{file.path}: holds no data anywhere. Export it again.")
    return windows


def match(
    files: Sequence[PhotoFile], known: Sequence[Photo], resembles: Callable[[PhotoFile, Photo], bool]
) -> dict[PhotoFile, Photo]:
    """The photo that each file is, where the survey has it. Of copies, it is the one with the likest path.

    Args:
        files: Those that a call names.
        known: All photos of the survey, present or not.
        resembles: Stands in for the digest, for a photo that has none yet.
    """
    pairs: dict[PhotoFile, Photo] = {}
    taken: set[int] = set()

    def pair_by(key: Callable[[PhotoFile], Hashable], photos: Sequence[Photo]) -> None:
        groups = defaultdict(list)
        for photo in photos:
            if photo.id not in taken:
                groups[key(photo.file)].append(photo)
        candidates = [(file, photo) for file in files if file not in pairs for photo in groups[key(file)]]
        for file, photo in sorted(candidates, key=lambda pair: _fit(*pair), reverse=True):
            if file not in pairs and photo.id not in taken and (photo.file.digest or resembles(file, photo)):
                pairs[file] = photo
                taken.add(photo.id)

    with_digest = [photo for photo in known if photo.file.digest]
    without = [photo for photo in known if not photo.file.digest]
    pair_by(lambda file: (file.digest, file.page, file.path), [each for each in with_digest if each.present])
    pair_by(lambda file: (file.digest, file.page), with_digest)
    pair_by(lambda file: (file.size, file.page, file.path), without)
    pair_by(lambda file: (file.size, file.page, file.path.name), without)
    return pairs


def _fit(file: PhotoFile, photo: Photo) -> tuple[bool, bool, int]:
    """Greater for the likelier of two copies."""
    is_same_file = file.signature.is_renamed(photo.file.signature)
    backwards = zip(reversed(file.path.parts), reversed(photo.file.path.parts), strict=False)
    return is_same_file, photo.present, sum(a == b for a, b in backwards)
