import re
import shutil
import zipfile
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import pytest
import typst
from helpers import block, command, grain, save, write_coco
from reports.samples import TITLE, pdf_pages, poppler, table
from survey.toys import toy_model, toy_photo

import damage_inst
from damage_inst.core.classes import CRACK, SPALLING
from damage_inst.core.defect import Box
from damage_inst.reports.pdf import document
from damage_inst.reports.pdf.figures import write_jpeg
from damage_inst.reports.surface_data import Change, Comparison
from damage_inst.reports.text.facts import Facts
from damage_inst.survey.exports import write_exports
from damage_inst.survey.folder import open_survey
from damage_inst.synthetic import make_scene


@pytest.fixture
def copy(results, tmp_path):
    return shutil.copytree(results, tmp_path / "out")


def words(pages):
    return " ".join(" ".join(pages).split())


def test_it_has_a_cover_numbered_pages_and_a_place_to_sign(results):
    cover, *pages = pdf_pages(results / "report.pdf")
    assert "Client <u>Board</u>" in cover and TITLE in words(pages[:1])
    for number, page in enumerate(pages, 2):
        assert f"Page {number} of {len(pages) + 1}" in page and len(page.splitlines()) > 2
    for title, number in re.findall(r"^[\dA-Z] (.+) (\d+)$", cover.partition("Contents")[2], re.MULTILINE):
        assert title in pages[int(number) - 2]
    assert "Signature Signature" in words(pages)
    assert 'Note: <i>Tap</i> #read("/etc/hosts") $x$ *it*' in words(pages)


def test_each_defect_can_be_found_on_its_photo_and_the_serious_ones_close_up(results):
    pages = pdf_pages(results / "report.pdf")
    photos, details = (
        words(page for page in pages if f": {name}" in page)
        for name in ("Photos with findings", "Details of")
    )
    for row in table(results / "register.csv"):
        assert len(re.findall(rf"\b{row['defect']}\b", photos)) == 2  # on the picture, and in its key
        assert f"{row['defect']} {row['class']}" in details or row["grade"] != "CS3"
    assert "Width (mm) along the centreline" in details


def test_long_tables_are_set_in_parts_and_lose_no_row(copy, monkeypatch):
    monkeypatch.setattr(document, "_ROWS_A_PART", 9)
    monkeypatch.setattr(document, "_MOST_ROWS_IN_BODY", 10)
    text = "\n".join(pdf_pages(damage_inst.report(copy, units="us").path))
    register = text.partition("Appendix A Register")[2].partition("Appendix B Details")[0]
    listed = re.findall(r"^([A-Z]\d+) ", register, re.MULTILINE)
    assert sorted(listed) == sorted(row["defect"] for row in table(copy / "register.csv"))
    assert re.search(
        "“Quantities” is long, and stands in Appendix (.).*Appendix \\1 Quantities", text, re.DOTALL
    )
    assert "0.012 in" in text and not re.search(r"\d (mm|cm|m)\b", text)


def test_unreviewed_findings_and_gaps_are_plain_and_details_are_remembered(tmp_path):
    toy_photo(tmp_path / "site" / "a.png")
    save(tmp_path / "site" / "night.png", np.full((64, 64, 3), 35, np.uint8))
    (tmp_path / "site" / "broken.jpg").write_bytes(b"")
    out = tmp_path / "out"
    damage_inst.inspect(tmp_path / "site", out=out, model=toy_model(tmp_path / "toy.onnx"))
    save(tmp_path / "logo.png", grain(123, 45))
    (tmp_path / "d.yaml").write_text("structure: Old Mill\nlogo: logo.png\ninspector: A. Name")
    damage_inst.report(out, details=tmp_path / "d.yaml", out=tmp_path / "first.html")
    for name in ("d.yaml", "logo.png", "site/a.png", "out/photos/00001.jpg"):
        (tmp_path / name).unlink()

    done = command("report", out)
    assert done.returncode == 1 and "a.png: its picture is missing" in done.stderr
    text = words(pdf_pages(out / "report.pdf"))
    for phrase in (
        *("Old Mill", "Not reviewed by a person: 3 of 3 defects", "A model misses some damage", "C1*"),
        *("night.png: too dark", "No findings. Photo 2", "broken.jpg", "The picture is missing", "px²"),
    ):
        assert phrase in text
    assert re.search(r"image +123 +45", poppler("pdfimages", "-list", out / "report.pdf"))
    assert str(tmp_path) not in text


def test_crack_maps_and_changes_are_printed(tmp_path):
    scene = make_scene(3, 640, 360, [CRACK, SPALLING], distractors=0)
    photos = {}
    for left in (0, 200):
        window = Box(left, 0, left + 440, 360)
        inside = filter(None, (each.clipped(window) for each in scene.defects))
        path = save(tmp_path / f"{left}.png", scene.pixels[window.slices()])
        photos[path] = [each.moved(-left, 0) for each in inside]
    out, labels = tmp_path / "out", write_coco(tmp_path / "l.json", photos)
    damage_inst.inspect(annotations=labels, out=out, mm_per_px=1, rule="aashto-reinforced")
    (tmp_path / "d.yaml").write_text("elements: {Wall: 9 m2}")
    damage_inst.report(out, details=tmp_path / "d.yaml", out=tmp_path / "client.html")
    assert 'id="file:maps/' in (tmp_path / "client.html").read_text(encoding="utf-8")

    with open_survey(out) as survey:
        report = write_exports(survey)
    crack = report.register[0]
    grown = Change(crack.defect, "", CRACK, "grown", "It is wider.", {"width_max_mm": 0.25}, crack.sizes)
    report = replace(report, comparison=Comparison("Spring", date(2025, 4, 1), [grown]))
    document.write_pdf(out / "report.pdf", Facts(report), out)
    pages = pdf_pages(out / "report.pdf")
    [mapped] = [page for page in pages if "Appendix C Crack maps" in page]
    assert all(entry.defect in mapped.split() for entry in report.register) and "Photos 1, 2" in mapped
    for phrase in ("“Spring”, of 2025-04-01", f"{crack.defect} crack grown 0.25 mm", "All photos 9 m²"):
        assert phrase in words(pages)


def test_any_script_prints_with_no_system_font_or_else_is_announced(tmp_path, monkeypatch):
    monkeypatch.setattr("typst.Fonts", partial(typst.Fonts, include_system_fonts=False))
    names = ["橋脚", "교각", "Мост", "Γέφυρα", "पुल", "সেতু", "สะพาน", "ድልድይ", "Cầu", "جسر", "גשר"]
    photo = save(tmp_path / "a.png", grain())
    labels = write_coco(tmp_path / "l.json", {photo: [block(5, 5, 40, 4)]})
    damage_inst.inspect(annotations=labels, out=tmp_path / "out", title=" ".join(names) + " a \U00013000\x01")
    result = damage_inst.report(tmp_path / "out")
    [failure] = result.failures
    assert "no font here has U+13000, U+0001, so" in failure
    text = words(pdf_pages(result.path))
    assert "[U+13000][U+0001]" in text and text.count("[U+") == 2 * text.count("[U+13000]")
    assert all(name in text for name in names[:4])


def test_a_picture_keeps_to_its_allowance(tmp_path):
    write_jpeg(tmp_path / "a.jpg", grain(800, 600), 20_000)
    assert 12_000 < (tmp_path / "a.jpg").stat().st_size <= 20_000


def test_a_zip_file_holds_what_a_client_needs_and_not_the_survey(copy, tmp_path):
    with zipfile.ZipFile(damage_inst.report(copy, out=tmp_path / "new" / "client.zip").path) as archive:
        names = set(archive.namelist())
    assert {"report.pdf", "report.html", "quantities.csv", "photos/00003.jpg", "photos/00003.js"} <= names
    assert not names & {"survey.db", "defects.json", "defects.xlsx", "photos.geojson"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"out": "out/survey.db"}, ".pdf"),
        ({"out": "out/report.html"}, "own page"),
        ({"units": "cgs"}, "si or us"),
    ],
)
def test_a_bad_call_is_refused(copy, monkeypatch, options, cause):
    monkeypatch.chdir(copy.parent)
    with pytest.raises(damage_inst.InputError, match=cause):
        damage_inst.report(copy, **options)
