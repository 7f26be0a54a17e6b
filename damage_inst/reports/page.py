"""`report.html`. The page holds the table; each photo's outlines load when it is shown."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

import cv2
import jinja2
import numpy as np

from damage_inst import __version__
from damage_inst.core.classes import name_key
from damage_inst.core.defect import Defect
from damage_inst.io.files import relative_name, replacing, write_text
from damage_inst.measure.measures import Measures
from damage_inst.reports.record import Survey
from damage_inst.reports.tables import SUMS_NOTE

PAGE_DATA = "photos"  # the folder of each photo's preview, outlines and record
_BROWSER_FORMATS = {".jpg", ".jpeg", ".png", ".webp"}
_PROFILE_POINTS = 200
_FIELDS = (
    *("id", "class", "score", "grade", "width_mean_is_bound", "width_max_is_bound", "direction_deg"),
    *(
        f"{measure}_{unit}"
        for measure in ("length", "width_mean", "width_max", "extent")
        for unit in ("px", "mm")
    ),
    *("area_px", "area_mm2"),
)


def write_shapes(path: Path, findings: Sequence[tuple[str, Defect, Measures]]) -> None:
    """A script, because a page opened from disk may load scripts but may not read files."""
    shapes = {
        name: {
            "box": defect.box,
            "outline": _svg_path([_simplified(ring) for ring in defect.outlines], "Z"),
            "centreline": _svg_path(
                [cv2.approxPolyDP(line.astype(np.float32), 0.4, False) for line in measures.centrelines], ""
            ),
            "widest": measures.widest_at,
            "profile": [
                branch[:: sum(map(len, measures.profile)) // _PROFILE_POINTS + 1].round(3).tolist()
                for branch in measures.profile
            ],
        }
        for name, defect, measures in findings
    }
    write_text(path, f"shapesLoaded({json.dumps(path.stem)}, {json.dumps(shapes, separators=(',', ':'))});\n")


def _simplified(ring: np.ndarray) -> np.ndarray:
    simple = cv2.approxPolyDP(ring, 0.8, True)
    return simple if len(simple) >= 3 else ring


def _svg_path(lines: Sequence[np.ndarray], end: str) -> str:
    return "".join(
        "M" + " ".join(f"{round(value, 1):g}" for value in line.ravel().tolist()) + end for line in lines
    )


def write_page(path: Path, survey: Survey) -> None:
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "assets"), autoescape=True)
    rule = survey.rule
    ladders = [(cls.name, rule.ladders.get(name_key(cls.name))) for cls in survey.classes] if rule else []
    settings = {
        "classes": {cls.name: cls.to_json()["color"] for cls in survey.classes},
        "fields": (*_FIELDS, "reason", "rejected"),
        "graded": rule is not None,
        "grades": [  # class, grade, reason, and how far up its ladder it is
            [name, *ladder.describe(i), i / (len(ladder.bands) - 1) if len(ladder.bands) > 1 else 0.5]
            for name, ladder in ladders
            for i in range(len(ladder.bands) if ladder else 0)
            if ladder
        ],
    }
    page = templates.get_template("report.html").stream(
        survey=survey,
        settings=settings,
        photos=_photos(survey, path.parent),
        sums_note=SUMS_NOTE,
        today=date.today().isoformat(),
        version=__version__,
    )
    with replacing(path) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="replace")


def _photos(survey: Survey, folder: Path) -> Iterator[dict[str, Any]]:
    skip = len(survey.rule.title) + 2 if survey.rule else 0
    for photo in survey.photos():
        record = photo.record
        viewable = photo.path.suffix.lower() in _BROWSER_FORMATS
        yield {
            "name": record.name,
            "data": f"{PAGE_DATA}/{photo.key}",
            "key": photo.key,
            "original": quote(relative_name(photo.path, folder), errors="replace") if viewable else None,
            "size": (record.width, record.height),
            "element": photo.element,
            "scale": record.mm_per_px and f"{record.mm_per_px:.3g} mm/px, from {record.scale_origin}",
            "rows": [
                [
                    *(row[key] for key in _FIELDS),
                    (row["grade_rule"] or "")[skip:],
                    row["id"] in record.rejected,
                ]
                for row in photo.rows
            ],
        }
