"""LabelMe's JSON, one file a photo, and dacl10k's variant of it."""

import base64
import io
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from pydantic import AliasChoices, Field

from damage_inst.core.defect import Box, Defect, as_bytes, paint
from damage_inst.datasets.formats.fields import Fields, Point, decoded, embedded
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, ellipse, rasterise, rectangle
from damage_inst.datasets.sheet import Canvas, Context, Sheet, own_names
from damage_inst.io.files import read_json, relative_name, write_text
from damage_inst.io.photos import Pixels, read_photo


class _Shape(Fields):
    label: str | None
    points: list[Point]
    shape_type: str | None = None
    group_id: str | None = None
    mask: str | None = None


class _Document(Fields):
    shapes: list[_Shape]
    photo: str | None = Field(None, validation_alias=AliasChoices("imagePath", "imageName"))
    data: str | None = Field(None, alias="imageData")
    width: int | None = Field(None, alias="imageWidth")
    height: int | None = Field(None, alias="imageHeight")


def is_labelme(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    fields = _Document.model_validate(document)
    size = (fields.width, fields.height) if fields.width and fields.height else None
    draw = partial(_draw, fields.shapes, context)
    return [Sheet(path, own_names(path, fields.photo), draw, size, partial(_embedded_photo, path))]


def _embedded_photo(path: Path) -> Pixels | None:
    data = _Document.model_validate(read_json(path)).data  # read again, so that no set's photos fill memory
    return _pixels(data) if data else None


def _pixels(data: str) -> Pixels:
    with embedded(decoded(data)) as file:
        return read_photo(file)


def _draw(shapes: Sequence[_Shape], context: Context, canvas: Canvas) -> list[Defect]:
    return draw_shapes([shape for each in shapes for shape in _shapes(each)], context, canvas)


def _shapes(fields: _Shape) -> list[Shape]:
    shape = partial(Shape, fields.label or "", group=fields.group_id)
    points = as_points(fields.points)
    match fields.shape_type or "polygon":
        case "polygon":
            return [shape("outline", points)]
        case "rectangle" | "oriented_rectangle" | "rotation":
            return [shape("outline", rectangle(*points.ravel()) if len(points) == 2 else points, is_box=True)]
        case "circle" if len(points) == 2:
            radius = float(np.hypot(*(points[1] - points[0])))
            return [shape("outline", ellipse(points[0, 0], points[0, 1], radius, radius))]
        case "line" | "linestrip":
            return [shape("stroke", points)]
        case "point" | "points":
            return [shape("stroke", point[None]) for point in points]
        case "mask" if fields.mask:
            return [shape("mask", points[:1], _pixels(fields.mask).any(axis=2))]
        case other:
            raise ValueError(f"has a shape of type {other!r} that is unknown or not whole.")


def write_labelme(path: Path, photo: Path, size: tuple[int, int], defects: Sequence[Defect]) -> None:
    """Write one photo's defects without loss: as polygons, or as a mask where polygons can't hold one."""
    frame = Box(0, 0, *size)
    document: dict[str, Any] = {
        "version": "5.4.1",
        "flags": {},
        "shapes": [
            {"label": defect.cls.name, "group_id": number, "description": "", "flags": {}, **shape}
            for number, defect in enumerate(defects, start=1)
            for shape in _as_polygons(defect, frame) or [_as_mask(defect)]
        ],
        "imagePath": relative_name(photo, path.parent),
        "imageData": None,
        "imageHeight": size[1],
        "imageWidth": size[0],
    }
    write_text(path, json.dumps(document))


def _as_polygons(defect: Defect, frame: Box) -> list[dict[str, Any]]:
    contours, _ = cv2.findContours(
        as_bytes(defect.mask), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(defect.x, defect.y)
    )
    rings = [as_points(contour) for contour in contours]
    drawn = (rasterise(Shape(defect.cls.name, "outline", ring), defect.cls, frame) for ring in rings)
    exact = np.array_equal(paint(filter(None, drawn), defect.box), defect.mask)
    if not exact or min(map(len, rings)) < 3:
        return []
    return [{"shape_type": "polygon", "points": ring.tolist(), "mask": None} for ring in rings]


def _as_mask(defect: Defect) -> dict[str, Any]:
    png = io.BytesIO()
    Image.fromarray(as_bytes(defect.mask)).save(png, "PNG")
    x0, y0, x1, y1 = defect.box
    points = [[x0, y0], [x1 - 1, y1 - 1]]
    return {"shape_type": "mask", "points": points, "mask": base64.b64encode(png.getvalue()).decode()}
