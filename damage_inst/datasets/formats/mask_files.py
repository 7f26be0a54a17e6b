"""Folders of mask images: painted, indexed or binary, and with a file for each class or each defect."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import BACKGROUND, IGNORED, RESERVED, Colour
from damage_inst.core.defect import Defect, components, from_mask
from damage_inst.core.errors import InputError
from damage_inst.datasets.formats.mask_images import (
    BLACK,
    MAX_VALUES,
    WHITE,
    MaskImage,
    colour_code,
    colour_of,
    count_codes,
    describe,
    is_colour,
    mask_size,
    open_mask,
    pixel_codes,
)
from damage_inst.datasets.formats.mask_names import Naming, name_codes
from damage_inst.datasets.legend import Legend, Legends
from damage_inst.datasets.paint import read_paint
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.palette import Paint, Palette
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.datasets.specks import attach_specks

_VOC_COLOURS = [(0, 0, 0), (128, 0, 0), (0, 128, 0)]  # how Pascal VOC's and LabelMe's index colours start


def read_sheets(
    paths: Sequence[Path], photos: Sequence[Path], legends: Legends, context: Context
) -> list[Sheet]:
    if sheets := _a_folder_a_class(paths, photos, context) or _a_file_a_defect(paths, photos, context):
        return sheets
    by_legend: dict[Legend | None, list[Path]] = defaultdict(list)
    for path in paths:
        by_legend[None if context.palette.chosen else legends.of(path.parent)].append(path)
    for legend, own in by_legend.items():
        if legend:
            legend.introduce(context)
        if legend or context.classes or context.numbered:
            draw = partial(_draw_named, name_codes(own, legend, context), context)
        else:
            draw = partial(_draw_by_palette, context)
        sheets += [Sheet(path, (str(path),), partial(draw, path), mask_size(path)) for path in own]
    return sheets


def _draw_named(naming: Naming, context: Context, path: Path, canvas: Canvas) -> list[Defect]:
    if not naming.names:
        defects = _draw_by_palette(context, path, canvas)
        allowed = {*map(context.renamed, naming.classes), *RESERVED}
        if other := next((defect.cls for defect in defects if defect.cls not in allowed), None):
            raise ValueError(
                f"has the palette's paint for {other.name}, which is not among {', '.join(naming.classes)}. "
                "Colours have no order: give a --palette, or name each, as in --classes '#ff0000=crack'."
            )
        return defects
    mask = open_mask(path, by_index=naming.by_index)
    codes = pixel_codes(mask, naming.is_binary)
    if not count_codes(codes).keys() <= naming.names.keys() and (palette := _as_palette(naming, context)):
        return _draw_paint(open_mask(path, as_colours=True), palette, context, canvas)  # with soft edges
    return _draw_codes(codes, naming.names, context, canvas)


def _as_palette(naming: Naming, context: Context) -> Palette | None:
    """The named colours, if there are any."""
    paints = tuple(
        Paint(context.named(name), colour_of(code))
        for code, name in naming.names.items()
        if is_colour(code) and code != colour_code(IGNORED.colour)
    )
    return _palette_of(paints) if paints else None


_palette_of = cache(Palette)  # a palette's table of colours takes time to build


def _draw_by_palette(context: Context, path: Path, canvas: Canvas) -> list[Defect]:
    palette, mask = context.palette, open_mask(path)
    values = {paint.value: paint.cls.name for paint in palette.paints if paint.value is not None}
    stranger = _foreign_index(mask, palette) if mask.index_colours else None
    if values and (stranger or not mask.index_colours):
        codes = pixel_codes(mask, binary=False)
        if count_codes(codes).keys() <= {BLACK, *values}:
            return _draw_codes(codes, {BLACK: BACKGROUND.name, **values}, context, canvas)
    if stranger:
        raise ValueError(
            f"is indexed, and nothing says which class its index {stranger[0]}, shown as {stranger[1]}, is. "
            "Name the indexes, as in --classes 1=crack,2=spalling, or give the colours in a --palette."
        )
    if mask.pixels.ndim == 2:
        mask = open_mask(path, as_colours=True)
    if mask.pixels.ndim == 2:
        raise ValueError("holds segments that have no names. Give them with --classes.")
    return _draw_paint(mask, palette, context, canvas)


def _foreign_index(mask: MaskImage, palette: Palette) -> tuple[int, Colour] | None:
    """An index whose colour is only for show: it is not exactly the palette's, or is so by chance."""
    used = count_codes(mask.pixels if mask.opaque is None else mask.pixels[mask.opaque])
    if len(used) > MAX_VALUES:  # soft paint that was saved with indexed colours
        return None
    is_voc = list(mask.index_colours[:3]) == _VOC_COLOURS and not palette.chosen
    ours = set() if is_voc else {paint.colour for paint in palette.paints}
    blank = used.most_common(1)[0][0] if used else None
    for index in sorted(used):
        colour = mask.index_colours[index]
        if colour not in ours and not (index in {0, blank} and colour_code(colour) in {BLACK, WHITE}):
            return index, colour
    return None


def _draw_paint(mask: MaskImage, palette: Palette, context: Context, canvas: Canvas) -> list[Defect]:
    return attach_specks(read_paint(mask.pixels, mask.opaque, mask.lossy, palette, canvas, context))


def _draw_codes(codes: NDArray, names: Mapping[int, str], context: Context, canvas: Canvas) -> list[Defect]:
    if codes.shape != (canvas.height, canvas.width):
        raise ValueError(f"is not the size of its photo, {canvas.width}×{canvas.height}.")
    masks: dict[str, NDArray[np.bool_]] = {}
    for code, count in sorted(count_codes(codes).items()):
        if code not in names:
            y, x = np.unravel_index((codes == code).argmax(), codes.shape)
            raise ValueError(f"the {describe(code)} at x={x}, y={y} has no class. Add it to --classes.")
        if context.resolve(name := names[code]) != BACKGROUND:
            masks[name] = masks.get(name, False) | (codes == code)
            context.note(f"pixels of {describe(code)} read as {name}", count)
    return attach_specks([d for name, mask in masks.items() for d in components(context.resolve(name), mask)])


def _a_folder_a_class(paths: Sequence[Path], photos: Sequence[Path], context: Context) -> list[Sheet]:
    """Sheets for files such as `crack/PHOTO.png` and `spalling/PHOTO.png`; none for any other layout."""
    folders = {path.parent.name for path in paths}
    if len(folders) < 2 or not any(map(context.recognises, folders)):
        return []
    if folders & {photo.parent.name for photo in photos}:  # the photos are sorted into these too
        return []
    files: dict[Path, list[tuple[Path, str]]] = defaultdict(list)
    for path in paths:
        files[path.parent.parent / path.name].append((path, path.parent.name))
    if all(len(each) == 1 for each in files.values()) and not all(map(context.recognises, folders)):
        return []
    return _sheets_of_files(files, False, context)


def _a_file_a_defect(paths: Sequence[Path], photos: Sequence[Path], context: Context) -> list[Sheet]:
    """Sheets for files named PHOTO_CLASS_NUMBER or PHOTO_CLASS; none if the files are not so named."""
    files: dict[Path, list[tuple[Path, str]]] = defaultdict(list)
    index = PhotoIndex(photos)
    for path in paths:
        if index.candidates(str(path)):
            return []
        numbered = re.fullmatch(r"(.+)_\d+", path.stem)
        words = (numbered[1] if numbered else path.stem).split("_")
        splits = [("_".join(words[:i]), "_".join(words[i:])) for i in range(1, len(words))]
        known = [split for split in splits if context.recognises(split[1])]
        paired = [split for split in splits[::-1] if numbered and index.namesakes(f"{split[0]}.png")]
        if not known and not paired:
            return []
        photo, label = (known or paired)[0]
        files[path.with_stem(photo)].append((path, label))
    return _sheets_of_files(files, True, context)


def _sheets_of_files(
    files: Mapping[Path, Sequence[tuple[Path, str]]], numbered: bool, context: Context
) -> list[Sheet]:
    """`files` has, by the name of their photo, binary masks and their labels."""
    return [
        Sheet(each[0][0], (str(photo),), partial(_draw_files, each, numbered, context), mask_size(each[0][0]))
        for photo, each in files.items()
    ]


def _draw_files(
    files: Sequence[tuple[Path, str]], numbered: bool, context: Context, canvas: Canvas
) -> list[Defect]:
    defects: list[Defect] = []
    for path, label in files:
        mask = pixel_codes(open_mask(path, by_index=False), binary=True) != BLACK
        if mask.shape != (canvas.height, canvas.width):
            raise InputError(f"{path}: is not the size of its photo, {canvas.width}×{canvas.height}.")
        if numbered and path.stem.rsplit("_", 1)[-1].isdigit():
            defects += filter(None, [from_mask(context.resolve(label), mask)])
        else:
            defects += attach_specks(components(context.resolve(label), mask))
    return defects
