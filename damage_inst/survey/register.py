"""The register: each piece of damage once, under a number that a person can say aloud."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from damage_inst.measure.grades import Rule
from damage_inst.reports.data import RegisterEntry
from damage_inst.survey.findings import Finding
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.defects import group_findings
from damage_inst.survey.surfaces.sighting import Sighting
from damage_inst.survey.surfaces.sizes import leading, united_fields
from damage_inst.survey.surfaces.surface import Surface, surfaces_of
from damage_inst.survey.surfaces.union import Share, shares_of

Number = tuple[str, int]  # ("C", 12) is C12

_STATUSES = ("unreviewed", "confirmed", "edited", "drawn")  # a defect has the last that any finding has


@dataclass(frozen=True)
class Registered:
    """A defect, with what it is made of."""

    entry: RegisterEntry
    surface: Surface
    shares: Sequence[Share]  # in the order of `entry.findings`


@dataclass(frozen=True)
class Register:
    surfaces: Sequence[Surface]  # lone photos too
    defects: Mapping[str, Registered]  # by number

    @property
    def entries(self) -> list[RegisterEntry]:
        return [each.entry for each in self.defects.values()]


def make_register(survey: Survey, states: Sequence[PhotoState]) -> Register:
    """The defects in the measured and placed photos `states`. Those that are new to `survey` get numbers."""
    surfaces, choice = surfaces_of(survey, states), survey.settings.rule
    groups = [(surface, group) for surface in surfaces for group in group_findings(surface)]
    numbers = _numbers(survey, [[each.finding for each in group] for _, group in groups])
    rule = choice.load() if choice else None
    defects = (
        _registered(f"{letter}{serial}", surface, group, rule)
        for (letter, serial), (surface, group) in zip(numbers, groups, strict=True)
    )
    return Register(surfaces, {each.entry.defect: each for each in defects})


def _registered(number: str, surface: Surface, group: Sequence[Sighting], rule: Rule | None) -> Registered:
    shares = shares_of(group)
    lead = leading(shares) if len(shares) > 1 else shares[0]
    fields = united_fields(shares, lead)
    shares = [lead, *(share for share in shares if share is not lead)]
    findings = [share.sighting.finding for share in shares]
    grade = next((each.engineer_grade for each in findings if each.engineer_grade), None)
    if grade:
        fields["grade_origin"] = "engineer"
    elif len(findings) == 1:
        grade = findings[0].grade
    elif rule:
        grade = rule.grade(findings[0].cls.name, fields)
    entry = RegisterEntry(
        defect=number,
        element=lead.sighting.state.element,
        surface=surface.name,
        cls=findings[0].cls,
        photos=tuple(share.sighting.state.photo.name for share in shares),
        findings=tuple(each.id for each in findings),
        sizes=fields,
        grade=grade,
        status=max((each.status for each in findings), key=_STATUSES.index),
        note=" ".join(dict.fromkeys(each.note for each in findings if each.note)),
    )
    return Registered(entry, surface, shares)


def _numbers(survey: Survey, groups: Sequence[Sequence[Finding]]) -> list[Number]:
    """A group keeps the lowest number that its findings have had, unless an earlier group has kept it.

    A number is never given to other damage. It goes with the class, so that its letter stays true.
    """
    run = survey.database.run
    numbers: dict[Number, None] = {}  # a set that keeps its order
    with survey.database.transaction():
        had: dict[tuple[str, str], Number] = {
            (row[0], row[1]): (row[2], row[3]) for row in run("SELECT * FROM defect_numbers")
        }
        last = last_serials(survey)
        for group in groups:
            keys = [(finding.id, finding.cls.name) for finding in group]
            if free := [had[key] for key in keys if key in had and had[key] not in numbers]:
                number = min(free)
            else:
                letter = _letter(keys[0][1])
                last[letter] = last.get(letter, 0) + 1
                number = letter, last[letter]
            if any(had.get(key) != number for key in keys):
                save_number(survey, group, number)
            numbers[number] = None
    return list(numbers)


def last_serials(survey: Survey) -> dict[str, int]:
    """The highest that `survey` has ever given with each letter."""
    return {row[0]: row[1] for row in survey.database.run("SELECT * FROM last_serials")}


def save_number(survey: Survey, findings: Sequence[Finding], number: Number) -> None:
    """Note in `survey` that these `findings` are the defect with this `number`."""
    run = survey.database.run
    for finding in findings:
        run(
            "INSERT OR REPLACE INTO defect_numbers VALUES (?, ?, ?, ?)", finding.id, finding.cls.name, *number
        )
    run(
        "INSERT INTO last_serials VALUES (?, ?) "
        "ON CONFLICT (letter) DO UPDATE SET serial = max(serial, excluded.serial)",
        *number,
    )


def _letter(class_name: str) -> str:
    """Classes that start alike share one series. It is a plain letter, which any drawing can print."""
    plain = unicodedata.normalize("NFKD", class_name)
    return next((letter.upper() for letter in plain if letter.isascii() and letter.isalpha()), "X")
