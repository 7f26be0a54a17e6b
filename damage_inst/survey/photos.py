"""A photo as the survey knows it: by its content, with its last known path."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.errors import InputError, reading
from damage_inst.io.files import file_digest
from damage_inst.io.photos import Pixels, read_photo
from damage_inst.measure.photo_csv import PhotoNotes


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
    """One page of an image file."""

    path: Path
    page: int  # from 0; only a TIFF has more
    digest: str | None  # of the file; None if it was not found when its folder was upgraded from version 1
    signature: Signature
    size: tuple[int, int]  # upright width and height

    def check(self) -> None:
        """Raise an `InputError` if the file is gone, or is now another picture."""
        if Signature.of(self.path) != self.signature and file_digest(self.path) != self.digest:
            raise InputError(f"{self.path}: has changed since it was inspected. Inspect its folder again.")

    def pixels(self) -> Pixels:
        """The upright photo, after a `check`."""
        self.check()
        return read_photo(self.path, page=self.page)


@dataclass(frozen=True)
class Photo:
    id: int
    name: str  # in the outputs: its path from the folder that holds all the photos
    file: PhotoFile
    notes: PhotoNotes  # its row of the photo CSV
    present: bool  # a photo that is gone keeps its edits, in case it comes back
    model: str | None  # the key of the model whose findings it shows

    @property
    def key(self) -> str:
        """Names its files in the results folder."""
        return f"{self.id:05}"
