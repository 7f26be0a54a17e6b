"""Overlapping photos make one surface, on which each defect counts once."""

import re
import shutil

import ezdxf
import numpy as np
import pytest
from helpers import rows, save
from survey.toys import mark
from survey.walls import Wall, crack, inspect_labelled, register, scale_csv

import damage_inst
from damage_inst.placing.homography import mapped
from damage_inst.survey.edits import Part, Reject, SetElement, SetGauge, SetGrade, Tie
from damage_inst.survey.exports import write_exports
from damage_inst.survey.folder import open_survey
from damage_inst.survey.neighbours import overlapping, same_defect, why_apart
from damage_inst.survey.surfaces import placement, search

LONG = crack((90, 120), (900, 150))
CENTRES = [(240, 210), (500, 210), (760, 210)]


@pytest.fixture(scope="module")
def wall():
    return Wall(1000, 420, [LONG], [(290, 170)])


@pytest.fixture(scope="module")
def made(wall, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wall")
    labels = wall.photograph(folder / "photos", CENTRES)
    inspect_labelled(labels, folder / "out", photo_csv=scale_csv(folder / "scale.csv", p00=0.5))
    return folder / "out"


@pytest.fixture
def out(made, tmp_path):
    return shutil.copytree(made, tmp_path / "out")


def counts(out):
    return sorted(row["class"] for row in register(out))


def test_each_defect_counts_once_at_the_one_known_scale(wall, made):
    long, spall = register(made)
    assert len(rows(made)) == 5
    assert (long["defect"], spall["defect"]) == ("C1", "S1")
    assert float(long["length_mm"]) == pytest.approx(LONG.length * 0.5, rel=0.03)
    assert float(long["width_max_mm"]) == pytest.approx(2, abs=0.3)
    assert float(spall["area_mm2"]) == pytest.approx(wall.defects[1].area * 0.25, rel=0.04)
    assert sorted(long["photos"].split("; ")) == ["00.jpg", "01.jpg", "02.jpg"]
    assert {row["scale_origin"] for row in rows(made) if row["photo"] == "02.jpg"} == {
        "that of 00.jpg, which is on the same surface"
    }


def test_the_drawing_is_in_millimetres_over_the_mosaic(made):
    drawing = ezdxf.readfile(made / "maps" / "00.dxf")
    space = drawing.modelspace()
    lines = [np.array(line.get_points("xy")) for line in space.query("LWPOLYLINE[layer=='crack']")]
    assert drawing.units == ezdxf.units.MM
    assert sum(np.hypot(*np.diff(line, axis=0).T).sum() for line in lines) == pytest.approx(
        LONG.length / 2, rel=0.03
    )
    assert any(text.dxf.text.startswith("C1 w=") for text in space.query("TEXT"))
    [image] = space.query("IMAGE")
    mosaic = damage_inst.read_photo(made / "maps" / image.image_def.dxf.filename)
    columns, from_bottom = (np.vstack(lines) / image.dxf.u_pixel.x).astype(int).T
    assert np.median(mosaic[-1 - from_bottom, columns]) < 0.6 * np.median(
        mosaic
    )  # the lines lie on the crack


def test_a_second_run_does_no_work_again(out, monkeypatch):
    before = (out / "maps" / "00.jpg").stat().st_mtime_ns, register(out)
    monkeypatch.setattr(search, "find_features", None)
    monkeypatch.setattr(placement, "lay_out", None)
    assert damage_inst.inspect(out=out).reused == 3
    assert ((out / "maps" / "00.jpg").stat().st_mtime_ns, register(out)) == before


def test_an_element_of_one_photo_pays_nothing(site, models, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "find_features", None)
    result = damage_inst.inspect(site / "pier2", out=tmp_path / "out", model=models[0])
    assert (result.surfaces, result.apart) == (0, 0)


def test_rejecting_one_finding_rejects_its_defect_in_every_photo(out):
    finding = next(row["id"] for row in rows(out) if row["class"] == "crack")
    damage_inst.inspect(out=out, reject=[finding])
    assert counts(out) == ["spalling"]
    damage_inst.inspect(out=out, restore=[finding])
    assert [row["defect"] for row in register(out)] == ["C1", "S1"]


def test_a_gauge_and_an_engineer_speak_for_the_whole_defect(out):
    first, _, last = (row["id"] for row in rows(out) if row["class"] == "crack")
    with open_survey(out) as survey:
        assert len(same_defect(survey, first)) == 2
        survey.apply(
            SetGauge(finding=last, width_mm=0.4), SetGrade(finding=first, grade="CS4", reason="Moves.")
        )
        entry = write_exports(survey).register[0]
    assert (entry.sizes["width_max_mm"], entry.grade.name, entry.findings[0]) == (0.4, "CS4", last)


def test_parting_tying_and_undoing(out):
    with open_survey(out) as survey:
        a, b, c = (photo.id for photo in survey.photos())
        matrix = dict(overlapping(survey, b))[c]
        [parting] = survey.apply(Part(photo=c, other=a))  # which meet only through the one between them
        assert len(write_exports(survey).layout.apart) == 1
        survey.undo(parting.number)
        survey.apply(Part(photo=c))
        assert write_exports(survey).layout.apart == [("02.jpg", placement.PARTED)]
        assert why_apart(survey, c) == placement.PARTED
        assert counts(out) == ["crack", "crack", "spalling"]

        here = np.array([(290.0, 40), (380, 50), (380, 260), (290, 250)])
        points = np.hstack([here, mapped(matrix, here)])
        with pytest.raises(damage_inst.InputError, match="Check their order"):
            survey.apply(Tie(photo=b, other=c, points=np.hstack([here, points[[1, 0, 2, 3], 2:]]).tolist()))
        survey.apply(Tie(photo=b, other=c, points=points.tolist()))
        assert not write_exports(survey).layout.apart
    assert [row["defect"] for row in register(out)] == ["C1", "S1"]


def test_photos_of_different_elements_stay_apart(out):
    with open_survey(out) as survey:
        survey.apply(*(SetElement(photo=photo.id, element=photo.name) for photo in survey.photos()))
        write_exports(survey)
    assert len(register(out)) == 5
    assert not list((out / "maps").glob("*.*"))
    assert [bool(row["length_mm"]) for row in register(out) if row["class"] == "crack"] == [
        True,
        False,
        False,
    ]


def test_scales_that_disagree_are_reported(out, tmp_path, caplog):
    damage_inst.inspect(out=out, photo_csv=scale_csv(tmp_path / "scale.csv", p00=0.5, p01=0.5, p02=0.25))
    assert re.search(r"disagree.*02.jpg by -(49|50|51)%", caplog.text)
    assert "scales of its photos disagree" in (out / "report.html").read_text(encoding="utf-8")


def test_a_close_up_gives_the_width_and_takes_the_scale_of_its_overview(tmp_path):
    wall = Wall(1300, 1000, [crack((420, 480), (880, 520), width=5)], seed=3)
    labels = wall.photograph(tmp_path / "photos", [(650, 500)], zoom=0.35, softness=0.4)
    labels |= wall.photograph(tmp_path / "photos", [(650, 500)], zoom=0.75, softness=0.4, seed=1)
    inspect_labelled(labels, tmp_path / "out", photo_csv=scale_csv(tmp_path / "scale.csv", p00=1 / 0.35))
    [defect] = register(tmp_path / "out")
    assert {row["photo"]: row["width_max_is_bound"] for row in rows(tmp_path / "out")}["00.jpg"] == "True"
    assert defect["photos"] == "01.jpg; 00.jpg"
    assert float(defect["width_max_mm"]) == pytest.approx(5, abs=1)


def test_a_rejection_holds_for_a_photo_that_is_added_later(models, tmp_path):
    pixels = Wall(640, 300).pixels
    mark(pixels, "spalling", 280, 60, 50, 40)
    mark(pixels, "spalling", 280, 200, 50, 40)
    mark(pixels, "crack", 100, 140, 440, 4)
    mark(pixels, "crack", 100, 160, 440, 4)  # side by side, and yet two
    save(tmp_path / "photos" / "a.png", pixels[:, :400])
    damage_inst.inspect(tmp_path / "photos", out=tmp_path / "out", model=models[0])
    with open_survey(tmp_path / "out") as survey:
        survey.apply(Reject(finding=rows(tmp_path / "out")[-1]["id"]))
    save(tmp_path / "photos" / "b.png", pixels[:, 240:])
    damage_inst.inspect(tmp_path / "photos", out=tmp_path / "out")
    assert counts(tmp_path / "out") == ["crack", "crack", "spalling"]
    assert float(register(tmp_path / "out")[0]["length_px"]) == pytest.approx(440, abs=6)
