"""Tables with a row for each defect: the worst ones, the register, and the changes."""

from collections import Counter
from itertools import groupby

from damage_inst.reports.data import RegisterEntry
from damage_inst.reports.severity import Tone, number_order
from damage_inst.reports.surface_data import Change
from damage_inst.reports.text import blocks
from damage_inst.reports.text.blocks import Block, Cell, Column, Section, badge, class_cell, defect_cell
from damage_inst.reports.text.facts import WORST_SHOWN, Facts
from damage_inst.reports.units import NOTHING

_NUMBER, _CLASS, _GRADE = Column("No.", 6.5), Column("Class", 16), Column("Grade", 13.5)
_WIDTH, _REACH = Column("Max. width", 16.5, True), Column("Length or extent", 9.5, True)
_STATUS = Column("Status", 12.5)
_CHANGE_TONES: dict[str, Tone] = {
    "new": "high",
    "grown": "high",
    "not seen": "middle",
    "gone": "plain",
    "unchanged": "low",
}


def status_cell(entry: RegisterEntry) -> Cell:
    return {"text": entry.status, "flag": entry.status} if entry.status == "unreviewed" else entry.status


def _photos(facts: Facts, entry: RegisterEntry) -> str:
    return blocks.photo_numbers(facts.photo_numbers[name] for name in entry.photos)


def worst_table(facts: Facts) -> Block:
    columns = [
        _NUMBER,
        _CLASS,
        Column("Element", 17),
        _GRADE,
        _WIDTH,
        _REACH,
        _STATUS,
        Column("Shown in", 11),
    ]
    rows = [
        blocks.row(
            defect_cell(entry.defect),
            class_cell(entry.cls),
            entry.element,
            facts.grade_cell(entry),
            facts.width(entry),
            facts.reach(entry),
            status_cell(entry),
            blocks.photo_numbers([facts.photo_numbers[entry.photos[0]]]),
        )
        for entry in facts.worst_first[:WORST_SHOWN]
    ]
    return blocks.table("The worst defects", columns, rows)


def register_table(facts: Facts) -> Block:
    """Every defect, by element and number, with the printed pictures that show it."""
    columns = [
        *(_NUMBER, _CLASS, _GRADE, _WIDTH, _REACH, Column("Area", 11, True)),
        *(_STATUS, Column("Score", 6, True), Column("Shown in", 18)),
    ]
    places = {element: place for place, element in enumerate(facts.elements)}
    ordered = sorted(facts.report.register, key=lambda e: (places[e.element], number_order(e.defect)))
    rows = []
    for element, entries in groupby(ordered, lambda entry: entry.element):
        if facts.elements != [""]:
            rows.append(blocks.spanning("group", facts.element_name(element)))
        for entry in entries:
            rows.append(_register_row(facts, entry))
            if remarks := _remarks(facts, entry):
                rows.append(blocks.spanning("note", remarks))
    return blocks.table("Register of defects", columns, rows)


def _register_row(facts: Facts, entry: RegisterEntry) -> blocks.Row:
    shown = [_photos(facts, entry)]
    if entry.surface in facts.map_numbers:
        shown.append(f"map\N{NO-BREAK SPACE}{facts.map_numbers[entry.surface]}")
    if entry.defect in facts.close_ups:
        shown.append(f"detail\N{NO-BREAK SPACE}{facts.close_ups[entry.defect]}")
    score = facts.score(entry)
    return blocks.row(
        defect_cell(entry.defect),
        class_cell(entry.cls),
        facts.grade_cell(entry),
        facts.width(entry),
        facts.reach(entry),
        facts.size(entry, "area"),
        status_cell(entry),
        "" if score is None else f"{score:.2f}",
        ", ".join(shown),
    )


def _remarks(facts: Facts, entry: RegisterEntry) -> str:
    """What a row can't show: a grade that the rule did not give, and the note."""
    remarks = []
    if entry.grade and (entry.grade.name is None or facts.is_engineers_grade(entry)):
        remarks.append(f"Grade: {facts.grade_reason(entry).rstrip('.')}.")
    if entry.note:
        remarks.append(f"Note: {entry.note}")
    return " ".join(remarks)


def defect_facts(facts: Facts, entry: RegisterEntry) -> list[tuple[str, str]]:
    """All that is known of one defect but its class, grade and note, each after its title."""
    photo, _ = facts.best_view(entry)
    score, change = facts.score(entry), facts.changes.get(entry.defect)
    lines = {
        "Element": entry.element,
        "Max. width": facts.width(entry),
        "Mean width": facts.size(entry, "width_mean"),
        "On the width": str(entry.sizes.get("width_note") or ""),
        "Length": facts.size(entry, "length"),
        "Spacing": facts.size(entry, "spacing"),
        "Extent": "" if entry.cls.slender else facts.size(entry, "extent"),
        "Area": "" if entry.cls.slender else facts.size(entry, "area"),
        "Graded by": facts.grade_reason(entry),
        "Change": f"{change.change}. {facts.units.restated(change.reason)}" if change else "",
        "Score": "" if score is None else f"{score:.2f}",
        f"Photo {facts.photo_numbers[photo.name]}": photo.name,
    }
    return [(title, text) for title, text in lines.items() if text and text != NOTHING]


def changes(facts: Facts) -> Section | None:
    comparison = facts.report.comparison
    if comparison is None:
        return None
    when = f", of {comparison.earlier_date.isoformat()}" if comparison.earlier_date else ""
    kinds = Counter[str](each.change for each in comparison.changes)
    content = [
        blocks.paragraph(
            f"This inspection was compared with “{comparison.earlier_title}”{when}. A defect has grown only "
            "if it differs by more than the uncertainty of measuring. “Not seen” means that the new photos "
            "do not cover it, and not that it is gone."
        ),
        blocks.cards((badge(kind, tone), f"{kinds[kind]:,}", "") for kind, tone in _CHANGE_TONES.items()),
    ]
    columns = [
        *(_NUMBER, _CLASS, Column("Element", 14), Column("Change", 10)),
        *(Column("Max. width before", 16, True), Column("Max. width now", 16, True)),
        *(Column("Length or area before", 11, True), Column("Length or area now", 11, True)),
    ]
    if rows := [_change_row(facts, each) for each in comparison.changes if each.change != "unchanged"]:
        content.append(blocks.table("Changed defects", columns, rows))
    return Section("changes", "Changes since the earlier inspection", content)


def _change_row(facts: Facts, change: Change) -> blocks.Row:
    sizes, is_slender = (change.before, change.after), change.cls.slender
    return blocks.row(
        defect_cell(change.defect),
        class_cell(change.cls),
        change.element,
        badge(change.change, _CHANGE_TONES[change.change]),
        *(facts.units.size(each, "width_max") if is_slender else "" for each in sizes),
        *(facts.units.size(each, "length" if is_slender else "area") for each in sizes),
    )
