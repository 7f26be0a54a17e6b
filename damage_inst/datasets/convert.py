"""`convert`: labels in any known format to a COCO dataset, and on to other formats."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from damage_inst.core.arguments import Names, name_list
from damage_inst.core.classes import BUILT_IN, CRACK, DamageClass, in_order, refuse_misspelt
from damage_inst.core.defect import Box, Defect
from damage_inst.core.errors import InputError, raise_all, reading
from damage_inst.datasets.dataset import Entry, require_size
from damage_inst.datasets.formats.coco import CocoWriter, load_dataset, refuse_foreign, to_annotation
from damage_inst.datasets.formats.recognise import Labels, read_labels
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.palette import Palette
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.datasets.split import parse_shares, part_path, refuse_overlap, split_entries
from damage_inst.datasets.writers import LOSSES, write_dataset
from damage_inst.io.files import claim_folder, is_litter, label_names
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import find_photos, photo_size, read_photo, write_image
from damage_inst.io.progress import track

Photos = Path | str | Sequence[Path]  # a folder, or the files themselves


@dataclass
class Conversion:
    """What `convert` did."""

    format: str
    outputs: dict[Path, int] = field(default_factory=dict)  # each file or folder, and its photo count
    defects: Counter[str] = field(default_factory=Counter)  # by class; every labelled class is listed
    notes: Counter[str] = field(default_factory=Counter)  # what was matched or left out, and how often
    failures: list[str] = field(default_factory=list)  # files that are not in the output, and why


class _Pair(NamedTuple):
    sheet: Sheet
    photo: Path
    size: tuple[int, int]


def convert(
    labels: Path | str | None,
    *,
    out: Path | str,
    images: Photos | None = None,
    palette: Path | str = "kim-cho",
    classes: Names = (),
    labelled: Names = (),
    rename: Mapping[str, str] | None = None,
    drop: Names = (),
    widen_cracks: int = 0,
    line_width: int = 5,
    split: str | Sequence[float] | None = None,
    seed: int = 0,
    source_pattern: str | None = None,
    to: str = "coco",
) -> Conversion:
    """Pair `labels` with the photos in `images` and write them to `out`; see docs/annotations.md.

    Without `labels`, the photos are a damage-free set. If any label is damaged, nothing is written.
    """
    source, out = Path(labels) if labels else None, Path(out)
    shares = parse_shares(split) if split else {}
    targets = {part: part_path(out, part) for part in shares} or {"": out}
    _check_call(source, images, list(targets.values()), to, widen_cracks, line_width)
    classes, labelled, drop = map(name_list, (classes, labelled, drop))
    context = Context(Palette.load(palette), classes, rename or {}, line_width)
    with reading("--labelled, --drop or --rename"):
        wanted, dropped = {context.resolve(n) for n in labelled}, {context.resolve(n) for n in drop}
    found = _find_labels(source, images, context)
    result = Conversion(found.format, notes=context.notes)

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        photo_folder = out.with_name(f"{out.stem}_photos")
        pairs = _pair_up(found, scratch / "photos", result, context)
        if shares and to == "coco":
            refuse_overlap(out, shares, {pair.photo for pair in pairs})
        parts = (
            split_entries([Entry(p.photo, *p.size) for p in pairs], shares, seed, source_pattern)
            if shares
            else [""] * len(pairs)
        )
        writers = {
            part: stack.enter_context(CocoWriter(path if to == "coco" else scratch / path.name))
            for part, path in targets.items()
        }
        by_part = {part: Counter[DamageClass]() for part in targets}
        errors = []
        drawings = threaded_map(partial(_draw, widen_cracks), pairs)
        for pair, part, drawing in track(zip(pairs, parts, drawings, strict=True), "Converting", len(pairs)):
            if isinstance(drawing, InputError):
                errors.append(str(drawing))
                continue
            by_part[part].update(cls for cls, _ in drawing)
            extracted = pair.photo.is_relative_to(scratch)
            photo = photo_folder / pair.photo.relative_to(scratch / "photos") if extracted else pair.photo
            writers[part].add(photo, *pair.size, (annotation for _, annotation in drawing))
        raise_all(errors)
        counts = sum(by_part.values(), Counter[DamageClass]())
        with reading("--labelled or --drop"):
            refuse_misspelt([cls.name for cls in wanted | dropped], [*counts, *context.labelled])

        named = {context.resolve(name.rpartition("=")[2]) for name in classes}
        kept = in_order((wanted or {*counts, *context.labelled} or named or set(BUILT_IN)) - dropped)
        result.defects.update({cls.name: counts[cls] for cls in kept})
        for cls in counts.keys() - kept:
            context.note(f"{cls.name} defects left out, as asked", counts[cls])
        if (scratch / "photos").exists():
            claim_folder(photo_folder, "convert")
            shutil.copytree(scratch / "photos", photo_folder, dirs_exist_ok=True)
        for part, writer in writers.items():
            writer.save(kept)
            if absent := [cls.name for cls in kept if counts[cls] and not by_part[part][cls]]:
                context.notes[
                    f"The {part} part has no {' or '.join(absent)}; another --seed may do better."
                ] = 0
            if to != "coco":
                write_dataset(load_dataset(writer.path), targets[part], to, context.palette)
                context.notes[LOSSES[to]] = 0
            result.outputs[targets[part]] = parts.count(part)
    return result


def _check_call(
    source: Path | None, images: Photos | None, targets: Sequence[Path], to: str, widen: int, line_width: int
) -> None:
    if source is None and images is None:
        raise InputError("Give the labels, or --images alone for a set of damage-free photos.")
    if to not in {"coco", *LOSSES}:
        raise InputError(f"--to {to}: choose from coco, {', '.join(LOSSES)}.")
    if not 0 <= widen <= 100 or not 1 <= line_width <= 1000:
        raise InputError("--widen-cracks runs from 0 to 100 pixels, and --line-width from 1 to 1000.")
    for target in targets:
        if to != "coco":  # people edit these files, so not even our own are replaced
            if target.exists() and (target.is_file() or not all(is_litter(p.name) for p in target.iterdir())):
                raise InputError(f"{target}: is in use. Give a new or empty folder for {to} files.")
        elif target.suffix.lower() != ".json":
            raise InputError(f"{target}: a dataset's name must end in .json.")
        elif source and target.resolve() == source.resolve():
            raise InputError(f"{target}: is the input too. Choose another name for the output.")
        else:
            refuse_foreign(target)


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


def _pair_up(found: Labels, extracted: Path, result: Conversion, context: Context) -> list[_Pair]:
    """Match sheets with photos. Photos that exist only inside their label file go to `extracted`."""
    index = PhotoIndex(found.photos)
    sheets: dict[Path, Sheet] = {}
    own_names = label_names([sheet.source for sheet in found.sheets]) if found.sheets else []
    for sheet, own_name in zip(found.sheets, own_names, strict=True):
        photo = index.find(sheet.photo_names, sheet.source)
        if photo is None and sheet.embedded_photo:
            with reading(sheet.source):
                if (pixels := sheet.embedded_photo()) is not None:
                    write_image(photo := extracted / f"{own_name}.png", pixels)
        if photo is None:
            result.failures.append(f"{sheet.source}: found no photo for {Path(sheet.photo_names[0]).stem}.")
        elif (other := sheets.setdefault(photo, sheet)) is not sheet:
            raise InputError(f"{photo}: has labels in both {other.source} and {sheet.source}. Keep one.")
    if not sheets:
        raise_all(
            [*result.failures[:3], "No labels were paired with a photo. Give the photos' folder as --images."]
        )

    labelled_folders = {photo.parent for photo in sheets}
    for photo in (photo for photo in found.photos if photo not in sheets):
        if found.format == "YOLO" and photo.parent in labelled_folders:
            context.note("photos without a label file kept as damage-free, as YOLO has it")
            sheets[photo] = _blank(photo)
        elif found.format in {"mask", "LabelMe", "Photoshop"} and len(found.sheets) > 1:
            result.failures.append(f"{photo}: found no labels for it.")
        else:
            context.note("photos that the labels don't mention left out")
    pairs = []
    for photo, sheet in sorted(sheets.items()):
        try:
            pairs.append(_Pair(sheet, photo, photo_size(photo)))
        except InputError as error:
            result.failures.append(str(error))
    if not pairs:
        raise_all(result.failures)
    return pairs


def _draw(widen_cracks: int, pair: _Pair) -> list[tuple[DamageClass, dict[str, Any]]] | InputError:
    """A photo's annotations, or the error, so that one run names every file that needs mending."""
    sheet, photo, size = pair
    try:
        with reading(sheet.source):
            require_size(photo, size, sheet.size or size)
            defects: Sequence[Defect | None] = sheet.draw(Canvas(*size, partial(read_photo, photo)))
    except InputError as error:
        return error
    if widen_cracks:
        frame = Box(0, 0, *size)
        defects = [d.widened(widen_cracks).clipped(frame) if d and d.cls == CRACK else d for d in defects]
    return [(defect.cls, to_annotation(defect, *size)) for defect in defects if defect]
