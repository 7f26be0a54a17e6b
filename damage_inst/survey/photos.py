"""A photo as the survey knows it: by its content, with its last known path."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from damage_inst.core.defect import Mask
from damage_inst.core.errors import InputError, reading
from damage_inst.io.files import file_digest
from damage_inst.io.photos import Pixels, read_photo
from damage_inst.io.rasters import Window, read_window
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.measure.scale import Scale

ASSUMED_METRES = "its georeference, taken to be in metres"


class Signature(NamedTuple):
    """Stays the same only while a file is untouched, which spares reading it for its digest."""

    size: int = 0
    modified: int = 0
    changed: int = 0  # also moves when a tool puts the time of modification back
    inode: int = 0

    @staticmethod
    def of(path: Path) -> "Signature":
        with reading(path):
            status = path.stat()
        return Signature(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)

    def is_renamed(self, other: "Signature") -> bool:
        """Whether it is the very file that had the signature `other`, and not a copy."""
        return (self.inode, self.modified) == (other.inode, other.modified)


@dataclass(frozen=True)
class PhotoFile:
    """One page of an image file, or one window of a raster."""

    path: Path
    page: int  # from 0; only a TIFF has more
    digest: str | None  # of the file; None if it was not found when its folder was upgraded from version 1
    signature: Signature
    size: tuple[int, int]  # upright width and height
    window: Window | None = None  # of a raster; if it has several, each has a `page`, from 1

    def check(self) -> None:
        """Raise an `InputError` if the file is gone, or is now another picture."""
        if Signature.of(self.path) != self.signature and file_digest(self.path) != self.digest:
            raise InputError(f"{self.path}: has changed since it was inspected. Inspect its folder again.")

    def pixels(self) -> Pixels:
        """The upright photo, after a `check`."""
        return self.read()[0]

    def read(self) -> tuple[Pixels, Mask | None]:
        """The `pixels`, and which of them hold data, or None if all do."""
        self.check()
        if self.window:
            return read_window(self.path, self.window.box)
        return read_photo(self.path, page=self.page), None


@dataclass(frozen=True)
class Photo:
    id: int
    name: str  # in the outputs: its path from the folder that holds all the photos
    file: PhotoFile
    notes: PhotoNotes  # its row of the photo CSV
    present: bool  # a photo that is gone keeps its edits, in case it comes back
    model: str | None  # the key of the model whose findings it shows
    lent_scale: Scale | None = field(default=None, compare=False)  # from another photo on its surface

    @property
    def placed_scale(self) -> Scale | None:
        """The scale that it has by where it lies: on its surface, or in its raster."""
        ground = self.file.window.ground if self.file.window else None
        if self.lent_scale or ground is None or ground.pixel_mm is None:
            return self.lent_scale
        xx, xy, yy = ground.pixel_mm
        origin, side = "its georeference" if ground.crs else ASSUMED_METRES, math.sqrt(xx * yy - xy**2)
        if np.allclose(ground.to_square, np.eye(3), atol=1e-6):
            return Scale.uniform(side, origin)
        return Scale(np.array([[xx, xy, 0], [xy, yy, 0], [0, 0, 1]]), origin, side)

    @property
    def key(self) -> str:
        """Names its files in the results folder."""
        return f"{self.id:05}"
