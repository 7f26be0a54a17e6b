"""The log of edits as a person made it: in steps, each of which is undone and redone whole.

A step is the edits of one call to `Survey.apply`, and goes by the number of the first.
"""

from collections.abc import Sequence
from typing import Any

from damage_inst.core.errors import InputError
from damage_inst.survey import edits
from damage_inst.survey.edits import LoggedEdit, in_force
from damage_inst.survey.store import Survey

_PAGE = 50  # steps
_STARTS_A_STEP = "NOT coalesce(json_extract(body, '$.with_previous'), 0)"
_WORDS = {
    "reject": "Rejected a finding",
    "restore": "Restored a finding",
    "confirm": "Confirmed a finding",
    "redraw": "Changed an outline",
    "change_class": "Changed a class to {cls}",
    "note": "Wrote a note",
    "set_gauge": "Set a gauge reading",
    "set_grade": "Set a grade",
    "join": "Joined two findings",
    "mask_out": "Masked out a region",
    "draw": "Drew a finding of {cls}",
    "review": "Marked the photo as reviewed",
    "set_scale": "Set the scale",
    "set_element": "Set the element",
    "part": "Parted two photos",
    "tie": "Tied two photos",
}


def revision(survey: Survey, photo: int) -> int:
    """Rises with each edit of the photo whose id is `photo`."""
    return int(survey.database.run("SELECT coalesce(max(number), 0) FROM edits WHERE photo = ?", photo)[0][0])


def step(survey: Survey, first: int) -> list[LoggedEdit]:
    """The edits of the step that starts with the number `first`."""
    rows = survey.database.run(
        "SELECT number, body FROM edits WHERE number >= ? AND number < coalesce("
        f"(SELECT min(number) FROM edits WHERE number > ? AND {_STARTS_A_STEP}), 1e18) ORDER BY number",
        first,
        first,
    )
    if not rows or rows[0][0] != first:
        raise InputError(f"There is no edit {first}.")
    return [survey.records.parse(LoggedEdit, body).model_copy(update={"number": n}) for n, body in rows]


def describe(made: Sequence[LoggedEdit]) -> str:
    """A step in a few words."""
    first = made[0]
    if first.origin:
        return f"Read {first.origin}"
    if [logged.edit.kind for logged in made] == ["redraw", "draw"]:
        return "Split a finding"
    words = _WORDS.get(first.edit.kind, "Made an edit").format_map(dict(first.edit))
    photos = len({logged.photo for logged in made})
    return words if photos == 1 or first.edit.kind == "review" else f"{words}, in {photos} photos"


def recent_steps(survey: Survey, photo: int | None, before: int | None) -> dict[str, Any]:
    """A page of steps, latest first: of one `photo` or of all, and with numbers under `before`."""
    rows = survey.database.run(
        f"SELECT number FROM edits WHERE {_STARTS_A_STEP} AND json_extract(body, '$.edit.kind') != 'undo' "
        "AND photo = coalesce(?, photo) AND number < coalesce(?, 1e18) ORDER BY number DESC LIMIT ?",
        photo,
        before,
        _PAGE,
    )
    steps = [step(survey, number) for (number,) in rows]
    standing = {each.number for each in _standing(survey, [made[0] for made in steps])}
    listed = [
        {
            "step": made[0].number,
            "words": describe(made),
            "photo": made[0].photo,
            "finding": getattr(made[0].edit, "finding", None),
            "time": made[0].time.isoformat(),
            "undone": made[0].number not in standing,
        }
        for made in steps
    ]
    return {"steps": listed, "more": len(listed) == _PAGE}


def undo(survey: Survey, made: Sequence[LoggedEdit]) -> None:
    """Take back the step `made`, unless later work rests on it."""
    standing = _standing(survey, made)
    _refuse_if_built_on(made, standing, "Undo that first.")
    numbers = {logged.number for logged in made}
    survey.undo(*(logged.number for logged in standing if logged.number in numbers))


def redo(survey: Survey, made: Sequence[LoggedEdit]) -> None:
    """Bring back the undone step `made`, unless its findings have been worked on since."""
    _refuse_if_built_on(made, _standing(survey, made), "Make this edit afresh.")
    numbers = {logged.number for logged in made}
    log = (logged for photo in {each.photo for each in made} for logged in survey.history(photo))
    survey.undo(
        *(each.number for each in log if isinstance(each.edit, edits.Undo) and each.edit.number in numbers)
    )


def _standing(survey: Survey, among: Sequence[LoggedEdit]) -> list[LoggedEdit]:
    """The edits in force on the photos of those in `among`."""
    return [each for photo in {logged.photo for logged in among} for each in in_force(survey.history(photo))]


def _refuse_if_built_on(made: Sequence[LoggedEdit], standing: Sequence[LoggedEdit], advice: str) -> None:
    """A drawing takes all later edits of its finding with it, and a later outline holds the earlier one."""
    drawn = {each.edit.finding for each in made if isinstance(each.edit, edits.Draw)}
    redrawn = {name for each in made if _sets_outline(each) for name in each.edit.subjects}
    for later in (each for each in standing if each.number > made[-1].number):
        subjects = set(later.edit.subjects) if later.edit.kind != "review" else set()
        if subjects & drawn or (subjects & redrawn and _sets_outline(later)):
            raise InputError(f"That finding has a later edit: “{describe([later])}”. {advice}")


def _sets_outline(logged: LoggedEdit) -> bool:
    return isinstance(logged.edit, edits.Redraw | edits.Join)
