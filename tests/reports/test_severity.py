import pytest

from damage_inst.core.classes import CRACK, REBAR, SPALLING
from damage_inst.measure.grades import Grade, Rule
from damage_inst.reports.data import RegisterEntry
from damage_inst.reports.severity import severity_of, worst_first

AASHTO, LIMIT = Rule.load("aashto-reinforced"), Rule.load("width-limit")


@pytest.mark.parametrize(
    ("rule", "cls", "grade", "tone", "is_serious"),
    [
        (AASHTO, CRACK, "CS1", "low", False),
        (AASHTO, CRACK, "at least CS2", "middle", True),  # its width may be over the threshold
        (AASHTO, SPALLING, "at least CS2", "middle", False),
        (AASHTO, REBAR, "CS4", "high", True),
        (AASHTO, CRACK, "undetermined", "plain", False),
        (LIMIT, CRACK, "over limit", "high", True),
        (None, CRACK, "inject", "plain", True),
    ],
)
def test_what_is_serious(rule, cls, grade, tone, is_serious):
    assert severity_of(grade, cls, rule)[1:] == (tone, is_serious)


def test_the_worst_come_first_and_a_bound_is_no_width():
    def entry(number, cls, grade, **sizes):
        return RegisterEntry(number, "", "", cls, (), (), sizes, grade and Grade(grade, ""), "drawn", "")

    wanted = [
        entry("R1", REBAR, "CS4"),
        entry("C9", CRACK, "CS3", width_max_mm=3),
        entry("S1", SPALLING, "CS3", area_mm2=9e4),
        entry("C1", CRACK, "CS3", width_max_mm=2),
        entry("C2", CRACK, "at least CS2", width_max_mm=1.2),
        entry("C3", CRACK, "CS2", width_max_mm=0.9),
        entry("C4", CRACK, "undetermined", width_max_mm=0.3),
        entry("C5", CRACK, "undetermined", width_max_mm=5, width_max_is_bound=True),
        entry("C6", CRACK, "CS1", width_max_mm=0.1),
        entry("C7", CRACK, None, width_max_px=40),
    ]
    assert worst_first(wanted[::-1], AASHTO) == wanted
