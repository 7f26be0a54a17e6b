"""Suggested grades, from rule files like those in `rules/`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import yaml

from damage_inst.core.classes import class_named, name_key
from damage_inst.core.errors import reading
from damage_inst.io.files import find_bundled
from damage_inst.measure.fields import SIZE_COLUMNS
from damage_inst.measure.rule_file import MEASURE_WORDS, Bands, Ladder, RuleFile

UNDETERMINED = "undetermined"
_MM_PER_UNIT = {"mm": 1, "cm": 10, "m": 1000, "in": 25.4, "ft": 304.8}
# The millimetres between which every real defect of a class lies, with room to spare.
_POSSIBLE = {
    "crack": ("width_mean", 0.005, 300),
    "rebar": ("width_mean", 0.5, 250),  # from the wire of a mesh to a bundle of the thickest bars
    "spalling": ("extent", 0.5, 50_000),
    "efflorescence": ("extent", 0.5, 100_000),
    "void": ("extent", 0.05, 10_000),
}


class Grade(NamedTuple):
    name: str | None  # None for a size that no such defect has
    reason: str


class _Span(NamedTuple):
    """The mildest and the worst grade that a size allows, as places in a ladder."""

    mildest: int
    worst: int
    reason: str


@dataclass(frozen=True)
class Rule:
    title: str
    ladders: Mapping[str, Ladder]  # by the `name_key` of a class

    @staticmethod
    def load(name: str | Path) -> "Rule":
        """A built-in rule by name, or a YAML file."""
        path = find_bundled(name, "rules")
        with reading(path):
            return Rule.parse(path.read_text(encoding="utf-8-sig"), str(path))

    @staticmethod
    def parse(text: str, source: str) -> "Rule":
        """The rule in the YAML `text`. `source` names it in errors, and its stem is the default title."""
        with reading(source):
            try:
                document = yaml.safe_load(text)
            except yaml.YAMLError as error:
                raise ValueError(f"is not plain YAML: {error}") from error
            if not isinstance(document, dict) or not isinstance(document.get("classes"), dict):
                raise ValueError("a rule needs a `title` and `classes`. Start from a copy of a built-in one.")
            file = RuleFile.model_validate(document)
            ladders = {name_key(class_named(name).name): ladder for name, ladder in file.classes.items()}
            return Rule(file.title or PurePath(source).stem, ladders)

    def grade(self, class_name: str, fields: Mapping[str, Any]) -> Grade | None:
        """The grade for these `defects.csv` fields. None without a scale, or a rule for the class."""
        ladder = self.ladders.get(name_key(class_name))
        if ladder is None or (span := _by_size(ladder, fields)) is None:
            return None
        if reason := impossible_size(class_name, fields):
            return Grade(None, reason)
        if by_spacing := _by_spacing(ladder, fields):
            span = _worse(span, by_spacing)
        name, reason = _named(ladder, span)
        return Grade(name, f"{reason} (defect {ladder.defect})" if ladder.defect else reason)


def impossible_size(class_name: str, fields: Mapping[str, Any]) -> str | None:
    """A sentence, if these `defects.csv` fields give a size that no defect of the class has."""
    if class_name not in _POSSIBLE:
        return None
    measure, least, most = _POSSIBLE[class_name]
    value = fields.get(SIZE_COLUMNS[measure][1])
    if value is None or least <= value <= most:
        return None
    size = f"{value / 1000:.3g} m" if value >= 1000 else f"{value:.3g} mm"
    return f"no {class_name} is {size} {'across' if measure == 'extent' else 'wide'}: check the photo's scale"


def _by_size(ladder: Ladder, fields: Mapping[str, Any]) -> _Span | None:
    measure = ladder.measure or "extent"
    if span := _span(ladder, measure, fields):
        return span
    if fields.get("width_note") and fields.get("extent_mm") is not None:
        return _Span(0, len(ladder.bands) - 1, f"the width is unknown ({fields['width_note']})")
    return None


def _by_spacing(ladder: Ladder, fields: Mapping[str, Any]) -> _Span | None:
    if not ladder.spacing or (span := _span(ladder.spacing, "spacing", fields)) is None:
        return None
    places = [ladder.names.index(band.grade) for band in ladder.spacing.bands[span.mildest : span.worst + 1]]
    return _Span(min(places), max(places), span.reason)


def _span(bands: Bands, measure: str, fields: Mapping[str, Any]) -> _Span | None:
    """The bands that the size, give or take its uncertainty, reaches into. None if the size is unknown."""
    millimetres = fields.get(SIZE_COLUMNS[measure][1])
    if millimetres is None:
        return None
    power, unit = 2 if measure == "area" else 1, bands.unit_of(measure)
    # A width's own uncertainty includes that of the scale.
    doubt = fields.get(f"{measure}_uncertainty_mm") or millimetres * power * (
        fields.get("scale_uncertainty") or 0
    )
    value, doubt = (size / _MM_PER_UNIT[bands.unit or "mm"] ** power for size in (millimetres, doubt))
    words = MEASURE_WORDS.get(measure, measure)
    if fields.get(f"{measure}_is_bound"):
        span = _Span(0, bands.index(value), f"{words} is at most {value:.3g} {unit}")
    else:
        first, last = bands.index(value - doubt), bands.index(value + doubt)
        span = _Span(first, last, f"{words} is {value:.3g} ± {doubt:.2g} {unit}")
    if span.mildest < span.worst:
        return span
    return span._replace(reason=bands.condition(span.worst, measure))


def _worse(a: _Span, b: _Span) -> _Span:
    if a.mildest >= b.worst:
        return a
    if b.mildest >= a.worst:
        return b
    return _Span(max(a.mildest, b.mildest), max(a.worst, b.worst), f"{a.reason}, and {b.reason}")


def _named(ladder: Ladder, span: _Span) -> tuple[str, str]:
    mildest, worst = ladder.bands[span.mildest], ladder.bands[span.worst]
    if span.mildest < span.worst:
        is_open = span.mildest == 0 and not mildest.unless
        reason = f"{span.reason}, which spans {mildest.grade} to {worst.grade}"
        return UNDETERMINED if is_open else f"at least {mildest.grade}", reason
    return ladder.describe(span.mildest, span.reason)
