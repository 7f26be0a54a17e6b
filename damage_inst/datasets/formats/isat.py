"""ISAT's JSON, one file a photo."""

from functools import partial
from pathlib import Path
from typing import Any

from damage_inst.datasets.formats.fields import Fields, Point, Side
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes
from damage_inst.datasets.sheet import Context, Sheet, own_names


class _Info(Fields):
    name: str = ""
    width: Side
    height: Side


class _Object(Fields):
    category: str
    segmentation: list[Point]
    group: str | None = None
    layer: float = 0  # higher ones lie on top
    shape_type: str = "polygon"


class _Document(Fields):
    info: _Info
    objects: tuple[_Object, ...] = ()


def is_isat(document: Any) -> bool:
    match document:
        case {"info": {"description": "ISAT"}} | {"info": {"name": _}, "objects": _}:
            return True
    return False


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    fields = _Document.model_validate(document)
    shapes = [
        Shape(
            each.category,
            "area",
            as_points(each.segmentation),
            group=None if each.group in {"", "0"} else each.group,
            is_box=each.shape_type == "rectangle",
        )
        for each in sorted(fields.objects, key=lambda each: each.layer)
    ]
    size = fields.info.width, fields.info.height
    return [Sheet(path, own_names(path, fields.info.name), partial(draw_shapes, shapes, context), size)]
