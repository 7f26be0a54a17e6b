"""The PDF, the page, the workbook and the CSV files say the same."""

import html
import re
from collections import defaultdict

import openpyxl
import pytest
from reports.samples import pdf_pages, table


def page_rows(results, name):
    """The rows of one of the page's tables, each as its cells' texts."""
    page = (results / "report.html").read_text(encoding="utf-8")
    body = re.search(f'<table aria-label="{name}">.*?<tbody>(.*?)</table>', page, re.DOTALL)[1]
    rows = (re.findall("<td.*?>(.*?)</td>", row, re.DOTALL) for row in body.split("</tr>")[:-1])
    return [[html.unescape(re.sub("<.*?>", "", cell)).strip() for cell in row] for row in rows]


def is_rounded(text, value):
    """Whether `text` is `value`, to the digits that it has."""
    if text.startswith("<") or text == "–":
        return float(value) < float(text[1:]) if text.startswith("<") else value == ""
    last_digit = 10 ** -len(text.partition(".")[2])
    return float(text.replace(",", "")) == pytest.approx(float(value), abs=0.501 * last_digit)


def test_quantities_are_the_sums_of_the_register(results):
    groups = defaultdict(list)
    for row in table(results / "register.csv"):
        groups[row["element"], row["class"], row["grade"]].append(row)
    quantities = table(results / "quantities.csv")
    assert len(quantities) == len(groups) > 6
    for row in quantities:
        group = groups[row["element"], row["class"], row["grade"]]
        length, area = (sum(float(each[key] or 0) for each in group) for key in ("length_mm", "area_mm2"))
        assert int(row["count"]) == len(group)
        assert float(row["length_m"] or 0) == pytest.approx(length / 1e3)
        assert float(row["length_ft"] or 0) == pytest.approx(length / 304.8, rel=1e-5)
        assert float(row["area_m2"]) == pytest.approx(area / 1e6)


@pytest.mark.parametrize(
    ("sheet", "file"),
    [
        ("Totals", "quantities.csv"),
        ("Condition states", "condition_states.csv"),
        ("Register", "register.csv"),
    ],
)
def test_the_workbook_has_the_rows_of_the_csv_files(results, sheet, file):
    header, *rows = openpyxl.load_workbook(results / "defects.xlsx")[sheet].values
    for cells, wanted in zip(rows, table(results / file), strict=True):
        for column, cell in zip(header, cells, strict=True):
            if isinstance(cell, bool | str | None):
                assert ("" if cell is None else str(cell)) == wanted[column]
            else:
                assert cell == pytest.approx(float(wanted[column]))


def test_the_page_and_the_pdf_have_the_quantities_of_the_csv_files(results):
    shown = [row for row in page_rows(results, "Quantities") if len(row) > 1]
    for (cls, grade, count, length, area), row in zip(shown, table(results / "quantities.csv"), strict=True):
        assert (cls, grade, count) == (row["class"], row["grade"] or "no grade", row["count"])
        assert is_rounded(length, row["length_m"]) and is_rounded(area, row["area_m2"])
    states, [element, *_] = (
        page_rows(results, "Elements by condition state"),
        table(results / "condition_states.csv"),
    )
    assert [float(cell) for cell in states[0][2:]] == [float(cell) for cell in list(element.values())[4:9]]
    assert float(element["CS1"]) < float(element["total"])

    printed = iter(
        "\n".join(pdf_pages(results / "report.pdf")).partition("2 Quantities\nClass")[2].splitlines()
    )
    for row in (*shown, *states):
        assert " ".join(filter(None, row)) in printed  # and in this order


def test_the_pdf_and_the_page_have_each_defect_with_its_sizes(results):
    printed = "\n".join(pdf_pages(results / "report.pdf")).partition("Appendix A Register")[2]
    page = (results / "report.html").read_text(encoding="utf-8")
    for row in table(results / "register.csv"):
        line = re.search(rf"^{row['defect']} {row['class']} {row['grade']}.*", printed, re.MULTILINE)[0]
        listed = re.search(rf'^{{"number":"{row["defect"]}".*', page, re.MULTILINE)[0]
        area = re.search(r"([\d.,]+) cm²", line)[1]
        assert is_rounded(area, float(row["area_mm2"]) / 100) and f'"{area} cm' in listed
        if row["width_max_is_bound"] == "False":
            width, doubt = re.search(r"([\d.]+) ± ([\d.]+) mm", line).groups()
            assert is_rounded(width, row["width_max_mm"]) and f'"{width} \\u00b1 {doubt} mm"' in listed
