"""What a survey keeps as settings, models, photos and folders change."""

import os
import shutil

import numpy as np
import pytest
from helpers import command, grain, rows, save, write_coco
from PIL import Image
from survey.toys import ids, toy_photo

from damage_inst import Defect, InputError, inspect
from damage_inst.core.classes import REBAR
from damage_inst.survey import photo_job


def test_settings_are_kept_until_changed_or_dropped(site, out, tmp_path):
    (tmp_path / "rule.yaml").write_text("classes: {crack: {grades: [{grade: seal}]}}")
    (tmp_path / "photos.csv").write_text("photo,element,mm_per_px\nb.png,Cap,3\nnew.png,Deck,4\n")
    inspect(
        site,
        out=out,
        mm_per_px=2,
        rule=tmp_path / "rule.yaml",
        photo_csv=tmp_path / "photos.csv",
        title="Mill",
    )
    (tmp_path / "rule.yaml").unlink()
    first, *others = rows(out)
    assert command("inspect", "--out", out, "--reject", first["id"]).returncode == 0
    assert rows(out) == others and "<h1>Mill</h1>" in (out / "report.html").read_text()
    assert {(row["mm_per_px"], row["grade"]) for row in others} == {
        ("2.0", ""),
        ("3.0", ""),
        ("2.0", "seal"),
        ("3.0", "seal"),
    }

    toy_photo(site / "new.png", 5)
    inspect(site, out=out, forget="rule, mm-per-px")
    assert {(r["element"], r["mm_per_px"], r["grade"]) for r in rows(out) if r["mm_per_px"]} == {
        ("Cap", "3.0", ""),
        ("Deck", "4.0", ""),
    }
    assert inspect(out=out, forget="photo_csv").unscaled == 4


@pytest.mark.parametrize("bad", [{"forget": "colour"}, {"forget": "mm_per_px"}, {"model": "none.onnx"}])
def test_a_bad_call_changes_nothing(site, out, bad):
    before = rows(out)
    with pytest.raises(InputError):
        inspect(site, out=out, mm_per_px=2, reject=before[0]["id"], **bad)
    inspect(site, out=out)
    assert rows(out) == before


def test_ids_numbers_and_rejections_outlive_a_model(site, out, models, monkeypatch):
    rejected, *others = before = rows(out)
    inspect(site, out=out, reject=rejected["id"], model=models[1])
    assert [(r["id"], r["defect"]) for r in rows(out)] == [(r["id"], r["defect"]) for r in others]
    assert all(int(new["area_px"]) > int(old["area_px"]) for new, old in zip(rows(out), others, strict=True))
    monkeypatch.setattr(photo_job, "_detect", lambda *_: pytest.fail("its findings are on record"))
    inspect(site, out=out, model=models[0], restore=rejected["id"])
    assert rows(out) == before


def test_a_model_that_is_gone_is_missed_only_by_a_new_photo(site, models, tmp_path):
    model = shutil.copy(models[0], tmp_path / "mine.onnx")
    inspect(site, out=tmp_path / "out", model=model)
    model.unlink()
    assert inspect(site, out=tmp_path / "out", mm_per_px=1).unscaled == 0
    toy_photo(site / "new.png", 5)
    with pytest.raises(InputError, match=r"mine\.onnx: this survey's model is gone"):
        inspect(site, out=tmp_path / "out")


def test_results_and_photos_move_apart(site, out, tmp_path):
    inspect(out=out, reject=ids(out)[0])
    before = rows(out)
    (tmp_path / "archive").mkdir()
    out = out.rename(tmp_path / "archive" / "out")
    assert inspect(out=out, mm_per_px=1).failures == []
    site = site.rename(tmp_path / "bridge")
    (site / "pier1" / "b.png").rename(site / "pier1" / "c.png")
    assert inspect(site, out=out).reused == 3
    assert ids(out) == [row["id"] for row in before]
    assert sorted(path.name for path in (out / "overlays" / "pier1").iterdir()) == ["a.jpg", "c.jpg"]


@pytest.mark.parametrize("moved", [False, True])
def test_a_decision_stays_with_its_photo_and_not_with_a_copy(site, out, moved):
    rejected, *others = ids(out, "pier2/a.png")
    inspect(out=out, reject=rejected)
    shutil.copytree(site / "pier2", site / "abutment")
    if moved:
        site = shutil.copytree(site, site.with_name("elsewhere"))
    inspect(site, out=out)
    assert ids(out, "pier2/a.png") == others and len(ids(out, "abutment/a.png")) == 3
    assert len(set(ids(out))) == len(ids(out)) == 11


def test_a_replaced_photo_is_named_and_its_decisions_return_with_it(site, out):
    path = site / "pier1" / "a.png"
    inspect(out=out, reject=ids(out)[0])
    before, original, status = rows(out), path.read_bytes(), path.stat()
    toy_photo(path, 9)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "has changed" in inspect(out=out, mm_per_px=1).failures[0]
    done = command("inspect", site, "--out", out, "--forget", "mm-per-px")
    assert "pier1/a.png has been replaced" in done.stderr and len(ids(out, "pier1/a.png")) == 3
    path.write_bytes(original)
    inspect(site, out=out)
    assert rows(out) == before


def test_crossing_bars_with_one_box_and_area_are_two(tmp_path):
    photo, diagonal = save(tmp_path / "a.png", grain()), np.eye(30, dtype=bool)
    bars = [Defect(REBAR, diagonal, 5, 5), Defect(REBAR, diagonal[::-1], 5, 5)]
    inspect(out=tmp_path / "out", annotations=write_coco(tmp_path / "l.json", {photo: [*bars, bars[0]]}))
    assert len(set(ids(tmp_path / "out"))) == len(ids(tmp_path / "out")) == 2


def test_pages_are_photos_and_other_pictures_are_named(site, out):
    pages = [Image.open(toy_photo(site.parent / f"{seed}.png", seed)) for seed in (4, 5)]
    pages[0].save(site / "scan.tif", save_all=True, append_images=pages[1:])
    (site / "pier1" / "flight.mp4").write_bytes(b"video")
    for result in (inspect(site, out=out, labelme=True), inspect(out=out)):
        assert len(ids(out, "scan.tif")) == len(ids(out, "scan.tif#2")) == 3
        assert (
            len(result.failures) == 1 and "pier1/flight.mp4: is a video" in (out / "report.html").read_text()
        )
