"""Corrections made in LabelMe or any other tool."""

import json

import numpy as np
import pytest
from helpers import block, command, rows, write_coco
from PIL import Image
from PIL.ExifTags import Base
from survey.toys import edit_labelme, ids, toy_photo

from damage_inst import inspect, read_photo
from damage_inst.core.classes import CRACK
from damage_inst.survey.edits import Reject
from damage_inst.survey.folder import open_survey

VOID = ("void", [120, 100], [129, 109])


@pytest.fixture
def file(out):
    inspect(out=out, labelme=True)
    return out / "labelme" / "pier1" / "a.json"


def shown(out, photo="pier1/a.png"):
    return [(row["class"], row["status"]) for row in rows(out) if row["photo"] == photo]


def looked_for(out):
    return json.loads((out / "defects.json").read_text())["info"]["looked_for"]


def history(out):
    with open_survey(out, write=False) as survey:
        return survey.history()


def test_what_a_person_changed_becomes_edits_once(site, out, file):
    crack, spall, _ = ids(out, "pier1/a.png")
    edit_labelme(file, remove=("spalling", "rebar"), add=[("efflorescence", [20, 40], [52, 66]), VOID])
    saved = file.read_bytes()
    assert inspect(site, out=out, annotations=out / "labelme").failures == []
    assert shown(out) == [("crack", "confirmed"), ("efflorescence", "edited"), ("void", "drawn")]
    assert ids(out)[:2] == [crack, spall]
    assert {status for _, status in shown(out, "pier1/b.png")} == {"unreviewed"}
    edits = history(out)
    inspect(site, out=out, annotations=out / "labelme", mm_per_px=1)
    assert history(out) == edits and file.read_bytes() == saved


def test_a_later_save_undoes_no_decision_made_in_between(out, file):
    edit_labelme(file, add=[VOID])
    inspect(out=out)
    with open_survey(out) as survey:
        survey.apply(Reject(finding=ids(out)[0]))
    edit_labelme(file, remove=["rebar"])
    inspect(out=out)
    assert shown(out) == [("spalling", "confirmed"), ("void", "drawn")]


def test_what_was_looked_for_stays_when_all_of_it_is_deleted(site, out, file):
    for each in (out / "labelme").rglob("*.json"):
        edit_labelme(each, remove=("crack", "spalling", "rebar"))
    inspect(site, out=out, annotations=out / "labelme")
    assert rows(out) == [] and looked_for(out) == ["crack", "spalling", "rebar"]


def test_the_model_looks_at_a_new_photo_and_a_rejection_is_restored(site, out, file):
    crack = ids(out)[0]
    inspect(out=out, reject=crack)
    edit_labelme(file, add=[VOID])
    inspect(site, out=out, annotations=out / "labelme")
    toy_photo(site / "new.png", 5)
    assert inspect(site, out=out, annotations=out / "labelme", restore=crack).failures == []
    assert crack in ids(out) and len(ids(out, "new.png")) == 3


def test_an_edited_file_is_kept_when_the_survey_widens(site, models, tmp_path):
    out = tmp_path / "out"
    inspect(site / "pier1", out=out, model=models[0], labelme=True)
    edit_labelme(out / "labelme" / "a.json", add=[VOID])
    inspect(site, out=out)
    assert ("void", "drawn") in shown(out)
    edit_labelme(out / "labelme" / "a.json", remove=["void"])
    inspect(site, out=out)
    assert len(shown(out)) == 3
    names = sorted(path.relative_to(out / "labelme").as_posix() for path in (out / "labelme").rglob("*.*"))
    assert names == ["a.json", "a.png", "pier1/b.json", "pier1/b.png", "pier2/a.json", "pier2/a.png"]


def test_outlines_are_not_measured_on_a_photo_that_replaced_theirs(site, out, file):
    edit_labelme(file, add=[VOID])
    new = toy_photo(site / "pier1" / "a.png", 9)
    done = command("inspect", site, "--out", out, "--annotations", out / "labelme")
    assert "pier1/a.png has been replaced" in done.stderr and "a.json was drawn on" in done.stderr
    assert {status for _, status in shown(out)} == {"unreviewed"}
    assert "void" in file.read_text() and file.with_name("a (2).png").read_bytes() == new.read_bytes()


def test_a_damaged_file_is_named_and_left_alone(out, file):
    file.write_text("{")
    [failure] = inspect(out=out).failures
    assert "a.json: is not valid JSON" in failure and file.read_text() == "{" and len(ids(out)) == 9


def test_other_labels_speak_only_of_their_classes_and_of_their_own_photo(site, out, tmp_path):
    photo, crack = site / "pier1" / "a.png", ids(out)[0]
    labels = write_coco(tmp_path / "l.json", {photo: [block(10, 10, 70, 4)]}, [CRACK])
    inspect(site, out=out, annotations=labels)
    assert shown(out) == [("crack", "edited"), ("spalling", "unreviewed"), ("rebar", "unreviewed")]
    assert ids(out)[0] == crack and len(ids(out)) == 9
    toy_photo(photo, 9)
    for _ in range(2):
        [failure] = inspect(site, out=out, annotations=labels).failures
        assert "a.png: has been replaced" in failure and shown(out)[0] == ("crack", "unreviewed")


def test_labelme_finds_an_upright_picture_beside_each_file(site, out):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    picture = Image.open(toy_photo(site.parent / "source.png", 4))
    picture.save(site / "phone.heic")
    picture.save(site / "turned.webp", exif=exif)
    inspect(site, out=out, labelme=True)
    for name, original in {"phone": "phone.heic", "turned": "turned.webp", "pier1/a": "pier1/a.png"}.items():
        path = out / "labelme" / f"{name}.json"
        document = json.loads(path.read_text())
        copy = path.with_name(document["imagePath"])
        assert copy.stem == path.stem and copy.suffix in (".jpg", ".png")
        with Image.open(copy) as image:
            assert image.size == (document["imageWidth"], document["imageHeight"])
            assert np.abs(np.asarray(image, float) - read_photo(site / original)).mean() < 4
