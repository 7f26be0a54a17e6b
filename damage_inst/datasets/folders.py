"""What the names of a published set's folders say: photos or masks, and which part of its split."""

import re
import unicodedata
from functools import cache
from pathlib import Path, PurePath
from typing import Literal

PARTS = ("train", "val", "test")
Role = Literal["photo", "mask", "preview"]

# The first that fits holds, so `mask_images` has masks, and `SegmentationClassVisualization` previews.
_ROLES: dict[Role, re.Pattern[str]] = {
    "preview": re.compile(r"visuali[sz]ation|vi[sz]|overlay|preview|thumbnail|object|instance|human"),
    "mask": re.compile(
        r"mask|label|lab|gt|ground|truth|groundtruth|ann|annot|annotation|seg|segmentation|bw|target|binary"
    ),
    "photo": re.compile(r"image|img|jpegimage|photo|picture|pic|rgb|original|raw|input"),
}
_FILLER = re.compile(r"data|dataset|set|dir|class|png|jpe?g|json|xml|txt|npy|yolo|labelme|machine|obj")
_PART = re.compile(r"(train|val|test)(ing|id|idation)?(crop|data|set|annot)?")


def _words(name: str) -> list[str]:
    """`JPEGImages_v2` is jpeg, images, v and 2."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", unicodedata.normalize("NFKC", spaced).casefold())


def _fits(pattern: re.Pattern[str], word: str) -> bool:
    return bool(pattern.fullmatch(word) or pattern.fullmatch(word.removesuffix("s")))


@cache
def role_of(folder: PurePath) -> Role | None:
    """What the images in `folder`, a path from the set's root, are. The deepest name that says holds."""
    for name in reversed(folder.parts):
        words = _words(name)
        for role, pattern in _ROLES.items():
            if any(_fits(pattern, word) for word in words):
                return role
    return None


def part_named(name: str) -> str | None:
    """The part that a file's name, such as `instances_val2017`, speaks of."""
    parts = {match[1] for word in _words(name) if (match := _PART.fullmatch(word))}
    return parts.pop() if len(parts) == 1 else None


@cache
def place_named(name: str) -> str:
    """A folder's name without the words for its kind of files: `train_img` and `train2017` are `train`."""
    kinds = (*_ROLES.values(), _FILLER)
    words = [word for word in _words(name) if not any(_fits(pattern, word) for pattern in kinds)]
    letters = [word for word in words if not word.isdecimal()]
    if len(letters) == 1 and (part := part_named(letters[0])):
        return part
    return "".join(words)


@cache
def places_of(folder: PurePath) -> tuple[str, ...]:
    """What a folder of labels has in common with the folder of their photos."""
    return tuple(place for name in folder.parts if (place := place_named(name)))


def part_of(folder: PurePath) -> str | None:
    return next((place for place in reversed(places_of(folder)) if place in PARTS), None)


def folder_within(path: Path, root: Path) -> PurePath:
    """The folders between `root` and the file `path`; none if it lies elsewhere."""
    return _relative(path.absolute().parent, root.absolute())


@cache
def _relative(folder: Path, root: Path) -> PurePath:
    return folder.relative_to(root) if folder.is_relative_to(root) else PurePath()
