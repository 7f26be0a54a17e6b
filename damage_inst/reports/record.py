"""One photo's results, as they are stored and as every output reads them."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError
from damage_inst.io.files import write_text
from damage_inst.measure.grades import Rule
from damage_inst.measure.measures import Measures

FORMAT_VERSION = 1
Row = dict[str, Any]  # one defect, by the names in COLUMNS

COLUMNS = (
    *("photo", "id", "class", "score"),
    *("area_px", "length_px", "width_mean_px", "width_max_px"),
    *("area_mm2", "length_mm", "width_mean_mm", "width_max_mm"),
    *("width_mean_is_bound", "width_max_is_bound", "extent_px", "extent_mm", "direction_deg"),
    *("centroid_x", "centroid_y", "widest_x", "widest_y"),
    *("element", "grade", "grade_rule", "mm_per_px", "scale_origin"),
)


@dataclass
class Record:
    name: str  # as the outputs call the photo
    source: str  # its path from the results folder
    stem: str  # of its overlay and drawings
    width: int
    height: int
    detections: list[dict[str, Any]]  # COCO annotations, as `to_annotation` makes them
    findings: list[Row]  # their measures; "detection" is the index of each one's mask
    mm_per_px: float | None
    scale_origin: str | None
    position: tuple[float, float] | None  # longitude and latitude
    detected_with: str  # digests of what went into the detections, and into all the rest
    measured_with: str
    rejected: list[str] = field(default_factory=list)  # the ids that its drawings leave out
    labelme_digest: str | None = None  # of the file as we wrote it, to tell when someone has edited it
    from_labels: bool = False  # and not from a model
    marker_missed: bool = False
    format_version: int = FORMAT_VERSION

    def save(self, path: Path) -> None:
        write_text(path, json.dumps(vars(self)))

    @staticmethod
    def load(path: Path) -> "Record | None":
        """None if there is no whole record, as after a power cut."""
        try:
            fields = json.loads(path.read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path}: was written by a newer damage-inst. Upgrade to read it.")
            return Record(**fields)
        except (FileNotFoundError, KeyError, ValueError, TypeError):
            return None


@dataclass(frozen=True)
class Photo:
    """A record with what the run adds to it."""

    path: Path
    key: str  # names its files in the output folder
    element: str
    record: Record
    rows: list[Row]  # rejected findings too

    @property
    def kept(self) -> list[Row]:
        return [row for row in self.rows if row["id"] not in self.record.rejected]


@dataclass(frozen=True)
class Survey:
    """A whole inspection. Photos are read from disk on each pass, so memory stays flat."""

    title: str
    source: str  # the model or the labels
    classes: Sequence[DamageClass]
    rule: Rule | None
    photos: Callable[[], Iterator[Photo]]
    failures: Sequence[str]


def defect_id(photo: str, defect: Defect) -> str:
    """The same for the same defect in every run. It starts with a letter, so spreadsheets keep it as text."""
    digest = hashlib.sha256(json.dumps([photo, defect.cls.name, defect.box, defect.area]).encode())
    return f"D{digest.hexdigest()[:10].upper()}"


def measured_fields(measures: Measures) -> Row:
    fields: Row = {}
    for unit, sizes in (("px", measures.px), ("mm", measures.mm)):
        for name in asdict(measures.px):
            fields[f"{name}_{unit}" + "2" * (f"{name}_{unit}" == "area_mm")] = sizes and getattr(sizes, name)
    fields["area_px"] = round(fields["area_px"])
    fields["centroid_x"], fields["centroid_y"] = measures.centroid
    fields["widest_x"], fields["widest_y"] = measures.widest_at or (None, None)
    fields |= {
        "direction_deg": measures.direction,
        "width_mean_is_bound": measures.width_mean_is_bound,
        "width_max_is_bound": measures.width_max_is_bound,
    }
    return {
        key: round(value, 4 if "_mm" in key else 2) if isinstance(value, float) else value
        for key, value in fields.items()
    }


def table_rows(record: Record, element: str, rule: Rule | None) -> list[Row]:
    rows = []
    for finding in record.findings:
        grade = rule and rule.grade(finding["class"], finding)
        rows.append(
            {
                **finding,
                "photo": record.name,
                "element": element,
                "grade": grade and grade.name,
                "grade_rule": grade and rule and f"{rule.title}: {grade.reason}",
                "mm_per_px": record.mm_per_px and float(f"{record.mm_per_px:.6g}"),
                "scale_origin": record.scale_origin,
            }
        )
    return rows
