"""VGG Image Annotator 1 and 2: projects, and JSON and CSV exports."""

import csv
import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from damage_inst.core.classes import name_key
from damage_inst.core.errors import reading
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, ellipse, rectangle
from damage_inst.datasets.sheet import Context, Sheet
from damage_inst.io.spreadsheet import read_rows

Region = Mapping[str, Any]
_CLASS_ATTRIBUTES = ("class", "label", "damage", "defect", "category", "type", "name")


def _files(document: Any) -> list[Any]:
    return list(document.get("_via_img_metadata", document).values()) if isinstance(document, dict) else []


def is_via(document: Any) -> bool:
    return any(isinstance(file, dict) and "regions" in file for file in _files(document))


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    sheets = []
    for file in _files(document):
        regions = file["regions"]  # VIA 1 numbers them in an object
        regions = list(regions.values()) if isinstance(regions, dict) else regions
        sheets.append(_sheet(path, str(file["filename"]), regions, context))
    return sheets


def read_csv_sheets(path: Path, context: Context) -> list[Sheet]:
    csv.field_size_limit(2**31 - 1)  # one cell holds a whole polygon
    regions: dict[str, list[Region]] = defaultdict(list)
    table = read_rows(path, "filename")
    for line, row in zip(table.lines, table.rows, strict=True):
        found = regions[row["filename"]]
        with reading(f"{path}, line {line}"):
            if shape := json.loads(row["region_shape_attributes"]):
                attributes = json.loads(row["region_attributes"] or "{}")
                found.append({"shape_attributes": shape, "region_attributes": attributes})
    return [_sheet(path, name, each, context) for name, each in regions.items()]


def _sheet(path: Path, name: str, regions: Sequence[Region], context: Context) -> Sheet:
    shapes = [
        _shape(label, region["shape_attributes"])
        for region in regions
        for label in _labels(region["region_attributes"], context)
    ]
    return Sheet(path, (name,), partial(draw_shapes, shapes, context))


def _labels(attributes: Mapping[str, Any], context: Context) -> list[str]:
    """VIA has no class field: users make up their attributes, and one of them holds the class."""
    filled = {name_key(key): value for key, value in attributes.items() if value}
    if not filled:
        return list(context.classes) if len(context.classes) == 1 else [""]
    options = {
        key: [name for name, ticked in value.items() if ticked] if isinstance(value, dict) else [str(value)]
        for key, value in filled.items()
    }
    keys = [key for key, names in options.items() if any(map(context.recognises, names))]
    keys += [key for key in _CLASS_ATTRIBUTES if key in options]
    if not keys and len(options) > 1:
        raise ValueError(f"can't tell which of {', '.join(attributes)} is the class. Call that one `class`.")
    return options[keys[0] if keys else next(iter(options))]


def _shape(label: str, fields: Mapping[str, Any]) -> Shape:
    match fields["name"]:
        case "polygon" | "polyline":
            points = as_points(list(zip(fields["all_points_x"], fields["all_points_y"], strict=True)))
            return Shape(label, "area" if fields["name"] == "polygon" else "stroke", points)
        case "rect":
            x, y = fields["x"], fields["y"]
            return Shape(label, "area", rectangle(x, y, x + fields["width"], y + fields["height"]))
        case "circle":
            return Shape(label, "area", ellipse(fields["cx"], fields["cy"], fields["r"], fields["r"]))
        case "ellipse":
            degrees = math.degrees(fields.get("theta", 0))
            return Shape(
                label, "area", ellipse(fields["cx"], fields["cy"], fields["rx"], fields["ry"], degrees)
            )
        case "point":
            return Shape(label, "stroke", as_points([fields["cx"], fields["cy"]]))
    raise ValueError(f"has a region of the unknown shape {fields['name']!r}.")
