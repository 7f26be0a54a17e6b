import numpy as np
import pytest
from helpers import block

from damage_inst import InputError, measure_defect
from damage_inst.core.classes import REBAR
from damage_inst.measure.fields import measured_fields
from damage_inst.measure.grades import Rule
from damage_inst.synthetic.brushes import Stroke, to_bytes
from damage_inst.synthetic.distractors import concrete
from damage_inst.synthetic.gauges import gauge_crack, winding_stroke

AASHTO = Rule.load("aashto-reinforced")
SURFACE = to_bytes(concrete(np.random.default_rng(0), 400, 400))


def gauged(widths, degrees=20, sigma=0.7, slack=3, scale=None):
    stroke = winding_stroke(np.random.default_rng(int(degrees)), (200, 200), 320, widths, degrees)
    pixels, defect = gauge_crack(SURFACE, [stroke], 0.7, sigma, slack)
    return measure_defect(defect, pixels, scale)


@pytest.mark.parametrize(
    ("rule", "inches", "grade"),
    [
        *[
            ("aashto-reinforced", *case)
            for case in [(0.0110, "CS1"), (0.0131, "CS2"), (0.046, "CS2"), (0.055, "CS3")]
        ],
        *[
            ("aashto-prestressed", *case)
            for case in [(0.0037, "CS1"), (0.0044, "CS2"), (0.0083, "CS2"), (0.0098, "CS3")]
        ],
        *[("width-limit", *case) for case in [(0.0109, "within limit"), (0.0129, "over limit")]],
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
        ("crack", {"width_max_mm": 0.28, "width_max_uncertainty_mm": 0.05}, "undetermined"),
        ("crack", {"width_max_mm": 1.3, "width_max_uncertainty_mm": 0.1}, "at least CS2"),
        ("crack", {"width_max_mm": 1.4, "width_max_uncertainty_mm": 0.1}, "CS3"),
        ("crack", {"extent_mm": 90, "width_note": "filled"}, "undetermined"),
        ("crack", {"extent_mm": 900, "width_note": "filled", "spacing_mm": 200}, "CS3"),
        ("crack", {"width_max_mm": 0.4, "width_max_is_bound": True, "spacing_mm": 500}, "CS2"),
        ("crack", {"width_max_mm": 2, "spacing_mm": 2000}, "CS3"),
        ("spalling", {"extent_mm": 155, "scale_uncertainty": 0.03}, "at least CS2"),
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


@pytest.mark.parametrize(
    "ladder",
    [
        "[]",
        "{grades: 3}",
        "{grades: [A]}",
        "{grades: [{grade: A, up_to: 1}, {grade: B}]}",
        "{grades: []}",
        "{grades: [{grade: A}], spacing: {grades: [{grade: Z}]}}",
    ],
)
def test_a_malformed_rule_names_its_place(ladder):
    with pytest.raises(InputError, match=r"mine\.yaml: classes\.crack"):
        Rule.parse(f"classes: {{crack: {ladder}}}", "mine.yaml")


def test_a_grade_says_when_the_uncertainty_spans_a_threshold():
    grade = AASHTO.grade("crack", measured_fields(gauged((8, 8), scale=1.27 / 8)))
    assert grade.name == "at least CS2"
    assert "±" in grade.reason and "spans CS2 to CS3" in grade.reason


@pytest.mark.parametrize(("spacing_mm", "grade"), [(250, "CS3"), (600, "CS2"), (1200, "undetermined")])
def test_map_cracking_is_graded_by_its_spacing(spacing_mm, grade):
    lines = [np.array([[20.0, at], [380, at]]) for at in (50, 150, 250, 350)]
    strokes = [Stroke(line[:, ::way], np.full(2, 1.0)) for line in lines for way in (1, -1)]
    pixels, network = gauge_crack(SURFACE, strokes, 0.7, 0.7, 2)
    fields = measured_fields(measure_defect(network, pixels, spacing_mm / 100))
    assert fields["spacing_mm"] == pytest.approx(spacing_mm, rel=0.03)
    fields |= {"width_max_mm": 0.4}  # fine cracks, as a close-up would bound them
    assert AASHTO.grade("crack", fields).name == grade


def test_a_crack_that_parts_and_joins_again_is_no_pattern():
    arcs = [
        Stroke(np.array([[20.0, 200], [120, 200], [200, y], [280, 200], [380, 200]]), np.full(5, 3.0))
        for y in (150, 250)
    ]
    pixels, defect = gauge_crack(SURFACE, arcs, 0.7, 0.7, 2)
    assert measure_defect(defect, pixels).px.spacing is None


def test_the_rules_quote_the_manual():
    prestressed = Rule.load("aashto-prestressed")
    assert "heavy build-up with rust staining" in AASHTO.grade("efflorescence", {"extent_mm": 90}).reason
    assert "defect 1130" in AASHTO.grade("crack", {"width_max_mm": 1}).reason
    assert "defect 1110" in prestressed.grade("crack", {"width_max_mm": 1}).reason
    assert "1100" in prestressed.grade("rebar", {"extent_mm": 90}).reason


def test_an_impossible_size_gets_no_grade_and_points_to_the_scale():
    grade = AASHTO.grade("rebar", measured_fields(measure_defect(block(9, 9, 300, 37, REBAR), SURFACE, 100)))
    assert grade == (None, "no rebar is 3.7 m wide: check the photo's scale")
