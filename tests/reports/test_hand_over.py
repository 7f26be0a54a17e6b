"""What a client gets: report.html, and the folder beside it."""

from helpers import block, grain, rows, save, write_coco
from PIL import Image
from PIL.ExifTags import GPS, IFD

from damage_inst import inspect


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
