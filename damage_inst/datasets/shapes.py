"""Vector shapes, as annotation tools save them, and how they become pixels."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask

from damage_inst.core import rle
from damage_inst.core.classes import BACKGROUND, IGNORED, RESERVED, DamageClass
from damage_inst.core.defect import Box, Defect, Points, from_mask, paint, shared_area, unite
from damage_inst.datasets.sheet import BOXES_LEFT_OUT, Canvas, Context


@dataclass(frozen=True)
class Shape:
    """An `area` has its edge between pixels, as in COCO. An `outline` runs through its edge pixels."""

    label: str
    kind: Literal["area", "outline", "stroke", "mask"]
    points: Points  # for a mask, its top left corner
    mask: NDArray[np.bool_] | None = None
    group: Hashable | None = None  # shapes of one class and group are one defect
    is_box: bool = False  # it says where damage is, and not what shape it has
    holes: Sequence[Points] = ()
    score: float = 1.0


def as_points(values: Any) -> Points:
    numbers = np.array(values, np.float64)
    if numbers.size == 0 or numbers.size % 2 or not np.isfinite(numbers).all():
        raise ValueError("a shape's points are not pairs of numbers.")
    return numbers.reshape(-1, 2)


def turned(points: Points, degrees: float, centre: Points) -> Points:
    """Rotate clockwise on screen."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return (points - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre


def rectangle(x0: float, y0: float, x1: float, y1: float) -> Points:
    return as_points([x0, y0, x1, y0, x1, y1, x0, y1])


def ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Points:
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    points = as_points(np.column_stack([x + radius_x * np.cos(angles), y + radius_y * np.sin(angles)]))
    return turned(points, degrees, np.array([x, y]))


def draw_shapes(shapes: Sequence[Shape], context: Context, canvas: Canvas) -> list[Defect]:
    """The defects that `shapes` make, in the order in which they were drawn.

    As in the tools, a background shape cuts a hole in what lies under it, and damage in an ignored region.
    """
    frame = Box(0, 0, canvas.width, canvas.height)
    groups: dict[Hashable, list[Defect]] = defaultdict(list)
    for index, shape in enumerate(shapes):
        if not shape.label.strip():
            context.note("shapes without a label left out")
            continue
        cls = context.resolve(shape.label)
        if shape.is_box and cls not in RESERVED and not context.fill_boxes:
            context.note(BOXES_LEFT_OUT)
        elif (drawn := rasterise(shape, cls, frame, context.line_width)) is None:
            context.note("shapes with no pixel inside their photo left out")
        elif cls == BACKGROUND:
            for parts in groups.values():
                # A background over the whole of a defect is its surroundings, and no hole in it.
                parts[:] = [_without(part, drawn) or part for part in parts]
        elif cls == IGNORED:
            groups[IGNORED].append(drawn)
        else:
            groups[IGNORED] = [rest for region in groups[IGNORED] if (rest := _without(region, drawn))]
            groups[index if shape.group is None else (cls, shape.group)].append(drawn)
    ignored = groups.pop(IGNORED, [])
    return [*map(unite, groups.values()), *ignored]


def _without(defect: Defect, hole: Defect) -> Defect | None:
    if not shared_area(defect, hole):
        return defect
    return defect.redrawn(defect.mask & ~paint([hole], defect.box), defect.x, defect.y)


def rasterise(shape: Shape, cls: DamageClass, frame: Box, line_width: int = 1) -> Defect | None:
    """The pixels of `shape` inside `frame`. A polygon thinner than a pixel still leaves its line."""
    defect = _filled(shape, cls, frame, line_width)
    for ring in shape.holes:
        if defect and (hole := _filled(replace(shape, points=ring), cls, frame, line_width)):
            defect = _without(defect, hole)
    return defect and replace(defect, score=shape.score)


def _filled(shape: Shape, cls: DamageClass, frame: Box, line_width: int) -> Defect | None:
    if np.abs(shape.points).max() > 4 * max(frame.shape) + 100:
        raise ValueError(f"a {shape.label} shape lies far outside its photo. Are the labels for this photo?")
    if shape.mask is not None:
        x, y = shape.points[0].astype(int).tolist()
        defect = from_mask(cls, shape.mask, x, y)
        return defect and defect.clipped(frame)
    if shape.kind == "area":
        if len(shape.points) >= 3:
            [runs] = coco_mask.frPyObjects([shape.points.ravel().tolist()], *frame.shape)
            if defect := rle.decode(runs, cls):
                return defect
        shape = replace(shape, kind="outline")
    (x0, y0), (x1, y1) = shape.points.min(axis=0), shape.points.max(axis=0)
    box = Box(int(x0), int(y0), int(x1), int(y1)).grown(line_width + 1).within(frame)
    image = Image.new("1", box.shape[::-1])
    pen = ImageDraw.Draw(image)
    points = [(x - box.x0, y - box.y0) for x, y in shape.points.tolist()]
    if shape.kind == "outline":
        pen.polygon(points if len(points) > 1 else points * 2, fill=1, outline=1)
    elif len(points) == 1:
        pen.circle(points[0], line_width / 2, fill=1)
    else:
        pen.line(points, fill=1, width=line_width, joint="curve")
    return from_mask(cls, np.asarray(image.convert("L")), box.x0, box.y0) if all(box.shape) else None
