"""What a rule's YAML file may hold."""

import math
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Measure = Literal["width_max", "width_mean", "length", "extent", "area"]
Unit = Literal["mm", "cm", "m", "in", "ft"]
MEASURE_WORDS = {
    "width_max": "maximum width",
    "width_mean": "mean width",
    "spacing": "map cracking's spacing",
}


class _Written(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class Band(_Written):
    grade: str
    under: float | None = None
    up_to: float | None = None
    unless: str = ""  # what a photo can't show, and would make it worse

    @model_validator(mode="before")
    @classmethod
    def _no_decimal_comma(cls, fields: object) -> object:
        # YAML reads `{up_to: 0,3}` as the limit 0 and the key 3.
        if isinstance(fields, dict) and any(isinstance(key, int) or str(key).isdigit() for key in fields):
            raise ValueError("a limit has a comma in it, and decimals take a point")
        return fields

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.under is not None and self.up_to is not None:
            raise ValueError("give `under` or `up_to`, not both")
        return self

    @property
    def limit(self) -> float:
        return next((limit for limit in (self.under, self.up_to) if limit is not None), math.inf)

    def holds(self, value: float) -> bool:
        return self.under is None if math.isclose(value, self.limit) else value < self.limit


class Bands(_Written):
    """Grades in the order of their limits."""

    unit: Unit | None = None
    bands: list[Band] = Field(alias="grades", min_length=1)

    @model_validator(mode="after")
    def _limits_rise(self) -> Self:
        limits = [band.limit for band in self.bands]
        if limits != sorted(set(limits)) or limits[-1] != math.inf:
            raise ValueError("the limits must rise, and the last grade must have none")
        if len(limits) > 1 and not self.unit:
            raise ValueError("limits need a `unit`")
        return self

    def index(self, value: float) -> int:
        """Which band holds `value`, given in `unit`."""
        return next(index for index, band in enumerate(self.bands) if band.holds(value))

    def unit_of(self, measure: str) -> str:
        return f"{self.unit}²" if measure == "area" else f"{self.unit}"

    def condition(self, index: int, measure: str) -> str:
        """What puts a defect in a band, such as `maximum width from 0.012 up to 0.05 in`."""
        band, limits = self.bands[index], []
        if index:
            below = self.bands[index - 1]
            limits.append(f"{'over' if below.under is None else 'from'} {below.limit:g}")
        if math.isfinite(band.limit):
            limits.append(f"{'up to' if band.under is None else 'under'} {band.limit:g}")
        if not limits:
            return "present"
        return " ".join([MEASURE_WORDS.get(measure, measure), *limits, self.unit_of(measure)])


class Ladder(Bands):
    """One class's grades, from the mildest."""

    measure: Measure | None = None
    defect: str = ""  # its number in the standard
    spacing: Bands | None = None  # for a network of cracks, which gets the worse of its two grades

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.bands) > 1 and not self.measure:
            raise ValueError("limits need a `measure`")
        if self.spacing and not {band.grade for band in self.spacing.bands} <= set(self.names):
            raise ValueError(f"the grades for `spacing` must be among {', '.join(self.names)}")
        return self

    @property
    def names(self) -> list[str]:
        return [band.grade for band in self.bands]

    def describe(self, index: int, reason: str = "") -> tuple[str, str]:
        """The name of a band's grade, and `reason`, or else the band's own condition."""
        band, reason = self.bands[index], reason or self.condition(index, self.measure or "extent")
        if band.unless:
            return f"at least {band.grade}", f"{reason}; worse with {band.unless}"
        return band.grade, reason


class RuleFile(_Written):
    model_config = ConfigDict(extra="ignore")  # people keep a source or a date beside the title

    title: str | None = None
    classes: dict[str, Ladder]
