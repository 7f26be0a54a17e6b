"""Suggested grades, from rule files like those in `rules/`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from damage_inst.core.classes import class_named, name_key
from damage_inst.core.errors import reading
from damage_inst.io.files import find_bundled, read_yaml

UNDETERMINED = "undetermined"
_MM_PER_UNIT = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "ft": 304.8}
_MEASURES = {
    "width_max": "maximum width",
    "width_mean": "mean width",
    "length": "length",
    "extent": "extent",
    "area": "area",
}


class Grade(NamedTuple):
    name: str
    reason: str


@dataclass(frozen=True)
class Band:
    grade: str
    limit: float = math.inf
    includes_limit: bool = True
    unless: str = ""  # what a photo can't show, and would make it worse

    def holds(self, value: float) -> bool:
        return self.includes_limit if math.isclose(value, self.limit) else value < self.limit


@dataclass(frozen=True)
class Ladder:
    """One class's grades, from the mildest."""

    measure: str
    unit: str
    bands: tuple[Band, ...]

    def grade(self, fields: Mapping[str, Any]) -> Grade | None:
        power = 2 if self.measure == "area" else 1
        millimetres = fields.get(f"{self.measure}_mm" + "2" * (power - 1))
        if millimetres is None:
            return None
        value = millimetres / _MM_PER_UNIT[self.unit] ** power
        index = next(i for i, band in enumerate(self.bands) if band.holds(value))
        if index and fields.get(f"{self.measure}_is_bound"):
            span = f"{self.bands[0].grade} to {self.bands[index].grade}"
            return Grade(
                UNDETERMINED,
                f"{_MEASURES[self.measure]} is at most {value:.3g} {self.unit}, which spans {span}",
            )
        return self.describe(index)

    def describe(self, index: int) -> Grade:
        band, unit = self.bands[index], self.unit + "²" * (self.measure == "area")
        limits = []
        if index:
            below = self.bands[index - 1]
            limits.append(f"{'over' if below.includes_limit else 'from'} {below.limit:g}")
        if math.isfinite(band.limit):
            limits.append(f"{'up to' if band.includes_limit else 'under'} {band.limit:g}")
        reason = f"{_MEASURES[self.measure]} {' '.join(limits)} {unit}" if limits else "present"
        return (
            Grade(f"at least {band.grade}", f"{reason}; worse with {band.unless}")
            if band.unless
            else Grade(band.grade, reason)
        )


@dataclass(frozen=True)
class Rule:
    title: str
    ladders: Mapping[str, Ladder]  # by the `name_key` of a class

    @staticmethod
    def load(name: str | Path) -> "Rule":
        """A built-in rule by name, or a YAML file."""
        path = find_bundled(name, "rules")
        document = read_yaml(path)
        with reading(path):
            if not isinstance(document, dict) or not isinstance(document.get("classes"), dict):
                raise ValueError("a rule needs a `title` and `classes`. Start from a copy of a built-in one.")
            ladders = {
                name_key(class_named(str(n)).name): _ladder(n, each)
                for n, each in document["classes"].items()
            }
            return Rule(str(document.get("title") or path.stem), ladders)

    def grade(self, class_name: str, fields: Mapping[str, Any]) -> Grade | None:
        """The grade for these `defects.csv` fields. None without a scale, or a rule for the class."""
        ladder = self.ladders.get(name_key(class_name))
        return ladder.grade(fields) if ladder else None


def _ladder(name: str, fields: Mapping[str, Any]) -> Ladder:
    rows = fields["grades"]
    unknown = (set(fields) - {"measure", "unit", "grades"}) | (
        {key for row in rows for key in row} - {"grade", "under", "up_to", "unless"}
    )
    if unknown:
        raise ValueError(
            f"{name} has the unknown key {unknown.pop()!r}. A grade has `grade`, `under` or `up_to`, "
            "and `unless`, and its decimals take a point."
        )
    measure, unit = (fields["measure"], fields["unit"]) if len(rows) > 1 else ("extent", "mm")
    if measure not in _MEASURES or unit not in _MM_PER_UNIT:
        raise ValueError(
            f"{name}: `measure` is one of {', '.join(_MEASURES)}, and `unit` of {', '.join(_MM_PER_UNIT)}."
        )
    bands = tuple(
        Band(
            str(row["grade"]),
            float(row.get("under", row.get("up_to", math.inf))),
            "under" not in row,
            str(row.get("unless", "")),
        )
        for row in rows
    )
    limits = [band.limit for band in bands]
    if limits != sorted(set(limits)) or limits[-1] != math.inf:
        raise ValueError(f"{name}: the limits must rise, and the last grade must have none.")
    return Ladder(measure, unit, bands)
