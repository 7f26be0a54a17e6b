"""One photo as the page shows it. Every figure is worked out and worded here, and none in the page."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from damage_inst.core.classes import IGNORED, DamageClass, name_key
from damage_inst.core.outline import Outline
from damage_inst.measure.grades import Rule
from damage_inst.reports.severity import CONDITION_STATES
from damage_inst.reports.units import NOTHING, UNITS, Units
from damage_inst.survey.edits import MaskOut
from damage_inst.survey.findings import Finding
from damage_inst.survey.neighbours import overlapping, why_apart
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey

Json = dict[str, Any]

_SIZES = {
    "width_max": "Widest",
    "width_mean": "Mean width",
    "length": "Length",
    "extent": "Across",
    "area": "Area",
}


def units_of(survey: Survey) -> Units:
    """Those of the survey's report."""
    return UNITS[survey.settings.units]


def photo_view(survey: Survey, state: PhotoState) -> Json:
    """The photo of `state`, with its findings and its place among the others."""
    photo, scale, units = state.photo, state.scale, units_of(survey)
    numbers = _defect_numbers(survey, photo.id)
    masks = [each for each in state.edits if isinstance(each.edit, MaskOut)]
    return {
        "id": photo.id,
        "scale": f"{scale.mm_per_px:.3g} mm a pixel, from {scale.origin}" if scale else None,
        "ownScale": state.decisions.scale is not None,
        "remarks": _remarks(state),
        "findings": [
            _finding_view(each, numbers.get((each.id, each.cls.name)), units) for each in state.findings
        ],
        "masks": [
            {"step": logged.number, "outline": outline_path(region), "box": region.box}
            for logged, region in zip(masks, state.masked, strict=True)
        ],
        "overlaps": [other for other, _ in overlapping(survey, photo.id)],
        "apart": why_apart(survey, photo.id),
    }


def class_views(classes: Sequence[DamageClass], rule: Rule | None) -> list[Json]:
    """Each class, with the grades that an engineer is offered for it."""
    return [
        {
            "name": cls.name,
            "colour": cls.to_json()["color"],
            "slender": cls.slender,
            "grades": _grades(cls, rule),
        }
        for cls in classes
    ]


def _remarks(state: PhotoState) -> list[str]:
    if state.reading is None:
        return []
    faults = ", ".join(state.reading.quality.faults) if state.reading.quality else ""
    return [*state.reading.remarks, *([f"Cracks may not show here: {faults}."] if faults else [])]


def _grades(cls: DamageClass, rule: Rule | None) -> Sequence[str]:
    ladder = rule.ladders.get(name_key(cls.name)) if rule else None
    # No photo gives the worst condition state, so no rule has it, but an engineer may.
    return ladder.names if ladder and not set(ladder.names) <= set(CONDITION_STATES) else CONDITION_STATES


@lru_cache(maxsize=512)
def outline_path(outline: Outline) -> str:
    """SVG path data along the very edges of its pixels, so that a person sees what is stored."""
    return "".join(f"M{_numbers(ring)}Z" for ring in outline.to_defect(IGNORED).outlines)


def _numbers(points: Any) -> str:
    return " ".join(map(str, points.ravel().tolist()))


def _finding_view(finding: Finding, number: str | None, units: Units) -> Json:
    grade = finding.grade
    reason = grade and (grade.reason if finding.graded_by_engineer else units.restated(grade.reason))
    view: Json = {
        "id": finding.id,
        "number": number,
        "cls": finding.cls.name,
        "status": "rejected" if finding.rejected else "doubtful" if finding.doubtful else finding.status,
        "score": finding.score,
        "outline": outline_path(finding.outline),
        "box": finding.outline.box,
        "note": finding.note,
        "gauge": finding.gauge_mm,
        "grade": {"name": grade.name, "reason": reason} if grade else None,
        "byEngineer": finding.graded_by_engineer,
        "sizes": [],
    }
    if finding.measurement:
        fields, lines = finding.measurement.fields, finding.measurement.lines()
        view["sizes"] = _size_rows(fields, finding.cls, units)
        view["widthNote"] = fields.get("width_note")
        view["profile"] = [branch.tolist() for branch in lines.profile]
        view["unit"] = "px" if fields.get("length_mm") is None else "mm"
        if fields.get("widest_x") is not None:
            view["widest"] = fields["widest_x"], fields["widest_y"]
    return view


def _size_rows(fields: Mapping[str, Any], cls: DamageClass, units: Units) -> list[tuple[str, str]]:
    sizes = (size for size in _SIZES if size != "extent" or not cls.slender)
    return [(_SIZES[size], words) for size in sizes if (words := units.size(fields, size)) != NOTHING]


def _defect_numbers(survey: Survey, photo: int) -> dict[tuple[str, str], str]:
    """By a finding's id and class. One that no export has held yet has none."""
    rows = survey.database.run(
        "SELECT finding, class, letter || serial FROM defect_numbers JOIN finding_ids ON id = finding "
        "WHERE photo = ?",
        photo,
    )
    return {(finding, cls): number for finding, cls, number in rows}
