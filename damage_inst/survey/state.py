"""One photo as it stands now."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from damage_inst.core.classes import DamageClass, in_order
from damage_inst.core.outline import Outline
from damage_inst.measure.scale import Scale
from damage_inst.survey.edits import Decisions, LoggedEdit
from damage_inst.survey.findings import Finding
from damage_inst.survey.photo_job import Job, Reading, ScaleSources
from damage_inst.survey.photos import Photo
from damage_inst.survey.settings import Model


@dataclass(frozen=True)
class PhotoState:
    photo: Photo
    findings: list[Finding]  # rejected and doubtful ones too; by class, then from the largest
    edits: list[LoggedEdit]  # those in force
    decisions: Decisions
    model: Model | None
    sources: ScaleSources
    reading: Reading | None  # None until it is measured, and again once its scale or the method changes

    @property
    def reported(self) -> list[Finding]:
        """The findings that the exports hold."""
        return [finding for finding in self.findings if finding.is_reported]

    @property
    def masked(self) -> list[Outline]:
        """The regions that are not to be inspected. No finding reaches into them."""
        return self.decisions.masked

    @property
    def element(self) -> str:
        """The part of the structure that it shows: as a person set it, from the photo CSV, or its folder."""
        if self.decisions.element is not None:
            return self.decisions.element
        return self.photo.notes.element or "/".join(PurePosixPath(self.photo.name).parent.parts)

    @property
    def scale(self) -> Scale | None:
        return Scale.from_json(self.reading.scale) if self.reading and self.reading.scale else None

    @property
    def looked_for(self) -> list[DamageClass]:
        """The classes that a model or a person has searched the photo for."""
        names = {*self.decisions.reviewed, *(self.model.classes if self.model else ())}
        return in_order(cls for cls in self.decisions.classes if cls.name in names)

    @property
    def reviewed(self) -> list[DamageClass]:
        """The classes whose findings here are all a person's word, with none missing."""
        open_to_doubt = {finding.cls for finding in self.reported if finding.status == "unreviewed"}
        return [c for c in self.looked_for if c.name in self.decisions.reviewed and c not in open_to_doubt]

    @property
    def is_measured(self) -> bool:
        return self.reading is not None and all(finding.measurement for finding in self.reported)

    def measuring_job(self) -> Job:
        """The work that would make it `is_measured`."""
        outlines = [(each.cls, each.outline) for each in self.reported if not each.measurement]
        return Job(self.photo.file, self.sources, outlines, self.reading)

    def finding(self, finding_id: str) -> Finding | None:
        """The finding that has this id, if it stands."""
        return next((finding for finding in self.findings if finding.id == finding_id), None)
