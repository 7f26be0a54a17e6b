"""Folders of mask images: painted, indexed or binary, and pycococreator's one file a defect."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Defect, components, from_mask
from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.paint import covered, read_paint
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import open_image, photo_size, to_rgb, upright
from damage_inst.io.progress import track

_MAX_VALUES = 16  # a lone class drawn in more values than this has soft edges


class MaskImage(NamedTuple):
    pixels: NDArray  # (height, width, 3) colours, or (height, width) values
    opaque: NDArray[np.bool_] | None
    lossy: bool


def read_sheets(paths: Sequence[Path], photos: PhotoIndex, context: Context) -> list[Sheet]:
    if sheets := _one_file_a_defect(paths, photos, context):
        return sheets
    if context.classes:
        draw = partial(_draw_values, _name_values(paths, context.classes), len(context.classes) == 1, context)
    else:
        draw = partial(_draw_paint, context)
    return [Sheet(path, (str(path),), partial(draw, path), photo_size(path)) for path in paths]


def _open(path: Path, as_values: bool) -> MaskImage:
    with open_image(path) as image:
        lossy = image.format in {"JPEG", "MPO", "HEIF"} or image.info.get("compression") == "jpeg"
        lossy |= image.format == "WEBP" and b"VP8L" not in path.read_bytes()[:1024]
        alpha = np.asarray(image.convert("RGBA").getchannel("A")) if image.has_transparency_data else None
        if as_values and len(image.getbands()) == 1:
            pixels = np.asarray(image.convert("L") if image.mode == "1" else image)
        else:
            pixels = to_rgb(image) if alpha is None else np.asarray(image.convert("RGBA").convert("RGB"))
        opaque = None if alpha is None or alpha.min() == 255 else covered(upright(image, alpha))
        return MaskImage(upright(image, pixels), opaque, lossy)


def _draw_paint(context: Context, path: Path, canvas: Canvas) -> list[Defect]:
    values = {paint.value: paint.cls.name for paint in context.palette.paints if paint.value is not None}
    if values and set(_count_values(False, path)) <= {0, *values}:
        with open_image(path) as image:
            if image.mode != "P" or not context.palette.match(to_rgb(image).reshape(-1, 3)).any():
                return _draw_values(values, False, context, path, canvas)
    mask = _open(path, as_values=False)
    return read_paint(mask.pixels, mask.opaque, mask.lossy, canvas, context)


def _values(path: Path, binary: bool) -> NDArray:
    """A mask as one number a pixel. With `binary`, soft edges and JPEG noise are cut at half height."""
    values, opaque, lossy = _open(path, as_values=True)
    if values.ndim == 3:
        red, green, blue = cv2.split(values)
        if (binary and lossy) or (np.array_equal(red, green) and np.array_equal(red, blue)):
            values = cv2.max(red, cv2.max(green, blue))
        else:
            values = red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    if opaque is not None:
        values = np.where(opaque, values if values[opaque].any() else 255, 0)  # black paint counts too
    if binary and (lossy or len(np.unique(values[values > 0])) > _MAX_VALUES):
        return np.where(values > max(values.max() / 2, 32), 255, 0)
    return values


def _count_values(binary: bool, path: Path) -> Counter[int]:
    values = _values(path, binary)
    found, counts = np.unique(values[values != 0], return_counts=True)
    return Counter(
        {0: values.size - int(counts.sum()), **dict(zip(found.tolist(), counts.tolist(), strict=True))}
    )


def _name_values(paths: Sequence[Path], classes: Sequence[str]) -> dict[int, str]:
    """Give the names to the non-zero values of the whole set, in rising order, or as `value=name`."""
    if any("=" in each for each in classes):
        with reading(f"--classes {','.join(classes)}"):
            return {int(value): name for value, name in (each.split("=") for each in classes)}
    totals: Counter[int] = Counter()
    for counts in track(
        threaded_map(partial(_count_values, len(classes) == 1), paths), "Scanning", len(paths)
    ):
        totals += counts
    values = sorted(set(totals) - {0})
    if len(classes) == 1 and totals[255] > 4 * totals[0]:
        raise InputError(
            f"{paths[0].parent}: these masks are mostly white. If the damage is black, give --classes "
            f"0={classes[0]}; if it is white, 255={classes[0]}."
        )
    if values == [1, 255] and len(classes) == 1:
        raise InputError(
            f"{paths[0].parent}: the masks hold both 1 and 255. If both are damage, give --classes "
            f"1={classes[0]},255={classes[0]}."
        )
    if values and len(values) != len(classes):
        shown = ", ".join(map(str, values[:12])) + (" and more" if len(values) > 12 else "")
        raise InputError(
            f"{paths[0].parent}: the masks hold {len(values)} non-zero values ({shown}), but --classes names "
            f"{len(classes)}. Name each value, as in --classes {values[0]}={classes[0]}, "
            "or use --palette for colours."
        )
    return dict(zip(values, classes, strict=False))


def _draw_values(
    names: Mapping[int, str], binary: bool, context: Context, path: Path, _: Canvas
) -> list[Defect]:
    values = _values(path, binary)
    masks: dict[str, NDArray[np.bool_]] = {}
    unnamed = values != (255 if 0 in names else 0)
    for value, name in names.items():
        found = values == value
        unnamed &= ~found
        masks[name] = masks[name] | found if name in masks else found
        context.note(f"pixels of value {value} read as {name}", int(np.count_nonzero(found)))
    if unnamed.any():
        y, x = np.unravel_index(unnamed.argmax(), unnamed.shape)
        raise ValueError(f"the value {values[y, x]} at x={x}, y={y} has no class. Add it to --classes.")
    return [defect for name, mask in masks.items() for defect in components(context.resolve(name), mask)]


def _one_file_a_defect(paths: Sequence[Path], photos: PhotoIndex, context: Context) -> list[Sheet]:
    """Sheets for files named PHOTO_CLASS_NUMBER or PHOTO_CLASS; none if the files are not so named."""
    files: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    for path in paths:
        if photos.candidates(str(path)):
            return []
        numbered = re.fullmatch(r"(.+)_\d+", path.stem)
        words = (numbered[1] if numbered else path.stem).split("_")
        splits = [("_".join(words[:i]), "_".join(words[i:])) for i in range(1, len(words))]
        known = [split for split in splits if context.recognises(split[1])]
        paired = [split for split in splits[::-1] if numbered and photos.candidates(f"{split[0]}.png")]
        if not known and not paired:
            return []
        photo, label = (known or paired)[0]
        files[str(path.with_stem(photo))].append((path, label))
    return [
        Sheet(each[0][0], (photo,), partial(_draw_files, each, context), photo_size(each[0][0]))
        for photo, each in files.items()
    ]


def _draw_files(files: Sequence[tuple[Path, str]], context: Context, canvas: Canvas) -> list[Defect]:
    defects: list[Defect] = []
    for path, label in files:
        mask, cls = _values(path, binary=True) != 0, context.resolve(label)
        if mask.shape != (canvas.height, canvas.width):
            raise InputError(f"{path}: is not the size of its photo, {canvas.width}×{canvas.height}.")
        one_defect = path.stem.rsplit("_", 1)[-1].isdigit()
        defects += filter(None, [from_mask(cls, mask)]) if one_defect else components(cls, mask)
    return defects
