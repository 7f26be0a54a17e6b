import pytest
from hypothesis import given
from hypothesis import strategies as st

from damage_inst.reports.units import MM_IN, UNITS, column_of

SI, US = UNITS["si"], UNITS["us"]


@pytest.mark.parametrize(
    ("fields", "measure", "si", "us"),
    [
        (
            {"width_max_mm": 0.421, "width_max_uncertainty_mm": 0.042},
            "width_max",
            "0.42 ± 0.05 mm",
            "0.017 ± 0.002 in",
        ),
        ({"width_max_mm": 0.301, "width_max_is_bound": True}, "width_max", "≤ 0.31 mm", "≤ 0.012 in"),
        ({"width_max_mm": 0.4, "width_origin": "gauge"}, "width_max", "0.40 mm (gauge)", "0.016 in (gauge)"),
        ({"width_note": "no line"}, "width_max", "unknown", "unknown"),
        ({"length_mm": 1524}, "length", "1.52 m", "5.00 ft"),
        ({"area_mm2": 0.3}, "area", "0.00300 cm²", "0.000465 in²"),
        ({"area_px": 1200}, "area", "1,200 px²", "1,200 px²"),
    ],
)
def test_sizes_in_words(fields, measure, si, us):
    assert (SI.size(fields, measure), US.size(fields, measure)) == (si, us)


@given(st.floats(1e-3, 500), st.sampled_from([SI, US]))
def test_a_bound_still_holds_when_it_is_rounded(mm, units):
    _, number, unit = units.width(mm, is_bound=True).split()
    assert mm * (1 - 1e-6) <= float(number) * MM_IN[unit] <= mm * 1.11


@pytest.mark.parametrize(
    ("units", "reason", "restated"),
    [
        (SI, "width from 0.012 up to 0.05 in (defect 1130)", "width from 0.3048 up to 1.27 mm (defect 1130)"),
        (SI, "is 0.05 ± 0.01 in, which spans CS2 to CS3", "is 1.27 ± 0.254 mm, which spans CS2 to CS3"),
        (SI, "spacing under 1 ft; worse with 2 in a row", "spacing under 0.3048 m; worse with 2 in a row"),
        (US, "area over 0.5 m²", "area over 5.382 ft²"),
        (US, "no rebar is 3.048 m wide: check", "no rebar is 10 ft wide: check"),
        (US, "extent over 6 in", "extent over 6 in"),
    ],
)
def test_thresholds_are_in_the_units_of_the_sizes(units, reason, restated):
    assert units.restated(reason) == restated


def test_a_total_never_reads_as_zero():
    assert column_of([1234.5, 0.5, 0.001, None]) == ["1,234.50", "0.50", "< 0.01", "–"]
    assert column_of([0.0012]) == ["0.001200"]
