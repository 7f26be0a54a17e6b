"""A finding, from what a model proposed to what stands after a person's edits."""

import json
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect
from damage_inst.core.outline import Outline
from damage_inst.measure.fields import Fields, measured_fields
from damage_inst.measure.grades import Grade, Rule
from damage_inst.measure.measures import Measures
from damage_inst.reports.data import Lines
from damage_inst.survey.stored import Stored

Status = Literal["unreviewed", "confirmed", "edited", "drawn"]

_CENTRELINE_TOLERANCE = 0.25  # pixels
_PROFILE_POINTS = 200  # about as many as a chart can show


class Proposal(Stored):
    """A finding as a model gave it. It is never altered."""

    id: str
    model: str  # its key
    cls: str
    outline: Outline
    score: float | None
    doubtful: bool = False  # below the reporting line, for a person to look through


class Measurement(Stored):
    """What was measured on one outline, at its photo's scale."""

    fields: dict[str, bool | int | float | str | None]  # by the columns of defects.csv; read with `get`
    packed_lines: str = "[[], []]"  # JSON, because most readers never look at them
    on_marker: bool = False  # it is only the pattern of the printed marker

    @staticmethod
    def of(measures: Measures, on_marker: bool) -> "Measurement":
        """`measures`, with their lines thinned to what drawings need."""
        centrelines = [
            cv2.approxPolyDP(line.astype(np.float32), _CENTRELINE_TOLERANCE, False)[:, 0].astype(float)
            for line in measures.centrelines
        ]
        step = sum(map(len, measures.profile)) // _PROFILE_POINTS + 1
        lines = (
            [line.round(2).tolist() for line in centrelines],
            [branch[::step].round(3).tolist() for branch in measures.profile],
        )
        packed = json.dumps(lines, separators=(",", ":"))
        fields: Fields = measured_fields(measures)
        return Measurement(fields=dict(fields), packed_lines=packed, on_marker=on_marker)

    def lines(self) -> Lines:
        centrelines, profile = json.loads(self.packed_lines)
        return Lines(
            [np.reshape(line, (-1, 2)) for line in centrelines],
            [np.reshape(each, (-1, 2)) for each in profile],
        )


@dataclass(frozen=True)
class Finding:
    """An outline in one photo, as it stands now."""

    id: str
    cls: DamageClass
    outline: Outline
    status: Status
    score: float | None = None
    doubtful: bool = False
    rejected: bool = False
    note: str = ""
    gauge_mm: float | None = None  # its greatest width, as a person read it on site
    engineer_grade: Grade | None = None
    proposal: Proposal | None = None  # what it began as; None if a person drew it
    measurement: Measurement | None = None  # None until `Survey.measure` has seen this outline
    grade: Grade | None = None

    @property
    def is_reported(self) -> bool:
        """Whether the exports hold it."""
        return not (self.rejected or self.doubtful)

    @property
    def graded_by_engineer(self) -> bool:
        return self.engineer_grade is not None

    def measured(self, measurement: Measurement | None, rule: Rule | None) -> "Finding":
        """With its `measurement` and its grade by `rule`. A gauge and an engineer come before those."""
        if measurement is None:
            return replace(self, grade=self.engineer_grade)
        said = _gauged(measurement.fields, self.gauge_mm) if self.gauge_mm else {}
        if self.engineer_grade:
            said["grade_origin"] = "engineer"
        if said:
            measurement = measurement.model_copy(update={"fields": measurement.fields | said})
        by_rule = rule.grade(self.cls.name, measurement.fields) if rule else None
        return replace(self, measurement=measurement, grade=self.engineer_grade or by_rule)

    def defect(self) -> Defect:
        """Its mask."""
        return self.outline.to_defect(self.cls, 1.0 if self.score is None else self.score)


def _gauged(fields: Fields, width_mm: float) -> Fields:
    """The `fields` that a gauge reading changes."""
    changes: Fields = {
        "width_origin": "gauge",
        "width_max_mm": width_mm,
        "width_max_is_bound": False,
        "width_max_uncertainty_mm": None,
    }
    mean = fields.get("width_mean_mm")
    if isinstance(mean, int | float) and mean > width_mm:
        changes |= {"width_mean_mm": width_mm, "width_mean_is_bound": True, "width_mean_uncertainty_mm": None}
    return changes


def measurement_key(cls: DamageClass, outline: Outline) -> str:
    """Within a photo, findings with the same key have the same measures."""
    return f"{outline.digest} {cls.name} {'slender' if cls.slender else 'patch'}"
