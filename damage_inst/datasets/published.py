"""The split that a set is published with: in lists of photos, in its folders' names, or in its YAML file."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from damage_inst.core.errors import reading
from damage_inst.datasets.folders import PARTS, folder_within, part_of, place_named, places_of
from damage_inst.datasets.legend import YAML_SUFFIXES
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.sheet import Sheet
from damage_inst.io.files import find_files, read_yaml

UNSPLIT = "unsplit"  # the part of photos that a split set puts in none


def published_parts(
    labelled: Sequence[tuple[Path, Sheet]], label_root: Path | None, photo_root: Path
) -> dict[Path, str]:
    """The part of each labelled photo, or nothing unless the set has two parts or more.

    `label_root` is the folder that was given for the labels, and None if one file was.
    """
    photos = [photo for photo, _ in labelled]
    listed = dict(_listed(label_root, photos)) if label_root else {}
    folders = dict(_yaml_folders(label_root)) if label_root else {}
    parts = {
        photo: listed.get(photo)
        or sheet.part
        or (label_root and part_of(folder_within(sheet.source, label_root)))
        or (label_root and part_of(folder_within(photo, photo_root)))
        or next((folders[each] for each in photo.absolute().parents if each in folders), UNSPLIT)
        for photo, sheet in labelled
    }
    return parts if len(set(parts.values()) - {UNSPLIT}) > 1 else {}


def _listed(root: Path, photos: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """From files such as Pascal VOC's `ImageSets/Segmentation/val.txt`. A photo in two is held out."""
    index = PhotoIndex(photos)
    files = [
        path
        for path in find_files(root, {".txt", ".lst"})
        if _list_part(path) and not index.namesakes(path.name)
    ]
    # Pascal VOC has a split for each of its tasks.
    files = [path for path in files if path.parent.name == "Segmentation"] or files
    for path in sorted(files, key=lambda path: PARTS.index(_list_part(path))):
        with reading(path):
            lines = path.read_text(encoding="utf-8-sig").splitlines()
        for line in filter(None, map(str.strip, lines)):
            name = line if index.candidates(line) and len(line.split(".")) <= 2 else line.split()[0]
            wanted = set(places_of(PurePath(name.replace("\\", "/")).parent))
            candidates = index.candidates(name) or index.candidates(line)
            shared = {photo: len(wanted & set(places_of(photo.parent))) for photo in candidates}
            best = [photo for photo, count in shared.items() if count == max(shared.values())]
            if len(best) == 1:
                yield best[0], _list_part(path)


def _list_part(path: Path) -> str:
    place = place_named(path.stem.removesuffix("_list").removeprefix("autosplit_"))
    return place if place in PARTS else ""


def _yaml_folders(root: Path) -> Iterator[tuple[Path, str]]:
    """From the `train`, `val` and `test` lines of Ultralytics' YAML files."""
    for path in sorted(root.iterdir()):
        if path.suffix.lower() in YAML_SUFFIXES and path.is_file() and b"names" in path.read_bytes():
            document = read_yaml(path)
            for part in PARTS if isinstance(document, dict) else ():
                stated = document.get(part) or []
                for folder in stated if isinstance(stated, list) else [stated]:
                    yield root.absolute() / str(folder).removeprefix("../"), part  # as Roboflow writes it
