"""The tables as one Excel workbook."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from damage_inst.io.files import replacing
from damage_inst.reports import rows
from damage_inst.reports.text.facts import Facts
from damage_inst.reports.text.scope import review_in_words
from damage_inst.reports.text.totals import COUNTING_NOTE

_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_TOTALS_COLUMNS = (
    *("element", "class", "grade", "count", "length_mm", "area_mm2", "without_scale"),
    *("unreviewed", "length_m", "area_m2", "length_ft", "area_ft2"),
)


class _Sheet:
    """A table that is written a row at a time, and goes on in another sheet when one is full."""

    def __init__(self, book: xlsxwriter.Workbook, name: str, header: tuple[str, ...]) -> None:
        self._book, self._name, self._header, self._count = book, name, header, 0
        self._open(name)

    def _open(self, name: str) -> None:
        self._sheet = self._book.add_worksheet(name)
        self._sheet.write_row(0, 0, self._header, self._book.add_format({"bold": True, "bottom": 1}))
        self._sheet.freeze_panes(1, 1)
        for column, title in enumerate(self._header):
            self._sheet.set_column(
                column, column, 32 if column == 0 or "rule" in title else max(len(title) + 4, 14)
            )

    def add(self, *cells: Any) -> None:
        full, row = divmod(self._count, _SHEET_ROWS)
        if full and not row:
            self._open(f"{self._name} {full + 1}")
        for column, cell in enumerate(cells):
            if cell is None:
                continue
            # `write` would take "{=...}" for a formula, whatever the workbook's options say.
            if isinstance(cell, str):
                self._sheet.write_string(row + 1, column, cell)
            elif isinstance(cell, bool):
                self._sheet.write_boolean(row + 1, column, cell)
            else:
                self._sheet.write_number(row + 1, column, cell)
        self._sheet.autofilter(0, 0, row + 1, len(self._header) - 1)
        self._count += 1


def write_workbook(path: Path, facts: Facts) -> None:
    """Write the findings, totals, register and photos that `facts` are of to `path`, a sheet each."""
    report = facts.report
    with replacing(path) as scratch:
        book = xlsxwriter.Workbook(scratch, {"constant_memory": True})

        def add_sheet(name: str, columns: tuple[str, ...], content: Iterable[rows.Row]) -> None:
            sheet = _Sheet(book, name, columns)
            for row in content:
                sheet.add(*(row[column] for column in columns))

        add_sheet("Defects", rows.FINDING_COLUMNS, rows.finding_rows(report))
        add_sheet("Totals", _TOTALS_COLUMNS, map(rows.quantity_row, facts.quantities))
        if facts.conditions:
            add_sheet("Condition states", rows.CONDITION_COLUMNS, rows.condition_rows(facts.conditions))
        add_sheet("Register", rows.REGISTER_COLUMNS, map(rows.register_row, report.register))
        add_sheet("Photos", rows.PHOTO_COLUMNS, map(rows.photo_row, report.photos))
        about = _Sheet(book, "About", ("item", "value"))
        about.add("Title", report.title)
        about.add("Findings from", report.source)
        about.add("Looked for", ", ".join(cls.name for cls in report.classes))
        about.add("Grades", report.rule.title if report.rule else "none")
        about.add("Totals", COUNTING_NOTE)
        about.add("Review", review_in_words(facts))
        for failure in report.failures:
            about.add("Not inspected", failure)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
