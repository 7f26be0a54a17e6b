import pytest

from damage_inst import InputError
from damage_inst.reports.details import read_details


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "d.yaml").write_text(text, encoding=encoding, newline="\r\n")
    return read_details(tmp_path / "d.yaml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_all_stays_as_it_was_typed(tmp_path, encoding):
    text = "Client: NO\nreference: 007\ninspected: 2026-05-12\nstructure: Brücke 1.10\nlogo:\n"
    details = read(tmp_path, text + "elements:\n  3: 4 m", encoding)
    assert (details.client, details.reference, details.inspected) == ("NO", "007", "2026-05-12")
    assert details.structure == "Brücke 1.10" and list(details.elements) == ["3"]


@pytest.mark.parametrize(
    ("words", "total", "unit"),
    [
        ("1,200 sq. ft.", 1200, "ft²"),
        ("40 LF", 40, "ft"),
        ("12,5 m²", 12.5, "m²"),
        ("1 200 m2", 1200, "m²"),
        ("1 EA", 1, "each"),
        ("{total: 8.5m, along: vertical}", 8.5, "m"),
    ],
)
def test_a_total_quantity_as_people_write_it(tmp_path, words, total, unit):
    size = read(tmp_path, f"elements:\n  Deck: {words}").elements["Deck"]
    assert (size.total, size.unit) == (total, unit)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("clinet: A", "Did you mean client"),
        ("client: A: B", "quotes"),
        ("", "needs lines"),
        ("client: [A, B]", "client"),
        ("logo: none.png", "none.png"),
        ("elements: {Deck: 120}", "units"),
        ("elements: {Deck: 0 ft}", "greater than 0"),
        ("elements: {Deck: '1,200 m2'}", "two ways"),
        ("elements: {Columns: 4 each}", "1 each"),
        ("elements:\n  Deck: 1 ft\n  Deck: 2 ft", "twice"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
