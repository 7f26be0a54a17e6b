"""Finding the photo that a label file, or another dataset's entry, is about."""

import filecmp
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath, PureWindowsPath

from damage_inst.core.errors import InputError

_MARK = r"masks?|labels?|lab|gt|seg|segmentation|ann|annotations?|annotated|painted"
_AFFIXES = re.compile(rf"^({_MARK})[\s_.-]|[\s_.-]+({_MARK})$|\.(jpe?g|png|tiff?|webp|heic|bmp)$")


def _folded(name: str | Path) -> PurePosixPath:
    """One spelling of a path: macOS decomposes accents, and Windows ignores case and turns slashes."""
    return PurePosixPath(unicodedata.normalize("NFKC", str(name)).casefold().replace("\\", "/"))


class PhotoIndex:
    """Looks photos up by name, across letter case, extensions and suffixes such as `_mask`."""

    def __init__(self, photos: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for photo in photos:
            self._by_stem[_folded(photo).stem].append(photo)

    def candidates(self, name: str) -> list[Path]:
        path = _folded(name)
        plain = _AFFIXES.sub("", path.stem)
        stems = (path.stem, plain, _AFFIXES.sub("", plain), path.name)
        return next((self._by_stem[stem] for stem in stems if stem in self._by_stem), [])

    def is_derived(self, path: Path) -> bool:
        """Whether `path` is another photo's name with a mark such as `_mask` on it."""
        stem = _folded(path).stem
        return (plain := _AFFIXES.sub("", stem)) != stem and plain in self._by_stem

    def find(self, names: Iterable[str], source: Path, check_folders: bool = False) -> Path | None:
        """The photo for the first of `names`, from the file `source`, that has one.

        With `check_folders`, any folders in a name must be the photo's own.
        """
        for name in names:
            if not (photos := self.candidates(name)):
                continue
            photo = photos[0] if len(photos) == 1 else _likeliest(name, photos, source.parent)
            if _is_namesake(photo, source.parent / name, source) or (
                check_folders and not _lies_in(photo, name)
            ):
                return None
            return photo
        return None


def _is_namesake(photo: Path, stated: Path, source: Path) -> bool:
    """Whether the stated photo is there, and is another one: every camera has an IMG_0001.jpg."""
    if stated.name != photo.name or not (stated.is_file() and photo.is_file()):
        return False
    return not (
        stated.samefile(photo) or stated.samefile(source) or filecmp.cmp(stated, photo, shallow=False)
    )


def _lies_in(photo: Path, name: str) -> bool:
    folders = [part for part in _folded(name).parent.parts if part != ".."]
    if PureWindowsPath(name).anchor:  # perhaps another machine's path, of which only the end holds here
        folders = folders[-1:]
    return not folders or list(_folded(photo.absolute()).parent.parts[-len(folders) :]) == folders


def _likeliest(name: str, photos: list[Path], folder: Path) -> Path:
    """Of photos with one stem, the one whose folders, and then whose extension, agree best with `name`."""
    wanted = _folded(name)
    exact = _folded(os.path.realpath(folder / name))

    def likeness(photo: Path) -> tuple[bool, int, int, bool]:
        path = _folded(photo)
        backwards = zip(path.parent.parts[::-1], wanted.parent.parts[::-1], strict=False)
        return (
            _folded(photo.resolve()) == exact,
            len(set(path.parent.parts) & set(wanted.parent.parts)),
            sum(a == b for a, b in backwards),
            path.name in {wanted.name, wanted.stem},
        )

    second, best = sorted(photos, key=likeness)[-2:]
    if likeness(best) == likeness(second):
        raise InputError(f"{name}: could belong to {second} or to {best}. Rename one of the photos.")
    return best
