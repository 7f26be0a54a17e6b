"""What the later survey keeps of a comparison, for its report."""

from collections.abc import Sequence
from datetime import date

from damage_inst.core.classes import class_named
from damage_inst.reports.data import RegisterEntry
from damage_inst.reports.surface_data import Change, ChangeKind, Comparison
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import Stored


class _StoredChange(Stored):
    defect: str
    element: str
    cls: str
    change: ChangeKind
    reason: str
    before: dict[str, bool | int | float | str | None]
    is_listed: bool  # whether the later survey had it


class _StoredComparison(Stored):
    earlier_title: str
    earlier_date: date | None
    changes: list[_StoredChange]


def save_comparison(survey: Survey, comparison: Comparison) -> None:
    """Keep `comparison` in `survey`, in place of any earlier one."""
    changes = [
        _StoredChange(
            defect=each.defect,
            element=each.element,
            cls=each.cls.name,
            change=each.change,
            reason=each.reason,
            before=dict(each.before),
            is_listed=bool(each.after),
        )
        for each in comparison.changes
    ]
    stored = _StoredComparison(
        earlier_title=comparison.earlier_title, earlier_date=comparison.earlier_date, changes=changes
    )
    survey.database.run("INSERT OR REPLACE INTO comparison VALUES (1, ?)", stored.model_dump_json())


def load_comparison(survey: Survey, register: Sequence[RegisterEntry]) -> Comparison | None:
    """The one that `survey` keeps, with the sizes in its `register`, and without defects rejected since."""
    rows = survey.database.run("SELECT body FROM comparison")
    if not rows:
        return None
    stored, classes = survey.records.parse(_StoredComparison, rows[0][0]), survey.classes
    sizes = {entry.defect: entry.sizes for entry in register}
    changes = [
        Change(
            each.defect,
            each.element,
            class_named(each.cls, classes),
            each.change,
            each.reason,
            each.before,
            sizes.get(each.defect, {}),
        )
        for each in stored.changes
        if each.defect in sizes or not each.is_listed
    ]
    return Comparison(stored.earlier_title, stored.earlier_date, changes)
