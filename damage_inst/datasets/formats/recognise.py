"""Recognising what kind of labels a file or folder holds, and which of its images are the photos."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.dataset import Dataset
from damage_inst.datasets.formats import (
    berkeley,
    coco,
    cvat,
    isat,
    label_studio,
    labelme,
    mask_files,
    psd,
    supervisely,
    via,
    voc,
    yolo,
)
from damage_inst.datasets.layout import tell_apart, without_masks
from damage_inst.datasets.legend import YAML_SUFFIXES, Legends, is_named_as_legend
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.sheet import Context, Sheet, blank_sheet
from damage_inst.io.files import find_files, read_json, read_yaml
from damage_inst.io.photos import PHOTO_SUFFIXES, find_photos

Photos = Path | str | Sequence[Path]  # a folder, or the files themselves

MASK_SUFFIXES = PHOTO_SUFFIXES | {".gif"}
_SUFFIXES = {".json", ".txt", ".psd", ".psb", ".xml", ".csv", *berkeley.SUFFIXES, *MASK_SUFFIXES}
_JSON_FORMATS = (
    ("COCO", coco.is_coco, coco.read_sheets),
    ("LabelMe", labelme.is_labelme, labelme.read_sheets),
    ("Label Studio", label_studio.is_label_studio, label_studio.read_sheets),
    ("ISAT", isat.is_isat, isat.read_sheets),
    ("Supervisely", supervisely.is_supervisely, supervisely.read_sheets),
    ("VIA", via.is_via, via.read_sheets),
)
_VOC, _VOC_BOXES = "Pascal VOC", "Pascal VOC boxes"


class Labels(NamedTuple):
    format: str
    sheets: list[Sheet]
    photos: list[Path]  # the candidates, less any that turned out to be masks
    label_root: Path | None = None  # the folder that was given for the labels; None for one file
    photo_root: Path = Path()

    @property
    def has_a_file_a_photo(self) -> bool:
        return self.format in {"mask", "LabelMe", "Photoshop", "ISAT", "Supervisely"}

    @property
    def is_drawn_by_hand(self) -> bool:
        """Whether a rectangle is one of a tool's shapes, and not the format's way to say "no outline"."""
        return self.format in {"LabelMe", "CVAT", "VIA", "VIA CSV", "Label Studio"}


def find_labels(source: Path | Dataset | None, images: Photos | None, context: Context) -> Labels:
    """Read a label file, a folder of them, a set's root or its YAML file. No `source` means no damage."""
    if isinstance(source, Dataset):
        return Labels(
            "loaded", coco.dataset_sheets(source, context), [entry.path for entry in source.entries]
        )
    legend = source if source and source.suffix.lower() in YAML_SUFFIXES and not source.is_dir() else None
    source = _root_described_by(legend) if legend else source
    beside = source and (source if source.is_dir() else source.parent)
    if isinstance(where := images or beside or (), Path | str):
        photo_root, photos = Path(where), find_photos(Path(where))
    else:
        photo_root, photos = beside or Path(), list(where)
    if source is None or beside is None:
        return Labels("damage-free", [blank_sheet(photo) for photo in photos], photos, None, photo_root)
    legends = Legends(beside, legend, must_agree=not (context.classes or context.numbered))
    found = _read_labels(source, photos, photo_root, legends, context)
    if images is None:  # follow the labels' own paths, which may lead out of their folder
        named = (sheet.source.parent / name for sheet in found.sheets for name in sheet.photo_names)
        known = {path.resolve() for path in (*photos, *{sheet.source for sheet in found.sheets})}
        found.photos.extend({path.resolve() for path in named if path.is_file()} - known)
    return found._replace(label_root=source if source.is_dir() else None, photo_root=photo_root)


def _root_described_by(description: Path) -> Path:
    """The folder of an Ultralytics YAML file's `path`, if that is here, and else the file's own."""
    match read_yaml(description):
        case {"path": str(path)} if (description.parent / path).is_dir():
            return description.parent / path
    return description.parent


def _read_labels(
    source: Path, photos: list[Path], photo_root: Path, legends: Legends, context: Context
) -> Labels:
    files = find_files(source, _SUFFIXES)
    described, complaints = _read_described(files, context)
    boxes = described.pop(_VOC_BOXES, [])
    if _VOC in described:
        described[_VOC] += boxes
    if described and not any(described.values()):
        raise InputError(f"{source}: lists no labelled photo.")
    if len(described) > 1:
        raise InputError(
            f"{source}: holds both {' and '.join(described)} labels. Point at one file or folder."
        )
    if described:
        for complaint in complaints:
            context.note(f"files passed over: {complaint}")
        return Labels(*described.popitem(), without_masks(photos, photo_root))

    index = PhotoIndex(photos)
    texts = [path for path in files if path.suffix.lower() == ".txt" and yolo.is_label_file(path, index)]
    if not any(map(yolo.has_outlines, texts)):  # a set with boxes may have masks too
        masks, others = _find_masks(files, photos, source)
        if masks:
            return Labels("mask", mask_files.read_sheets(masks, others, legends, context), others)
    if texts:
        return Labels("YOLO", yolo.read_sheets(texts, legends, context), without_masks(photos, photo_root))
    if boxes:
        return Labels(_VOC, boxes, photos)
    if complaints:
        raise complaints[0]
    if any(path.suffix.lower() in MASK_SUFFIXES for path in files):
        raise InputError(f"{source}: holds only images. If they are masks, give their photos as --images.")
    raise InputError(
        f"{source}: holds no labels that damage-inst knows: masks, PSD, COCO, LabelMe, CVAT XML, VIA, "
        "Label Studio JSON, ISAT, Supervisely, YOLO or Pascal VOC polygons, .seg or .mat."
    )


def _find_masks(files: Sequence[Path], photos: Sequence[Path], source: Path) -> tuple[list[Path], list[Path]]:
    """The masks, and the photos that are none. A set may have its masks in several forms: one is read."""
    masks, others = tell_apart(
        [path for path in files if path.suffix.lower() in MASK_SUFFIXES], photos, source
    )
    for suffix in berkeley.SUFFIXES:
        masks = masks or [path for path in files if path.suffix.lower() == suffix]
    return masks, others


def _read_described(
    files: Sequence[Path], context: Context
) -> tuple[dict[str, list[Sheet]], list[InputError]]:
    """By format, the sheets of the files that say by themselves what they are; and why others don't."""
    found: dict[str, list[Sheet]] = defaultdict(list)
    complaints = []
    for path in files:
        try:
            with reading(path):
                if described := _read_file(path, context):
                    found[described[0]] += described[1]
        except InputError as error:
            # A stray table or settings file in a folder of labels is no reason to stop.
            if path.suffix.lower() not in {".xml", ".csv"} or "annotations" in path.name:
                raise
            if not is_named_as_legend(path):
                complaints.append(error)
    return found, complaints


def _read_file(path: Path, context: Context) -> tuple[str, list[Sheet]] | None:
    match path.suffix.lower():
        case ".json":
            document = read_json(path)
            readers = ((name, read) for name, fits, read in _JSON_FORMATS if fits(document))
            return next(((name, read(path, document, context)) for name, read in readers), None)
        case ".psd" | ".psb":
            return "Photoshop", psd.read_sheets(path, context)
        case ".csv":
            return "VIA CSV", via.read_csv_sheets(path, context)
        case ".xml":
            root = ElementTree.parse(path).getroot()
            if voc.is_voc(root):
                return _VOC if voc.has_outlines(root) else _VOC_BOXES, voc.read_sheets(path, root, context)
            return "CVAT", cvat.read_sheets(path, root, context)
    return None
