"""Giving each sheet of labels its own photo, and never a namesake from another folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from damage_inst.core.errors import InputError
from damage_inst.datasets.folders import PARTS, folder_within, places_of
from damage_inst.datasets.pairing import PhotoIndex, folded, is_namesake
from damage_inst.datasets.sheet import Sheet


class Match(NamedTuple):
    photo: Path | None
    namesake: Path | None = None  # a photo of the right name that is not this sheet's


class _Fit(NamedTuple):
    """How well a photo fits a sheet. Earlier fields weigh more."""

    at_stated_path: bool
    unmarked: bool  # the names agree without an upload's mark taken off
    shared_places: int
    in_stated_part: bool
    nowhere_else: bool  # every folder that it lies in is the sheet's too
    places_in_order: int
    same_extension: bool


def match_photos(
    sheets: Sequence[Sheet], photos: Sequence[Path], label_root: Path, photo_root: Path
) -> list[Match]:
    """The match of each of `sheets` among `photos`. The roots are the folders that the user gave."""
    matcher = _Matcher(sheets, photos, label_root, photo_root)
    found = [matcher.match(sheet) for sheet in sheets]
    claims: dict[Path, list[tuple[_Fit, int]]] = defaultdict(list)
    for index, (match, fit) in enumerate(found):
        if match.photo and fit:
            claims[match.photo].append((fit, index))
    matches = [match for match, _ in found]
    for photo, rivals in claims.items():
        (best, winner), *losers = sorted(rivals, reverse=True)
        for fit, loser in losers:
            if fit.at_stated_path or fit[1:4] >= best[1:4]:
                both = sorted([sheets[winner].source, sheets[loser].source])
                raise InputError(f"{photo}: has labels in both {both[0]} and {both[1]}. Keep one.")
            matches[loser] = Match(None, photo)
    return matches


def _places(file: Path) -> tuple[str, ...]:
    return places_of(PurePath(os.path.abspath(file.parent)))  # noqa: PTH100 (links keep their names)


def _stated_folder(sheet: Sheet, name: str) -> PurePath:
    return PurePath() if name == str(sheet.source) else PurePath(name.replace("\\", "/")).parent


def _sheet_places(sheet: Sheet, name: str) -> tuple[str, ...]:
    return (*_places(sheet.source), *places_of(_stated_folder(sheet, name)))


class _Matcher:
    def __init__(
        self, sheets: Sequence[Sheet], photos: Sequence[Path], label_root: Path, photo_root: Path
    ) -> None:
        self._label_root, self._photo_root = label_root, photo_root
        self._index = PhotoIndex(photos)
        self._places = {photo: _places(photo) for photo in photos}
        by_place: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for photo, places in self._places.items():
            by_place[places].append(photo)
        self._local = {places: PhotoIndex(own) for places, own in by_place.items()}
        self._photo_places = {place for places in by_place for place in places}
        self._label_places = {place for sheet in sheets for place in _places(sheet.source)}

    def match(self, sheet: Sheet) -> tuple[Match, _Fit | None]:
        for name in sheet.photo_names:
            local = self._local.get(_sheet_places(sheet, name))
            if not (photos := (local and local.candidates(name)) or self._index.candidates(name)):
                continue
            fits = sorted(((self._fit(photo, sheet, name), photo) for photo in photos), reverse=True)
            own = [(f, p) for f, p in fits if f.at_stated_path or not self._lies_elsewhere(p, sheet, name)]
            if not own:
                return Match(None, fits[0][1]), None
            if len(own) > 1 and own[0][0] == own[1][0]:
                raise InputError(
                    f"{sheet.source}: {Path(name).name} could belong to {own[1][1]} or to {own[0][1]}. "
                    "Lay the labels out in folders like the photos', or rename one of the photos."
                )
            return Match(own[0][1]), own[0][0]
        return Match(None), None

    def _fit(self, photo: Path, sheet: Sheet, name: str) -> _Fit:
        theirs, own = _sheet_places(sheet, name), self._places[photo]
        wanted, actual = folded(name), folded(photo.name)
        same_extension = actual.name in {wanted.name, wanted.stem}
        stated = (root / name.replace("\\", "/") for root in (sheet.source.parent, self._photo_root))
        return _Fit(
            at_stated_path=same_extension and self._is_first_of(stated, photo),
            unmarked=photo in self._index.namesakes(name),
            shared_places=len(set(theirs) & set(own)),
            in_stated_part=sheet.part in own,
            nowhere_else=set(own) <= set(theirs),
            places_in_order=sum(a == b for a, b in zip(theirs[::-1], own[::-1], strict=False)),
            same_extension=same_extension,
        )

    @staticmethod
    def _is_first_of(paths: Iterable[Path], photo: Path) -> bool:
        first = next((path for path in paths if os.path.isfile(path)), None)  # noqa: PTH113 (any name will do)
        return first is not None and photo.is_file() and first.samefile(photo)

    def _lies_elsewhere(self, photo: Path, sheet: Sheet, name: str) -> bool:
        """Whether the folders show that `photo` is only a namesake of the sheet's photo."""
        theirs, own = set(_sheet_places(sheet, name)), set(self._places[photo])
        if (theirs - own) & self._photo_places or (own - theirs) & self._label_places:
            return True
        label_folder = folder_within(sheet.source, self._label_root) / _stated_folder(sheet, name)
        only_theirs = set(places_of(label_folder)) - own
        only_own = set(places_of(folder_within(photo, self._photo_root))) - theirs
        if {_series(place) for place in only_theirs} & {_series(place) for place in only_own}:
            return True
        return is_namesake(photo, sheet.source.parent / name, sheet.source)


def _series(place: str) -> str:
    """The same for `span1` and `span2`, and for `train` and `val`."""
    return PARTS[0] if place in PARTS else re.sub(r"\d+", "#", place)
