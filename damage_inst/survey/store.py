"""`Survey`: the one object through which a survey is read and changed."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Self

from damage_inst.core.classes import DamageClass, class_named
from damage_inst.core.errors import InputError, reading
from damage_inst.core.outline import Outline
from damage_inst.io.photos import Pixels
from damage_inst.survey.database import Database
from damage_inst.survey.edits import (
    AnyEdit,
    ChangeClass,
    Draw,
    FindingEdit,
    Join,
    LoggedEdit,
    MaskOut,
    Redraw,
    Review,
    Tie,
    Undo,
    in_force,
)
from damage_inst.survey.findings import Finding, Proposal, measurement_key
from damage_inst.survey.overlap import pair_up
from damage_inst.survey.photo_job import Detected, ScaleSources, run_job
from damage_inst.survey.photos import Photo
from damage_inst.survey.records import Records
from damage_inst.survey.replay import decide, standing_findings
from damage_inst.survey.settings import Settings
from damage_inst.survey.state import PhotoState
from damage_inst.survey.ties import check_tie


class Survey:
    """Get one from `open_survey`, and close it. Threads may share it.

    with open_survey("results") as survey:
        photo = survey.photos()[0]
        finding = survey.state(photo.id).findings[0]
        [rejection] = survey.apply(Reject(finding=finding.id))
        survey.undo(rejection.number)
        write_exports(survey)
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.records = Records(database)
        self.folder: Path = database.path.parent

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let another process write to it."""
        self.database.close()

    @property
    def settings(self) -> Settings:
        return self.records.settings() or Settings()

    def configure(self, **changes: object) -> None:
        """Change the fields of `Settings` that are named, and keep the others."""
        with self.database.transaction():
            current = dict(self.settings)
            with reading("A setting"):
                settings = Settings.model_validate(current | changes)
            self.records.save_settings(settings)

    @property
    def classes(self) -> list[DamageClass]:
        """Every class that a model, a label or a person has brought in."""
        return self.records.classes()

    def add_classes(self, *classes: DamageClass) -> None:
        """Add `classes`, or change the colour and slenderness of those that are there."""
        with self.database.transaction():
            self.records.save_classes(classes)

    def photos(self) -> list[Photo]:
        """The photos that the survey covers, by name."""
        present = (photo for photo in self.records.photos() if photo.present)
        return sorted(present, key=lambda photo: (PurePosixPath(photo.name).parts, photo.id))

    def state(self, photo_id: int) -> PhotoState:
        """The photo with its findings, their status, and such measures as are up to date. Reads no pixels."""
        records = self.records
        with self.database.transaction():
            photo, settings, classes = records.photo(photo_id), self.settings, self.classes
            edits = in_force(records.edits(photo_id))
            model = records.model(photo.model) if photo.model else None
            proposals = records.detections(photo_id, model.key)[model.key] if model else []
            read, measurements = records.reading(photo_id), records.measurements(photo_id)
        decisions = decide(edits, classes)
        sources = ScaleSources(
            decisions.scale, photo.notes, settings.marker_mm, settings.mm_per_px, photo.placed_scale
        )
        if read is None or read.stamp != sources.stamp:
            read, measurements = None, {}
        rule = settings.rule.load() if settings.rule else None
        findings: list[Finding] = []
        for finding in standing_findings(proposals, photo.model, decisions):
            measurement = measurements.get(measurement_key(finding.cls, finding.outline))
            if measurement and measurement.on_marker and finding.id not in decisions.findings:
                continue
            findings.append(finding.measured(measurement, rule))
        findings.sort(
            key=lambda each: (classes.index(each.cls), -each.outline.area, each.outline.box, each.id)
        )
        return PhotoState(photo, findings, edits, decisions, model, sources, read)

    def measure(self, photo_id: int, pixels: Pixels | None = None) -> PhotoState:
        """The photo's state, after measuring whatever an edit or a setting has left without measures.

        Args:
            photo_id: The photo's id.
            pixels: The photo, if it is in memory. Otherwise it is read, but only if there is work to do.
        """
        state = self.state(photo_id)
        if state.is_measured:
            return state
        outcome = run_job(state.measuring_job(), pixels)
        self.records.save_measures(photo_id, outcome.reading, outcome.measurements)
        return self.state(photo_id)

    def finding(self, finding_id: str) -> Finding | None:
        """The finding with this id, in whichever photo, if it stands."""
        photo_id = self.records.photo_of(finding_id)
        return None if photo_id is None else self.state(photo_id).finding(finding_id)

    def apply(self, *edits: AnyEdit, origin: str = "") -> list[LoggedEdit]:
        """Append `edits`, all or none. They are on the disk when this returns.

        Args:
            edits: In order. One that names no photo or standing finding raises an `InputError`.
            origin: The labels that they were read from, in the words that reports use.

        Returns:
            Each with its number and time, and with what the survey fills in, such as a drawing's id.
        """
        with self.database.transaction():
            return [self._append(edit, origin, with_previous=place > 0) for place, edit in enumerate(edits)]

    def undo(self, *numbers: int) -> list[LoggedEdit]:
        """Take back the edits with these `numbers`. Undoing what this returns brings them back."""
        return self.apply(*(Undo(number=number) for number in numbers))

    def history(self, photo_id: int | None = None) -> list[LoggedEdit]:
        """Every edit of one photo, or of all, in order. `edits.in_force` leaves out the undone ones."""
        return self.records.edits(photo_id)

    def add_detection(self, photo_id: int, model: str, detected: Sequence[Detected]) -> None:
        """Record what a model saw in a photo. Damage that an earlier model saw keeps its id.

        Args:
            photo_id: The photo's id.
            model: The key of a model in the records.
            detected: What it saw.
        """
        with self.database.transaction():
            photo, classes = self.records.photo(photo_id), self.classes
            earlier = [each for proposals in self.records.detections(photo_id).values() for each in proposals]
            ids = {}
            if earlier:
                ids = pair_up(
                    [each.outline.to_defect(each.cls) for each in detected],
                    [each.outline.to_defect(class_named(each.cls, classes)) for each in earlier],
                    [each.id for each in earlier],
                )
            proposals = [
                Proposal(
                    id=ids.get(index) or self.records.new_id(photo, cls.name, outline),
                    model=model,
                    cls=cls.name,
                    outline=outline,
                    score=score,
                    doubtful=doubtful,
                )
                for index, (cls, outline, score, doubtful) in enumerate(detected)
            ]
            self.records.add_detection(photo_id, model, proposals)

    def _append(self, edit: AnyEdit, origin: str, with_previous: bool) -> LoggedEdit:
        photo = self.records.photo(self._photo_of(edit))
        if isinstance(edit, Draw | Redraw | Join | MaskOut):
            self._check_outline(edit.outline, photo)
        if isinstance(edit, Draw | ChangeClass):
            edit = edit.model_copy(update={"cls": self._class_name(edit.cls)})
        if isinstance(edit, Draw):
            new_id = self.records.new_id(photo, edit.cls, edit.outline, edit.finding)
            edit = edit.model_copy(update={"finding": new_id})
        if isinstance(edit, Tie):
            check_tie(edit, self.state(photo.id), self.state(edit.other))
        if isinstance(edit, Review):
            edit = self._completed_review(edit)
        standing = {each.id: each for each in self.state(photo.id).findings} if edit.subjects else {}
        if missing := [each for each in edit.subjects if each not in standing]:
            raise InputError(f"{missing[0]}: is not among the findings of {photo.name}.")
        proposals = tuple(proposal for each in edit.subjects if (proposal := standing[each].proposal))
        return self.records.add_edit(
            LoggedEdit(
                photo=photo.id,
                time=datetime.now(UTC),
                edit=edit,
                origin=origin,
                with_previous=with_previous,
                model=photo.model,
                proposals=proposals,
            )
        )

    def _photo_of(self, edit: AnyEdit) -> int:
        if isinstance(edit, Undo):
            photo_id, name = self.records.photo_of_edit(edit.number), f"edit {edit.number}"
        elif isinstance(edit, FindingEdit):
            photo_id, name = self.records.photo_of(edit.finding), f"finding {edit.finding}"
        else:
            return edit.photo
        if photo_id is None:
            raise InputError(f"{self.folder}: has no {name}.")
        return photo_id

    def _check_outline(self, outline: Outline, photo: Photo) -> None:
        """An edit is for ever, so one that could not be read back must not get in."""
        with reading(photo.name):
            if outline != Outline.of(outline.to_defect(class_named("any")), photo.file.size):
                raise ValueError("the outline is not one of this photo. Make it with `Outline.of`.")

    def _class_name(self, name: str) -> str:
        """The survey's own name for a class, which is added if it is new."""
        classes = self.classes
        with reading("An edit"):
            cls = class_named(name, classes)
        if cls not in classes:
            self.add_classes(cls)
        return cls.name

    def _completed_review(self, review: Review) -> Review:
        names = tuple(map(self._class_name, review.classes))
        confirms = review.confirms
        if confirms is None:
            reported = self.state(review.photo).reported
            confirms = tuple(f.id for f in reported if f.status == "unreviewed" and f.cls.name in names)
        return Review(photo=review.photo, classes=names, confirms=confirms)
