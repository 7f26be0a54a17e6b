"""What users stored with the first release opens whole. `make_fixtures.py` made it, with that release."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import grain, rows, save

import damage_inst
from damage_inst import InputError, inspect
from damage_inst.survey import photo_job
from damage_inst.survey.folder import open_survey
from damage_inst.survey.reviewed import reviewed_dataset

KEPT = ("photo", "id", "class", "score", "area_px", "area_mm2", "element", "mm_per_px", "scale_origin")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("stored.zip"), tmp_path)
    monkeypatch.setattr(photo_job, "_detect", lambda *_: [])
    return tmp_path


def kept(out):
    return [{column: row[column] for column in KEPT} for row in rows(out)]


@pytest.mark.parametrize("moved", [False, True])
def test_results_keep_their_ids_scales_rule_title_and_rejections(stored, moved):
    out, photos = stored / "plain", stored / "photos"
    (out / "labelme" / "pier 1" / "b.json").unlink()
    before, rejected = kept(out), (out / "rejected.txt").read_text().strip()
    if moved:
        photos = photos.rename(stored / "elsewhere")
    assert inspect(photos, out=out).rejected == 1
    assert kept(out) == before and all("AASHTO" in row["grade_rule"] for row in rows(out))
    assert "<h1>A &amp; B</h1>" in (out / "report.html").read_text()
    assert sorted(path.suffix for path in (out / "photos").iterdir()) == [".jpg"] * 3 + [".js"] * 3
    inspect(out=out, restore=rejected)
    [restored] = (row for row in rows(out) if row["id"] == rejected)
    assert (restored["element"], restored["mm_per_px"]) == ("Span 2", "0.5")


def test_an_edited_labelme_file_becomes_edits(stored):
    out = stored / "plain"
    file, before = out / "labelme" / "pier 1" / "b.json", kept(out)
    saved = file.read_bytes()
    inspect(out=out)
    _, *others = (row["id"] for row in before if row["photo"] == "pier 1/b.jpg")
    *confirmed, drawn = (row for row in rows(out) if row["photo"] == "pier 1/b.jpg")
    assert [(row["id"], row["status"]) for row in confirmed] == [(each, "confirmed") for each in others]
    assert (drawn["class"], drawn["area_px"]) == ("void", "100") and file.read_bytes() == saved


def test_results_made_from_labels_keep_them(stored):
    out = stored / "corrected"
    before = kept(out)
    assert [entry.path.name for entry in reviewed_dataset(out).entries] == ["b.jpg"]
    inspect(stored / "photos", out=out, annotations=out / "labelme")
    assert kept(out) == before


def test_a_photo_that_was_replaced_meanwhile_loses_the_old_outlines(stored):
    save(stored / "photos" / "pier 1" / "a.jpg", grain(256, 192))
    [failure] = inspect(out=stored / "plain").failures
    assert "a.jpg: has changed" in failure
    inspect(stored / "photos", out=stored / "plain")
    assert {row["photo"] for row in rows(stored / "plain")} == {"pier 1/b.jpg"}


def test_a_record_with_an_unknown_field_is_named_and_nothing_is_lost(stored):
    record = min((stored / "plain" / "photos").glob("*.json"))
    whole = record.read_text()
    record.write_text(json.dumps({**json.loads(whole), "signed_by": "someone"}))
    with pytest.raises(InputError, match=f"{record.name}: signed_by"):
        open_survey(stored / "plain")
    record.write_text(whole)
    assert inspect(out=stored / "plain").rejected == 2  # one of them in LabelMe


@pytest.mark.parametrize("model", ["model.onnx", "run"])
def test_a_dataset_and_a_model_give_what_they_gave(stored, model):
    expected, detector = (
        json.loads((stored / "expected.json").read_text()),
        damage_inst.load_model(stored / model),
    )
    assert any(each["found"] for each in expected.values())
    for entry in damage_inst.load_dataset(stored / "dataset.json").entries:
        then, found = expected[entry.path.name], detector(entry.pixels())
        assert [[defect.cls.name, defect.area] for defect in entry.drawn()] == then["labels"]
        assert [defect.cls.name for defect in found] == [name for name, _ in then["found"]]
        assert [defect.area for defect in found] == pytest.approx([area for _, area in then["found"]], abs=3)
