"""The `compare` command's function."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from damage_inst.core.errors import InputError
from damage_inst.io.files import claim_folder
from damage_inst.reports.changes import ORDER, PAGE, PICTURES, write_changes
from damage_inst.reports.severity import number_order
from damage_inst.reports.surface_data import Change, Comparison
from damage_inst.survey.compare.examining import Examined, examine, is_line
from damage_inst.survey.compare.identity import Subject, carry_numbers, identify
from damage_inst.survey.compare.overlaps import find_overlaps
from damage_inst.survey.compare.stored import save_comparison
from damage_inst.survey.compare.verdict import judge
from damage_inst.survey.exports import write_exports
from damage_inst.survey.folder import open_survey
from damage_inst.survey.register import last_serials, make_register
from damage_inst.survey.report import measured_states
from damage_inst.survey.state import PhotoState


@dataclass
class Compared:
    """What `compare` found."""

    page: Path
    changes: Sequence[Change]  # the rows of changes.csv
    unplaced: list[str]  # the later photos that were found in no earlier one
    failures: list[str]  # a sentence for each photo that could not be read

    @property
    def counts(self) -> dict[str, int]:
        """How many defects have each kind of change."""
        counted = Counter(each.change for each in self.changes)
        return {kind: counted[kind] for kind in ORDER}


def compare(old: Path | str, new: Path | str, *, out: Path | str) -> Compared:
    """Find what has changed between two surveys of one structure. See docs/surfaces.md.

    The later survey's defects take their earlier numbers, and its report gains the changes.

    Args:
        old: The earlier survey's results folder. Its photos must still be there.
        new: The later one's.
        out: A folder for `changes.csv` and `changes.html`.
    """
    folder = Path(out).resolve()
    if Path(old).resolve() == Path(new).resolve():
        raise InputError(f"{old}: is given twice. Give the earlier results, and then the later ones.")
    with open_survey(old, write=os.access(old, os.W_OK)) as earlier, open_survey(new) as later:
        (old_states, _), (new_states, _) = measured_states(earlier, {}), measured_states(later, {})
        then, now = _first_taken(old_states), _first_taken(new_states)
        if then and now and now.date() < then.date():
            raise InputError(
                f"{old}: was photographed on {then:%Y-%m-%d}, after {new} on {now:%Y-%m-%d}. "
                "Give the earlier results first."
            )
        before, after = make_register(earlier, old_states), make_register(later, new_states)
        overlaps = find_overlaps(earlier, later, before.surfaces, new_states)
        if not overlaps:
            raise InputError(
                f"{new}: none of its photos was found in those of {old}. Are both of one structure? "
                "Concrete that has been coated since can't be recognised."
            )
        claim_folder(folder, "compare")
        for stale in (folder / PICTURES).glob("*.jpg"):
            stale.unlink()
        subjects = identify(before, after, overlaps, last_serials(earlier), last_serials(later))
        examined = examine(subjects, overlaps, folder)
        changes = [_change(subject, examined) for subject in subjects]
        changes.sort(key=lambda each: (ORDER.index(each.change), number_order(each.defect)))
        comparison = Comparison(earlier.settings.title, then.date() if then else None, changes)
        placed = {overlap.new.photo.id for overlap in overlaps}
        unplaced = [state.photo.name for state in new_states if state.photo.id not in placed]
        write_changes(
            folder, comparison, later.settings.title, later.settings.units, examined.pictured, unplaced
        )
        with later.database.transaction():
            carry_numbers(earlier, later, subjects)
            save_comparison(later, comparison)
        write_exports(later)
    return Compared(Path(out, PAGE), changes, unplaced, list(examined.failures))


def _first_taken(states: Sequence[PhotoState]) -> datetime | None:
    return min((each.reading.taken for each in states if each.reading and each.reading.taken), default=None)


def _change(subject: Subject, examined: Examined) -> Change:
    old, new = (examined.sides.get((subject.number, is_new)) for is_new in (False, True))
    kind, reason = judge(old, new, is_line(subject.latest))
    before, after = (defect.entry.sizes if defect else {} for defect in (subject.old, subject.new))
    return Change(
        subject.number, subject.latest.entry.element, subject.latest.entry.cls, kind, reason, before, after
    )
