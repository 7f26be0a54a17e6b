"""Supervisely's JSON, one file a photo, as Dataset Ninja publishes its sets too."""

import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from damage_inst.core.defect import Defect, Mask
from damage_inst.datasets.formats.fields import Fields, Point, Side, decoded, embedded
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, rectangle
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.io.photos import MAX_PIXELS, open_image


class _Points(Fields):
    exterior: list[Point]
    interior: tuple[list[Point], ...] = ()


class _Bitmap(Fields):
    data: str  # a PNG file, deflated
    origin: Point


class _Object(Fields):
    label: str = Field(alias="classTitle")
    geometry: str = Field("polygon", alias="geometryType")
    points: _Points | None = None
    bitmap: _Bitmap | None = None
    instance: str | None = None


class _Size(Fields):
    width: Side
    height: Side


class _Document(Fields):
    size: _Size
    objects: list[_Object]


def is_supervisely(document: Any) -> bool:
    return isinstance(document, dict) and {"size", "objects"} <= document.keys()


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    fields = _Document.model_validate(document)
    return [
        Sheet(path, (str(path),), partial(_draw, fields, context), (fields.size.width, fields.size.height))
    ]


def _draw(document: _Document, context: Context, canvas: Canvas) -> list[Defect]:
    shapes = []
    for each in document.objects:
        shape = partial(Shape, each.label, group=each.instance)
        if each.bitmap:
            shapes.append(shape("mask", as_points(each.bitmap.origin), _mask(each.bitmap.data)))
        elif each.points and each.geometry == "polygon":
            holes = [as_points(ring) for ring in each.points.interior]
            shapes.append(shape("area", as_points(each.points.exterior), holes=holes))
        elif each.points and each.geometry in {"line", "point"}:
            shapes.append(shape("stroke", as_points(each.points.exterior)))
        elif each.points and each.geometry == "rectangle":
            corners = as_points(each.points.exterior)
            shapes.append(
                shape("outline", rectangle(*corners.min(axis=0), *corners.max(axis=0)), is_box=True)
            )
        else:
            context.note(f"Supervisely {each.geometry} objects left out, as they outline nothing")
    return draw_shapes(shapes, context, canvas)


def _mask(data: str) -> Mask:
    png = decoded(data)
    if not png.startswith(b"\x89PNG"):
        png = zlib.decompressobj().decompress(png, MAX_PIXELS)
    with embedded(png) as file, open_image(file) as image:
        plane = image.convert("RGBA").getchannel("A") if image.has_transparency_data else image.convert("L")
        values = np.asarray(plane)
    return values > values.max() // 2
