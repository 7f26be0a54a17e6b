import os

from helpers import grain, save

from damage_inst.io.photo_search import search_photos


def test_pictures_that_cannot_be_read_are_named_unless_the_shot_is_there(tmp_path):
    photos = [save(tmp_path / "a.JPG", grain()), save(tmp_path / "b.avif", grain())]
    (tmp_path / "other").mkdir()
    for name in ("A.CR3", "a.mov", "c.NEF", "d.mp4", "e.jxl", "notes.txt", "other/a.dng"):
        (tmp_path / name).write_bytes(b"x")
    with (tmp_path / "b.mp4").open("wb") as flight:
        flight.truncate(30_000_000)
    search = search_photos(tmp_path)
    assert search.photos == photos
    causes = {path.name: cause for path, cause in search.passed_over.items()}
    assert set(causes) == {"b.mp4", "c.NEF", "d.mp4", "e.jxl", "a.dng"}
    assert "RAW" in causes["c.NEF"] and "video" in causes["d.mp4"]


def test_a_raw_file_given_by_name_is_not_read_by_its_thumbnail(tmp_path):
    raw = save(tmp_path / "a.dng", grain(), format="TIFF")
    assert (search_photos(raw).photos, list(search_photos(raw).passed_over)) == ([], [raw])


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    save(tmp_path / "locked" / "a.jpg", grain())
    scandir = os.scandir

    def refusing(path):  # permissions stop neither root nor Windows
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert "Permission denied" in search_photos(tmp_path).passed_over[tmp_path / "locked"]
