"""An element's total quantity, divided among AASHTO's condition states. See docs/reporting.md."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from damage_inst.core.classes import CRACK, REBAR, SPALLING, DamageClass, name_key
from damage_inst.measure.grades import UNDETERMINED, Rule
from damage_inst.reports.data import RegisterEntry, Report
from damage_inst.reports.details import ElementSize
from damage_inst.reports.severity import AT_LEAST, CONDITION_STATES, number_order
from damage_inst.reports.surface_data import Shape
from damage_inst.reports.units import MM_IN

if TYPE_CHECKING:
    from shapely import Geometry

STATES = (*CONDITION_STATES, UNDETERMINED)
_WORST_FIRST = ("CS4", "CS3", "CS2", UNDETERMINED, "CS1")
_PRECEDENCE = (REBAR, SPALLING)  # where defects of one state overlap; then other patches, then cracks
_FOOT = MM_IN["ft"]  # the width of the strip that a crack stands for, and the least length of any defect
# For each unit: its millimetres or square millimetres, and the step to which quantities are rounded up.
_UNITS = {"ft": (_FOOT, 1), "ft²": (_FOOT**2, 1), "m": (1e3, 0.01), "m²": (1e6, 0.01), "each": (1, 1)}


@dataclass(frozen=True)
class ElementCondition:
    element: str
    size: ElementSize
    states: Mapping[str, float]  # by `STATES`; they add up to its total
    by_class: Mapping[DamageClass, Mapping[str, float]]  # what each class takes of each state
    left_out: int  # defects that have no scale or no state, so that CS1 is too large


def gives_condition_states(rule: Rule | None) -> bool:
    """Whether all the grades of `rule` are CS1 to CS4."""
    names = {name for ladder in rule.ladders.values() for name in ladder.names} if rule else set()
    return bool(names) and names <= set(CONDITION_STATES)


def condition_states(report: Report) -> list[ElementCondition]:
    """For each element of `report` that has photos, and whose total quantity the details give."""
    if not gives_condition_states(report.rule):
        return []
    entries: dict[str, list[RegisterEntry]] = {photo.element: [] for photo in report.photos}
    for entry in report.register:
        entries.setdefault(entry.element, []).append(entry)
    sizes = report.details.elements
    return [
        _divide(report, element, sizes[element], entries[element])
        for element in sorted(sizes.keys() & entries.keys(), key=number_order)
    ]


def _divide(
    report: Report, element: str, size: ElementSize, entries: Sequence[RegisterEntry]
) -> ElementCondition:
    assert report.rule
    groups: dict[tuple[str, DamageClass], list[RegisterEntry]] = defaultdict(list)
    left_out = 0
    for entry in entries:
        state = entry.grade_name.removeprefix(AT_LEAST)
        if state in STATES:
            groups[state, entry.cls].append(entry)
        elif entry.grade or name_key(entry.cls.name) in report.rule.ladders:
            left_out += 1
    per_unit, step = _UNITS[size.unit]
    remaining, covered = size.total, dict[str, "Geometry"]()
    by_class: dict[DamageClass, dict[str, float]] = defaultdict(dict)
    states = Counter[str]()
    for state, cls in sorted(groups, key=lambda key: (_WORST_FIRST.index(key[0]), _precedence(key[1]))):
        if size.unit == "each":
            amount = 1.0
        else:
            shapes = [(entry, report.layout.shape_mm(entry.defect)) for entry in groups[state, cls]]
            left_out += sum(shape is None for _, shape in shapes)
            amount = _cover([(entry, shape) for entry, shape in shapes if shape], size, covered) / per_unit
        if quantity := min(round(math.ceil(round(amount / step, 3)) * step, 6), remaining):
            by_class[cls][state] = quantity
            states.update({state: quantity})
            remaining = round(remaining - quantity, 6)
    states.update({"CS1": remaining})
    ordered = {cls: by_class[cls] for cls in report.classes if cls in by_class}
    return ElementCondition(element, size, {s: round(states[s], 6) for s in STATES}, ordered, left_out)


def _precedence(cls: DamageClass) -> tuple[int, bool, str]:
    return _PRECEDENCE.index(cls) if cls in _PRECEDENCE else len(_PRECEDENCE), cls == CRACK, cls.name


def _cover(
    defects: Sequence[tuple[RegisterEntry, Shape]], size: ElementSize, covered: dict[str, "Geometry"]
) -> float:
    """Add `defects` to what is `covered` of each surface. Returns how much of that is new."""
    import shapely

    footprints = defaultdict(list)
    for entry, shape in defects:
        footprints[entry.surface].append(_footprint(entry.cls, shape, size))
    added = 0.0
    for surface, parts in footprints.items():
        before = covered.get(surface, shapely.Polygon())
        covered[surface] = shapely.union_all([before, *parts])
        added += covered[surface].area - before.area
    return added


def _footprint(cls: DamageClass, shape: Shape, size: ElementSize) -> "Geometry":
    """What a defect takes up of its element. A length is a box 1 mm high, so that it too is an area."""
    import shapely

    is_line = cls.slender and cls != REBAR and not shape.centrelines.is_empty
    if size.unit.endswith("²"):
        if not is_line:
            return shape.area
        # A strip with square ends is as many square feet as it is feet long, but only if it is smooth.
        course = shapely.simplify(shapely.line_merge(shape.centrelines), _FOOT / 10)
        return shapely.buffer(course, _FOOT / 2, cap_style="flat")
    left, top, right, bottom = shape.area.bounds
    start, end = (left, right) if size.along == "horizontal" else (top, bottom)
    lacking = max(_FOOT - (end - start), 0) / 2
    return shapely.box(start - lacking, 0, end + lacking, 1)
