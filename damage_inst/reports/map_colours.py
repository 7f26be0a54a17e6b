"""The colours of a crack map: by grade where there are grades, and otherwise by width or class."""

from bisect import bisect_right
from collections.abc import Sequence

from damage_inst.core.classes import CRACK
from damage_inst.measure.grades import Rule
from damage_inst.reports.data import RegisterEntry
from damage_inst.reports.severity import entry_severity
from damage_inst.reports.surface_data import Colour

# Told apart by their lightness too, and all of them stand out from grey concrete.
_TONES = {"low": (0, 190, 110), "middle": (255, 190, 0), "high": (225, 25, 25), "plain": (40, 120, 255)}
_WIDTH_LIMITS = (0.3, 1, 3)  # millimetres
_WIDTH_KEYS = (
    (_TONES["low"], "crack under 0.3 mm"),
    (_TONES["middle"], "crack 0.3 to 1 mm"),
    (_TONES["high"], "crack 1 to 3 mm"),
    ((255, 70, 210), "crack 3 mm or more"),
)
_UNRESOLVED = _TONES["plain"], "crack, width not resolved"


def colours_of(
    entries: Sequence[RegisterEntry], rule: Rule | None
) -> tuple[list[Colour], list[tuple[Colour, str]]]:
    """The colour of each of `entries`, which `rule` has graded, and the legend for those."""
    keys = [_key(entry, rule) for entry in entries]
    return [colour for _, colour, _ in keys], [(colour, words) for _, colour, words in sorted(set(keys))]


def _key(entry: RegisterEntry, rule: Rule | None) -> tuple[float, Colour, str]:
    """Its place in the legend, its colour, and the words for that."""
    if entry.grade and entry.grade.name:
        severity = entry_severity(entry, rule)
        return severity.level, _TONES[severity.tone], entry.grade.name
    if entry.cls != CRACK or entry.sizes.get("length_mm") is None:
        return 20, entry.cls.colour, entry.cls.name
    width = entry.sizes.get("width_max_mm")
    band = bisect_right(_WIDTH_LIMITS, float(width or 0))
    if width is None or (band and entry.sizes.get("width_max_is_bound")):
        return 19, *_UNRESOLVED
    return 10 + band, *_WIDTH_KEYS[band]
