import cv2
import numpy as np
import pytest
from helpers import block, grain, masks
from hypothesis import given
from hypothesis import strategies as st

from damage_inst import InputError, measure_defect, write_marker_sheet
from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.core.defect import from_mask
from damage_inst.measure.grades import Rule
from damage_inst.measure.marker import find_marker
from damage_inst.measure.photo_csv import read_photo_csv
from damage_inst.reports.record import measured_fields
from damage_inst.synthetic.brushes import Stroke, to_bytes
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.gauges import gauge_crack, tilted_marker, winding_stroke

SURFACE = to_bytes(concrete(np.random.default_rng(0), 400, 400))


def gauged(widths, degrees=20, sigma=0.7, slack=3, scale=None):
    stroke = winding_stroke(np.random.default_rng(int(degrees)), (200, 200), 320, widths, degrees)
    pixels, defect = gauge_crack(SURFACE, [stroke], 0.7, sigma, slack)
    return measure_defect(defect, pixels, scale)


@given(st.floats(3.3, 12), st.floats(0, 180), st.floats(1, 5))
def test_width_comes_from_the_photo_and_not_the_mask(width, degrees, slack):
    measures = gauged((width, width), degrees, slack=slack)
    assert measures.px.width_mean == pytest.approx(width, abs=0.2)
    assert measures.px.length == pytest.approx(320, rel=0.02)
    assert not measures.width_mean_is_bound


@pytest.mark.parametrize(("width", "sigma"), [(0.7, 0.6), (1.5, 0.9), (2, 0.6), (1.5, 2)])
def test_an_unresolved_crack_gets_an_upper_bound(width, sigma):
    measures = gauged((width, width), sigma=sigma)
    assert measures.width_mean_is_bound and measures.width_max_is_bound
    assert measures.px.width_max >= measures.px.width_mean >= width


def test_the_widest_point_of_a_tapered_crack():
    measures = gauged((3, 9, 3))
    assert measures.px.width_max == pytest.approx(9, abs=0.5)
    assert measures.widest_at == pytest.approx((200, 200), abs=25)


def test_branches_add_to_the_length():
    trunk = Stroke(np.array([[30.0, 200], [370, 200]]), np.full(2, 6.0))
    branch = Stroke(np.array([[150.0, 200], [240, 320]]), np.full(2, 4.0))
    pixels, defect = gauge_crack(SURFACE, [trunk, branch], 0.7, 0.7, 3)
    measures = measure_defect(defect, pixels)
    assert len(measures.centrelines) == 3
    assert (measures.px.length, measures.px.width_max) == (
        pytest.approx(490, rel=0.02),
        pytest.approx(6, abs=0.5),
    )


@pytest.mark.parametrize("degrees", [0, 22.5, 45, 90, 120])
def test_a_straight_line_has_its_true_length_and_direction(degrees):
    end = np.rint([200 + 180 * np.cos(np.radians(degrees)), 200 - 180 * np.sin(np.radians(degrees))]).astype(
        int
    )
    line = from_mask(CRACK, cv2.line(np.zeros((400, 400), np.uint8), (200, 200), end.tolist(), 1))
    measures = measure_defect(line, np.full((400, 400, 3), 128, np.uint8))
    assert measures.px.length == pytest.approx(181, rel=0.01)
    assert measures.direction == pytest.approx(degrees, abs=0.5)
    assert measures.width_max_is_bound  # nothing dark lies under the mask


def test_a_bar_is_as_wide_as_its_outline():
    bar = measure_defect(block(10, 10, 200, 12, REBAR), SURFACE, 0.5)
    assert (bar.mm.length, bar.mm.width_mean) == (pytest.approx(100, rel=0.02), pytest.approx(6, abs=0.1))
    assert not bar.width_mean_is_bound


def test_area_extent_and_centroid():
    spall = measure_defect(block(10, 20, 30, 40, SPALLING), SURFACE, 2)
    assert (spall.px.area, spall.mm.area, spall.mm.extent, spall.centroid) == (1200, 4800, 100, (25, 40))
    assert spall.px.length is None


@given(masks, st.integers(1, 3), st.sampled_from([CRACK, REBAR, SPALLING]))
def test_any_mask_can_be_measured(mask, zoom, cls):
    defect = from_mask(cls, mask.repeat(zoom, 0).repeat(zoom, 1))
    measures = measure_defect(defect, grain(42, 42), 1)
    assert measures.px.area == defect.area
    assert measures.centroid == pytest.approx(
        np.argwhere(defect.mask).mean(axis=0)[::-1] + defect.box[:2] + 0.5
    )
    if cls.slender:
        assert measures.px.length > 0
        assert 0 < measures.px.width_mean <= measures.px.width_max + 1e-9


@pytest.mark.parametrize(("tilt", "turn"), [(0, 0), (30, 90), (30, 215)])
def test_a_tilted_marker_gives_true_sizes(tilt, turn):
    pixels, to_photo = tilted_marker(SURFACE, 0.4, 100, tilt, turn)
    corners = cv2.perspectiveTransform(np.array([[[0.0, 100], [300, 100], [300, 120], [0, 120]]]), to_photo)
    bar = from_mask(
        REBAR, cv2.fillPoly(np.zeros(pixels.shape[:2], np.uint8), corners.round().astype(np.int32), 1)
    )
    sizes = measure_defect(bar, pixels, find_marker(pixels, 100)).mm
    assert (sizes.length, sizes.width_mean, sizes.area) == pytest.approx((300, 20, 6000), rel=0.03)


def test_no_marker_gives_no_scale_and_the_sheet_is_a_page(tmp_path):
    assert find_marker(SURFACE, 100) is None
    write_marker_sheet(tmp_path / "sheet.pdf", 80)
    assert b"/MediaBox [ 0 0 595.2" in (tmp_path / "sheet.pdf").read_bytes()  # 210 mm


@pytest.mark.parametrize(
    ("rule", "inches", "grade"),
    [
        *[
            ("aashto-reinforced", *case)
            for case in [(0.0113, "CS1"), (0.0127, "CS2"), (0.0475, "CS2"), (0.0525, "CS3")]
        ],
        *[
            ("aashto-prestressed", *case)
            for case in [(0.0038, "CS1"), (0.0042, "CS2"), (0.0085, "CS2"), (0.0095, "CS3")]
        ],
        *[("width-limit", *case) for case in [(0.0112, "within limit"), (0.0124, "over limit")]],
    ],
)
def test_drawn_cracks_either_side_of_each_threshold(rule, inches, grade):
    fields = measured_fields(gauged((4, 8, 8, 4), scale=inches * 25.4 / 8))
    assert Rule.load(rule).grade("crack", fields).name == grade


@pytest.mark.parametrize(
    ("cls", "fields", "grade"),
    [
        ("crack", {"width_max_mm": 0.3048}, "CS2"),
        ("crack", {"width_max_mm": 1.27}, "CS2"),
        ("crack", {"width_max_mm": 0.2, "width_max_is_bound": True}, "CS1"),
        ("crack", {"width_max_mm": 0.4, "width_max_is_bound": True}, "undetermined"),
        ("crack", {"width_max_mm": None}, None),
        ("spalling", {"extent_mm": 152.4}, "at least CS2"),
        ("spalling", {"extent_mm": 153}, "CS3"),
        ("rebar", {"extent_mm": 20}, "at least CS2"),
        ("void", {"extent_mm": 20}, None),
    ],
)
def test_grades(cls, fields, grade):
    result = Rule.load("aashto-reinforced").grade(cls, fields)
    assert (result and result.name) == grade


def test_a_mistyped_rule_is_refused(tmp_path):
    (tmp_path / "r.yaml").write_text(
        "classes: {crack: {measure: width_max, unit: mm, grades: [{grade: A, up_to: 0,3}, {grade: B}]}}"
    )
    with pytest.raises(InputError, match="decimals take a point"):
        Rule.load(tmp_path / "r.yaml")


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


@pytest.mark.parametrize("widest", [16, 24, 40, 70])
def test_one_wide_stretch_of_a_long_fine_crack_is_its_maximum(widest):
    x = np.array([20.0, 900, 920, 1070, 1090, 1980])
    stroke = Stroke(np.column_stack([x, np.full(6, 200)]), np.array([4.0, 4, widest, widest, 4, 4]))
    pixels, defect = gauge_crack(np.full((400, 2000, 3), 160, np.uint8), [stroke], 0.7, 0.7, 2)
    assert measure_defect(defect, pixels).px.width_max == pytest.approx(widest, abs=0.5)


def test_a_scale_is_not_taken_from_another_folders_photo(tmp_path):
    photos = [tmp_path / "A" / "1.jpg", tmp_path / "A" / "2\N{NO-BREAK SPACE}b.jpg"]
    (tmp_path / "scales.csv").write_text("photo,mm_per_px\nB/1.jpg,9\nC:\\survey\\a\\2 b.jpg,2\n")
    assert list(read_photo_csv(tmp_path / "scales.csv", photos)) == photos[1:]
