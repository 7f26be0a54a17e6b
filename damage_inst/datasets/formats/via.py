"""VGG Image Annotator 1 and 2: projects, and JSON and CSV exports."""

import csv
import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, Field, field_validator

from damage_inst.core.classes import name_key
from damage_inst.core.errors import reading
from damage_inst.datasets.folders import part_named
from damage_inst.datasets.formats.fields import Fields
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, ellipse, rectangle
from damage_inst.datasets.sheet import Context, Sheet
from damage_inst.io.spreadsheet import read_rows

_CLASS_ATTRIBUTES = ("class", "label", "damage", "defect", "category", "type", "name")


class _Path(Fields):
    name: Literal["polygon", "polyline"]
    all_points_x: list[float]
    all_points_y: list[float]

    def shape(self, label: str) -> Shape:
        points = as_points(list(zip(self.all_points_x, self.all_points_y, strict=True)))
        return Shape(label, "area" if self.name == "polygon" else "stroke", points)


class _Rectangle(Fields):
    name: Literal["rect"]
    x: float
    y: float
    width: float
    height: float

    def shape(self, label: str) -> Shape:
        corners = rectangle(self.x, self.y, self.x + self.width, self.y + self.height)
        return Shape(label, "area", corners, is_box=True)


class _Ellipse(Fields):
    name: Literal["circle", "ellipse"]
    cx: float
    cy: float
    rx: float = Field(validation_alias=AliasChoices("rx", "r"))
    ry: float = Field(validation_alias=AliasChoices("ry", "r"))
    theta: float = 0

    def shape(self, label: str) -> Shape:
        return Shape(label, "area", ellipse(self.cx, self.cy, self.rx, self.ry, math.degrees(self.theta)))


class _Point(Fields):
    name: Literal["point"]
    cx: float
    cy: float

    def shape(self, label: str) -> Shape:
        return Shape(label, "stroke", as_points([self.cx, self.cy]))


class _Region(Fields):
    shape_attributes: _Path | _Rectangle | _Ellipse | _Point = Field(discriminator="name")
    region_attributes: dict[str, Any] = Field(default_factory=dict)


class _File(Fields):
    filename: str
    regions: list[_Region]

    @field_validator("regions", mode="before")
    @classmethod
    def _as_list(cls, regions: object) -> object:
        return list(regions.values()) if isinstance(regions, dict) else regions  # VIA 1 numbers them


def _files(document: Any) -> list[Any]:
    files = document.get("_via_img_metadata", document) if isinstance(document, dict) else None
    return list(files.values()) if isinstance(files, dict) else []


def is_via(document: Any) -> bool:
    return any(isinstance(file, dict) and "regions" in file for file in _files(document))


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    files = map(_File.model_validate, _files(document))
    return [_sheet(path, file.filename, file.regions, context) for file in files]


def read_csv_sheets(path: Path, context: Context) -> list[Sheet]:
    csv.field_size_limit(2**31 - 1)  # one cell holds a whole polygon
    regions: dict[str, list[_Region]] = defaultdict(list)
    table = read_rows(path, "filename")
    for line, row in zip(table.lines, table.rows, strict=True):
        found = regions[row["filename"]]
        with reading(f"{path}, line {line}"):
            if shape := json.loads(row["region_shape_attributes"]):
                attributes = json.loads(row["region_attributes"] or "{}")
                found.append(_Region(shape_attributes=shape, region_attributes=attributes))
    return [_sheet(path, name, each, context) for name, each in regions.items()]


def _sheet(path: Path, name: str, regions: Sequence[_Region], context: Context) -> Sheet:
    shapes = [
        region.shape_attributes.shape(label)
        for region in regions
        for label in _labels(region.region_attributes, context)
    ]
    return Sheet(path, (name,), partial(draw_shapes, shapes, context), part=part_named(path.stem))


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
