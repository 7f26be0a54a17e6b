"""Label Studio's JSON export: polygons, rectangles, ellipses, key points and brushes."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Defect
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, ellipse, rectangle, turned
from damage_inst.datasets.sheet import Canvas, Context, Sheet


def is_label_studio(document: Any) -> bool:
    tasks = document if isinstance(document, list) else [document]
    return any(isinstance(task, dict) and {"data", "annotations"} <= task.keys() for task in tasks)


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    sheets = []
    for task in document if isinstance(document, list) else [document]:
        done = [each for each in task["annotations"] if not each.get("was_cancelled")]
        if not done:
            context.note("tasks that nobody labelled left out")
            continue
        context.note("earlier annotations of a task left out for its ground truth or latest", len(done) - 1)
        chosen = max(done, key=lambda each: (bool(each.get("ground_truth")), each.get("updated_at") or ""))
        results = [result for result in chosen["result"] if "original_width" in result]
        size = (int(results[0]["original_width"]), int(results[0]["original_height"])) if results else None
        sheets.append(Sheet(path, _photo_names(task), partial(_draw, results, context), size))
    return sheets


def _photo_names(task: Mapping[str, Any]) -> tuple[str, ...]:
    addresses = [task.get("file_upload"), *task["data"].values()]
    names = [unquote(each).split("?d=")[-1].split("?")[0] for each in addresses if isinstance(each, str)]
    # An upload gets eight hex digits and a dash before its name.
    return (*names, *(re.sub(r"^[0-9a-f]{8}-", "", Path(name).name) for name in names))


def _draw(results: Sequence[Mapping[str, Any]], context: Context, canvas: Canvas) -> list[Defect]:
    # With a separate <Labels> control, a region's class is in a second result with the same id.
    regions: dict[Any, dict[str, Any]] = {}
    for index, result in enumerate(results):
        regions.setdefault(result.get("id", index), {}).update(result["value"])
    shapes = []
    for value in regions.values():
        labels = next((names for key, names in value.items() if key.endswith("labels") and names), [""])
        shapes += [_shape(str(label), value, canvas) for label in labels]
    return draw_shapes(shapes, context, canvas)


def _shape(label: str, value: Mapping[str, Any], canvas: Canvas) -> Shape:
    percent = np.array([canvas.width, canvas.height]) / 100
    if "rle" in value:
        return Shape(label, "mask", np.zeros((1, 2)), _brush(value["rle"], canvas))
    if "points" in value:
        return Shape(label, "area", as_points(value["points"]) * percent)
    [origin] = as_points([value["x"], value["y"]]) * percent
    degrees = float(value.get("rotation", 0))
    if "radiusX" in value:
        radius_x, radius_y = percent * [value["radiusX"], value["radiusY"]]
        return Shape(label, "area", ellipse(origin[0], origin[1], radius_x, radius_y, degrees))
    if "height" in value:
        corners = rectangle(*origin, *(origin + percent * [value["width"], value["height"]]))
        return Shape(label, "area", turned(corners, degrees, origin))
    return Shape(label, "stroke", origin[None])


def _brush(data: Sequence[int], canvas: Canvas) -> NDArray[np.bool_]:
    """Unpack a brush: an RGBA image as a bit stream of repeated and of literal runs."""
    bits = "".join(f"{byte:08b}" for byte in bytes(data))
    position = 0

    def take(count: int) -> int:
        nonlocal position
        position += count
        if position > len(bits):
            raise ValueError("a brush mask is cut short.")
        return int(bits[position - count : position], 2)

    total, word = take(32), take(5) + 1
    length_bits = [take(4) + 1 for _ in range(4)]
    if total != canvas.width * canvas.height * 4:
        raise ValueError("a brush mask is not the size of its photo.")
    values = np.zeros(total, np.uint8)
    start = 0
    while start < total:
        repeated = take(1)
        stop = start + 1 + take(length_bits[take(2)])
        values[start:stop] = take(word) if repeated else [take(word) for _ in range(stop - start)]
        start = stop
    return values[3::4].reshape(canvas.height, canvas.width) >= max(int(values[3::4].max()) / 2, 1)
