"""The one photo reader: any common format in, upright 8-bit RGB out."""

import itertools
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFile, TiffImagePlugin, UnidentifiedImageError

from damage_inst.core.errors import InputError, reading
from damage_inst.io.depth import to_eight_bits
from damage_inst.io.files import find_files, replacing

Pixels = NDArray[np.uint8]  # (height, width, 3), RGB

MAX_PIXELS = 500_000_000
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".bmp"}
    | {".heic", ".heif", ".hif", ".avif"}
)
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "GIF")
_THUMBNAIL_OR_MASK = 0b101  # bits of a TIFF page's NewSubfileType
_DAMAGED_EXIF = (SyntaxError, ValueError, IndexError, struct.error)
_SEPARATE_PLANES = 2  # a TIFF's PlanarConfiguration

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or 0, MAX_PIXELS)
# Cameras write flawed EXIF blocks all the time, and the size limit is checked below.
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def find_photos(root: Path) -> list[Path]:
    """The photo files at any depth under the folder `root`, or `root` itself if it is a file."""
    return find_files(root, PHOTO_SUFFIXES)


def photo_pages(path: Path) -> list[int]:
    """The pages of the file that are photos, from 0. Only a TIFF has several; its thumbnails are none."""
    pages = [0]
    if path.suffix.lower() not in {".tif", ".tiff"}:
        return pages
    # A damaged page stays in the list, so that reading it gives the cause.
    with suppress(InputError), open_image(path) as image:
        for page in itertools.count(1):
            pages.append(page)
            if not _turn_to(image, page):
                return pages[:-1]
            if read_exif(image).get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK:
                pages.pop()
    return pages


def page_name(name: str, page: int) -> str:
    """What the outputs call a `page` of the file `name`: `scan.tif`, then `scan.tif#2`."""
    return f"{name}#{page + 1}" if page else name


def _turn_to(image: Image.Image, page: int) -> bool:
    """Go to `page`. Returns whether there is one."""
    try:
        image.seek(page)
    except EOFError:
        return False
    except (TypeError, KeyError) as error:  # how Pillow answers a page that lacks a tag
        raise ValueError(f"page {page + 1} is damaged.") from error
    return True


def check_size(width: int, height: int) -> None:
    """Raise a `ValueError` for a size, in pixels, that is empty or over the limit."""
    if width <= 0 or height <= 0:
        raise ValueError(f"{width}×{height} is not the size of a photo.")
    if width * height > MAX_PIXELS:
        raise ValueError(
            f"{width}×{height} is over the limit of {MAX_PIXELS // 10**6} MP. Cut it into parts."
        )


@contextmanager
def open_image(source: Path | IO[bytes], page: int = 0) -> Iterator[Image.Image]:
    """Open a `page` of an image lazily. Whatever goes wrong with it inside the block is an `InputError`."""
    with reading(source if isinstance(source, Path) else "an embedded image"):
        try:
            image = Image.open(source, formats=_FORMATS)
        except UnidentifiedImageError as error:
            raise ValueError(
                "is not a JPEG, PNG, TIFF, WebP, HEIC, AVIF or BMP image, or is damaged."
            ) from error
        except RuntimeError as error:  # how the AVIF decoder fails
            raise ValueError(f"is damaged ({error}).") from error
        except Image.DecompressionBombError as error:
            raise ValueError(f"is over the limit of {MAX_PIXELS // 10**6} MP. Cut it into parts.") from error
        with image:
            if page and not _turn_to(image, page):
                raise ValueError(f"has no page {page + 1}.")
            check_size(*image.size)
            yield image


def read_exif(image: Image.Image) -> Image.Exif:
    """The EXIF of `image`, less whatever is damaged, as a viewer takes it."""
    try:
        # PNG's own getexif() decodes the whole image to look for a late EXIF block, which viewers ignore.
        exif = Image.Image.getexif(image)
    except _DAMAGED_EXIF:
        return Image.Exif()
    for tag in list(exif):  # Pillow decodes a tag, and trips on it, only when it is asked for
        try:
            exif.get_ifd(tag) if tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo) else exif.get(tag)
        except _DAMAGED_EXIF:
            del exif[tag]
    return exif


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


def photo_size(path: Path, page: int = 0) -> tuple[int, int]:
    """The upright width and height, from the header alone."""
    with open_image(path, page) as image:
        return (image.height, image.width) if 5 <= _orientation(image) <= 8 else image.size


def read_photo(source: Path | str | IO[bytes], at_least: int | None = None, page: int = 0) -> Pixels:
    """Decode a photo to upright RGB bytes.

    Args:
        source: A path, or an open binary file.
        at_least: Lets a JPEG come smaller, and faster, down to this many pixels a side.
        page: Which page of a TIFF, from 0.
    """
    source = Path(source) if isinstance(source, str) else source
    with open_image(source, page) as image:
        if at_least:
            image.draft("RGB", (at_least, at_least))
        if _is_deep_colour(image):
            pixels = _read_deep_colour(source, page)
        else:
            _decode(image)
            pixels = to_rgb(image)
    return upright(image, pixels)  # once Pillow has let go of its copy


def _decode(image: Image.Image) -> None:
    try:
        image.load()
    except RuntimeError as error:
        raise ValueError(f"is damaged ({error}).") from error


def _is_deep_colour(image: Image.Image) -> bool:
    """Whether it has 16 bits a colour. Pillow keeps the upper 8, of which a 10-bit camera fills two."""
    if image.mode not in {"RGB", "RGBA"} or not isinstance(image, ImageFile.ImageFile):
        return False
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        return any(";16B" in str(tile.args) for tile in image.tile)  # PNG's raw mode is RGB;16B
    is_deep = 16 in image.tag_v2.get(ExifTags.Base.BitsPerSample, ())
    if is_deep and image.tag_v2.get(ExifTags.Base.PlanarConfiguration) == _SEPARATE_PLANES:
        # Both Pillow and OpenCV make noise of it.
        raise ValueError("keeps its 16-bit colours in separate planes. Export it with interleaved pixels.")
    return is_deep


def _read_deep_colour(source: Path | IO[bytes], page: int) -> Pixels:
    if not isinstance(source, Path):
        source.seek(0)
    data = np.frombuffer(source.read_bytes() if isinstance(source, Path) else source.read(), np.uint8)
    decoded, pages = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, range=(page, page + 1))
    if not decoded:
        raise ValueError("is damaged, or its 16-bit colour is packed in an unusual way. Export it again.")
    pixels = cv2.cvtColor(to_eight_bits(pages[0][..., :3]), cv2.COLOR_BGR2RGB)
    if pages[0].shape[2] == 3:
        return pixels
    return to_rgb(Image.fromarray(np.dstack([pixels, to_eight_bits(pages[0][..., 3])])))


def to_rgb(image: Image.Image) -> Pixels:
    """The pixels of `image` in any mode as RGB bytes. What is transparent becomes white."""
    if image.mode.startswith("I") or image.mode == "F":
        image = Image.fromarray(to_eight_bits(np.asarray(image)))
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    rows = max(2**18 // image.width, 1)
    for top in range(0, image.height, rows):  # in strips: whole, Pillow would hold three copies
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        if strip.has_transparency_data:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        pixels[top : top + rows] = np.asarray(strip if strip.mode == "RGB" else strip.convert("RGB"))
    return pixels


def write_image(path: Path, pixels: NDArray[np.uint8], quality: int = 88) -> None:
    """Save `pixels` in the format that the suffix of `path` names. `quality` is for a JPEG."""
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
