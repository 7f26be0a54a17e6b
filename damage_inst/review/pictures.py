"""The pixels of the photos that are being looked at, cut into tiles that a browser can show."""

import threading
from collections import OrderedDict
from concurrent.futures import Future
from functools import lru_cache

import cv2

from damage_inst.core.errors import InputError
from damage_inst.io.photos import Pixels, resized
from damage_inst.survey.photos import Photo, PhotoFile, Signature

TILE = 512  # pixels a side, at the tile's own level
_QUALITY = 92
_MOST_PIXELS = 120_000_000  # kept decoded: ten photos of 12 MP. Two are kept however large they are.


def check_file(photo: Photo) -> None:
    """Raise an `InputError` if its file is gone or has changed. One that was moved is read only once."""
    _check(photo.file, Signature.of(photo.file.path))


@lru_cache(maxsize=256)
def _check(file: PhotoFile, _: Signature) -> None:
    file.check()


class Pictures:
    """Decodes each photo once, however many threads ask for it, and keeps the latest."""

    def __init__(self) -> None:
        self._decoded: OrderedDict[PhotoFile, Future[Pixels]] = OrderedDict()
        self._turn = threading.Lock()

    def pixels(self, photo: Photo) -> Pixels:
        """The upright photo. Raises an `InputError` if its file is gone or has changed."""
        with self._turn:
            is_mine = photo.file not in self._decoded
            decoding = self._decoded.setdefault(photo.file, Future())
            self._decoded.move_to_end(photo.file)
            while len(self._decoded) > 2 and self._held() > _MOST_PIXELS:
                self._decoded.popitem(last=False)
        if is_mine:
            try:
                decoding.set_result(photo.file.pixels())
            except Exception as error:  # for the threads that wait; the next call tries again
                decoding.set_exception(error)
                with self._turn:
                    self._decoded.pop(photo.file, None)
        return decoding.result()

    def tile(self, photo: Photo, level: int, column: int, row: int) -> bytes:
        """A JPEG file of one square of `photo`, halved `level` times. Those at its edges are cut short."""
        width, height = photo.file.size
        if level > max(width, height).bit_length():
            raise InputError(f"{photo.name}: has no level {level}.")
        side = TILE << level
        part = self.pixels(photo)[row * side : (row + 1) * side, column * side : (column + 1) * side]
        if not part.size:
            raise InputError(f"{photo.name}: has no such tile.")
        small = cv2.cvtColor(resized(part, 0.5**level), cv2.COLOR_RGB2BGR)
        return bytes(cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1])

    def _held(self) -> int:
        return sum(file.size[0] * file.size[1] for file in self._decoded)
