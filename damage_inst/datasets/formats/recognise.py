"""Recognising what kind of labels a file or folder holds."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.formats import coco, cvat, label_studio, labelme, mask_files, psd, via, yolo
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.sheet import Context, Sheet
from damage_inst.io.files import find_files, read_json
from damage_inst.io.photos import PHOTO_SUFFIXES

_MASK_SUFFIXES = PHOTO_SUFFIXES | {".gif"}
_JSON_FORMATS = (
    ("COCO", coco.is_coco, coco.read_sheets),
    ("LabelMe", labelme.is_labelme, labelme.read_sheets),
    ("Label Studio", label_studio.is_label_studio, label_studio.read_sheets),
    ("VIA", via.is_via, via.read_sheets),
)
_OTHER_FORMATS: dict[str, tuple[str, Callable[[Path, Context], list[Sheet]]]] = {
    ".psd": ("Photoshop", psd.read_sheets),
    ".psb": ("Photoshop", psd.read_sheets),
    ".xml": ("CVAT", cvat.read_sheets),
    ".csv": ("VIA CSV", via.read_csv_sheets),
}


class Labels(NamedTuple):
    format: str
    sheets: list[Sheet]
    photos: list[Path]  # the candidates, less any that turned out to be masks


def read_labels(source: Path, photos: Sequence[Path], context: Context) -> Labels:
    """Read a label file, or a folder of them. Masks may share a folder with their photos."""
    files = find_files(source, {".json", ".txt", *_OTHER_FORMATS, *_MASK_SUFFIXES})
    found: dict[str, list[Sheet]] = {}
    complaints = []
    for path in files:
        try:
            if described := _read_described(path, context):
                found.setdefault(described[0], []).extend(described[1])
        except InputError as error:
            # A stray table or settings file in a folder of labels is no reason to stop.
            if path.suffix.lower() not in {".xml", ".csv"} or "annotations" in path.name:
                raise
            complaints.append(error)
    if found and not any(found.values()):
        raise InputError(f"{source}: lists no labelled photo.")
    if len(found) > 1:
        raise InputError(f"{source}: holds both {' and '.join(found)} labels. Point at one file or folder.")
    if found:
        for complaint in complaints:
            context.note(f"files passed over: {complaint}")
        return Labels(*found.popitem(), list(photos))
    index = PhotoIndex(photos)
    if texts := [path for path in files if path.suffix.lower() == ".txt" and yolo.is_label_file(path, index)]:
        return Labels("YOLO", yolo.read_sheets(texts, context), list(photos))
    masks, photos = _tell_apart([path for path in files if path.suffix.lower() in _MASK_SUFFIXES], photos)
    if masks:
        return Labels("mask", mask_files.read_sheets(masks, PhotoIndex(photos), context), photos)
    if complaints:
        raise complaints[0]
    if any(path.suffix.lower() in _MASK_SUFFIXES for path in files):
        raise InputError(f"{source}: holds only images. If they are masks, give their photos as --images.")
    raise InputError(
        f"{source}: holds no labels that damage-inst knows: masks, PSD, COCO, LabelMe, CVAT XML, VIA, "
        "Label Studio JSON or YOLO polygons."
    )


def _read_described(path: Path, context: Context) -> tuple[str, list[Sheet]] | None:
    """The format and the sheets of a file that says by itself what it is."""
    with reading(path):
        if path.suffix.lower() == ".json":
            document = read_json(path)
            return next(
                ((n, read(path, document, context)) for n, fits, read in _JSON_FORMATS if fits(document)),
                None,
            )
        if known := _OTHER_FORMATS.get(path.suffix.lower()):
            return known[0], known[1](path, context)
    return None


def _tell_apart(images: Sequence[Path], photos: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Divide into masks and photos, where one folder is, or lies inside, the other."""
    real = {path: path.absolute() for path in (*images, *photos)}
    mask_set, photo_set = {real[path] for path in images}, {real[path] for path in photos}
    if mask_set == photo_set:  # a mask is what is named after another file, or the PNG beside a JPEG
        index = PhotoIndex(path for path in photo_set if path.suffix.lower() != ".png")
        stems = PhotoIndex(photo_set)
        mask_set = {
            path
            for path in photo_set
            if stems.is_derived(path) or (path.suffix.lower() == ".png" and index.candidates(str(path)))
        }
    elif mask_set > photo_set:
        mask_set -= photo_set
    return [path for path in images if real[path] in mask_set], [p for p in photos if real[p] not in mask_set]
