"""Reading labels of any known format into a `Dataset` in memory."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.arguments import Names, name_list
from damage_inst.core.classes import (
    BACKGROUND,
    BUILT_IN,
    RESERVED,
    DamageClass,
    in_order,
    parse_colour,
    refuse_misspelt,
)
from damage_inst.core.errors import InputError, raise_all, reading
from damage_inst.datasets.dataset import Dataset, Entry, require_size
from damage_inst.datasets.formats.mask_images import colour_code
from damage_inst.datasets.formats.recognise import Labels, Photos, find_labels
from damage_inst.datasets.matching import match_photos
from damage_inst.datasets.palette import DEFAULT, Palette
from damage_inst.datasets.published import published_parts
from damage_inst.datasets.sheet import BOXES_LEFT_OUT, Canvas, Context, Sheet, blank_sheet
from damage_inst.datasets.specks import without_specks
from damage_inst.io.files import label_names
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import photo_size, read_photo, write_image
from damage_inst.io.progress import track


class Failure(NamedTuple):
    """A photo or a label file that is not in the dataset."""

    path: Path
    message: str  # a whole sentence, which names the file


@dataclass
class LoadedLabels:
    format: str
    dataset: Dataset
    notes: Counter[str] = field(default_factory=Counter)  # what was matched or left out, and how often
    failures: list[Failure] = field(default_factory=list)
    parts: dict[Path, str] = field(default_factory=dict)  # by photo, if the set is published with a split


class _Pair(NamedTuple):
    photo: Path
    sheet: Sheet
    size: tuple[int, int]


def load_labels(
    labels: Path | str | Dataset | None,
    images: Photos | None = None,
    *,
    palette: Path | str = DEFAULT,
    classes: Names = (),
    labelled: Names = (),
    rename: Mapping[str, str] | None = None,
    drop: Names = (),
    line_width: int = 5,
    fill_boxes: bool = False,
    scores: bool = False,
    extract_to: Path | None = None,
) -> LoadedLabels:
    """Pair labels with their photos, and draw them. If any label file is damaged, the error names each.

    Args:
        labels: A label file, a folder of them, a set's root, or a dataset. None means no damage.
        images: The photos, or their folder. By default they are looked for with the labels.
        palette: The name or file of the palette for painted masks.
        classes: Names for a mask's values or YOLO's ids, in order or as `N=name`.
        labelled: The classes that the set labels; by default, those that occur.
        rename: New names for classes, by their old ones.
        drop: Classes to leave out.
        line_width: The width in pixels of line and point shapes.
        fill_boxes: Take rectangles for outlines, even where the set has real outlines too.
        scores: The labels are predictions, and may carry scores.
        extract_to: A folder for photos that exist only inside their label file. Without it, they fail.
    """
    with reading("--classes"):
        ordered, numbered = _class_names(name_list(classes))
    context = Context(Palette.load(palette), ordered, numbered, rename or {}, line_width, fill_boxes, scores)
    context.expect(*name_list(labelled), *name_list(drop))
    with reading("--labelled, --drop or --rename"):
        wanted, dropped = ({context.renamed(name) for name in name_list(n)} for n in (labelled, drop))
    found = find_labels(Path(labels) if isinstance(labels, str) else labels, images, context)
    pairs, failures = _pair_up(found, extract_to, context)
    entries = _draw_all(pairs, found, context)
    context.refuse_idle_renames()
    kept = _keep_classes(entries, wanted, dropped, context)
    parts = published_parts([pair[:2] for pair in pairs], found.label_root, found.photo_root)
    return LoadedLabels(found.format, Dataset(kept, entries), context.notes, failures, parts)


def _class_names(classes: Sequence[str]) -> tuple[list[str], dict[int, str]]:
    """Those given in order, and those given as `N=name` or `#rrggbb=name`."""
    if not any("=" in each for each in classes):
        return list(classes), {}
    numbered: dict[int, str] = {}
    for key, _, name in (map(str.strip, each.partition("=")) for each in classes):
        if not name or not (key.isdecimal() or key.startswith("#")):
            raise ValueError("write every class as N=name, such as 1=crack, or none.")
        number = int(key) if key.isdecimal() else colour_code(parse_colour(key))
        if numbered.setdefault(number, name) != name:
            raise ValueError(f"{key} has two names. Keep one.")
    return [], numbered


def _pair_up(found: Labels, extract_to: Path | None, context: Context) -> tuple[list[_Pair], list[Failure]]:
    sheets, failures = _match(found, extract_to)
    if not sheets:
        advice = "No labels were paired with a photo. Give the photos' folder as --images."
        raise_all([*(failure.message for failure in failures[:3]), advice])
    labelled_folders = {photo.parent for photo in sheets}
    for photo in (photo for photo in found.photos if photo not in sheets):
        is_expected = photo.parent in labelled_folders or found.photo_root != found.label_root
        if found.format == "YOLO" and photo.parent in labelled_folders:
            context.note("photos without a label file kept as damage-free, as YOLO has it")
            sheets[photo] = blank_sheet(photo)
        elif found.has_a_file_a_photo and len(found.sheets) > 1 and is_expected:
            failures.append(Failure(photo, f"{photo}: found no labels for it."))
        else:
            context.note("photos that the labels don't mention left out")
    pairs = []
    for photo in sorted(sheets):
        try:
            pairs.append(_Pair(photo, sheets[photo], photo_size(photo)))
        except InputError as error:
            failures.append(Failure(photo, str(error)))
    if not pairs:
        raise_all([failure.message for failure in failures])
    return pairs, failures


def _match(found: Labels, extract_to: Path | None) -> tuple[dict[Path, Sheet], list[Failure]]:
    sheets, failures = {}, []
    matches = match_photos(found.sheets, found.photos, found.label_root or Path(), found.photo_root)
    own_names = label_names([sheet.source for sheet in found.sheets]) if found.sheets and extract_to else []
    for index, (sheet, (photo, namesake)) in enumerate(zip(found.sheets, matches, strict=True)):
        if photo is None and sheet.embedded_photo and extract_to:
            with reading(sheet.source):
                if (pixels := sheet.embedded_photo()) is not None:
                    write_image(photo := extract_to / f"{own_names[index]}.png", pixels)
        if photo:
            sheets[photo] = sheet
        else:
            other = f" {namesake} has the name, but is another folder's or file's photo." if namesake else ""
            name = Path(sheet.photo_names[0]).stem
            failures.append(Failure(sheet.source, f"{sheet.source}: found no photo for {name}.{other}"))
    return sheets, failures


def _draw_all(pairs: Sequence[_Pair], found: Labels, context: Context) -> list[Entry]:
    """Boxes among outlines are left out. Where there is nothing else, a drawing tool's are the outlines."""
    notes_before = context.notes.copy()
    drawn = list(track(threaded_map(partial(_draw, context), pairs), "Reading labels", len(pairs)))
    raise_all([str(each) for each in drawn if isinstance(each, InputError)])
    entries = [each for each in drawn if isinstance(each, Entry)]
    if any(entry.annotations for entry in entries) or not (boxes := context.notes[BOXES_LEFT_OUT]):
        return entries
    if context.fill_boxes or not found.is_drawn_by_hand:
        raise InputError(
            f"{found.label_root or pairs[0].sheet.source}: holds {found.format} boxes, but no outlines. "
            "A box does not say which pixels are damage: export polygons or masks."
        )
    context.notes, context.fill_boxes = notes_before, True
    context.note("rectangles filled in as damage, since the set has no other shape", boxes)
    return _draw_all(pairs, found, context)


def _draw(context: Context, pair: _Pair) -> Entry | InputError:
    """A photo's entry, or the error, so that one run names every file that needs mending."""
    photo, sheet, size = pair
    try:
        with reading(sheet.source):
            require_size(photo, size, sheet.size or size)
            defects = sheet.draw(Canvas(*size, partial(read_photo, photo)))
    except InputError as error:
        return error
    entry = Entry.of(photo, *size, (defect for defect in defects if defect.cls != BACKGROUND))
    entry.source = sheet.source_photo
    context.note("ignored regions kept, which count in no loss or score", len(entry.ignored_runs))
    damage = [defect for defect in defects if defect.cls not in RESERVED]
    context.note("lone specks kept, which score as pixels only", len(damage) - len(without_specks(damage)))
    return entry


def _keep_classes(
    entries: Sequence[Entry], wanted: set[DamageClass], dropped: set[DamageClass], context: Context
) -> list[DamageClass]:
    """The classes that the dataset labels. Defects of any other are taken out of `entries`."""
    counts = Counter(annotation.cls for entry in entries for annotation in entry.annotations)
    with reading("--labelled or --drop"):
        refuse_misspelt([cls.name for cls in wanted | dropped], [*counts, *context.labelled])
    named = {context.renamed(name) for name in (*context.classes, *context.numbered.values())} - set(RESERVED)
    kept = (wanted or {*counts, *context.labelled} or named or set(BUILT_IN)) - dropped - set(RESERVED)
    for cls in counts.keys() - kept:
        context.note(f"{cls.name} defects left out, as asked", counts[cls])
    for entry in entries:
        entry.annotations = [annotation for annotation in entry.annotations if annotation.cls in kept]
    return in_order(kept)
