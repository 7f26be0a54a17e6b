"""Label Studio's JSON export: polygons, vectors, rectangles, ellipses, key points, brushes and bitmasks."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from damage_inst.core.defect import Defect, Mask, Points
from damage_inst.datasets.folders import part_named
from damage_inst.datasets.formats.fields import Fields, Point, Side, decoded, embedded
from damage_inst.datasets.shapes import Shape, as_points, draw_shapes, ellipse, rectangle, turned
from damage_inst.datasets.sheet import Canvas, Context, Sheet
from damage_inst.io.photos import open_image

_CURVE_STEPS = 32
_UPLOAD_FOLDER = re.compile(r"^(.*/)?upload/(\d+/)?")  # the server's own, which says nothing of the photo


class _Position(Fields):
    x: float  # in percent of the photo's width, as all of Label Studio's sizes are
    y: float


class _Vertex(_Position):
    id: str | None = None
    previous: str | None = Field(None, alias="prevPointId")
    is_bezier: bool = Field(False, alias="isBezier")
    control_in: _Position | None = Field(None, alias="controlPoint1")
    control_out: _Position | None = Field(None, alias="controlPoint2")


class _Region(Fields):
    labels: list[str]
    rle: list[int] | None = None
    bitmask: str | None = Field(None, alias="imageDataURL")
    vertices: list[_Vertex] | None = None
    closed: bool = False
    points: list[Point] | None = None
    x: float | None = None
    y: float | None = None
    width: float = 0
    height: float | None = None
    radius_x: float | None = Field(None, alias="radiusX")
    radius_y: float = Field(0, alias="radiusY")
    rotation: float = 0


class _Result(Fields):
    id: str | None = None
    original_width: Side | None = None  # a choice or a relation has none
    original_height: Side | None = None
    value: dict[str, Any] = Field(default_factory=dict)


class _Annotation(Fields):
    result: list[_Result]
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    updated_at: str | None = None


class _Task(Fields):
    data: dict[str, Any]
    annotations: list[_Annotation]
    file_upload: str | None = None

    def photo_names(self) -> tuple[str, ...]:
        addresses = [each for each in (self.file_upload, *self.data.values()) if isinstance(each, str)]
        names = (unquote(each).split("?d=")[-1].split("?")[0] for each in addresses)
        return tuple(_UPLOAD_FOLDER.sub("", name) for name in names) or ("",)


def is_label_studio(document: Any) -> bool:
    tasks = document if isinstance(document, list) else [document]
    return any(isinstance(task, dict) and {"data", "annotations"} <= task.keys() for task in tasks)


def read_sheets(path: Path, document: Any, context: Context) -> list[Sheet]:
    sheets = []
    for task in map(_Task.model_validate, document if isinstance(document, list) else [document]):
        done = [each for each in task.annotations if not each.was_cancelled]
        if not done:
            context.note("tasks that nobody labelled left out")
            continue
        context.note("earlier annotations of a task left out for its ground truth or latest", len(done) - 1)
        chosen = max(done, key=lambda each: (bool(each.ground_truth), each.updated_at or ""))
        results = [result for result in chosen.result if result.original_width]
        sizes = (
            (r.original_width, r.original_height) for r in results if r.original_width and r.original_height
        )
        draw = partial(_draw, results, context)
        sheets.append(Sheet(path, task.photo_names(), draw, next(sizes, None), part=part_named(path.stem)))
    return sheets


def _draw(results: Sequence[_Result], context: Context, canvas: Canvas) -> list[Defect]:
    # With a separate <Labels> control, a region's class is in a second result with the same id.
    values: dict[str | int, dict[str, Any]] = {}
    for index, result in enumerate(results):
        values.setdefault(result.id or index, {}).update(result.value)
    unlabelled = list(context.classes) if len(context.classes) == 1 else [""]
    shapes = []
    for group, value in values.items():
        labels = next((names for key, names in value.items() if key.endswith("labels") and names), unlabelled)
        region = _Region.model_validate({**value, "labels": labels})
        shapes += [shape for label in region.labels for shape in _shapes(label, group, region, canvas)]
    return draw_shapes(shapes, context, canvas)


def _shapes(label: str, group: str | int, region: _Region, canvas: Canvas) -> list[Shape]:
    shape, percent = partial(Shape, label, group=group), np.array([canvas.width, canvas.height]) / 100
    if region.rle is not None:
        return [shape("mask", np.zeros((1, 2)), _brush(region.rle, canvas))]
    if region.bitmask is not None:
        return [shape("mask", np.zeros((1, 2)), _bitmask(region.bitmask, canvas))]
    if region.vertices is not None:
        paths = _paths(region.vertices, region.closed)
        return [shape("area" if region.closed else "stroke", path * percent) for path in paths]
    if region.points is not None:
        return [shape("area", as_points(region.points) * percent)]
    if region.x is None or region.y is None:
        raise ValueError(f"has a {label or 'nameless'} region of a kind that damage-inst does not know.")
    origin = percent * [region.x, region.y]
    if region.radius_x is not None:
        radius_x, radius_y = percent * [region.radius_x, region.radius_y]
        return [shape("area", ellipse(origin[0], origin[1], radius_x, radius_y, region.rotation))]
    if region.height is not None:
        corners = rectangle(*origin, *(origin + percent * [region.width, region.height]))
        return [shape("area", turned(corners, region.rotation, origin), is_box=True)]
    return [shape("stroke", origin[None])]


def _paths(vertices: Sequence[_Vertex], closed: bool) -> list[Points]:
    """A vector's unbranched stretches. Each vertex names the one before it, so a crack can fork."""
    by_id = {vertex.id: vertex for vertex in vertices}
    if not any(vertex.previous for vertex in vertices):
        chains = [list(vertices)]
    else:
        named = {vertex.previous for vertex in vertices}
        chains, walked = [], set()
        for end in sorted(vertices, key=lambda vertex: vertex.id in named):  # free ends first
            chain = [end]
            while chain[-1].id not in walked:
                walked.add(chain[-1].id)
                if chain[-1].previous is not None and chain[-1].previous in by_id:
                    chain.append(by_id[chain[-1].previous])
            if len(chain) > 1:
                chains.append(chain[::-1])
    rings = ([*chain, chain[0]] if closed else chain for chain in chains if chain)
    return [np.vstack([_xy(ring[0]), *(_curve(a, b) for a, b in pairwise(ring))]) for ring in rings]


def _xy(position: _Position) -> Points:
    return as_points([position.x, position.y])


def _curve(start: _Vertex, end: _Vertex) -> Points:
    """The way from just after `start` to `end`: straight, or a cubic Bézier curve."""
    leaving = start.control_out if start.is_bezier else None
    arriving = end.control_in if end.is_bezier else None
    if not leaving and not arriving:
        return _xy(end)
    t = np.linspace(0, 1, _CURVE_STEPS + 1)[1:, None]
    a, b, c, d = map(_xy, (start, leaving or start, arriving or end, end))
    return (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d


def _bitmask(address: str, canvas: Canvas) -> Mask:
    """A PNG of the photo's size, black on transparency."""
    with embedded(decoded(address)) as file, open_image(file) as image:
        if image.size != (canvas.width, canvas.height) or not image.has_transparency_data:
            raise ValueError("a bitmask is not the size of its photo, or has no transparency.")
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
    return alpha > alpha.max() // 2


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
