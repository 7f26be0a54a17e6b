"""The findings, the register and the quantities as CSV or COCO, and the photos' positions as GeoJSON."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from damage_inst.datasets.formats.coco import CocoWriter
from damage_inst.io.files import replacing, write_text
from damage_inst.io.spreadsheet import inert
from damage_inst.reports.data import Report
from damage_inst.reports.rows import (
    CONDITION_COLUMNS,
    FINDING_COLUMNS,
    QUANTITY_COLUMNS,
    REGISTER_COLUMNS,
    Row,
    condition_rows,
    finding_row,
    finding_rows,
    quality_cells,
    quantity_row,
    register_row,
    scale_cells,
)
from damage_inst.reports.text.facts import Facts


def write_csv(path: Path, report: Report) -> None:
    """Write a row for each finding of `report` to `path`."""
    write_rows(path, FINDING_COLUMNS, finding_rows(report))


def write_register(path: Path, report: Report) -> None:
    """Write a row for each defect of `report` to `path`."""
    write_rows(path, REGISTER_COLUMNS, map(register_row, report.register))


def write_quantities(path: Path, facts: Facts) -> None:
    """Write a row for each element, class and grade in `facts` to `path`."""
    write_rows(path, QUANTITY_COLUMNS, map(quantity_row, facts.quantities))


def write_condition_states(path: Path, facts: Facts) -> None:
    """Write the elements in `facts` whose total quantity is known to `path`. With none, there is no file."""
    if facts.conditions:
        write_rows(path, CONDITION_COLUMNS, condition_rows(facts.conditions))
    else:
        path.unlink(missing_ok=True)


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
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
            if photo.window:
                extra["window"] = list(photo.window)
            elif photo.page:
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
