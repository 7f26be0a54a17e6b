"""Pascal VOC's XML, one file a photo. Most such files hold only boxes; some tools add polygons."""

from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, rectangle
from damage_inst.datasets.sheet import Context, Sheet, own_names


def is_voc(root: Element) -> bool:
    return root.tag == "annotation"


def has_outlines(root: Element) -> bool:
    return root.find("object/polygon") is not None


def read_sheets(path: Path, root: Element, context: Context) -> list[Sheet]:
    shapes = []
    for element in root.findall("object"):
        label = element.findtext("name", "").strip()
        if (polygon := element.find("polygon")) is not None:
            # Roboflow writes x1, y1, x2 and so on, and LabelMe's web tool an x and a y in each `pt`.
            values = [
                each.text or "" for each in polygon.iter() if each.tag.rstrip("0123456789") in {"x", "y"}
            ]
            shapes.append(Shape(label, "area", as_points(values)))
        elif (box := element.find("bndbox")) is not None:
            corners = (float(box.findtext(key, "")) for key in ("xmin", "ymin", "xmax", "ymax"))
            shapes.append(Shape(label, "area", rectangle(*corners), is_box=True))
    names = own_names(path, root.findtext("filename", "").strip())
    return [Sheet(path, names, partial(draw_shapes, shapes, context))]
