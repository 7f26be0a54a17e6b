"""The CSV file that gives each photo its scale and its element."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.errors import InputError, reading
from damage_inst.io.spreadsheet import read_rows
from damage_inst.measure.photo_rows import PhotoFinder

log = logging.getLogger(__name__)

_POINTS = ("x1", "y1", "x2", "y2", "distance_mm")
_NUMBERS = ("mm_per_px", *_POINTS, "camera_distance_m", "camera_distance_mm")
_NEVER_THOUSANDS = ("mm_per_px", "camera_distance_m")


@dataclass(frozen=True)
class PhotoNotes:
    element: str = ""
    mm_per_px: float | None = None
    origin: str = ""  # of `mm_per_px`
    camera_distance_mm: float | None = None
    points: Sequence[float] | None = None  # x1, y1, x2, y2, where `mm_per_px` comes from two points


def read_photo_csv(path: Path, photos: Sequence[Path]) -> dict[Path, PhotoNotes]:
    """The notes for those of `photos` that the CSV file at `path` names, by name, folder or pattern.

    A photo takes its element, and its scale, from the most particular row that gives one.
    """
    table, finder = read_rows(path, "photo"), PhotoFinder(photos, path.parent)
    columns = {column for row in table.rows for column in row} - {"photo", ""}
    if not columns & {"element", *_NUMBERS}:
        raise InputError(f"{path}: needs rows, and some of the columns element, {', '.join(_NUMBERS)}.")
    if unused := sorted(columns - {"element", *_NUMBERS}):
        log.warning("%s: these columns are not used: %s.", path, ", ".join(unused))
    claims: dict[Path, list[_Claim]] = defaultdict(list)
    strangers = []
    for line, row in zip(table.lines, table.rows, strict=True):
        with reading(f"{path}, line {line}"):
            numbers = {key: _number(key, row[key], table.delimiter) for key in _NUMBERS if row.get(key)}
            own = _notes(row.get("element", ""), numbers)
            if not row["photo"]:
                raise ValueError("names no photo.")
            # Our own CSV puts an apostrophe before a name that looks like a formula.
            matches = finder.matches(row["photo"]) or finder.matches(row["photo"].removeprefix("'"))
        for photo, rank in matches:
            claims[photo].append(_Claim(rank, line, own))
        if not matches:
            strangers.append(row["photo"])
    if not claims:
        raise InputError(f"{path}: names none of these photos.")
    if strangers:
        log.warning("%s: lines that name no photo here: %d, such as %s.", path, len(strangers), strangers[0])
    with reading(path):
        return {photo: _merged(photo, each) for photo, each in claims.items()}


class _Claim(NamedTuple):
    rank: tuple[int, int]
    line: int
    notes: PhotoNotes


def _merged(photo: Path, claims: Sequence[_Claim]) -> PhotoNotes:
    elements = [claim._replace(notes=PhotoNotes(claim.notes.element)) for claim in claims]
    scales = [claim._replace(notes=replace(claim.notes, element="")) for claim in claims]
    return replace(_most_particular(photo, scales), element=_most_particular(photo, elements).element)


def _most_particular(photo: Path, claims: Sequence[_Claim]) -> PhotoNotes:
    given = [claim for claim in claims if claim.notes != PhotoNotes()]
    if not given:
        return PhotoNotes()
    best = max(given, key=lambda claim: claim.rank)
    for claim in given:
        if claim.rank == best.rank and claim.notes != best.notes:
            raise ValueError(
                f"line {best.line} and line {claim.line} give {photo.name} other values. Keep one."
            )
    return best.notes


def _number(column: str, text: str, delimiter: str) -> float:
    plain = re.sub(r"[\s']", "", text)
    if "." in plain and "," in plain:  # the earlier of the two groups thousands
        plain = plain.replace(min(".,", key=plain.index), "")
    elif (
        re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", plain)
        and column not in _NEVER_THOUSANDS
        and ("," in plain or delimiter == ";")
    ):
        whole = re.sub("[.,]", "", plain)
        raise ValueError(
            f"{column} {text} could be {whole} or a thousandth of it. Write {whole}, or add a fourth decimal."
        )
    try:
        value = float(plain.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or (value <= 0 and column not in _POINTS[:4]):
        raise ValueError(
            f"{column} is {text!r}. Give a number above zero, without a unit, or leave it empty."
        )
    return value


def _notes(element: str, numbers: Mapping[str, float]) -> PhotoNotes:
    ways = [key for key in numbers if key not in _POINTS] + ["two points"] * any(
        key in numbers for key in _POINTS
    )
    if len(ways) > 1:
        raise ValueError(f"gives a scale by both {' and '.join(ways)}. Keep one.")
    match ways:
        case ["mm_per_px"]:
            return PhotoNotes(element, numbers["mm_per_px"], "photo CSV")
        case ["two points"]:
            if missing := [key for key in _POINTS if key not in numbers]:
                raise ValueError(
                    f"two points need {', '.join(missing)} too. A camera's distance is camera_distance_m."
                )
            x1, y1, x2, y2, distance = (numbers[key] for key in _POINTS)
            if (x1, y1) == (x2, y2):
                raise ValueError("the two points are the same.")
            mm_per_px = distance / math.hypot(x2 - x1, y2 - y1)
            return PhotoNotes(
                element, mm_per_px, f"two points {distance:g} mm apart", points=[x1, y1, x2, y2]
            )
        case [key]:
            return PhotoNotes(element, camera_distance_mm=numbers[key] * (1000 if key.endswith("_m") else 1))
    return PhotoNotes(element)
