"""Widths, scales, grades and the photos' quality, from the command to its tables."""

import numpy as np
import openpyxl
import pytest
import tifffile
from helpers import block, command, grain, rows, save, write_coco
from PIL import Image
from PIL.ExifTags import IFD, Base
from survey.toys import toy_photo

import damage_inst
from damage_inst.core.classes import REBAR, SPALLING
from damage_inst.synthetic.brushes import Stroke, to_bytes
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.gauges import gauge_crack, photographed, traced

WALL = to_bytes(concrete(np.random.default_rng(0), 400, 400))


def photo_rows(out):
    header, *cells = openpyxl.load_workbook(out / "defects.xlsx")["Photos"].values
    return {row[0]: dict(zip(header, row, strict=True)) for row in cells}


def test_a_wide_crack_under_a_line_gets_its_width_and_a_doubtful_one_says_so(tmp_path):
    labels = {}
    for name, width, darkness in (("wide", 25.5, 0.7), ("on the limit", 12.7, 0.7), ("unseen", 5, 0)):
        stroke = Stroke(np.array([[40.0, 150], [360, 250]]), np.full(2, width))
        pixels, _ = gauge_crack(WALL, [stroke], darkness, 0.7, 0)
        labels[save(tmp_path / f"{name}.png", pixels)] = [traced([stroke], pixels.shape)]
    file = write_coco(tmp_path / "labels.json", labels)
    damage_inst.inspect(annotations=file, out=tmp_path / "out", mm_per_px=0.1, rule="aashto-reinforced")
    limit, unseen, wide = sorted(rows(tmp_path / "out"), key=lambda row: row["photo"])
    assert abs(float(wide["width_max_mm"]) - 2.55) < float(wide["width_max_uncertainty_mm"]) < 0.15
    assert wide["grade"] == "CS3"
    assert limit["grade"] == "at least CS2" and "spans CS2 to CS3" in limit["grade_rule"]
    assert (unseen["width_max_mm"], unseen["grade"]) == ("", "undetermined")
    assert unseen["width_note"].startswith("no line")


@pytest.mark.parametrize("rule", [None, "aashto-reinforced"])
def test_an_impossible_size_points_to_the_scale(tmp_path, caplog, rule):
    file = write_coco(tmp_path / "l.json", {save(tmp_path / "a.png", WALL): [block(9, 9, 300, 37, REBAR)]})
    damage_inst.inspect(annotations=file, out=tmp_path / "out", mm_per_px=100, rule=rule)
    [row] = rows(tmp_path / "out")
    assert row["grade"] == "" and ("check the photo's scale" in row["grade_rule"]) == bool(rule)
    assert "a.png, where no rebar is 3.7 m wide" in caplog.text


def test_no_picture_is_passed_over_in_silence(tmp_path, models):
    site = tmp_path / "site"
    toy_photo(site / "a.png", 0)
    pixels = damage_inst.read_photo(site / "a.png")
    save(site / "b.avif", pixels, quality=100)
    save(site / "scan.tif", WALL, save_all=True, append_images=[Image.fromarray(pixels)])
    tifffile.imwrite(site / "deep.tif", pixels.astype(np.uint16) * 4)
    for name in ("a.CR3", "c.NEF", "flight.MP4"):
        (site / name).write_bytes(b"x")
    result = command("inspect", site, "--out", tmp_path / "out", "--model", models[0])
    assert result.returncode == 1
    found = {name: row["defects"] for name, row in photo_rows(tmp_path / "out").items()}
    assert found == {"a.png": 3, "b.avif": 3, "deep.tif": 3, "scan.tif": 0, "scan.tif#2": 3}
    for text in (result.stderr, (tmp_path / "out" / "report.html").read_text(encoding="utf-8")):
        assert "c.NEF: is a RAW" in text and "flight.MP4: is a video" in text and "a.CR3" not in text


def test_poor_photos_are_listed_to_take_again(tmp_path, models):
    for name, gain, blur in (("sharp", 1, 0.4), ("soft", 1, 2), ("night", 0.1, 0.4)):
        save(tmp_path / "site" / f"{name}.png", photographed(WALL * np.float32(gain), blur))
    out = tmp_path / "out"
    result = damage_inst.inspect(tmp_path / "site", out=out, model=models[0], mm_per_px=0.5)
    assert (result.retake, result.failures) == (["night.png: too dark", "soft.png: blurred"], [])
    sheet = photo_rows(out)
    assert sheet["sharp.png"]["finest_crack_mm"] < 0.6 < sheet["soft.png"]["finest_crack_mm"]
    assert [row["take_again"] for row in sheet.values()] == ["too dark", None, "blurred"]
    assert "soft.png: blurred" in (out / "report.html").read_text(encoding="utf-8")
    assert "soft.png: blurred" in command("inspect", "--out", out).stdout


def test_each_photo_gets_its_own_scale_or_is_refused(tmp_path):
    def shot(name, recorded_width=400, xmp=""):
        exif = Image.Exif()
        tags = {Base.FocalLength: 6.0, Base.FocalLengthIn35mmFilm: 26, Base.ExifImageWidth: recorded_width}
        exif.get_ifd(IFD.Exif).update(tags | {Base.ExifImageHeight: recorded_width * 3 // 4})
        return save(tmp_path / "site" / name, grain(400, 300, len(name)), exif=exif, xmp=xmp.encode())

    laser = 'drone-dji:LRFTargetDistance="4.0"'
    photos = [shot("deck/whole.jpg"), shot("deck/cropped.jpg", 800), shot("P1.jpg"), shot("ruler.jpg")]
    photos += [
        shot("drone.jpg", xmp=laser),
        shot("slanted.jpg", xmp=f'{laser} drone-dji:GimbalPitchDegree="-40"'),
    ]
    file = write_coco(tmp_path / "l.json", {photo: [block(9, 9, 30, 40, SPALLING)] for photo in photos})
    table = "photo,camera_distance_m,x1,y1,x2,y2,distance_mm\ndeck,2\nP1.2,3\nruler,,0,0,800,0,300\n"
    (tmp_path / "photos.csv").write_text(table)
    out = tmp_path / "out"
    result = damage_inst.inspect(
        tmp_path / "site", annotations=file, out=out, photo_csv=tmp_path / "photos.csv"
    )
    cropped, ruler = sorted(result.failures)
    assert "cropped.jpg: has been cropped" in cropped and "outside this 400×300 photo" in ruler
    origins = {row["photo"]: row["scale_origin"] for row in rows(out)}
    assert origins["deck/whole.jpg"] == "a camera distance of 2 m"
    assert origins["drone.jpg"] == "a laser range of 4 m"
    assert not any(origins.get(name) for name in ("P1.jpg", "slanted.jpg", "deck/cropped.jpg", "ruler.jpg"))
    assert "pitch of -40°" in photo_rows(out)["slanted.jpg"]["remarks"]
