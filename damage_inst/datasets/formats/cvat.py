"""CVAT's XML for images, version 1.1."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, ellipse, rectangle, turned
from damage_inst.datasets.sheet import Context, Sheet
from damage_inst.io.photos import check_size


def read_sheets(path: Path, context: Context) -> list[Sheet]:
    root = ElementTree.parse(path).getroot()
    if root.tag != "annotations" or root.find("image") is None:
        raise ValueError('is not CVAT\'s XML. In CVAT, export as "CVAT for images 1.1".')
    sheets = []
    for image in root.iter("image"):
        shapes = [shape for element in image for shape in _shapes(element, context)]
        size = int(image.attrib["width"]), int(image.attrib["height"])
        sheets.append(Sheet(path, (image.attrib["name"],), partial(draw_shapes, shapes, context), size))
    return sheets


def _shapes(element: ElementTree.Element, context: Context) -> list[Shape]:
    fields = element.attrib
    group = fields.get("group_id", "0")
    shape = partial(Shape, fields.get("label", ""), group=None if group == "0" else group)
    degrees = float(fields.get("rotation", 0))
    match element.tag:
        case "polygon" | "polyline" | "points":
            points = as_points([pair.split(",") for pair in fields["points"].split(";")])
            if element.tag == "points":
                return [shape("stroke", point[None]) for point in points]
            return [shape("area" if element.tag == "polygon" else "stroke", points)]
        case "box":
            corners = rectangle(*(float(fields[key]) for key in ("xtl", "ytl", "xbr", "ybr")))
            return [shape("area", turned(corners, degrees, corners.mean(axis=0)))]
        case "ellipse":
            x, y, radius_x, radius_y = (float(fields[key]) for key in ("cx", "cy", "rx", "ry"))
            return [shape("area", ellipse(x, y, radius_x, radius_y, degrees))]
        case "mask":
            width, height = int(fields["width"]), int(fields["height"])
            check_size(width, height)
            lengths = [int(length) for length in fields["rle"].split(",")]
            if sum(lengths) != width * height or min(lengths) < 0:
                raise ValueError("a mask's run lengths don't add up to its size.")
            mask = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(height, width)
            return [shape("mask", as_points([fields["left"], fields["top"]]), mask)]
    context.note(f"CVAT {element.tag} elements left out, as they outline nothing")
    return []
