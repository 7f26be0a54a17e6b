"""Finding the photo that a label file, or another dataset's entry, is about."""

import filecmp
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path, PurePosixPath, PureWindowsPath

from damage_inst.core.errors import InputError

_LABEL_MARK = (
    r"masks?|labels?|labelids|lab|gt|gtfine|ground_?truth|seg|segmentation|ann|anno|annotations?|annotated|"
    r"painted|target|bin|binary|pred|predicted|prediction|prob"
)
_PHOTO_MARK = r"img|image|photo|rgb|orig|original|raw|input|leftimg8bit"
_EXTENSION = r"[._](jpe?g|png|tiff?|webp|heic|bmp)"
_LABEL_AFFIX = re.compile(
    rf"^({_LABEL_MARK})([\s_.-]+|$|(?=\d))|([\s_.-]+|(?<=\d))({_LABEL_MARK})$|{_EXTENSION}$"
)
_PHOTO_AFFIX = re.compile(rf"^({_PHOTO_MARK})([\s_.-]+|$|(?=\d))|[\s_.-]+({_PHOTO_MARK})$|{_EXTENSION}$")
# Label Studio puts eight hex digits before an upload's name, others a UUID, and Roboflow a hash after it.
_UPLOAD_MARK = re.compile(
    rf"^[0-9a-f]{{8}}((-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}[_-]|-|__)(?=.)|({_EXTENSION})?\.rf\.[0-9a-z]+$"
)


def folded(name: str | Path) -> PurePosixPath:
    """One spelling of a path: macOS decomposes accents, and Windows ignores case and turns slashes."""
    return PurePosixPath(unicodedata.normalize("NFKC", str(name)).casefold().replace("\\", "/"))


def _label_stems(path: PurePosixPath) -> list[str]:
    """The stem, and then with one mark after another taken off."""
    stems = [path.stem]
    while (plainer := _LABEL_AFFIX.sub("", stems[-1], count=1)) != stems[-1]:
        stems.append(plainer)
    # A photo's own name may start like a mark, as that of `lab_3_mask` does.
    ends = [re.sub(rf"[\s_.-]+({_LABEL_MARK})$", "", path.stem)]
    return [path.stem, *ends, *stems[1:], path.name]


def _as_uploaded(stem: str) -> str:
    """Without an upload's mark, and without the spaces and punctuation that uploads change."""
    return re.sub(r"[\W_]+", "_", _UPLOAD_MARK.sub("", stem)).strip("_")


class PhotoIndex:
    """Looks photos up by name, across letter case, extensions, and the marks that tools add to names."""

    def __init__(self, photos: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_upload: dict[str, list[Path]] = defaultdict(list)
        self._by_core: dict[str, list[Path]] = defaultdict(list)
        for photo in photos:
            stem = folded(photo.name).stem
            self._by_stem[stem].append(photo)
            self._by_upload[_as_uploaded(stem)].append(photo)
            self._by_core[_PHOTO_AFFIX.sub("", _as_uploaded(stem))].append(photo)

    def candidates(self, name: str) -> list[Path]:
        """The photos that `name` fits best, in any folder."""
        return self.namesakes(name) or self._marked(name)

    def namesakes(self, name: str) -> list[Path]:
        """The photos that are called `name`, but for a label's mark such as `_mask`."""
        return next((self._by_stem[s] for s in _label_stems(folded(name)) if s in self._by_stem), [])

    def _marked(self, name: str) -> list[Path]:
        """The photos that fit `name` once an upload's mark, or a photo's own such as `_img`, is off."""
        stems = _label_stems(folded(name))
        is_upload = any(map(_UPLOAD_MARK.search, stems))
        for table, stem in product((self._by_upload, self._by_core), stems):
            # Two uploads with different marks are two photos, such as Roboflow's augmented copies.
            photos = [
                photo
                for photo in table.get(_as_uploaded(stem), ())
                if not (is_upload and _UPLOAD_MARK.search(folded(photo.name).stem))
            ]
            if photos:
                return photos
        return []

    def is_derived(self, path: Path) -> bool:
        """Whether `path` is another photo's name with a mark such as `_mask` on it."""
        own = folded(path.name)
        return any(
            stem in self._by_stem
            or any(photo.stem != path.stem for photo in self._by_core.get(_as_uploaded(stem), ()))
            for stem in _label_stems(own)[:-1]
            if stem != own.stem
        )

    def find(self, names: Iterable[str], source: Path, check_folders: bool = False) -> Path | None:
        """The photo for the first of `names`, from the file `source`, that has one.

        With `check_folders`, any folders in a name must be the photo's own.
        """
        for name in names:
            if not (photos := self.candidates(name)):
                continue
            photo = photos[0] if len(photos) == 1 else _likeliest(name, photos, source.parent)
            if is_namesake(photo, source.parent / name, source) or (
                check_folders and not _lies_in(photo, name)
            ):
                return None
            return photo
        return None


def is_namesake(photo: Path, stated: Path, source: Path) -> bool:
    """Whether the stated photo is there, and is another one: every camera has an IMG_0001.jpg."""
    if stated.name != photo.name or not (stated.is_file() and photo.is_file()):
        return False
    return not (
        stated.samefile(photo) or stated.samefile(source) or filecmp.cmp(stated, photo, shallow=False)
    )


def _lies_in(photo: Path, name: str) -> bool:
    folders = [part for part in folded(name).parent.parts if part != ".."]
    if PureWindowsPath(name).anchor:  # perhaps another machine's path, of which only the end holds here
        folders = folders[-1:]
    return not folders or list(folded(photo.absolute()).parent.parts[-len(folders) :]) == folders


def _likeliest(name: str, photos: list[Path], folder: Path) -> Path:
    """Of photos with one stem, the one whose folders, and then whose extension, agree best with `name`."""
    wanted = folded(name)
    exact = folded(os.path.realpath(folder / name))

    def likeness(photo: Path) -> tuple[bool, int, int, bool]:
        path = folded(photo)
        backwards = zip(path.parent.parts[::-1], wanted.parent.parts[::-1], strict=False)
        return (
            folded(photo.resolve()) == exact,
            len(set(path.parent.parts) & set(wanted.parent.parts)),
            sum(a == b for a, b in backwards),
            path.name in {wanted.name, wanted.stem},
        )

    second, best = sorted(photos, key=likeness)[-2:]
    if likeness(best) == likeness(second):
        raise InputError(f"{name}: could belong to {second} or to {best}. Rename one of the photos.")
    return best
