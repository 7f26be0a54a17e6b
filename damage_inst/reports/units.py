"""Sizes in words, in SI or US units."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from damage_inst.measure.fields import SIZE_COLUMNS

UnitSystem = Literal["si", "us"]
MM_IN = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "ft": 304.8}
NOTHING = "–"  # in a cell that has no value

_NUMBER = r"\d+(?:\.\d+)?(?:e[+-]?\d+)?"
# Such as "0.04 ± 0.01 in" and "0.012 up to 0.05 in", but not "2 in total".
_STATED_SIZE = re.compile(
    rf"(?<![\w.])({_NUMBER}(?: (?:±|up to|under) {_NUMBER})?) (mm|cm|m|in|ft)(²?)"
    r"(?=$|[,;:.]| \(| wide| across)"
)


def figure(value: float, digits: int = 3) -> str:
    """`value` with at least so many significant `digits`, and never with an exponent."""
    return f"{value:,.{_decimals(value, digits)}f}"


def _decimals(value: float, digits: int) -> int:
    rounded = float(f"{value:.{digits}g}")
    return max(digits - 1 - math.floor(math.log10(abs(rounded))), 0) if rounded else 0


def column_of(values: Sequence[float | None]) -> list[str]:
    """`values` with their decimal points in line, and enough decimals for four digits of the largest."""
    decimals = max(_decimals(max(filter(None, values), default=0), 4), 2)
    least = 10**-decimals
    return [
        NOTHING
        if value is None
        else f"< {least:.{decimals}f}"
        if value < least / 2
        else f"{value:,.{decimals}f}"
        for value in values
    ]


def counted(number: int, noun: str) -> str:
    """Such as `1 photo` or `1,200 photos`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


@dataclass(frozen=True)
class Units:
    fine: str  # for widths, and for lengths under one `coarse`
    coarse: str  # for totals
    areas: tuple[tuple[str, float], ...]  # each unit, with the square millimetres under which it is used
    width_decimals: int

    def length(self, mm: float) -> str:
        unit = self.fine if mm < MM_IN[self.coarse] else self.coarse
        return f"{figure(mm / MM_IN[unit])} {unit}"

    def area(self, mm2: float) -> str:
        unit = next(unit for unit, limit in self.areas if mm2 < limit)
        return f"{figure(mm2 / MM_IN[unit] ** 2)} {unit}²"

    def width(self, mm: float, uncertainty: float | None = None, is_bound: bool = False) -> str:
        """Such as `0.42 ± 0.05 mm` or `≤ 0.30 mm`."""
        value, doubt = mm / MM_IN[self.fine], (uncertainty or 0) / MM_IN[self.fine]
        decimals = max(_decimals(value, 2), min(self.width_decimals, _decimals(value, 3)))
        return _width(value, doubt, is_bound, decimals, self.fine)

    def size(self, fields: Mapping[str, Any], measure: str) -> str:
        """A `measure`, such as "width_max", from the `fields` of a defect. In pixels, if it has no scale."""
        px, mm = (fields.get(column) for column in SIZE_COLUMNS[measure])
        if px is None and mm is None:
            return "unknown" if measure.startswith("width") and fields.get("width_note") else NOTHING
        if measure == "area":
            return f"{px:,.0f} px²" if mm is None else self.area(mm)
        if not measure.startswith("width"):
            return f"{px:,.0f} px" if mm is None else self.length(mm)
        is_bound = bool(fields.get(f"{measure}_is_bound"))
        if mm is None:
            return _width(px or 0, fields.get(f"{measure}_uncertainty_px") or 0, is_bound, 1, "px")
        words = self.width(mm, fields.get(f"{measure}_uncertainty_mm"), is_bound)
        return (
            f"{words} (gauge)" if measure == "width_max" and fields.get("width_origin") == "gauge" else words
        )

    def restated(self, reason: str) -> str:
        """A rule's `reason` for a grade, with its sizes and thresholds in these units."""
        return _STATED_SIZE.sub(self._restate, reason)

    def _restate(self, match: re.Match[str]) -> str:
        numbers, unit, squared = match.groups()
        if (unit in {"in", "ft"}) == (self.fine == "in"):
            return match[0]
        target = self.coarse if unit in {"m", "ft"} else self.fine
        factor = (MM_IN[unit] / MM_IN[target]) ** (2 if squared else 1)
        # A threshold keeps the digits that make it exact, and a measured size no more than it had.
        digits = 3 if "±" in numbers else 4

        def convert(number: re.Match[str]) -> str:
            text = figure(float(number[0]) * factor, digits)
            return text.rstrip("0").rstrip(".") if "." in text else text

        return f"{re.sub(_NUMBER, convert, numbers)} {target}{squared}"


def _width(value: float, doubt: float, is_bound: bool, decimals: int, unit: str) -> str:
    def rounded_up(number: float) -> str:  # so that a bound still holds
        return f"{math.ceil(round(number * 10**decimals, 6)) / 10**decimals:.{decimals}f}"

    if is_bound:
        return f"≤ {rounded_up(value)} {unit}"
    return f"{value:.{decimals}f} ± {rounded_up(doubt)} {unit}" if doubt else f"{value:.{decimals}f} {unit}"


UNITS: dict[str, Units] = {
    "si": Units("mm", "m", (("cm", MM_IN["m"] ** 2), ("m", math.inf)), width_decimals=2),
    "us": Units("in", "ft", (("in", MM_IN["ft"] ** 2), ("ft", math.inf)), width_decimals=3),
}
