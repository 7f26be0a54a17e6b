"""The survey as the plain data that reports take."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from damage_inst.core.classes import in_order
from damage_inst.core.errors import InputError
from damage_inst.reports.data import Report, ReportedFinding, ReportedPhoto
from damage_inst.survey.compare.stored import load_comparison
from damage_inst.survey.register import make_register
from damage_inst.survey.state import PhotoState
from damage_inst.survey.store import Survey
from damage_inst.survey.surfaces.defects import spread_decisions
from damage_inst.survey.surfaces.layout import make_layout
from damage_inst.survey.surfaces.placement import place_photos


def without_folder(message: str, folder: Path) -> str:
    """A report leaves this machine, so its `message` must not say where `folder` is."""
    plain = message.replace(os.path.join(folder, ""), "") if folder.name else message  # noqa: PTH118
    return os.fsencode(plain).decode(errors="replace")


def measured_states(survey: Survey, settled: Mapping[int, PhotoState]) -> tuple[list[PhotoState], list[str]]:
    """The photos of `survey` that can be reported, measured and placed, and why any other file can't be.

    The states in `settled`, by their photo's id, are taken as they are.
    """
    failures, states = survey.records.not_inspected(), []
    for photo in survey.photos():
        if photo.name in failures:
            continue
        try:
            state = settled.get(photo.id) or survey.measure(photo.id)
        except InputError as error:
            failures[photo.name] = without_folder(str(error), photo.file.path.parent)
            continue
        if state.looked_for or state.findings:
            states.append(state)
        else:
            failures[photo.name] = f"{photo.name}: has not been looked at yet. Run the inspection again."
    return spread_decisions(survey, place_photos(survey, states)), list(failures.values())


def make_report(survey: Survey, states: Sequence[PhotoState], failures: Sequence[str]) -> Report:
    """What reports show of `survey`, given the two parts of `measured_states`."""
    settings, registered = survey.settings, make_register(survey, states)
    register = registered.entries
    numbers = {finding: entry.defect for entry in register for finding in entry.findings}
    models = [state.model.title for state in states if state.model]
    labels = [logged.origin for state in states for logged in state.edits if logged.origin]
    classes = {cls for state in states for cls in state.looked_for} | {entry.cls for entry in register}
    return Report(
        title=settings.title,
        source=" and ".join(dict.fromkeys(models + labels)) or "a person's review",
        classes=in_order(classes),
        rule=settings.rule.load() if settings.rule else None,
        photos=[_reported(state, numbers) for state in states],
        register=register,
        failures=failures,
        layout=make_layout(survey, registered),
        comparison=load_comparison(survey, register),
        details=settings.details,
        units=settings.units,
    )


def _reported(state: PhotoState, numbers: Mapping[str, str]) -> ReportedPhoto:
    assert state.reading is not None
    findings = []
    for finding in state.reported:
        assert finding.measurement is not None
        findings.append(
            ReportedFinding(
                id=finding.id,
                defect=numbers[finding.id],
                cls=finding.cls,
                outline=finding.outline,
                score=finding.score,
                status=finding.status,
                grade=finding.grade,
                fields=finding.measurement.fields,
                lines=finding.measurement.lines,
            )
        )
    return ReportedPhoto(
        name=state.photo.name,
        key=state.photo.key,
        path=state.photo.file.path,
        page=state.photo.file.page,
        window=window.box if (window := state.photo.file.window) and state.photo.file.page else None,
        size=state.photo.file.size,
        element=state.element,
        scale=state.scale,
        position=state.reading.position,
        taken=state.reading.taken,
        quality=state.reading.quality,
        remarks=state.reading.remarks,
        looked_for=state.looked_for,
        reviewed=state.reviewed,
        findings=findings,
        rejected=sum(finding.rejected for finding in state.findings),
        masked=state.masked,
    )
