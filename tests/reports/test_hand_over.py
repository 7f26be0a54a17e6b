"""What a client gets: report.html, and the folder beside it."""

import shutil

from helpers import block, command, grain, rows, save, write_coco
from PIL import Image
from PIL.ExifTags import GPS, IFD

from damage_inst import inspect
from damage_inst.survey.edits import Note
from damage_inst.survey.folder import open_survey


def test_it_holds_only_what_the_page_shows(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(IFD.GPSInfo).update(
        {GPS.GPSLatitude: (33.0, 7.0, 30.0), GPS.GPSLongitude: (151.0, 22.0, 30.0)}
    )
    folder, out = tmp_path / "private folder", tmp_path / "out"
    photo = save(folder / "a.jpg", grain(), exif=exif)
    (folder / "broken.jpg").write_bytes(b"")
    labels = write_coco(tmp_path / "l.json", {photo: [block(5, 5, 40, 4), block(5, 20, 30, 4)]})
    inspect(folder, out=out, annotations=labels)
    rejected, kept = (row["id"] for row in rows(out))
    inspect(out=out, reject=rejected)

    assert "151.375" in (out / "photos.geojson").read_text()
    handed_over = b"".join(path.read_bytes() for path in (out / "report.html", *(out / "photos").iterdir()))
    assert kept.encode() in handed_over and b"broken.jpg" in handed_over
    for secret in (rejected, "private", tmp_path.name, "151.375", "33.125", "Exif"):
        assert secret.encode() not in handed_over


def test_the_page_is_written_again_only_when_it_would_change(results, tmp_path):
    out = shutil.copytree(results, tmp_path / "out")

    def file_after(**options):
        inspect(out=out, **options)
        return (out / "report.html").stat().st_ino

    first = file_after()
    assert command("inspect", "--out", out).returncode == 0 and file_after() == first
    with open_survey(out) as survey:
        survey.apply(Note(finding=rows(out)[0]["id"], text="Seal it"))
    assert file_after() != first and "Seal it" in (out / "report.html").read_text(encoding="utf-8")
