"""Which photos come from one source photo: its copies, by name or by content, and its tiles."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from damage_inst.core.defect import linked_groups
from damage_inst.core.errors import InputError
from damage_inst.datasets.dataset import Dataset, Entry
from damage_inst.datasets.duplicates import near_duplicates

# What Roboflow, augmentation scripts and file managers call a copy.
_CHANGE = (
    r"rot(ated?|ation)?|[hv]?flip(ped)?(_?(lr|ud|h|v))?|mirror(ed)?|aug(ment(ed|ations?)?)?|crop(ped|s)?|"
    r"tiles?|patch(es)?|copy|blur(red)?|nois[ey]|bright(ness)?|contrast|gamma|zoom(ed)?|shear(ed)?|resized?"
)
_COPY_SUFFIX = re.compile(
    rf"(_(jpe?g|png))?\.rf\.[0-9a-f]+$|([\s_-]({_CHANGE})[\s_\d().-]*?)+$", re.IGNORECASE
)
_COPY_PREFIX = re.compile(rf"^(copy of |({_CHANGE})\d*[_-](\d+_)?(?=[^\W\d]))", re.IGNORECASE)
_COPY_FOLDER = re.compile(rf"(.*[\s_-])?({_CHANGE})[\s_\d-]*", re.IGNORECASE)


def source_groups(
    entries: Sequence[Entry], source_pattern: str | None = None, by_content: bool = True
) -> list[list[int]]:
    """The indexes of `entries`, in one list for each source photo.

    Photos are of one source if `source_pattern`, a regular expression, finds the same text in their names,
    if their dataset says so, if one is named as a copy of the other, or, `by_content`, if they look the same.
    """
    photos = [entry.path for entry in entries]
    links = [*named_copies(photos), *tiles_of_one_photo(entries, compile_pattern(source_pattern))]
    if by_content:
        links += near_duplicates(photos)
    return sorted(linked_groups(len(entries), links))


def shared_photos(first: Dataset, second: Dataset, by_content: bool = True) -> list[tuple[Path, Path]]:
    """Each photo of `second` whose source is in `first` too, as (a photo of `first`, that photo).

    `by_content` also finds copies under other names, and reads every photo to do so.
    """
    entries, count = [*first.entries, *second.entries], len(first.entries)
    # Two sets may each call a source `001`, so that name counts only within one folder.
    apart = [replace(e, source=e.source and f"{e.path.parent.resolve()}/{e.source}") for e in entries]
    return [
        (entries[group[0]].path, entries[index].path)
        for group in source_groups(apart, by_content=by_content)
        for index in group
        if group[0] < count <= index
    ]


def compile_pattern(source_pattern: str | None) -> re.Pattern[str] | None:
    try:
        return re.compile(source_pattern) if source_pattern else None
    except re.error as error:
        raise InputError(
            f"--source-pattern {source_pattern}: is not a regular expression ({error})."
        ) from error


def source_name(photo: Path, pattern: re.Pattern[str] | None) -> str | None:
    """What `pattern` finds in the name of `photo`."""
    match = pattern.search(photo.stem) if pattern else None
    return match[0] if match else None


def tiles_of_one_photo(
    entries: Sequence[Entry], pattern: re.Pattern[str] | None
) -> Iterator[tuple[int, int]]:
    """Index pairs that link the entries whose source, by `pattern` or by their dataset, is the same."""
    first_of: dict[str, int] = {}
    for index, entry in enumerate(entries):
        if source := source_name(entry.path, pattern) or entry.source:
            yield first_of.setdefault(source, index), index


def named_copies(photos: Sequence[Path]) -> Iterator[tuple[int, int]]:
    """Index pairs that link each photo to itself, listed again, and to what its name says it is a copy of.

    Plain namesakes in two folders are two photos, since every camera has an IMG_0001.jpg. A copy belongs
    to the original beside it, or else to those in any folder.
    """
    by_name: dict[str, list[int]] = defaultdict(list)
    for index, photo in enumerate(photos):
        by_name[_original_name(photo)].append(index)
    for name, indexes in by_name.items():
        folders = {index: photos[index].parent.resolve() for index in indexes}
        homes = {
            folders[index]
            for index in indexes
            if photos[index].stem == name and not _COPY_FOLDER.fullmatch(folders[index].name)
        }
        first_in: dict[Path, int] = {}
        for index in indexes:
            yield first_in.setdefault(folders[index], index), index
        strays = [index for folder, index in first_in.items() if folder not in homes]
        for stray in strays:
            above = [home for home in homes if home in folders[stray].parents]
            yield from ((first_in[home], stray) for home in above or homes)
            if not homes:
                yield strays[0], stray


def _original_name(photo: Path) -> str:
    name = _COPY_PREFIX.sub("", _COPY_SUFFIX.sub("", photo.stem))
    return name if name == photo.stem else name.rstrip(" _-")
