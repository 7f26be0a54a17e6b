"""The CSV file that gives each photo its scale and its element."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.io.spreadsheet import read_rows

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
    table, index = read_rows(path, "photo"), PhotoIndex(photos)
    columns = {column for row in table.rows for column in row} - {"photo", ""}
    if not columns & {"element", *_NUMBERS}:
        raise InputError(f"{path}: needs rows, and some of the columns element, {', '.join(_NUMBERS)}.")
    if unused := sorted(columns - {"element", *_NUMBERS}):
        log.warning("%s: these columns are not used: %s.", path, ", ".join(unused))
    notes: dict[Path, PhotoNotes] = {}
    strangers = []
    for line, row in zip(table.lines, table.rows, strict=True):
        with reading(f"{path}, line {line}"):
            numbers = {key: _number(key, row[key], table.delimiter) for key in _NUMBERS if row.get(key)}
            own = _notes(row.get("element", ""), numbers)
            if not row["photo"]:
                raise ValueError("names no photo.")
            # Our own CSV puts an apostrophe before a name that looks like a formula.
            names = row["photo"], row["photo"].removeprefix("'")
            if (photo := index.find(names, path, check_folders=True)) is None:
                strangers.append(row["photo"])
            elif notes.setdefault(photo, own) != own:
                raise ValueError(f"{row['photo']} is listed above with other values. Keep one line.")
    if not notes:
        raise InputError(f"{path}: names none of these photos.")
    if strangers:
        log.warning("%s: lines that name no photo here: %d, such as %s.", path, len(strangers), strangers[0])
    return notes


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
            return PhotoNotes(
                element, distance / math.hypot(x2 - x1, y2 - y1), f"two points {distance:g} mm apart"
            )
        case [key]:
            return PhotoNotes(element, camera_distance_mm=numbers[key] * (1000 if key.endswith("_m") else 1))
    return PhotoNotes(element)
