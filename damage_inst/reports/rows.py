"""The columns of the tables, and the rows under them."""

from collections.abc import Iterable, Iterator

from damage_inst.measure.fields import ADDED_COLUMNS
from damage_inst.measure.grades import Rule
from damage_inst.reports.condition_states import STATES, ElementCondition
from damage_inst.reports.data import Cell, RegisterEntry, Report, ReportedFinding, ReportedPhoto
from damage_inst.reports.quantities import Quantity
from damage_inst.reports.units import MM_IN

Row = dict[str, Cell]

FINDING_COLUMNS = (
    *("photo", "id", "class", "score"),
    *("area_px", "length_px", "width_mean_px", "width_max_px"),
    *("area_mm2", "length_mm", "width_mean_mm", "width_max_mm"),
    *("width_mean_is_bound", "width_max_is_bound", "extent_px", "extent_mm", "direction_deg"),
    *("centroid_x", "centroid_y", "widest_x", "widest_y"),
    *("element", "grade", "grade_rule", "mm_per_px", "scale_origin"),
    *("defect", "status"),
    *ADDED_COLUMNS,
)
REGISTER_COLUMNS = (
    *("defect", "element", "surface", "class", "photos"),
    *("length_mm", "width_max_mm", "area_mm2", "grade", "status", "note"),
    *("length_px", "width_max_px", "area_px", "width_max_is_bound"),
)
PHOTO_COLUMNS = (
    *("photo", "element", "defects", "mm_per_px", "scale_origin", "longitude", "latitude"),
    *("blur_px", "finest_crack_px", "finest_crack_mm", "take_again", "remarks"),
)
QUANTITY_COLUMNS = (
    *("element", "class", "grade", "count", "length_m", "area_m2"),
    *("without_scale", "unreviewed", "length_ft", "area_ft2", "length_mm", "area_mm2"),
)
CONDITION_COLUMNS = ("element", "class", "unit", "total", *STATES, "left_out")


def scale_cells(photo: ReportedPhoto) -> Row:
    """The cells `mm_per_px` and `scale_origin` of `photo`."""
    if photo.scale is None:
        return {"mm_per_px": None, "scale_origin": None}
    return {"mm_per_px": float(f"{photo.scale.mm_per_px:.6g}"), "scale_origin": photo.scale.origin}


def quality_cells(photo: ReportedPhoto) -> Row:
    """The cells that say how well `photo` could have shown a crack, and why to take it again."""
    if (quality := photo.quality) is None:
        return {}
    finest = quality.finest_crack_px
    return {
        "blur_px": quality.blur_px,
        "finest_crack_px": finest,
        "finest_crack_mm": float(f"{finest * photo.scale.mm_per_px:.2g}") if finest and photo.scale else None,
        "take_again": ", ".join(quality.faults) or None,
    }


def photo_row(photo: ReportedPhoto) -> Row:
    """The row of the workbook's sheet of photos for `photo`."""
    longitude, latitude = photo.position or (None, None)
    cells = {
        **scale_cells(photo),
        **quality_cells(photo),
        "photo": photo.name,
        "element": photo.element,
        "defects": len(photo.findings),
        "longitude": longitude,
        "latitude": latitude,
        "remarks": " ".join(photo.remarks) or None,
    }
    return {column: cells.get(column) for column in PHOTO_COLUMNS}


def finding_row(photo: ReportedPhoto, finding: ReportedFinding, rule: Rule | None) -> Row:
    """The row of defects.csv for a `finding` of `photo`, which `rule` has graded."""
    grade = finding.grade
    cells = {
        **finding.fields,
        **scale_cells(photo),
        "photo": photo.name,
        "id": finding.id,
        "class": finding.cls.name,
        "score": finding.score,
        "element": photo.element,
        "grade": grade.name if grade else None,
        "grade_rule": f"{rule.title}: {grade.reason}" if grade and rule else None,
        "defect": finding.defect,
        "status": finding.status,
    }
    return {column: cells.get(column) for column in FINDING_COLUMNS}


def finding_rows(report: Report) -> Iterator[Row]:
    """The rows of defects.csv for `report`."""
    return (finding_row(photo, finding, report.rule) for photo in report.photos for finding in photo.findings)


def register_row(entry: RegisterEntry) -> Row:
    """The row of register.csv for `entry`."""
    cells = {
        **entry.sizes,
        "defect": entry.defect,
        "element": entry.element,
        "surface": entry.surface,
        "class": entry.cls.name,
        "photos": "; ".join(dict.fromkeys(entry.photos)),
        "grade": entry.grade.name if entry.grade else None,
        "status": entry.status,
        "note": entry.note,
    }
    return {column: cells.get(column) for column in REGISTER_COLUMNS}


def quantity_row(quantity: Quantity) -> Row:
    """The row of quantities.csv for `quantity`."""
    total = quantity.total
    cells: Row = {
        **vars(total),
        "element": quantity.element,
        "class": quantity.cls.name,
        "grade": quantity.grade,
    }
    for unit in ("m", "ft"):
        if total.length_mm is not None:
            cells[f"length_{unit}"] = round(total.length_mm / MM_IN[unit], 7)
        if total.area_mm2 is not None:
            cells[f"area_{unit}2"] = round(total.area_mm2 / MM_IN[unit] ** 2, 10)
    return {column: cells.get(column) for column in QUANTITY_COLUMNS}


def condition_rows(conditions: Iterable[ElementCondition]) -> Iterator[Row]:
    """The rows of condition_states.csv for `conditions`: each element, and then each class in it."""
    for each in conditions:
        whole: Row = {"total": each.size.total, **each.states, "left_out": each.left_out}
        parts: list[Row] = [
            {"class": cls.name, **dict.fromkeys(STATES, 0), **states} for cls, states in each.by_class.items()
        ]
        for amounts in (whole, *parts):
            cells: Row = {"element": each.element, "unit": each.size.unit.replace("²", "2"), **amounts}
            yield {column: cells.get(column) for column in CONDITION_COLUMNS}
