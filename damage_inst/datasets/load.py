"""Reading labels of any known format into a `Dataset` in memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.arguments import Names, name_list
from damage_inst.core.classes import BUILT_IN, in_order
from damage_inst.core.errors import InputError, raise_all, reading
from damage_inst.datasets.dataset import Dataset, Entry, require_size
from damage_inst.datasets.formats.recognise import Labels, read_labels
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.palette import Palette
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.io.files import label_names
from damage_inst.io.photos import find_photos, photo_size, read_photo, write_image
from damage_inst.io.progress import threaded_map, track

Photos = Path | str | Sequence[Path]  # a folder, or the files themselves


class Failure(NamedTuple):
    """A photo or a label file that is not in the dataset."""

    path: Path
    message: str  # a whole sentence, which names the file


@dataclass
class LoadedLabels:
    format: str
    dataset: Dataset
    notes: Counter[str]  # what was matched or left out, and how often
    failures: list[Failure]


class _Pair(NamedTuple):
    sheet: Sheet
    photo: Path
    size: tuple[int, int]


def load_labels(
    labels: Path | str | None,
    images: Photos | None = None,
    *,
    palette: Path | str = "kim-cho",
    classes: Names = (),
    rename: Mapping[str, str] | None = None,
    line_width: int = 5,
    extract_to: Path | None = None,
) -> LoadedLabels:
    source = Path(labels) if labels else None
    context = Context(Palette.load(palette), name_list(classes), rename or {}, line_width)
    found = _find_labels(source, images, context)
    failures: list[Failure] = []
    pairs = _pair_up(found, extract_to, failures, context)
    drawn = list(track(threaded_map(_draw, pairs), "Reading labels", len(pairs)))
    raise_all([str(each) for each in drawn if isinstance(each, InputError)])
    entries = [each for each in drawn if isinstance(each, Entry)]
    present = {annotation.cls for entry in entries for annotation in entry.annotations}
    named = {context.resolve(name.rpartition("=")[2]) for name in context.classes}
    kept = in_order(present | context.labelled or named or BUILT_IN)
    return LoadedLabels(found.format, Dataset(kept, entries), context.notes, failures)


def _find_labels(source: Path | None, images: Photos | None, context: Context) -> Labels:
    where = images or (source if source is None or source.is_dir() else source.parent) or ()
    photos = find_photos(Path(where)) if isinstance(where, Path | str) else list(where)
    if source is None:
        return Labels("damage-free", [_blank(photo) for photo in photos], photos)
    found = read_labels(source, photos, context)
    if images is None:  # follow the labels' own paths, which may lead out of their folder
        named = (sheet.source.parent / name for sheet in found.sheets for name in sheet.photo_names)
        known = {photo.resolve() for photo in found.photos}
        labels = {sheet.source.resolve() for sheet in found.sheets}
        found.photos.extend({path.resolve() for path in named if path.is_file()} - known - labels)
    return found


def _blank(photo: Path) -> Sheet:
    return Sheet(photo, (str(photo.absolute()),), lambda _: [])


def _pair_up(found: Labels, extracted: Path | None, failures: list[Failure], context: Context) -> list[_Pair]:
    """Match sheets with photos. Photos that exist only inside their label file go to `extracted`."""
    index = PhotoIndex(found.photos)
    sheets: dict[Path, Sheet] = {}
    own_names = label_names([sheet.source for sheet in found.sheets]) if found.sheets else []
    for sheet, own_name in zip(found.sheets, own_names, strict=True):
        photo = index.find(sheet.photo_names, sheet.source)
        if photo is None and sheet.embedded_photo and extracted:
            with reading(sheet.source):
                if (pixels := sheet.embedded_photo()) is not None:
                    write_image(photo := extracted / f"{own_name}.png", pixels)
        if photo is None:
            failures.append(
                Failure(
                    sheet.source, f"{sheet.source}: found no photo for {Path(sheet.photo_names[0]).stem}."
                )
            )
        elif (other := sheets.setdefault(photo, sheet)) is not sheet:
            raise InputError(f"{photo}: has labels in both {other.source} and {sheet.source}. Keep one.")
    if not sheets:
        raise_all(
            [
                *(f.message for f in failures[:3]),
                "No labels were paired with a photo. Give the photos' folder as --images.",
            ]
        )

    labelled_folders = {photo.parent for photo in sheets}
    for photo in (photo for photo in found.photos if photo not in sheets):
        if found.format == "YOLO" and photo.parent in labelled_folders:
            context.note("photos without a label file kept as damage-free, as YOLO has it")
            sheets[photo] = _blank(photo)
        elif found.format in {"mask", "LabelMe", "Photoshop"} and len(found.sheets) > 1:
            failures.append(Failure(photo, f"{photo}: found no labels for it."))
        else:
            context.note("photos that the labels don't mention left out")
    pairs = []
    for photo, sheet in sorted(sheets.items()):
        try:
            pairs.append(_Pair(sheet, photo, photo_size(photo)))
        except InputError as error:
            failures.append(Failure(photo, str(error)))
    if not pairs:
        raise_all([f.message for f in failures])
    return pairs


def _draw(pair: _Pair) -> Entry | InputError:
    sheet, photo, size = pair
    try:
        with reading(sheet.source):
            require_size(photo, size, sheet.size or size)
            return Entry.of(photo, *size, sheet.draw(Canvas(*size, partial(read_photo, photo))))
    except InputError as error:
        return error
