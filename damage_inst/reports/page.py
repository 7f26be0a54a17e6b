"""`report.html`. The page holds the table; each photo's outlines load when it is shown."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from damage_inst import __version__
from damage_inst.core.classes import name_key
from damage_inst.io.files import replacing, write_text
from damage_inst.reports.data import Report, ReportedFinding, ReportedPhoto
from damage_inst.reports.rows import finding_row, quality_cells
from damage_inst.reports.tables import SUMS_NOTE

PAGE_DATA = "photos"  # the folder of each photo's preview and outlines, which is handed over with the page
_UNCERTAINTIES = ("width_mean_uncertainty", "width_max_uncertainty")
_FIELDS = (
    *("id", "class", "score", "grade", "width_mean_is_bound", "width_max_is_bound", "direction_deg"),
    "width_note",
    *(
        f"{measure}_{unit}"
        for measure in ("length", "width_mean", "width_max", "extent", "spacing", *_UNCERTAINTIES)
        for unit in ("px", "mm")
    ),
    *("area_px", "area_mm2"),
)


def write_shapes(path: Path, photo: ReportedPhoto) -> None:
    """Write the outlines of `photo` to `path` as a script: a page opened from disk may not read files."""
    shapes = {finding.id: _shape(finding) for finding in photo.findings}
    write_text(path, f"shapesLoaded({json.dumps(path.stem)}, {json.dumps(shapes, separators=(',', ':'))});\n")


def _shape(finding: ReportedFinding) -> dict[str, Any]:
    lines, widest = finding.lines(), (finding.fields.get("widest_x"), finding.fields.get("widest_y"))
    return {
        "box": finding.outline.box,
        "outline": _svg_path([_simplified(ring) for ring in finding.mask().outlines], "Z"),
        "centreline": _svg_path(lines.centrelines, ""),
        "widest": None if None in widest else widest,
        "profile": [branch.tolist() for branch in lines.profile],
    }


def _simplified(ring: np.ndarray) -> np.ndarray:
    simple = cv2.approxPolyDP(ring, 0.8, True)
    return simple if len(simple) >= 3 else ring


def _svg_path(lines: Sequence[np.ndarray], end: str) -> str:
    return "".join(
        "M" + " ".join(f"{round(value, 1):g}" for value in line.ravel().tolist()) + end for line in lines
    )


def write_page(path: Path, report: Report) -> None:
    """Write the page for `report` to `path`. It needs the folder `PAGE_DATA` beside it."""
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "assets"), autoescape=True)
    rule = report.rule
    ladders = [(cls.name, rule.ladders.get(name_key(cls.name))) for cls in report.classes] if rule else []
    settings = {
        "classes": {cls.name: cls.to_json()["color"] for cls in report.classes},
        "fields": (*_FIELDS, "reason"),
        "graded": rule is not None,
        "grades": [  # class, grade, reason, and how far up its ladder it is
            [name, *ladder.describe(i), i / (len(ladder.bands) - 1) if len(ladder.bands) > 1 else 0.5]
            for name, ladder in ladders
            for i in range(len(ladder.bands) if ladder else 0)
            if ladder
        ],
    }
    page = templates.get_template("report.html").stream(
        report=report,
        settings=settings,
        photos=_photos(report),
        sums_note=SUMS_NOTE,
        today=date.today().isoformat(),
        version=__version__,
    )
    with replacing(path) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="replace")


def _photos(report: Report) -> Iterator[dict[str, Any]]:
    for photo in report.photos:
        rows = []
        for finding in photo.findings:
            row = finding_row(photo, finding, report.rule)
            rows.append([*(row[key] for key in _FIELDS), finding.grade.reason if finding.grade else ""])
        yield {
            "name": photo.name,
            "data": f"{PAGE_DATA}/{photo.key}",
            "key": photo.key,
            "size": photo.size,
            "element": photo.element,
            "scale": f"{photo.scale.mm_per_px:.3g} mm/px, from {photo.scale.origin}" if photo.scale else None,
            "finest": _finest_crack(photo),
            "rows": rows,
        }


def _finest_crack(photo: ReportedPhoto) -> str | None:
    cells = quality_cells(photo)
    for unit in ("mm", "px"):
        if finest := cells.get(f"finest_crack_{unit}"):
            return f"could show cracks from {finest} {unit}"
    return "could show no crack" if cells else None
