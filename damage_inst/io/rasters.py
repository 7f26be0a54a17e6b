"""Orthophotos: GeoTIFFs, and TIFFs with a world file. They are read a window at a time, at any size."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import TiffImagePlugin
from pydantic import BaseModel, ConfigDict

from damage_inst.core.defect import Box, Mask, Points
from damage_inst.core.errors import InputError, reading
from damage_inst.io.depth import to_eight_bits
from damage_inst.io.photos import Pixels

WINDOW, OVERLAP = 4096, 256  # pixels
MAX_PIXELS = 100_000_000_000
NEEDS_RASTERIO = 'Its georeference is read by rasterio. In a clone, run: pip install ".[geo]"'
_GEO_TAGS = {33550, 34264}  # ModelPixelScale and ModelTransformation
_WORLD_SUFFIXES = (".tfw", ".tifw", ".tiffw", ".wld")
_FINEST_METRES = 1e-5  # a pixel's side; a world file with a finer one is in degrees
_SOLID = 31  # pixels across, from which a black area is taken for no data
_CACHE_BYTES = 64 * 2**20  # GDAL's own default is a share of the machine's memory


class Ground(BaseModel):
    """Where a raster lies."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    size: tuple[int, int]  # of the whole raster
    transform: tuple[float, float, float, float, float, float]  # the top two rows of `matrix`
    crs: str  # as WKT; empty if the file names none
    is_on_earth: bool  # as opposed to a site's or a wall's own coordinates
    pixel_mm: tuple[float, float, float] | None  # the symmetric matrix xx, xy, yy from pixels to millimetres

    @property
    def matrix(self) -> NDArray[np.float64]:
        """From the raster's pixels to its coordinates."""
        return np.array([*self.transform, 0, 0, 1]).reshape(3, 3)

    @property
    def to_square(self) -> NDArray[np.float64]:
        """From the raster's pixels to square ones of the same area."""
        xx, xy, yy = self.pixel_mm or (1, 0, 1)
        side = math.sqrt(xx * yy - xy**2)
        return np.array([[xx / side, xy / side, 0], [xy / side, yy / side, 0], [0, 0, 1]])

    def to_degrees(self, points: Points) -> Points:
        """The longitude and latitude of `points`, which are in the raster's pixels."""
        from rasterio.warp import transform

        x, y = (points @ self.matrix[:2, :2].T + self.matrix[:2, 2]).T
        return np.column_stack(transform(self.crs, "EPSG:4326", x, y))


class Window(BaseModel):
    """A part of a raster that is inspected as one photo."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    box: Box
    ground: Ground


def has_rasterio() -> bool:
    return find_spec("rasterio") is not None


def is_raster(path: Path) -> bool:
    """Whether `path` is a TIFF that says where its pixels lie. A damaged one is left to the photo reader."""
    if path.suffix.lower() not in {".tif", ".tiff"}:
        return False
    if _beside(path, _WORLD_SUFFIXES):
        return True
    # Only the tags are read, since Pillow can't open every raster.
    with suppress(InputError), reading(path), path.open("rb") as file:
        header = file.read(8)
        tags = TiffImagePlugin.ImageFileDirectory_v2(header + (file.read(8) if header[2:3] == b"+" else b""))
        file.seek(tags.next)
        tags.load(file)
        return not _GEO_TAGS.isdisjoint(tags)
    return False


def read_ground(path: Path) -> Ground:
    """The georeference of the raster `path`. A `.prj` file beside it serves if it names no system itself."""
    from rasterio.crs import CRS

    with _opened(path) as raster:
        if raster.width * raster.height > MAX_PIXELS:
            raise ValueError(f"is over the limit of {MAX_PIXELS // 10**9} gigapixels. Cut it into parts.")
        _colour_bands(raster)
        crs = raster.crs
        if not crs and (projection := _beside(path, (".prj",))):
            crs = CRS.from_wkt(projection.read_text(encoding="utf-8-sig"))
        if raster.transform.is_identity or raster.transform.is_degenerate:
            raise ValueError(
                "has a georeference that can't be read. Mend its world file, or export it again."
            )
        is_on_earth = bool(crs and (crs.is_geographic or crs.is_projected))
        return Ground(
            size=(raster.width, raster.height),
            transform=raster.transform[:6],
            crs=crs.to_wkt() if crs else "",
            is_on_earth=is_on_earth,
            pixel_mm=_pixel_mm(raster, crs, is_on_earth),
        )


def window_boxes(size: tuple[int, int]) -> list[Box]:
    """Overlapping windows of one size that cover a raster of `size`, row by row."""

    def spans(side: int) -> list[tuple[int, int]]:
        count = max(math.ceil((side - OVERLAP) / (WINDOW - OVERLAP)), 1)
        starts = [n * (side - OVERLAP) // count for n in range(count + 1)]
        return [(starts[n], starts[n + 1] + OVERLAP) for n in range(count)]

    return [Box(x0, y0, x1, y1) for y0, y1 in spans(size[1]) for x0, x1 in spans(size[0])]


def has_data(path: Path, box: Box) -> bool:
    """Whether any pixel in `box` of the raster `path` shows something."""
    with _opened(path) as raster:
        valid = _valid(raster, box)
    return valid is None or bool(valid.any())


def read_window(path: Path, box: Box) -> tuple[Pixels, Mask | None]:
    """The pixels in `box` of the raster `path`, and which of them hold data, or None if all do.

    The others are given the mean colour, so that a model sees no black edge there.
    """
    with _opened(path) as raster:
        bands = _colour_bands(raster)
        values = np.ascontiguousarray(np.moveaxis(raster.read(bands, window=_ranges(box)), 0, 2))
        valid = _valid(raster, box)
        if raster.colorinterp[0].name == "palette":
            colours = raster.colormap(1)
            values = np.array([colours[n][:3] for n in range(len(colours))], np.uint8)[values[..., 0]]
    if valid is not None:
        values[~valid] = cv2.mean(values, valid.view(np.uint8))[: values.shape[2]]
    pixels = values if values.dtype == np.uint8 else to_eight_bits(values)
    return pixels if pixels.shape[2] == 3 else np.repeat(pixels, 3, axis=2), valid


def _beside(path: Path, suffixes: tuple[str, ...]) -> Path | None:
    names = (path.with_suffix(case) for suffix in suffixes for case in (suffix, suffix.upper()))
    return next((name for name in names if name.is_file()), None)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not has_rasterio():
        raise InputError(f"{path}: {NEEDS_RASTERIO}")
    import rasterio

    # Other drivers would follow a file that only claims to be a TIFF to other files, or to the network.
    with (
        reading(path),
        rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES),
        rasterio.open(path, driver="GTiff") as raster,
    ):
        yield raster


def _ranges(box: Box) -> tuple[tuple[int, int], tuple[int, int]]:
    return (box.y0, box.y1), (box.x0, box.x1)


def _colour_bands(raster: Any) -> list[int]:
    if raster.dtypes[0] not in {"uint8", "uint16"}:
        raise ValueError(f"holds {raster.dtypes[0]} values, as a height model does, and no picture.")
    names = [band.name for band in raster.colorinterp]
    if {"red", "green", "blue"} <= set(names):
        return [names.index(colour) + 1 for colour in ("red", "green", "blue")]
    return [1, 2, 3] if len(names) >= 3 else [1]


def _valid(raster: Any, box: Box) -> Mask | None:
    if all(flag.name == "all_valid" for flags in raster.mask_flag_enums for flag in flags):
        return None
    wider = box.grown(_SOLID).within(Box(0, 0, raster.width, raster.height))
    valid = raster.dataset_mask(window=_ranges(wider)) > 0
    if raster.nodata is not None and valid.any() and not valid.all():
        # Where no data is written as pure black, a crack's darkest pixels pass for it. True gaps are broad,
        # or reach the raster's rim.
        _, parts = cv2.connectedComponents((~valid).view(np.uint8))
        is_gap = cv2.erode((~valid).view(np.uint8), np.ones((_SOLID, _SOLID), np.uint8)).view(bool)
        is_gap[0] |= wider.y0 == 0
        is_gap[-1] |= wider.y1 == raster.height
        is_gap[:, 0] |= wider.x0 == 0
        is_gap[:, -1] |= wider.x1 == raster.width
        valid |= ~np.isin(parts, np.flatnonzero(np.bincount(parts[is_gap])), kind="table")
    valid = np.ascontiguousarray(valid[box.slices(wider.x0, wider.y0)])
    return None if valid.all() else valid


def _pixel_mm(raster: Any, crs: Any, is_on_earth: bool) -> tuple[float, float, float] | None:
    """In its middle, and on the ground: neither a degree nor a metre of Web Mercator is of one length."""
    from rasterio.warp import transform

    steps = np.reshape(raster.transform[:6], (2, 3))[:, :2]
    if is_on_earth:
        middle = np.reshape(raster.transform[:6], (2, 3)) @ (raster.width / 2, raster.height / 2, 1)
        x, y = np.column_stack([middle, middle[:, None] + 1000 * steps])
        (longitude, *_), (latitude, *_) = transform(crs, "EPSG:4326", x, y)
        local = f"+proj=tmerc +lon_0={longitude} +lat_0={latitude} +datum=WGS84 +units=m"
        places = np.array(transform(crs, local, x, y))
        steps = (places[:, 1:] - places[:, :1]) / 1000
    elif crs:
        steps = steps * crs.units_factor[1]
    elif np.abs(steps).max() < _FINEST_METRES:
        return None
    _, lengths, axes = np.linalg.svd(1000 * steps)
    (xx, xy), (_, yy) = (axes.T * lengths @ axes).tolist()
    return xx, xy, yy
