"""The defect list as CSV, as COCO, as a workbook, and the photos' positions as GeoJSON."""

import csv
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from damage_inst.datasets.formats.coco import CocoWriter
from damage_inst.io.files import replacing, write_text
from damage_inst.io.spreadsheet import inert
from damage_inst.reports.record import COLUMNS, Survey

SUMS_NOTE = "Totals are sums over photos, so a defect that is in two overlapping photos counts twice."
_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_SUMMED = ("length_mm", "area_mm2")


def write_csv(path: Path, survey: Survey) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for photo in survey.photos():
            writer.writerows([inert(row[column]) for column in COLUMNS] for row in photo.kept)


def write_coco(path: Path, survey: Survey) -> None:
    with CocoWriter(path) as writer:
        for photo in survey.photos():
            record = photo.record
            annotations = (
                {
                    **record.detections[row["detection"]],
                    "defect_id": row["id"],
                    "score": row["score"] or 1.0,
                    "measures": {column: row[column] for column in COLUMNS[4:]},
                }
                for row in photo.kept
            )
            extra = {
                "element": photo.element,
                "mm_per_px": record.mm_per_px,
                "scale_origin": record.scale_origin,
            }
            writer.add(photo.path, record.width, record.height, annotations, **extra)
        writer.save(survey.classes, source=survey.source, looked_for=[cls.name for cls in survey.classes])


def write_geojson(path: Path, survey: Survey) -> None:
    """Written only if some photo has a position."""
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": photo.record.position},
            "properties": {
                "photo": photo.record.name,
                "element": photo.element,
                "defects": {
                    cls.name: sum(row["class"] == cls.name for row in photo.kept) for cls in survey.classes
                },
            },
        }
        for photo in survey.photos()
        if photo.record.position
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
            # `write` would take "{=...}" for a formula, whatever the workbook's options say.
            (self._sheet.write_string if isinstance(cell, str) else self._sheet.write)(row + 1, column, cell)
        self._sheet.autofilter(0, 0, row + 1, len(self._header) - 1)
        self._count += 1


def write_workbook(path: Path, survey: Survey) -> None:
    with replacing(path) as scratch:
        book = xlsxwriter.Workbook(scratch, {"constant_memory": True})
        defects = _Sheet(book, "Defects", COLUMNS)
        totals = _Sheet(book, "Totals", ("element", "class", "grade", "count", *_SUMMED, "without_scale"))
        photos = _Sheet(
            book,
            "Photos",
            ("photo", "element", "defects", "mm_per_px", "scale_origin", "longitude", "latitude"),
        )
        sums: dict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        for photo in survey.photos():
            record = photo.record
            photos.add(
                record.name,
                photo.element,
                len(photo.kept),
                record.mm_per_px,
                record.scale_origin,
                *record.position or (),
            )
            for row in photo.kept:
                defects.add(*(row[column] for column in COLUMNS))
                known = {key: row[key] for key in _SUMMED if row[key] is not None}
                sums[photo.element, row["class"], row["grade"] or ""].update(
                    {"count": 1, "without_scale": int(not known), **known}
                )
        for group, total in sorted(sums.items()):
            totals.add(*group, *(total.get(key) for key in ("count", *_SUMMED, "without_scale")))
        about = _Sheet(book, "About", ("item", "value"))
        about.add("Title", survey.title)
        about.add("Findings from", survey.source)
        about.add("Looked for", ", ".join(cls.name for cls in survey.classes))
        about.add("Grades", survey.rule.title if survey.rule else "none")
        about.add("Totals", SUMS_NOTE)
        for failure in survey.failures:
            about.add("Not inspected", failure)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
