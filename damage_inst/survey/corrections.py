"""Turning labels that a person made elsewhere into edits.

The survey remembers what each label file held when it last wrote or read it. Only what differs from that
is the person's doing, so reading a file twice changes nothing, and undoes no edit made in between.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from damage_inst.core.classes import DamageClass, class_named
from damage_inst.core.defect import Defect
from damage_inst.core.outline import Outline
from damage_inst.survey.edits import AnyEdit, ChangeClass, Draw, Redraw, Reject, Review
from damage_inst.survey.findings import Finding
from damage_inst.survey.overlap import pair_up
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.stored import Stored


class Label(Stored):
    finding: str
    cls: str
    outline: Outline


class LabelCopy(Stored):
    """What a file outside the store held for one photo, when the survey last wrote or read it."""

    labels: tuple[Label, ...]
    digest: str  # of the file, or of its labels
    edited: bool = False  # it holds a person's work, and is never replaced
    file: str = ""  # its path from the results folder, if it is one of our own LabelMe files


class Drawing(NamedTuple):
    """One outline of a label file."""

    defect: Defect
    outline: Outline


def as_labels(findings: Iterable[Finding]) -> tuple[Label, ...]:
    """`findings`, as a file that is written now would hold them."""
    return tuple(Label(finding=each.id, cls=each.cls.name, outline=each.outline) for each in findings)


def label_copies(survey: Survey, place: str) -> dict[int, LabelCopy]:
    """What the labels at `place` last held, by the id of each photo."""
    rows = survey.database.run("SELECT photo, body FROM label_copies WHERE place = ?", place)
    return {photo: survey.records.parse(LabelCopy, body) for photo, body in rows}


def save_copy(survey: Survey, photo_id: int, place: str, copy: LabelCopy | None) -> None:
    """Remember `copy` as what the labels at `place` hold for one photo, or with None, forget them."""
    if copy is None:
        survey.database.run("DELETE FROM label_copies WHERE photo = ? AND place = ?", photo_id, place)
    else:
        body = copy.model_dump_json()
        survey.database.run("INSERT OR REPLACE INTO label_copies VALUES (?, ?, ?)", photo_id, place, body)


def correct(
    survey: Survey,
    photo_id: int,
    defects: Sequence[Defect],
    classes: Collection[DamageClass],
    before: Sequence[Label] | None,
    origin: str,
) -> tuple[Label, ...]:
    """Make the edits that bring a photo into line with its labels, and mark it as reviewed.

    Args:
        survey: Is changed, so call this in a transaction.
        photo_id: The photo's id.
        defects: The labels as they are now.
        classes: Those that the person labelled. Findings of other classes stay as they are.
        before: The labels as they last were; None if they are new to the survey.
        origin: Names the labels in reports.

    Returns:
        The labels with their findings' ids: the `before` of the next call.
    """
    survey.add_classes(*({*classes, *(defect.cls for defect in defects)} - set(survey.classes)))
    state, known = survey.state(photo_id), survey.classes
    drawings = _distinct(defects, state.photo.file.size)
    if before is None:
        before = as_labels(finding for finding in state.reported if finding.cls in classes)
    standing = {finding.id: finding for finding in state.findings}
    earlier = {label.finding: label for label in before if label.finding in standing}
    ids = _identify(drawings, list(earlier.values()), state, known)

    edits: list[AnyEdit] = []
    unchanged = []
    for index, drawing in enumerate(drawings):
        if index not in ids:
            score = None if drawing.defect.score == 1 else round(drawing.defect.score, 4)
            draw = Draw(photo=photo_id, cls=drawing.defect.cls.name, outline=drawing.outline, score=score)
            [logged] = survey.apply(draw, origin=origin)
            assert isinstance(logged.edit, Draw)
            ids[index] = logged.edit.finding
        elif changes := _changes(drawing, standing[ids[index]], earlier.get(ids[index])):
            edits += changes
        elif (finding := standing[ids[index]]).status == "unreviewed" and not finding.rejected:
            unchanged.append(finding.id)
    deleted = earlier.keys() - ids.values()
    edits += [Reject(finding=each) for each in sorted(deleted) if not standing[each].rejected]
    names = sorted({cls.name for cls in classes} | {each.cls for each in before})
    edits.append(Review(photo=photo_id, classes=tuple(names), confirms=tuple(unchanged)))
    survey.apply(*edits, origin=origin)
    return tuple(
        Label(finding=ids[index], cls=each.defect.cls.name, outline=each.outline)
        for index, each in enumerate(drawings)
    )


def _distinct(defects: Iterable[Defect], size: tuple[int, int]) -> list[Drawing]:
    """The same label twice counts once."""
    drawings = (Drawing(defect, Outline.of(defect, size)) for defect in defects)
    return list({(each.defect.cls, each.outline): each for each in drawings}.values())


def _identify(
    drawings: Sequence[Drawing], earlier: Sequence[Label], state: PhotoState, classes: Sequence[DamageClass]
) -> dict[int, str]:
    """The finding that each drawing is, by its index: one of the `earlier` labels, or else of the photo."""
    ids: dict[int, str] = {}
    in_file = {label.finding for label in earlier}
    others = as_labels(finding for finding in state.findings if finding.id not in in_file)
    # A shape that a person redrew or renamed in the file is still the finding that it was written from.
    for labels, across_classes in ((earlier, True), (others, False)):
        left = [index for index in range(len(drawings)) if index not in ids]
        if not left:
            break
        pairs: Mapping[int, str] = pair_up(
            [drawings[index].defect for index in left],
            [label.outline.to_defect(class_named(label.cls, classes)) for label in labels],
            [label.finding for label in labels],
            across_classes,
        )
        ids |= {left[position]: finding for position, finding in pairs.items()}
    return ids


def _changes(drawing: Drawing, finding: Finding, earlier: Label | None) -> list[AnyEdit]:
    """The edits for what the person did to this one outline."""
    [base] = [earlier] if earlier else as_labels([finding])
    edits: list[AnyEdit] = []
    if drawing.outline not in (base.outline, finding.outline):
        edits.append(Redraw(finding=finding.id, outline=drawing.outline))
    if drawing.defect.cls.name not in (base.cls, finding.cls.name):
        edits.append(ChangeClass(finding=finding.id, cls=drawing.defect.cls.name))
    return edits
