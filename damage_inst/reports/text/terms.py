"""The report's terms and its grading rule, for a reader who knows neither."""

from damage_inst.core.classes import name_key
from damage_inst.reports.condition_states import gives_condition_states
from damage_inst.reports.severity import severity_of
from damage_inst.reports.text import blocks
from damage_inst.reports.text.blocks import Block, Column, Section, badge, class_cell
from damage_inst.reports.text.facts import Facts

_TERMS = {
    "Defect": "One piece of damage, with a number such as C12 that stands beside it in every picture. "
    "Numbers are never used again, so there may be gaps.",
    "Unreviewed": "A model found it, and no person has checked it. It may not be damage at all.",
    "Confirmed, edited, drawn": "A person accepted the model’s outline, corrected it, or drew it.",
    "Score": "How sure the model is of an unreviewed defect, from 0 to 1. It says nothing of how severe "
    "the damage is, and is not a probability.",
    "Length, extent": "The length of a crack or a bar follows its centreline, branches included. "
    "The extent of a patch is the longest distance across it.",
    "Width, ±": "Measured from the photo’s brightness across the crack, unless it is marked as a gauge "
    "reading. The true width is likely to lie within the amount after ±.",
    "≤, unknown": "After ≤ stands the most that the width can be, where the photo can’t resolve it. "
    "An unknown width could not be measured at all, and needs a gauge.",
    "Scale, px": "Sizes hold for a flat surface at the distance that the scale was taken for. "
    "A photo with no scale gives sizes in pixels (px), which can’t be graded.",
    "Finest crack": "The narrowest crack that a photo could have shown, judged from its scale, sharpness "
    "and exposure. Finer ones may be there. For an element, it is that of its coarsest usable photo.",
}
_GRADE_TERMS = {
    "At least": "The defect has this grade or a worse one. Either its size, give or take the uncertainty, "
    "spans a threshold, or the grade rests on something that no photo shows, such as depth.",
    "Undetermined": "The photo can’t tell the mildest grade from a worse one. "
    "A closer photo or a gauge would settle it.",
}
_STATES = {"CS1 to CS4": "AASHTO’s condition states: good, fair, poor and severe."}


def terms(facts: Facts) -> Section:
    rule = facts.report.rule
    words = _TERMS | (_STATES if gives_condition_states(rule) else {}) | (_GRADE_TERMS if rule else {})
    content = [blocks.definitions(words.items())]
    if rule:
        content.append(blocks.heading("The grading rule"))
        if (table := _rule_table(facts))["rows"]:
            content.append(table)
        advice = f"Grades are suggestions for an engineer to confirm. They follow this rule: {rule.title}."
        content.append(blocks.footnote(advice))
    return Section("terms", "How to read this report", content)


def _rule_table(facts: Facts) -> Block:
    rule = facts.report.rule
    assert rule
    rows = []
    for cls in facts.report.classes:
        if (ladder := rule.ladders.get(name_key(cls.name))) is None:
            continue
        for index, band in enumerate(ladder.bands):
            grade, when = ladder.describe(index)
            if index and ladder.spacing:
                spacings = [i for i, each in enumerate(ladder.spacing.bands) if each.grade == band.grade]
                when = "; or ".join([when, *(ladder.spacing.condition(i, "spacing") for i in spacings)])
            tone = severity_of(grade, cls, rule).tone
            rows.append(
                blocks.row("" if index else class_cell(cls), badge(grade, tone), facts.units.restated(when))
            )
    return blocks.table(
        "The grading rule", [Column("Class", 3), Column("Grade", 3), Column("When", 14)], rows
    )
