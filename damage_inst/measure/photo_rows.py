"""Which photos a row of the photo CSV is about: one by name, or all in a folder or a pattern."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from damage_inst.io.photos import PHOTO_SUFFIXES

Parts = tuple[str, ...]


class Match(NamedTuple):
    photo: Path
    rank: tuple[int, int]  # of two rows that match a photo, the one with the higher rank is more particular


_BY_NAME = 1_000  # deeper than any folder


def _parts(name: str | Path) -> Parts:
    """One spelling of a path: macOS decomposes accents, and Windows ignores case and turns slashes."""
    folded = unicodedata.normalize("NFKC", str(name)).casefold().replace("\\", "/")
    return tuple(part for part in PurePosixPath(folded).parts if part != "..")


class PhotoFinder:
    def __init__(self, photos: Sequence[Path], folder: Path) -> None:
        """`folder` is that of the CSV file, from which its paths may count."""
        self._folder = folder
        self._parts = {photo: _parts(photo.absolute()) for photo in photos}
        levels = zip(*(parts[:-1] for parts in self._parts.values()), strict=False)
        self._shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))  # leading folders
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_folder: dict[str, list[Path]] = defaultdict(list)
        for photo, (*folders, name) in self._parts.items():
            self._by_name[name].append(photo)
            self._by_stem[PurePosixPath(name).stem].append(photo)
            for each in set(folders):
                self._by_folder[each].append(photo)

    def matches(self, name: str) -> list[Match]:
        """The photos that `name` stands for. Raises a `ValueError` if it could be either of two."""
        wanted = _parts(name)
        if not wanted:
            return []
        if not name.endswith(("/", "\\")) and (photo := self._named(name, wanted)):
            return [Match(photo, (_BY_NAME, 0))]
        if re.search(r"[*?]", name):
            # Brackets are common in names, so they stand for themselves.
            return self._fitting(tuple(part.replace("[", "[[]") for part in wanted))
        for tail in self._tails(name, wanted):
            if inside := self._inside(tail):
                return inside
        return []

    def _tails(self, name: str, wanted: Parts) -> list[Parts]:
        """How a path may end here. Of another machine's path, only the end holds."""
        if not PureWindowsPath(name).anchor:
            return [_parts((self._folder / name.replace("\\", "/")).resolve()), wanted]
        return [wanted, wanted[-2:]]

    def _named(self, name: str, wanted: Parts) -> Path | None:
        last = PurePosixPath(wanted[-1])
        photos = self._by_name.get(last.name) or self._by_stem.get(last.name)
        if not photos and last.suffix in PHOTO_SUFFIXES:  # converted since, as from HEIC to JPEG
            photos = self._by_stem.get(last.stem)
        for tail in self._tails(name, wanted):
            fitting = [photo for photo in photos or () if self._parts[photo][-len(tail) : -1] == tail[:-1]]
            if len(fitting) > 1:
                raise ValueError(
                    f"{name} could be {fitting[0]} or {fitting[1]}. Give its folder and extension."
                )
            if fitting:
                return fitting[0]
            if (
                self._folder / name
            ).is_file():  # a photo that is not among these: every camera has an IMG_0001
                return None
        return None

    def _inside(self, folder: Parts) -> list[Match]:
        found, places = [], set()
        for photo in self._by_folder.get(folder[-1], ()):
            parts = self._parts[photo]
            ends = [end for end in range(len(folder), len(parts)) if parts[end - len(folder) : end] == folder]
            if ends:
                found.append(Match(photo, (ends[-1], 0)))
                places.add(parts[: ends[-1]])
        if len(places) > 1:
            first, second = ("/".join(place[-len(folder) - 1 :]) for place in sorted(places)[:2])
            raise ValueError(
                f"{'/'.join(folder)} could be {first} or {second}. Give one of them, or a pattern."
            )
        return found

    def _fitting(self, pattern: Parts) -> list[Match]:
        """A pattern fits the end of a photo's path, or one of its folders within the survey."""
        found = []
        letters = len(re.sub(r"[*?]", "", "".join(pattern)))
        is_choosy = not re.fullmatch(r"\*(\.\w+)?", "/".join(pattern))  # `*` and `*.jpg` yield to any folder
        for photo, parts in self._parts.items():
            for end in range(len(parts), max(len(pattern), self._shared) - 1, -1):
                if all(map(fnmatchcase, parts[end - len(pattern) : end], pattern)):
                    depth = end - 1 if pattern[-1] == "*" else end  # `deck/*` ranks with `deck`
                    found.append(Match(photo, (depth if is_choosy else 0, letters)))
                    break
        return found
