"""How bad a grade is, and which defects come first."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from damage_inst.core.classes import DamageClass, name_key
from damage_inst.measure.grades import UNDETERMINED, Rule
from damage_inst.reports.data import RegisterEntry

Tone = Literal["low", "middle", "high", "plain"]  # green, amber, red and grey
AT_LEAST = "at least "
CONDITION_STATES = ("CS1", "CS2", "CS3", "CS4")


class Severity(NamedTuple):
    level: float  # 0 for the mildest grade of its class, and 1 for the worst that a photo can give
    tone: Tone
    is_serious: bool = False  # it has the worst grade, or a size that may reach it


_UNGRADED = Severity(-1, "plain")
_UNDETERMINED = Severity(0.01, "plain")  # it may be no worse than the mildest


def severity_of(grade: str | None, cls: DamageClass, rule: Rule | None) -> Severity:
    """Of the `grade` that `rule`, or an engineer, gave a defect of class `cls`."""
    if not grade:
        return _UNGRADED
    if grade == UNDETERMINED:
        return _UNDETERMINED
    name, is_floor = grade.removeprefix(AT_LEAST), grade.startswith(AT_LEAST)
    ladder = rule.ladders.get(name_key(cls.name)) if rule else None
    if name in CONDITION_STATES:  # they mean the same in every class, however few of them it has
        level, step = CONDITION_STATES.index(name) / 2, 1 / 2
    elif ladder and name in ladder.names and len(ladder.names) > 1:
        step = 1 / (len(ladder.names) - 1)
        level = ladder.names.index(name) * step
    elif ladder and name in ladder.names:
        level, step = 0.5, 0
    else:  # an engineer's own word, which is worth a reader's attention
        return Severity(0.99, "plain", is_serious=True)
    if level > 0.999:
        return Severity(level, "high", is_serious=True)
    if not is_floor:
        return Severity(level, "middle" if level else "low")
    spans_a_threshold = ladder is not None and any(b.grade == name and not b.unless for b in ladder.bands)
    return Severity(level + 0.02, "middle", is_serious=spans_a_threshold and level + step > 0.999)


def entry_severity(entry: RegisterEntry, rule: Rule | None) -> Severity:
    """Of the grade of `entry`, under `rule`."""
    return severity_of(entry.grade_name, entry.cls, rule)


def worst_first(entries: Iterable[RegisterEntry], rule: Rule | None) -> list[RegisterEntry]:
    """`entries` by their grade under `rule`. Within a grade the classes take turns, each from its largest."""
    turns: Counter[tuple[float, str]] = Counter()
    keyed = []
    for entry in sorted(entries, key=_size, reverse=True):
        level = entry_severity(entry, rule).level
        turns[level, entry.cls.name] += 1
        keyed.append(((-level, turns[level, entry.cls.name], number_order(entry.defect)), entry))
    return [entry for _, entry in sorted(keyed, key=lambda pair: pair[0])]


def _size(entry: RegisterEntry) -> tuple[float, ...]:
    """Millimetres come before pixels, which can't be compared with them."""
    columns = ["area_mm2", "area_px"]
    if entry.cls.slender and not entry.sizes.get("width_max_is_bound"):
        columns = ["width_max_mm", "area_mm2", "width_max_px", "area_px"]
    elif entry.cls.slender:
        columns = ["", "area_mm2", "", "area_px"]
    return tuple(float(entry.sizes.get(column) or 0) for column in columns)


def number_order(text: str) -> list[str | int]:
    """Sorts C2 before C10, and `Span 2` before `Span 10`."""
    return [
        int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", text))
    ]
