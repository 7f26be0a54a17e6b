"""A mask image as one code a pixel. A grey value or an index is its own code, and a colour has one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import Colour
from damage_inst.core.defect import Mask
from damage_inst.datasets.formats import berkeley
from damage_inst.datasets.paint import covered
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import open_image, photo_size, to_rgb, upright
from damage_inst.io.progress import track

BLACK, WHITE = 0, 255
MAX_VALUES = 16  # a lone class drawn in more values than this has soft edges
_COLOURED = 1 << 24  # set in the code of every colour but the greys
_NOISE = 32  # JPEG leaves no brighter pixel in an empty mask


def colour_code(colour: Colour) -> int:
    return colour[0] if len(set(colour)) == 1 else _COLOURED | int.from_bytes(bytes(colour))


def is_colour(code: int) -> bool:
    return code >= _COLOURED


def colour_of(code: int) -> Colour:
    red, green, blue = (code - _COLOURED).to_bytes(3) if is_colour(code) else (code,) * 3
    return red, green, blue


def describe(code: int) -> str:
    return f"colour {colour_of(code)}" if is_colour(code) else f"value {code}"


class MaskImage(NamedTuple):
    pixels: NDArray  # (height, width, 3) colours, or (height, width) values
    opaque: Mask | None = None
    lossy: bool = False
    index_colours: Sequence[Colour] = ()  # the colour of each index, if the image is indexed


def mask_size(path: Path) -> tuple[int, int] | None:
    """Width and height, where the file's header tells them."""
    return None if path.suffix.lower() in berkeley.SUFFIXES else photo_size(path)


def open_mask(path: Path, as_colours: bool = False, by_index: bool = True) -> MaskImage:
    """Grey comes as values unless `as_colours`, and an indexed image as its indexes if `by_index` too."""
    if path.suffix.lower() in berkeley.SUFFIXES:
        return MaskImage(berkeley.read_segments(path))
    with open_image(path) as image:
        lossy = image.format in {"JPEG", "MPO", "HEIF"} or image.info.get("compression") == "jpeg"
        lossy |= image.format == "WEBP" and b"VP8L" not in path.read_bytes()[:1024]
        alpha = np.asarray(image.convert("RGBA").getchannel("A")) if image.has_transparency_data else None
        if len(image.getbands()) == 1 and not as_colours and (by_index or image.mode != "P"):
            pixels = np.asarray(image.convert("L") if image.mode == "1" else image)
        else:
            pixels = to_rgb(image) if alpha is None else np.asarray(image.convert("RGBA").convert("RGB"))
        opaque = None if alpha is None or alpha.min() == 255 else covered(upright(image, alpha))
        flat = [*(image.getpalette() or ()), *[0] * 768][:768] if image.mode == "P" else []
        colours = list(zip(flat[0::3], flat[1::3], flat[2::3], strict=True))
        return MaskImage(upright(image, pixels), opaque, lossy, colours)


def pixel_codes(mask: MaskImage, binary: bool) -> NDArray:
    """(height, width) codes. With `binary`, soft edges and JPEG noise are cut at half height."""
    codes = brightness = mask.pixels
    if codes.ndim == 3:
        red, green, blue = cv2.split(codes)
        codes = brightness = cv2.max(red, cv2.max(green, blue))
        coloured = (red != green) | (red != blue)
        if coloured.any():
            codes = brightness.astype(np.int32)
            codes[coloured] = mask.pixels[coloured] @ [1 << 16, 1 << 8, 1] | _COLOURED
    if mask.opaque is not None:
        if not codes[mask.opaque].any():  # black paint counts too
            return np.where(mask.opaque, WHITE, BLACK)
        codes, brightness = codes * mask.opaque, brightness * mask.opaque
    if binary and (mask.lossy or (brightness.max() > _NOISE and len(count_codes(codes)) > MAX_VALUES + 1)):
        return (brightness > max(brightness.max() / 2, _NOISE)) * np.uint8(WHITE)
    return codes


def count_codes(codes: NDArray) -> Counter[int]:
    found, counts = np.unique(codes[codes != BLACK], return_counts=True)
    marked = dict(zip(found.tolist(), counts.tolist(), strict=True))
    return +Counter({BLACK: codes.size - int(counts.sum()), **marked})


@dataclass
class Census:
    """The pixels of a set of masks, by code, with indexed images read in each of the two ways."""

    by_index: Counter[int] = field(default_factory=Counter)
    by_colour: Counter[int] = field(default_factory=Counter)
    index_colours: dict[int, set[Colour]] = field(default_factory=lambda: defaultdict(set))

    @property
    def indexes_are_labels(self) -> bool:
        """Not where a program that shrinks PNG files dealt them out, anew in each file or white first."""
        if any(len(colours) > 1 for colours in self.index_colours.values()):
            return False
        black = [index for index, colours in self.index_colours.items() if (0, 0, 0) in colours]
        return not black or 0 in black


def take_census(paths: Sequence[Path], binary: bool) -> Census:
    census = Census()
    for counts, colours in track(threaded_map(partial(_scan, binary), paths), "Scanning", len(paths)):
        census.by_index.update(counts)
        for code, count in counts.items():
            census.by_colour[colour_code(colours[code]) if code in colours else code] += count
        for index, colour in colours.items():
            census.index_colours[index].add(colour)
    return census


def _scan(binary: bool, path: Path) -> tuple[Counter[int], dict[int, Colour]]:
    mask = open_mask(path)
    codes = pixel_codes(mask, binary)
    counts = count_codes(codes)
    are_indexes = mask.index_colours and codes is mask.pixels  # and not cut, by height or by transparency
    return counts, {index: mask.index_colours[index] for index in counts} if are_indexes else {}
