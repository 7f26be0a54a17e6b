"""What a person can do to a survey.

To add a kind of edit, write a class like `Note`, list it in `AnyEdit`, and give `Finding` or `Decisions`
a field for what it sets. Storing, undoing and carrying it to a new model then need nothing more.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveFloat, ValidationError

from damage_inst.core.classes import DamageClass, class_named
from damage_inst.core.outline import Outline
from damage_inst.measure.grades import Grade
from damage_inst.measure.scale import Scale
from damage_inst.survey.findings import Finding, Proposal
from damage_inst.survey.stored import Stored


@dataclass
class Decisions:
    """What one photo's edits add up to."""

    classes: Sequence[DamageClass]  # the survey's
    model: str | None = None  # the one whose findings were showing, at the edit that is being applied
    findings: dict[str, Finding] = field(default_factory=dict)  # those that a person has touched, by id
    seen_with: dict[str, str | None] = field(default_factory=dict)  # the model that each of those came with
    reviewed: dict[str, set[str | None]] = field(default_factory=lambda: defaultdict(set))  # class: models
    scale: Scale | None = None
    element: str | None = None
    masked: list[Outline] = field(default_factory=list)  # the regions that are not to be inspected
    joined: set[str] = field(default_factory=set)  # the ids of findings that have become part of another


class Edit(Stored):
    @property
    def subjects(self) -> tuple[str, ...]:
        """The ids of the findings that it decides on. From then on they stay, whatever a new model finds."""
        return ()

    def apply(self, decisions: Decisions) -> None:
        """Make its change to `decisions`."""
        raise NotImplementedError


class FindingEdit(Edit):
    finding: str  # its id

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.finding,)

    def apply(self, decisions: Decisions) -> None:
        if finding := decisions.findings.get(self.finding):  # absent once its drawing has been undone
            decisions.findings[self.finding] = self.changed(finding, decisions)

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        """The `finding` after this edit."""
        raise NotImplementedError


class PhotoEdit(Edit):
    photo: int  # its id


def _confirmed(finding: Finding) -> Finding:
    status = "confirmed" if finding.status == "unreviewed" else finding.status
    return replace(finding, status=status, doubtful=False, rejected=False)


def _edited(finding: Finding) -> Finding:
    status: Literal["drawn", "edited"] = "drawn" if finding.status == "drawn" else "edited"
    return replace(finding, status=status, doubtful=False, rejected=False)


class Reject(FindingEdit):
    """It is false."""

    kind: Literal["reject"] = "reject"

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        return replace(finding, rejected=True)


class Restore(FindingEdit):
    """It is no longer rejected, and has the status that it had before."""

    kind: Literal["restore"] = "restore"

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        return replace(finding, rejected=False)


class Confirm(FindingEdit):
    """It is true, as outlined. This also brings a doubtful finding into the exports."""

    kind: Literal["confirm"] = "confirm"

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        return _confirmed(finding)


class Redraw(FindingEdit):
    kind: Literal["redraw"] = "redraw"
    outline: Outline

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        return replace(_edited(finding), outline=self.outline)


class ChangeClass(FindingEdit):
    kind: Literal["change_class"] = "change_class"
    cls: str  # a name or an alias; an unknown one adds a class

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        return replace(_edited(finding), cls=class_named(self.cls, decisions.classes))


class Note(FindingEdit):
    """Words for the register. They replace any earlier note."""

    kind: Literal["note"] = "note"
    text: str

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        return replace(finding, note=self.text)


class SetGauge(FindingEdit):
    """Its greatest width, as read on site. None goes back to the width that the photo gives."""

    kind: Literal["set_gauge"] = "set_gauge"
    width_mm: PositiveFloat | None

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        return replace(finding if self.width_mm is None else _confirmed(finding), gauge_mm=self.width_mm)


class SetGrade(FindingEdit):
    """An engineer's grade, which comes before the rule's. None goes back to that."""

    kind: Literal["set_grade"] = "set_grade"
    grade: str | None
    reason: str = ""

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        if self.grade is None:
            return replace(finding, engineer_grade=None)
        return replace(_confirmed(finding), engineer_grade=Grade(self.grade, self.reason))


class Join(FindingEdit):
    """It and `other` are one, with this outline. It takes over what a person has said of the other."""

    kind: Literal["join"] = "join"
    other: str  # a finding's id
    outline: Outline

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.finding, self.other

    def changed(self, finding: Finding, decisions: Decisions) -> Finding:
        other = decisions.findings.get(self.other, finding)
        decisions.joined.add(self.other)
        return replace(
            _edited(finding),
            outline=self.outline,
            note="\n".join(dict.fromkeys(filter(None, [finding.note, other.note]))),
            gauge_mm=max(filter(None, [finding.gauge_mm, other.gauge_mm]), default=None),
            engineer_grade=finding.engineer_grade or other.engineer_grade,
        )


class MaskOut(PhotoEdit):
    """A region that is not to be inspected. What lies in it is left out, whichever model finds it."""

    kind: Literal["mask_out"] = "mask_out"
    outline: Outline

    def apply(self, decisions: Decisions) -> None:
        decisions.masked.append(self.outline)


class Draw(PhotoEdit):
    """Damage that no model gave."""

    kind: Literal["draw"] = "draw"
    cls: str  # a name or an alias; an unknown one adds a class
    outline: Outline
    score: float | None = None  # only labels that some other model made have one
    finding: str = ""  # its id, which the survey gives

    def apply(self, decisions: Decisions) -> None:
        cls = class_named(self.cls, decisions.classes)
        decisions.findings[self.finding] = Finding(self.finding, cls, self.outline, "drawn", self.score)
        decisions.seen_with[self.finding] = decisions.model


class Review(PhotoEdit):
    """A person has been over the whole photo for these classes, and it shows no more of them."""

    kind: Literal["review"] = "review"
    classes: tuple[str, ...]
    confirms: tuple[str, ...] | None = None  # ids; the survey fills in all unreviewed ones of those classes

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.confirms or ()

    def apply(self, decisions: Decisions) -> None:
        for finding in self.subjects:
            Confirm(finding=finding).apply(decisions)
        for name in self.classes:
            decisions.reviewed[class_named(name, decisions.classes).name].add(decisions.model)


def _checked_scale(fields: dict[str, Any]) -> dict[str, Any]:
    try:
        return Scale.from_json(fields).to_json()
    except (KeyError, ValidationError) as error:
        raise ValueError("is not what `Scale.to_json` gives") from error


ScaleJson = Annotated[dict[str, Any], AfterValidator(_checked_scale)]


class SetScale(PhotoEdit):
    """The photo's own scale, which comes before every other source. None goes back to those."""

    kind: Literal["set_scale"] = "set_scale"
    scale: ScaleJson | None  # as `Scale.to_json` gives it

    def apply(self, decisions: Decisions) -> None:
        decisions.scale = Scale.from_json(self.scale) if self.scale else None


class SetElement(PhotoEdit):
    """The part of the structure that the photo shows. None goes back to the photo CSV, or its folder."""

    kind: Literal["set_element"] = "set_element"
    element: str | None

    def apply(self, decisions: Decisions) -> None:
        decisions.element = self.element


class Part(PhotoEdit):
    """The two photos show different places. Without `other`, the photo overlaps none."""

    kind: Literal["part"] = "part"
    other: int | None = None  # a photo's id

    def apply(self, decisions: Decisions) -> None:
        """Nothing: surfaces are made from the edits themselves."""


class Tie(PhotoEdit):
    """The two photos show the same points. Two fix a shift, turn and zoom; four or more a slant too."""

    kind: Literal["tie"] = "tie"
    other: int  # a photo's id
    points: tuple[tuple[float, float, float, float], ...] = Field(min_length=2)  # x, y here; x, y in `other`

    def apply(self, decisions: Decisions) -> None:
        """Nothing: as `Part`."""


class Undo(Edit):
    """Takes one edit back, and leaves all others standing. To redo, undo the `Undo`."""

    kind: Literal["undo"] = "undo"
    number: int

    def apply(self, decisions: Decisions) -> None:
        """Nothing: `in_force` leaves its edit out."""


AnyEdit = Annotated[
    Reject
    | Restore
    | Confirm
    | Redraw
    | ChangeClass
    | Note
    | SetGauge
    | SetGrade
    | Join
    | MaskOut
    | Draw
    | Review
    | SetScale
    | SetElement
    | Part
    | Tie
    | Undo,
    Field(discriminator="kind"),
]


class LoggedEdit(Stored):
    """An edit as the survey keeps it."""

    number: int = Field(default=0, exclude=True)  # rises through the whole survey
    photo: int
    time: datetime
    edit: AnyEdit
    origin: str = ""  # the labels that it was read from, if it was
    with_previous: bool = False  # made in one go with the edit before it, as the two halves of a split are
    model: str | None  # the one whose findings were showing
    proposals: tuple[Proposal, ...] = ()  # its subjects, as that or an earlier model gave them


def in_force(log: Sequence[LoggedEdit]) -> list[LoggedEdit]:
    """The edits of `log`, which is in order, less the undone ones and the undoing itself."""
    undone, standing = set(), []
    for logged in reversed(log):
        if logged.number in undone:
            continue
        if isinstance(logged.edit, Undo):
            undone.add(logged.edit.number)
        else:
            standing.append(logged)
    return standing[::-1]
