"""YOLO's polygons: a text file a photo, and the class names in a `data.yaml` above them."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import cv2

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect
from damage_inst.core.errors import InputError, reading
from damage_inst.datasets.pairing import PhotoIndex
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.io.files import read_yaml, write_text

_NOT_LABELS = ("classes", "readme", "license", "licence", "source", "train", "val", "valid", "test", "notes")


def is_label_file(path: Path, photos: PhotoIndex) -> bool:
    return path.name.casefold().split(".")[0] not in _NOT_LABELS or bool(photos.candidates(str(path)))


def read_sheets(paths: Sequence[Path], context: Context) -> list[Sheet]:
    names_above = cache(_names_above)
    given = dict(enumerate(context.classes))
    return [
        Sheet(path, (str(path),), partial(_draw, path, given or names_above(path.parent), context))
        for path in paths
    ]


def _names_above(folder: Path) -> dict[int, str]:
    folders = (folder.absolute(), *folder.absolute().parents)
    path = next((each / "data.yaml" for each in folders if (each / "data.yaml").is_file()), None)
    if path is None:
        raise InputError(f"{folder}: no data.yaml above it names the YOLO classes. Give --classes a,b.")
    with reading(path):
        names = (read_yaml(path) or {}).get("names")
        if not isinstance(names, dict | list):
            raise ValueError("`names` must be a list, such as [crack, spalling].")
        return {
            int(i): str(name) for i, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }


def _draw(path: Path, names: Mapping[int, str], context: Context, canvas: Canvas) -> list[Defect]:
    shapes = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), start=1):
        if not line.strip():
            continue
        with reading(f"{path}, line {number}"):
            class_id, *values = map(float, line.split())
            if class_id not in names:
                raise ValueError(f"class {class_id:g} has no name. The names are {dict(names)}.")
            if len(values) == 4:
                raise ValueError("is a box, not an outline. Export the segmentation format.")
            points = as_points(values)
            if points.min() < -0.5 or points.max() > 1.5:
                raise ValueError("has points far outside 0 to 1. YOLO's are fractions of the photo's size.")
            shapes.append(Shape(names[int(class_id)], "area", points * [canvas.width, canvas.height]))
    return draw_shapes(shapes, context, canvas)


def write_yolo(
    path: Path, size: tuple[int, int], defects: Sequence[Defect], classes: Sequence[DamageClass]
) -> None:
    lines = [
        f"{classes.index(defect.cls)} " + " ".join(f"{value:.7f}" for value in (ring / size).ravel()) + "\n"
        for defect in defects
        for ring in defect.outlines
        if cv2.contourArea(ring, oriented=True) < 0  # holes run the other way round
    ]
    write_text(path, "".join(lines))
