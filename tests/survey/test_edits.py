"""Gauge readings, engineers' grades, joins and masked regions."""

import pytest
from helpers import block, rows

import damage_inst
from damage_inst.core.defect import unite
from damage_inst.core.outline import Outline
from damage_inst.survey.edits import Join, MaskOut, Note, SetGauge, SetGrade
from damage_inst.survey.exports import write_exports
from damage_inst.survey.folder import open_survey


def row_of(out, finding):
    return next(row for row in rows(out) if row["id"] == finding.id)


def test_a_gauge_sets_the_width_and_its_grade_even_with_no_scale_and_an_engineer_overrules(out):
    damage_inst.inspect(out=out, rule="aashto-reinforced")
    with open_survey(out) as survey:
        crack = survey.state(survey.photos()[0].id).findings[0]
        assert crack.grade is None
        survey.apply(SetGauge(finding=crack.id, width_mm=0.5))
        write_exports(survey)
        row = row_of(out, crack)
        assert (float(row["width_max_mm"]), row["grade"], row["status"]) == (0.5, "CS2", "confirmed")
        survey.apply(SetGrade(finding=crack.id, grade="CS4", reason="in the shear zone"))
        write_exports(survey)
        assert row_of(out, crack)["grade"] == "CS4"
        survey.apply(SetGrade(finding=crack.id, grade=None), SetGauge(finding=crack.id, width_mm=None))
        assert survey.finding(crack.id).measurement == crack.measurement


def test_a_masked_region_cuts_the_findings_of_every_model(out, models):
    with open_survey(out) as survey:
        photo = survey.photos()[0]
        survey.apply(MaskOut(photo=photo.id, outline=Outline.of(block(0, 0, 60, 128), photo.file.size)))
        assert [(f.cls.name, f.outline.area) for f in survey.measure(photo.id).findings] == [
            ("crack", 40 * 4),
            ("rebar", 6 * 50),
        ]
        assert len(write_exports(survey).photos[0].masked) == 1
    damage_inst.inspect(out=out, model=models[2])
    with open_survey(out) as survey:
        assert min(finding.outline.box.x0 for finding in survey.state(photo.id).findings) == 60


@pytest.mark.parametrize("model", [0, 1])
def test_a_joined_finding_is_gone_but_not_what_was_said_of_it(out, models, model):
    with open_survey(out) as survey:
        photo = survey.photos()[0]
        crack, _, bar = survey.state(photo.id).findings
        both = Outline.of(unite([crack.defect(), bar.defect()]), photo.file.size)
        survey.apply(Note(finding=bar.id, text="damp"), SetGauge(finding=bar.id, width_mm=2))
        survey.apply(Join(finding=crack.id, other=bar.id, outline=both))
    assert damage_inst.inspect(out=out, model=models[model]).rejected == 0
    with open_survey(out) as survey:
        joined, _spall = survey.state(photo.id).findings
        assert (joined.id, joined.outline, joined.note, joined.gauge_mm) == (crack.id, both, "damp", 2)
