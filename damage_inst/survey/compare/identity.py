"""Which defect of the later survey is which of the earlier one, and the number that it then has."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from damage_inst.placing.layout import Place
from damage_inst.survey.compare.overlaps import Overlap
from damage_inst.survey.register import Number, Register, Registered, last_serials, save_number
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.sighting import Sighting, grown, is_same_damage, near_pairs, size_of
from damage_inst.survey.surfaces.surface import ALONE


@dataclass(frozen=True, eq=False)
class Subject:
    """A defect of either survey, or of both."""

    number: str  # the earlier survey's, if it has one there
    old: Registered | None
    new: Registered | None

    @property
    def latest(self) -> Registered:
        latest = self.new or self.old
        assert latest is not None
        return latest


def identify(
    old: Register,
    new: Register,
    overlaps: Sequence[Overlap],
    old_last: Mapping[str, int],
    new_last: Mapping[str, int],
) -> list[Subject]:
    """Every defect of the registers `old` and `new`, once.

    Args:
        old: The earlier survey's.
        new: The later one's.
        overlaps: Between their photos.
        old_last: The highest serial that the earlier survey has given with each letter.
        new_last: And the later one. A defect that only it has gets a higher one, unless its own is free.
    """
    partners: dict[str, str] = {}
    taken = set()
    for (old_number, new_number), _ in _shared(old, new, overlaps).most_common():
        if new_number not in partners and old_number not in taken:
            partners[new_number] = old_number
            taken.add(old_number)
    last, subjects = Counter(old_last) | Counter(new_last), []
    for number, defect in new.defects.items():
        letter, serial = _parsed(number)
        if partner := partners.get(number):
            subjects.append(Subject(partner, old.defects[partner], defect))
            continue
        if serial <= old_last.get(letter, 0):
            last[letter] = serial = last[letter] + 1
        subjects.append(Subject(f"{letter}{serial}", None, defect))
    return subjects + [
        Subject(number, each, None) for number, each in old.defects.items() if number not in taken
    ]


def carry_numbers(old: Survey, new: Survey, subjects: Sequence[Subject]) -> None:
    """Give the defects of the survey `new` their numbers in `subjects`, and keep all those of `old` taken."""
    with new.database.transaction():
        for letter, serial in last_serials(old).items():
            # A rejected finding must not come back under a number that other damage has now.
            new.database.run("DELETE FROM defect_numbers WHERE letter = ? AND serial <= ?", letter, serial)
            save_number(new, [], (letter, serial))
        for subject in subjects:
            if subject.new:
                save_number(
                    new, [each.sighting.finding for each in subject.new.shares], _parsed(subject.number)
                )


def _parsed(number: str) -> Number:
    letter, serial, _ = re.split(r"(\d+)", number)
    return letter, int(serial)


def _shared(old: Register, new: Register, overlaps: Sequence[Overlap]) -> Counter[tuple[str, str]]:
    """How much each pair of an old and a new defect, by their numbers, have in common."""
    old_numbers, new_numbers = (
        {finding: entry.defect for entry in register.entries for finding in entry.findings}
        for register in (old, new)
    )
    shared: Counter[tuple[str, str]] = Counter()
    for overlap in overlaps:
        place = Place(overlap.matrix, overlap.error)
        before = [Sighting(overlap.old, finding, ALONE) for finding in overlap.old.reported]
        after = [Sighting(overlap.new, finding, place) for finding in overlap.new.reported]
        for i, j in near_pairs(before, after):
            a, b = before[i], after[j]
            if a.finding.cls.name == b.finding.cls.name and is_same_damage(a, b):
                common = size_of(a.body.intersection(grown(b.body, max(a.reach, b.reach))), a.body)
                shared[old_numbers[a.finding.id], new_numbers[b.finding.id]] += round(common) + 1
    return shared
