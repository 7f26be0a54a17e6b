"""CVAT's XML for images, version 1.1."""

from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from damage_inst.core.defect import Mask
from damage_inst.datasets.folders import part_named
from damage_inst.datasets.formats.fields import Fields, Side
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, ellipse, rectangle, turned
from damage_inst.datasets.sheet import Context, Sheet
from damage_inst.io.photos import check_size


class _Image(Fields):
    name: str
    width: Side
    height: Side
    subset: str = ""


class _Element(Fields):
    label: str = ""
    group_id: int = 0  # 0 is no group
    z_order: int = 0
    rotation: float = 0


class _Path(Fields):
    points: str


class _Box(Fields):
    xtl: float
    ytl: float
    xbr: float
    ybr: float


class _Ellipse(Fields):
    cx: float
    cy: float
    rx: float
    ry: float


class _Mask(Fields):
    rle: str
    left: float
    top: float
    width: Side
    height: Side

    def pixels(self) -> Mask:
        check_size(self.width, self.height)
        lengths = [int(length) for length in self.rle.split(",")]
        if sum(lengths) != self.width * self.height or min(lengths) < 0:
            raise ValueError("a mask's run lengths don't add up to its size.")
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(self.height, self.width)


def read_sheets(path: Path, root: Element, context: Context) -> list[Sheet]:
    if root.tag != "annotations" or root.find("image") is None:
        raise ValueError('is not CVAT\'s XML. In CVAT, export as "CVAT for images 1.1".')
    context.mention(*(name.text for name in root.findall(".//labels/label/name") if name.text))
    sheets = []
    for image in root.iter("image"):
        fields = _Image.model_validate(image.attrib)
        upwards = sorted(image, key=lambda element: _Element.model_validate(element.attrib).z_order)
        draw = partial(draw_shapes, [shape for each in upwards for shape in _shapes(each, context)], context)
        part = part_named(fields.subset) or part_named(path.stem)
        sheets.append(Sheet(path, (fields.name,), draw, (fields.width, fields.height), part=part))
    return sheets


def _shapes(element: Element, context: Context) -> list[Shape]:
    common = _Element.model_validate(element.attrib)
    shape = partial(Shape, common.label, group=common.group_id or None)
    match element.tag:
        case "polygon" | "polyline" | "points":
            points = as_points(_Path.model_validate(element.attrib).points.replace(";", ",").split(","))
            if element.tag == "points":
                return [shape("stroke", point[None]) for point in points]
            return [shape("area" if element.tag == "polygon" else "stroke", points)]
        case "box":
            box = _Box.model_validate(element.attrib)
            corners = rectangle(box.xtl, box.ytl, box.xbr, box.ybr)
            return [shape("area", turned(corners, common.rotation, corners.mean(axis=0)), is_box=True)]
        case "ellipse":
            oval = _Ellipse.model_validate(element.attrib)
            return [shape("area", ellipse(oval.cx, oval.cy, oval.rx, oval.ry, common.rotation))]
        case "mask":
            mask = _Mask.model_validate(element.attrib)
            return [shape("mask", as_points([mask.left, mask.top]), mask.pixels())]
    context.note(f"CVAT {element.tag} elements left out, as they outline nothing")
    return []
