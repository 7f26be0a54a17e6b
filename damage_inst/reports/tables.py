"""The findings and the register as CSV, COCO and a workbook, and the photos' positions as GeoJSON."""

import csv
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from damage_inst.datasets.formats.coco import CocoWriter
from damage_inst.io.files import replacing, write_text
from damage_inst.io.spreadsheet import inert
from damage_inst.reports.data import Report
from damage_inst.reports.rows import (
    FINDING_COLUMNS,
    PHOTO_COLUMNS,
    REGISTER_COLUMNS,
    Row,
    finding_row,
    photo_row,
    quality_cells,
    register_row,
    scale_cells,
)

SUMS_NOTE = "Totals are sums over photos, so a defect that is in two overlapping photos counts twice."
_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_SUMMED = ("length_mm", "area_mm2")


def write_csv(path: Path, report: Report) -> None:
    """Write a row for each finding of `report` to `path`."""
    rows = (finding_row(photo, finding, report.rule) for photo in report.photos for finding in photo.findings)
    _write_rows(path, FINDING_COLUMNS, rows)


def write_register(path: Path, report: Report) -> None:
    """Write a row for each defect of `report` to `path`."""
    _write_rows(path, REGISTER_COLUMNS, map(register_row, report.register))


def _write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(inert, row.values()) for row in rows)


def write_coco(path: Path, report: Report) -> None:
    """Write the findings of `report` to `path`, with their masks and measures."""
    with CocoWriter(path) as writer:
        for photo in report.photos:
            annotations = []
            for finding in photo.findings:
                row, box = finding_row(photo, finding, report.rule), finding.outline.box
                annotations.append(
                    {
                        "class": finding.cls.name,
                        "segmentation": finding.outline.segmentation,
                        "bbox": [box.x0, box.y0, box.x1 - box.x0, box.y1 - box.y0],
                        "area": finding.outline.area,
                        "iscrowd": 0,
                        "score": 1.0 if finding.score is None else finding.score,
                        "defect_id": finding.id,
                        "measures": {column: row[column] for column in FINDING_COLUMNS[4:]},
                    }
                )
            extra: dict[str, Any] = {"element": photo.element, **scale_cells(photo), **quality_cells(photo)}
            extra["looked_for"] = [cls.name for cls in photo.looked_for]
            if photo.page:
                extra["page"] = photo.page
            writer.add(photo.path, *photo.size, annotations, **extra)
        writer.save(report.classes, source=report.source, looked_for=[cls.name for cls in report.classes])


def write_geojson(path: Path, report: Report) -> None:
    """Write a point for each photo of `report` that has a position to `path`. With none, there is no file."""
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": photo.position},
            "properties": {
                "photo": photo.name,
                "element": photo.element,
                "defects": {
                    cls.name: sum(each.cls == cls for each in photo.findings) for cls in report.classes
                },
            },
        }
        for photo in report.photos
        if photo.position
    ]
    if features:
        write_text(path, json.dumps({"type": "FeatureCollection", "features": features}))
    else:
        path.unlink(missing_ok=True)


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


def write_workbook(path: Path, report: Report) -> None:
    """Write the findings, totals and photos of `report` to `path`, a sheet each."""
    with replacing(path) as scratch:
        book = xlsxwriter.Workbook(scratch, {"constant_memory": True})
        defects = _Sheet(book, "Defects", FINDING_COLUMNS)
        totals = _Sheet(book, "Totals", ("element", "class", "grade", "count", *_SUMMED, "without_scale"))
        photos = _Sheet(book, "Photos", PHOTO_COLUMNS)
        sums: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        for photo in report.photos:
            photos.add(*photo_row(photo).values())
            for finding in photo.findings:
                row: dict[str, Any] = finding_row(photo, finding, report.rule)
                defects.add(*row.values())
                known = {key: row[key] for key in _SUMMED if row[key] is not None}
                sums[photo.element, row["class"], row["grade"] or ""].update(
                    {"count": 1, "without_scale": int(not known), **known}
                )
        for group, total in sorted(sums.items()):
            totals.add(*group, *(total.get(key) for key in ("count", *_SUMMED, "without_scale")))
        about = _Sheet(book, "About", ("item", "value"))
        about.add("Title", report.title)
        about.add("Findings from", report.source)
        about.add("Looked for", ", ".join(cls.name for cls in report.classes))
        about.add("Grades", report.rule.title if report.rule else "none")
        about.add("Totals", SUMS_NOTE)
        for failure in report.failures:
            about.add("Not inspected", failure)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
