"""The section on quantities."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from damage_inst.core.classes import DamageClass, name_key
from damage_inst.reports.condition_states import STATES, ElementCondition
from damage_inst.reports.data import RegisterEntry
from damage_inst.reports.quantities import Quantity, Total
from damage_inst.reports.severity import severity_of
from damage_inst.reports.text import blocks
from damage_inst.reports.text.blocks import Block, Cell, Column, Section, badge, class_cell, class_name
from damage_inst.reports.text.facts import Facts
from damage_inst.reports.units import MM_IN, column_of, counted

COUNTING_NOTE = (
    "Damage that shows in several photos of one crack map counts once. Where photos overlap and are on no "
    "map together, it counts in each. A spall’s area includes the bars in it, and a crack’s is that of its "
    "outline."
)


def quantities_section(facts: Facts) -> Section:
    by_element = defaultdict(list)
    for each, row in zip(facts.quantities, _rows(facts, facts.quantities), strict=True):
        by_element[each.element].append(row)
    rows = []
    for element in facts.elements:
        if facts.elements != [""]:
            rows.append(blocks.spanning("group", facts.element_name(element)))
        rows += by_element[element] or [blocks.spanning("note", "No findings.")]
    content = [blocks.paragraph("No defect was found, so there is nothing to sum.")]
    if facts.quantities:
        content = [blocks.table("Quantities", _columns(facts), rows), blocks.footnote(COUNTING_NOTE)]
    if facts.conditions:
        content += _condition_states(facts)
    return Section("quantities", "Quantities", content)


def class_totals(facts: Facts) -> Block:
    """The quantities of all elements together."""
    report = facts.report
    groups: dict[tuple[DamageClass, str], list[RegisterEntry]] = defaultdict(list)
    for entry in facts.worst_first:
        groups[entry.cls, entry.grade_name].append(entry)
    ordered = sorted(groups, key=lambda key: report.classes.index(key[0]))
    rows = _rows(facts, [Quantity("", cls, grade, Total.of(groups[cls, grade])) for cls, grade in ordered])
    return blocks.table("All defects by grade", _columns(facts), rows)


def _columns(facts: Facts) -> list[Column]:
    unit = facts.units.coarse
    titles = ("Count", f"Length ({unit})", f"Area ({unit}²)", "Without scale", "Unreviewed")
    return [Column("Class", 16), Column("Grade", 15), *(Column(title, 12, True) for title in titles)]


def _rows(facts: Facts, quantities: Sequence[Quantity]) -> list[blocks.Row]:
    mm, rule = MM_IN[facts.units.coarse], facts.report.rule
    lengths = column_of([each.total.length_mm and each.total.length_mm / mm for each in quantities])
    areas = column_of([each.total.area_mm2 and each.total.area_mm2 / mm**2 for each in quantities])
    ungraded = "no grade" if rule else ""
    return [
        blocks.row(
            class_cell(each.cls),
            badge(each.grade, severity_of(each.grade, each.cls, rule).tone) if each.grade else ungraded,
            f"{each.total.count:,}",
            length,
            area,
            f"{each.total.without_scale:,}" if each.total.without_scale else "",
            f"{each.total.unreviewed:,}" if each.total.unreviewed else "",
        )
        for each, length, area in zip(quantities, lengths, areas, strict=True)
    ]


def _condition_states(facts: Facts) -> list[Block]:
    columns = [
        *(Column("Element, and its defects", 34), Column("Total", 13, True)),
        *(
            Column(state[0].upper() + state[1:], 9 if state.startswith("CS") else 15, True)
            for state in STATES
        ),
    ]
    rows = [row for condition in facts.conditions for row in _condition_rows(facts, condition)]
    foot = facts.units.length(MM_IN["ft"]).replace("1.00", "1")
    return [
        blocks.heading("Elements by condition state"),
        blocks.table("Elements by condition state", columns, rows),
        blocks.footnote(
            "Where defects overlap, the place counts once, at the worst state. In an element measured by "
            f"area, a crack stands for a strip {foot} wide. In one measured by length, a defect takes the "
            f"length that it spans, and at least {foot}. Quantities are rounded up. “At least CS2” counts "
            "as CS2. CS1 is all the rest of the element, including whatever the photos do not show. CS4 "
            "takes a structural review, so only an engineer gives it."
        ),
    ]


def _condition_rows(facts: Facts, condition: ElementCondition) -> list[blocks.Row]:
    def amounts(states: Mapping[str, float], lacking: str) -> list[Cell]:
        return [f"{states[state]:,.10g}" if states.get(state) else lacking for state in STATES]

    size, rule = condition.size, facts.report.rule
    assert rule
    total = f"{size.total:,.10g} {size.unit}"
    rows = [
        blocks.row(
            facts.element_name(condition.element), total, *amounts(condition.states, "0"), kind="total"
        )
    ]
    for cls, states in condition.by_class.items():
        ladder = rule.ladders.get(name_key(cls.name))
        name = f"{class_name(cls)} ({ladder.defect})" if ladder and ladder.defect else class_name(cls)
        rows.append(
            blocks.row({"text": name, "colour": blocks.hex_colour(cls.colour)}, "", *amounts(states, ""))
        )
    if condition.left_out:
        lacking = counted(condition.left_out, "defect")
        rows.append(
            blocks.spanning("note", f"CS1 is overstated: it ignores {lacking} with no scale or no state.")
        )
    return rows
