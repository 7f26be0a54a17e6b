import pytest
from helpers import save, write_coco
from reports.samples import NAMES, TITLE

import damage_inst
from damage_inst.core.classes import CRACK, REBAR, SPALLING, VOID
from damage_inst.survey.edits import Note
from damage_inst.survey.folder import open_survey
from damage_inst.synthetic import make_scene


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """A graded survey of drawn scenes, whose every name would do harm as markup. Tests only read it."""
    folder = tmp_path_factory.mktemp("survey")
    scenes = [make_scene(seed, 400, 300, [CRACK, SPALLING, REBAR, VOID]) for seed in range(len(NAMES))]
    photos = {save(folder / "photos" / n, s.pixels): s.defects for n, s in zip(NAMES, scenes, strict=True)}
    labels, out = write_coco(folder / "labels.json", photos), folder / "out"
    damage_inst.inspect(out=out, annotations=labels, mm_per_px=0.3, rule="aashto-reinforced", title=TITLE)
    with open_survey(out) as survey:
        finding = survey.state(survey.photos()[0].id).reported[-1]
        survey.apply(Note(finding=finding.id, text='<i>Tap</i> #read("/etc/hosts") $x$ *it*'))
    (folder / "details.yaml").write_text("client: <u>Board</u>\nelements:\n  pier 1: 30 ft\n")
    damage_inst.report(out, details=folder / "details.yaml")
    return out
