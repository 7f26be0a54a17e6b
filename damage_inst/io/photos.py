"""The one photo reader: any common format in, upright 8-bit RGB out."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from damage_inst.core.errors import reading
from damage_inst.io.files import find_files, replacing

Pixels = NDArray[np.uint8]  # (height, width, 3), RGB

MAX_PIXELS = 500_000_000
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".bmp"}
)
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "BMP", "GIF")

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, MAX_PIXELS)
# Cameras write flawed EXIF blocks all the time, and the size limit is checked below.
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def find_photos(root: Path) -> list[Path]:
    return find_files(root, PHOTO_SUFFIXES)


def check_size(width: int, height: int) -> None:
    if width <= 0 or height <= 0:
        raise ValueError(f"{width}×{height} is not the size of a photo.")
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"{width}×{height} is over the limit of {MAX_PIXELS // 10**6} MP. Cut it into parts."
        )


@contextmanager
def open_image(source: Path | IO[bytes]) -> Iterator[Image.Image]:
    """Open an image lazily. Whatever goes wrong with it inside the block is an `InputError`."""
    with reading(source if isinstance(source, Path) else "an embedded image"):
        try:
            image = Image.open(source, formats=_FORMATS)
        except UnidentifiedImageError as error:
            raise ValueError("is not a JPEG, PNG, TIFF, WebP, HEIC or BMP image, or is damaged.") from error
        except Image.DecompressionBombError as error:
            raise ValueError(f"is over the limit of {MAX_PIXELS // 10**6} MP. Cut it into parts.") from error
        with image:
            check_size(*image.size)
            yield image


def read_exif(image: Image.Image) -> Image.Exif:
    """Empty if it is damaged, as a viewer takes it."""
    try:
        # PNG's own getexif() decodes the whole image to look for a late EXIF block, which viewers ignore.
        return Image.Image.getexif(image)
    except (SyntaxError, ValueError, struct.error):
        return Image.Exif()


def _orientation(image: Image.Image) -> int:
    if image.format == "TIFF":  # Pillow turns these itself
        return 1
    orientation = read_exif(image).get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) else 1


def upright(image: Image.Image, array: NDArray) -> NDArray:
    """Turn `array`, read from `image`, as a viewer does for its EXIF orientation."""
    orientation = _orientation(image)
    if 5 <= orientation <= 8:
        array = cv2.transpose(array)
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return array if flip is None else cv2.flip(array, flip)


def photo_size(path: Path) -> tuple[int, int]:
    """The upright width and height, from the header alone."""
    with open_image(path) as image:
        return (image.height, image.width) if 5 <= _orientation(image) <= 8 else image.size


def read_photo(source: Path | str | IO[bytes], at_least: int | None = None) -> Pixels:
    """Decode a photo. With `at_least`, a JPEG may come smaller, and faster, down to that size."""
    with open_image(Path(source) if isinstance(source, str) else source) as image:
        if at_least:
            image.draft("RGB", (at_least, at_least))
        pixels = to_rgb(image)
    return upright(image, pixels)  # once Pillow has let go of its copy


def to_rgb(image: Image.Image) -> Pixels:
    if image.mode.startswith("I") or image.mode == "F":
        grey = np.asarray(image)
        # Cameras put 10 to 16 bits into 16, and floats run to 1 or to 255.
        peak = float(grey.max())
        white = 1 if image.mode == "F" and peak <= 1 else 2 ** max(int(peak).bit_length(), 8) - 1
        image = Image.fromarray(cv2.convertScaleAbs(grey.astype(np.float32), alpha=255 / white))
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(2**18 // image.width, 1)
    for top in range(0, image.height, rows):  # in strips: whole, Pillow would hold three copies
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if strip.has_transparency_data:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        pixels[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


def write_image(path: Path, pixels: NDArray[np.uint8], quality: int = 88) -> None:
    with replacing(path) as scratch:
        Image.fromarray(pixels).save(scratch, quality=quality, compress_level=3)


def resized(pixels: NDArray, scale: float) -> NDArray:
    """Scale an image without aliasing."""
    height, width = pixels.shape[:2]
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    if size == (width, height):
        return pixels
    # Averaging by a whole factor is several times faster than by a fraction, so do most of it that way.
    while pixels.shape[1] > 2 * size[0] and pixels.shape[0] > 2 * size[1]:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def fitted(pixels: NDArray, longest: int) -> NDArray:
    """Shrink an image, if need be, so that its longer side is at most `longest`."""
    return resized(pixels, min(longest / max(pixels.shape[:2]), 1))
