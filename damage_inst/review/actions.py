"""What the page may ask for on one photo. Each action comes to a few edits, which are undone together.

To add one, write a class like `Annotate`, and list it in `Action`.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from damage_inst.core.classes import IGNORED, DamageClass, find_class
from damage_inst.core.defect import Defect, paint, unite
from damage_inst.core.errors import InputError
from damage_inst.core.outline import Outline
from damage_inst.review import cutting
from damage_inst.review.messages import Id, Message, Millimetres, Name, Point, Words
from damage_inst.review.scales import rectangle_scale, ruler_scale
from damage_inst.review.shapes import Canvas, Shape
from damage_inst.survey import edits
from damage_inst.survey.edits import AnyEdit
from damage_inst.survey.findings import Finding
from damage_inst.survey.neighbours import same_defect
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey


@dataclass(frozen=True)
class Target:
    """The photo that an action is made on, as it stands."""

    survey: Survey
    state: PhotoState
    canvas: Canvas

    @property
    def id(self) -> int:
        return self.state.photo.id

    def finding(self, finding_id: str) -> Finding:
        if finding := self.state.finding(finding_id):
            return finding
        raise InputError(f"{finding_id}: is no longer among the findings of {self.state.photo.name}.")

    def whole_defect(self, finding_id: str) -> list[str]:
        """The ids of a finding and of those that show the same damage in other photos."""
        return [self.finding(finding_id).id, *(other for _, other in same_defect(self.survey, finding_id))]

    def cls(self, name: str) -> DamageClass:
        if cls := find_class(name, self.state.decisions.classes):
            return cls
        raise InputError(f"There is no class {name}. Add it first.")

    def drawn(self, shape: Shape, cls: DamageClass) -> Defect:
        if defect := shape.mask(self.canvas, cls):
            return defect
        raise InputError("That covers nothing of the photo.")

    def outline(self, defect: Defect) -> Outline:
        return Outline.of(defect, self.state.photo.file.size)


class Decide(Message):
    kind: Literal["confirm", "reject"]
    finding: Name

    def edits(self, target: Target) -> list[AnyEdit]:
        ids = target.whole_defect(self.finding)
        if self.kind == "confirm":
            return [edits.Confirm(finding=each) for each in ids]
        return [edits.Reject(finding=each) for each in ids]


class Reclass(Message):
    kind: Literal["reclass"]
    finding: Name
    cls: Name

    def edits(self, target: Target) -> list[AnyEdit]:
        name = target.cls(self.cls).name
        return [edits.ChangeClass(finding=each, cls=name) for each in target.whole_defect(self.finding)]


class Annotate(Message):
    kind: Literal["note"]
    finding: Name
    text: Words

    def edits(self, target: Target) -> list[AnyEdit]:
        return [edits.Note(finding=each, text=self.text) for each in target.whole_defect(self.finding)]


class ReadGauge(Message):
    kind: Literal["gauge"]
    finding: Name
    width_mm: Millimetres | None

    def edits(self, target: Target) -> list[AnyEdit]:
        ids = target.whole_defect(self.finding)
        return [edits.SetGauge(finding=each, width_mm=self.width_mm) for each in ids]


class Regrade(Message):
    kind: Literal["grade"]
    finding: Name
    grade: Name | None
    reason: Words = ""

    def edits(self, target: Target) -> list[AnyEdit]:
        if self.grade and not self.reason:
            raise InputError("Give the reason for the grade. The report prints it.")
        ids = target.whole_defect(self.finding)
        return [edits.SetGrade(finding=each, grade=self.grade, reason=self.reason) for each in ids]


class DrawNew(Message):
    kind: Literal["draw"]
    cls: Name
    shape: Shape

    def edits(self, target: Target) -> list[AnyEdit]:
        defect = target.drawn(self.shape, target.cls(self.cls))
        masked = paint((region.to_defect(IGNORED) for region in target.state.masked), defect.box)
        if masked[defect.mask].all():
            raise InputError("That lies in a region that is masked out.")
        return [edits.Draw(photo=target.id, cls=defect.cls.name, outline=target.outline(defect))]


class Mend(Message):
    kind: Literal["add", "remove"]
    finding: Name
    shape: Shape

    def edits(self, target: Target) -> list[AnyEdit]:
        before = target.finding(self.finding).defect()
        drawn = target.drawn(self.shape, before.cls)
        after = unite([before, drawn]) if self.kind == "add" else cutting.without(before, drawn)
        if after is None:
            return [edits.Reject(finding=self.finding)]
        if after.area == before.area:
            return []
        return [edits.Redraw(finding=self.finding, outline=target.outline(after))]


class Cut(Message):
    """A split keeps both parts, and a trim the larger. That keeps the id, and what was said of it."""

    kind: Literal["split", "trim"]
    finding: Name
    line: tuple[Point, Point]

    def edits(self, target: Target) -> list[AnyEdit]:
        larger, smaller = cutting.split(target.finding(self.finding).defect(), np.array(self.line))
        kept = edits.Redraw(finding=self.finding, outline=target.outline(larger))
        if self.kind == "trim":
            return [kept]
        return [kept, edits.Draw(photo=target.id, cls=smaller.cls.name, outline=target.outline(smaller))]


class Join(Message):
    kind: Literal["join"]
    finding: Name
    other: Name

    def edits(self, target: Target) -> list[AnyEdit]:
        if self.other == self.finding:
            raise InputError("Pick another finding to join this one to.")
        own, other = (target.finding(each).defect() for each in (self.finding, self.other))
        outline = target.outline(cutting.joined(own, other, target.canvas))
        return [edits.Join(finding=self.finding, other=self.other, outline=outline)]


class MaskOut(Message):
    kind: Literal["mask"]
    shape: Shape

    def edits(self, target: Target) -> list[AnyEdit]:
        return [edits.MaskOut(photo=target.id, outline=target.outline(target.drawn(self.shape, IGNORED)))]


class Review(Message):
    kind: Literal["review"]
    classes: list[Name] = Field(min_length=1, max_length=1000)

    def edits(self, target: Target) -> list[AnyEdit]:
        classes = [target.cls(name) for name in self.classes]
        open_ones = (f.id for f in target.state.reported if f.status == "unreviewed" and f.cls in classes)
        elsewhere = {other for each in open_ones for other in target.whole_defect(each)[1:]}
        review = edits.Review(photo=target.id, classes=tuple(cls.name for cls in classes))
        return [review, *(edits.Confirm(finding=other) for other in sorted(elsewhere))]


class Ruler(Message):
    kind: Literal["ruler"]
    points: tuple[Point, Point]
    sides_mm: tuple[Millimetres]
    slip: float = Field(gt=0)  # pixels by which a click may be off

    def edits(self, target: Target) -> list[AnyEdit]:
        scale = ruler_scale(np.array(self.points), *self.sides_mm, self.slip)
        return [edits.SetScale(photo=target.id, scale=scale.to_json())]


class Rectangle(Message):
    kind: Literal["rectangle"]
    points: tuple[Point, Point, Point, Point]
    sides_mm: tuple[Millimetres, Millimetres]
    slip: float = Field(gt=0)

    def edits(self, target: Target) -> list[AnyEdit]:
        scale = rectangle_scale(np.array(self.points), *self.sides_mm, self.slip)
        return [edits.SetScale(photo=target.id, scale=scale.to_json())]


class ClearScale(Message):
    kind: Literal["clear_scale"]

    def edits(self, target: Target) -> list[AnyEdit]:
        return [edits.SetScale(photo=target.id, scale=None)]


class SetElements(Message):
    kind: Literal["elements"]
    photos: list[Id]
    element: Name | None

    def edits(self, target: Target) -> list[AnyEdit]:
        return [edits.SetElement(photo=photo, element=self.element) for photo in self.photos]


class Part(Message):
    kind: Literal["part"]
    other: Id

    def edits(self, target: Target) -> list[AnyEdit]:
        return [edits.Part(photo=target.id, other=target.survey.records.photo(self.other).id)]


class Tie(Message):
    kind: Literal["tie"]
    other: Id
    pairs: list[tuple[Point, Point]] = Field(min_length=2, max_length=200)  # here, and in the other photo

    def edits(self, target: Target) -> list[AnyEdit]:
        if target.survey.state(self.other).element != target.state.element:
            raise InputError("Only photos of one element can be tied. Give both the same element first.")
        points = tuple((*here, *there) for here, there in self.pairs)
        return [edits.Tie(photo=target.id, other=self.other, points=points)]


Action = Annotated[
    Decide
    | Reclass
    | Annotate
    | ReadGauge
    | Regrade
    | DrawNew
    | Mend
    | Cut
    | Join
    | MaskOut
    | Review
    | Ruler
    | Rectangle
    | ClearScale
    | SetElements
    | Part
    | Tie,
    Field(discriminator="kind"),
]
