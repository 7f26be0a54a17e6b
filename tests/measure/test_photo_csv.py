import pytest

from damage_inst import InputError
from damage_inst.measure.photo_csv import read_photo_csv


def notes_for(tmp_path, text):
    (tmp_path / "s.csv").write_text(text, encoding="utf-8")
    return read_photo_csv(tmp_path / "s.csv", [tmp_path / "a.jpg"])[tmp_path / "a.jpg"]


@pytest.mark.parametrize(
    "text",
    [
        "photo,mm_per_px\na.jpg,0.25\n",
        "\ufeffSurvey 12;;\r\n\r\nPhoto;mm/px;\r\nA.JPG;0,250;\r\n;;\r\n",
        'Photo\tMM per px\na\t"0,25"',
        "photo,x1,y1,x2,y2,Distance (mm)\na.jpg,0,0,300,400,125\n",
    ],
)
def test_the_photo_csv_as_people_save_it(tmp_path, text):
    assert notes_for(tmp_path, text).mm_per_px == 0.25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("photo,mm_per_px\na.jpg,0,25\n", "line 2 has more cells"),
        ("photo;camera_distance_mm\na.jpg;1.250\n", "could be 1250"),
        ("photo,mm_per_px\na.jpg,-1\n", "above zero"),
        ("photo,mm_per_px\na.jpg,1\na.jpg,2\n", "line 3"),
        ("photo,mm_per_px,camera_distance_m\na.jpg,1,2\n", "both"),
        ("photo,scale\na.jpg,1\n", "mm_per_px"),
    ],
)
def test_an_ambiguous_photo_csv_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        notes_for(tmp_path, text)


def test_a_scale_is_not_taken_from_another_folders_photo(tmp_path):
    photos = [tmp_path / "A" / "1.jpg", tmp_path / "A" / "2\N{NO-BREAK SPACE}b.jpg"]
    (tmp_path / "scales.csv").write_text("photo,mm_per_px\nB/1.jpg,9\nC:\\survey\\a\\2 b.jpg,2\n")
    assert list(read_photo_csv(tmp_path / "scales.csv", photos)) == photos[1:]


SITE = ["pier/P1.jpg", "pier/P1.2.jpg", "pier/north/P2.jpg", "deck/P1.jpg", "deck/DJI_7 [a].JPG"]


def site_notes(tmp_path, rows, names=SITE):
    (tmp_path / "s.csv").write_text("photo,element,mm_per_px\n" + "\n".join(rows))
    photos = [tmp_path / "site" / name for name in names]
    notes = read_photo_csv(tmp_path / "s.csv", photos)
    return [(notes[p].element, notes[p].mm_per_px) if p in notes else None for p in photos]


@pytest.mark.parametrize("row", ["P1.2", "P1_mask.jpg", "P1.2.jpg"])
def test_a_row_never_scales_a_photo_with_a_like_name(tmp_path, row):
    assert site_notes(tmp_path, [f"{row},,1", "P3,,2"], ["P1.jpg", "P3.jpg"]) == [None, ("", 2)]


def test_the_most_particular_row_gives_the_element_and_the_scale(tmp_path):
    rows = ["P1.2,,1", "*.jpg,Other,5", "pier,Pier,2", "pier\\north\\,,3", "dji_? [a]*,,4"]
    expected = [("Pier", 2), ("Pier", 1), ("Pier", 3), ("Other", 5), ("Other", 4)]
    assert site_notes(tmp_path, rows) == site_notes(tmp_path, rows[::-1]) == expected


def test_a_pattern_may_name_folders(tmp_path):
    assert site_notes(tmp_path, ["pie*,,2", "deck/*,,3"]) == [("", 2)] * 3 + [("", 3)] * 2


@pytest.mark.parametrize(
    ("rows", "message"), [(["P1.jpg,,1"], "could be"), (["P2*,,1", "*P2*,,3"], "line 3")]
)
def test_rows_that_leave_a_photo_in_doubt_are_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        site_notes(tmp_path, rows)
