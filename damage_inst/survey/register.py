"""The register: each piece of damage once, under a number that a person can say aloud."""

from collections.abc import Sequence
from dataclasses import dataclass

from damage_inst.reports.data import REGISTER_SIZES, RegisterEntry
from damage_inst.survey.findings import Finding
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey

Number = tuple[str, int]  # ("C", 12) is C12


@dataclass(frozen=True)
class Group:
    """The findings of one piece of damage, which are of one class, each with its photo."""

    surface: str
    members: Sequence[tuple[PhotoState, Finding]]


def make_register(survey: Survey, states: Sequence[PhotoState]) -> list[RegisterEntry]:
    """The defects in the measured photos `states`. Those that are new to `survey` get their numbers."""
    groups = group_findings(states)
    numbers = _assign_numbers(survey, groups)
    return [
        _entry(f"{letter}{serial}", group) for (letter, serial), group in zip(numbers, groups, strict=True)
    ]


def group_findings(states: Sequence[PhotoState]) -> list[Group]:
    """Each photo of `states` is a surface of its own, so each finding is a defect."""
    return [Group(state.photo.name, [(state, finding)]) for state in states for finding in state.reported]


def _entry(number: str, group: Group) -> RegisterEntry:
    [(state, finding)] = group.members
    fields = finding.measurement.fields if finding.measurement else {}
    return RegisterEntry(
        defect=number,
        element=state.element,
        surface=group.surface,
        cls=finding.cls,
        photos=(state.photo.name,),
        findings=(finding.id,),
        sizes={column: fields.get(column) for column in REGISTER_SIZES},
        grade=finding.grade,
        status=finding.status,
        note=finding.note,
    )


def _assign_numbers(survey: Survey, groups: Sequence[Group]) -> list[Number]:
    """A group keeps the lowest number that its findings have had, unless an earlier group has kept it.

    A number is never given to other damage. It goes with the class, so that its letter stays true.
    """
    run = survey.database.run
    numbers: dict[Number, None] = {}  # a set that keeps its order
    with survey.database.transaction():
        had: dict[tuple[str, str], Number] = {
            (row[0], row[1]): (row[2], row[3]) for row in run("SELECT * FROM defect_numbers")
        }
        last = {row[0]: row[1] for row in run("SELECT * FROM last_serials")}
        for group in groups:
            keys = [(finding.id, finding.cls.name) for _, finding in group.members]
            if free := [had[key] for key in keys if key in had and had[key] not in numbers]:
                number = min(free)
            else:
                letter = _letter(keys[0][1])
                last[letter] = last.get(letter, 0) + 1
                number = letter, last[letter]
                run("INSERT OR REPLACE INTO last_serials VALUES (?, ?)", *number)
            for key in keys:
                if had.get(key) != number:
                    run("INSERT OR REPLACE INTO defect_numbers VALUES (?, ?, ?, ?)", *key, *number)
            numbers[number] = None
    return list(numbers)


def _letter(class_name: str) -> str:
    """Classes that start alike share one series."""
    return next((letter.upper() for letter in class_name if letter.isalpha()), "X")
