"""CSV files as spreadsheets save them, and cells that spreadsheets won't run."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from damage_inst.core.errors import reading


class Rows(NamedTuple):
    delimiter: str
    lines: list[int]  # where each row ends in the file, from 1
    rows: list[dict[str, str]]


def column_key(title: str) -> str:
    """`Distance (mm)` is `distance_mm`, and `mm/px` is `mm_per_px`."""
    return re.sub(r"[\W_]+", "_", title.casefold().replace("/", " per ")).strip("_")


def read_rows(path: Path, key: str) -> Rows:
    """The rows under the header that has the column `key`. Titles above it and empty rows are skipped."""
    with reading(path):
        text = path.read_text(encoding="utf-8-sig")
        try:
            readings = [sheet for delimiter in ",;\t|" if (sheet := _read(text, delimiter, key))]
        except csv.Error as error:
            raise ValueError(f"is not a CSV file ({error}).") from error
        if not readings:
            raise ValueError(f"has no header row with a `{key}` column and at least one more.")
    return readings[0]


def _read(text: str, delimiter: str, key: str) -> Rows | None:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    titles = ([column_key(cell) for cell in row] for row in reader)
    header = next((row for row in titles if key in row and sum(map(bool, row)) > 1), None)
    if header is None:
        return None
    if repeated := [title for title in header if title and header.count(title) > 1]:
        raise ValueError(f"has two `{repeated[0]}` columns. Keep one.")
    sheet = Rows(delimiter, [], [])
    for row in reader:
        cells = [cell.replace("\N{NO-BREAK SPACE}", " ").strip() for cell in row]
        if any(cells[len(header) :]):
            raise ValueError(
                f"line {reader.line_num} has more cells than the header. Put quotes around {delimiter!r}."
            )
        if any(cells) and [column_key(cell) for cell in cells] != header:
            sheet.lines.append(reader.line_num)
            sheet.rows.append(dict(zip(header, cells + [""] * len(header), strict=False)))
    return sheet


def inert(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell
