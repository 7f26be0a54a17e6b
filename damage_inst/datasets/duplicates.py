"""Finding photos that show the same thing, even resized, recompressed, turned or mirrored."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.errors import InputError
from damage_inst.io.parallel import threaded_map
from damage_inst.io.photos import read_photo
from damage_inst.io.progress import track

_SIDE = 24
_ALIKE = 0.95  # correlation of fingerprints


def _fingerprint(path: Path) -> NDArray[np.float32]:
    """A thumbnail of the photo's detail, of length 1. Lighting is removed: all walls share that."""
    try:
        grey = cv2.cvtColor(read_photo(path, at_least=4 * _SIDE), cv2.COLOR_RGB2GRAY).astype(np.float32)
    except InputError:  # the caller reports unreadable photos
        return np.zeros((_SIDE, _SIDE), np.float32)
    small = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    detail = small - cv2.GaussianBlur(small, (0, 0), 1)
    return detail / max(np.linalg.norm(detail), 1e-3)


def near_duplicates(paths: Sequence[Path]) -> Iterator[tuple[int, int]]:
    """The index pairs, lower first, of photos that are nearly the same."""
    prints = np.array(list(track(threaded_map(_fingerprint, paths), "Comparing photos", len(paths))))
    flat = prints.reshape(len(paths), _SIDE**2)
    for start in range(0, len(paths), 256):
        block = prints[start : start + 256]
        views = (np.rot90(side, turns, axes=(1, 2)) for side in (block, block[:, ::-1]) for turns in range(4))
        alike = np.any([view.reshape(len(block), -1) @ flat[start:].T > _ALIKE for view in views], axis=0)
        yield from ((start + i, start + j) for i, j in np.argwhere(alike).tolist() if i < j)
