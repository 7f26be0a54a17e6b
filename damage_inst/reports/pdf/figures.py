"""A printed picture: a JPEG of limited size, with outlines as vectors and numbers as text over it.

Lengths are millimetres on the paper, unless they are called pixels.
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image

from damage_inst.core.classes import Colour
from damage_inst.core.defect import Box, Points
from damage_inst.io.photos import Pixels, resized
from damage_inst.io.tags import Point, place_tags
from damage_inst.reports.photo_files import svg_path
from damage_inst.reports.text.blocks import hex_colour
from damage_inst.reports.units import MM_IN, Units

TAG_HEIGHT = 3.3
PIXELS_A_MM = 9  # about 230 to the inch

_TAG_LETTER, _TAG_PADDING = 1.45, 1.5
_UNITS_A_MM = 10  # of the drawing, whose lines are rounded to whole ones
_TOLERANCE = 0.06  # how far a drawn line may stray
_BAR_SHARE = 0.3  # of the picture's width, at most
_QUALITIES = (80, 62)  # the first if it fits the allowance


class Mark(NamedTuple):
    """Something to draw, in the pixels of the photo or map."""

    colour: Colour
    rings: Sequence[Points] = ()
    lines: Sequence[Points] = ()
    text: str = ""
    anchor: Point = (0, 0)
    tint: float = 0.12  # how opaque the inside of its rings is


@dataclass(frozen=True)
class Frame:
    """Which pixels a figure shows, and how wide."""

    box: Box
    width: float

    @staticmethod
    def fitted(box: Box, width: float, height: float) -> "Frame":
        """`box`, as large as it can be in that room."""
        return Frame(box, min(width, height * box.shape[1] / box.shape[0]))

    @property
    def scale(self) -> float:
        return self.width / self.box.shape[1]

    @property
    def height(self) -> float:
        return self.box.shape[0] * self.scale

    def on_paper(self, points: Points | Point) -> Points:
        return (np.asarray(points, float) - self.box[:2]) * self.scale


def write_jpeg(path: Path, pixels: Pixels, allowance: float) -> None:
    """Save `pixels` in about `allowance` bytes or fewer: at a lower quality, and then smaller."""
    for quality in _QUALITIES:
        if len(data := _jpeg(pixels, quality)) <= allowance:
            break
    # Bytes fall faster than the area does, since shrinking smooths the grain too.
    while len(data) > allowance and min(pixels.shape[:2]) > 16:
        pixels = resized(pixels, 0.97 * math.cbrt(allowance / len(data)))
        data = _jpeg(pixels, _QUALITIES[-1])
    path.write_bytes(data)


def _jpeg(pixels: Pixels, quality: int) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality, optimize=True)
    return file.getvalue()


def figure(
    picture: Path | None, frame: Frame, marks: Sequence[Mark], bar: dict[str, Any] | None
) -> dict[str, Any]:
    """What the templates need to print the file `picture`, or a blank, with `marks` and a scale `bar`."""
    named = [mark for mark in marks if mark.text]
    anchors = [(float(x), float(y)) for x, y in (frame.on_paper(mark.anchor) for mark in named)]
    widths = [_TAG_PADDING + _TAG_LETTER * len(mark.text) for mark in named]
    lines = [frame.on_paper(line) for mark in named for line in (*mark.rings, *mark.lines)]
    if bar:  # it stands in the bottom left corner
        lines.append(
            np.array([[0, frame.height - TAG_HEIGHT], [bar["length"] + 12, frame.height - TAG_HEIGHT]])
        )
    middles = place_tags(anchors, widths, TAG_HEIGHT, (frame.width, frame.height), lines)
    tags = [each for each in zip(named, anchors, widths, middles, strict=True) if each[3]]
    shapes = [_shape(mark, frame) for mark in marks]
    shapes += [_leader(anchor, middle) for _, anchor, _, middle in tags if middle]
    shapes += [_tag(mark, middle, width) for mark, _, width, middle in tags if middle]
    size = f"{frame.width * _UNITS_A_MM:.1f} {frame.height * _UNITS_A_MM:.1f}"
    return {
        "picture": picture.name if picture else None,
        "width": frame.width,
        "height": frame.height,
        "drawing": f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}" fill="none" '
        f'fill-rule="evenodd" stroke-linejoin="round" stroke-linecap="round">{"".join(shapes)}</svg>',
        "tags": [(mark.text, *middle) for mark, _, _, middle in tags if middle],
        "unplaced": [mark.text for mark, middle in zip(named, middles, strict=True) if middle is None],
        "bar": bar,
    }


def _shape(mark: Mark, frame: Frame) -> str:
    def path(lines: Sequence[Points], closed: bool) -> str:
        scaled = [(frame.on_paper(line) * _UNITS_A_MM).astype(np.float32) for line in lines]
        simple = [cv2.approxPolyDP(line, _TOLERANCE * _UNITS_A_MM, closed)[:, 0] for line in scaled]
        return svg_path((line.round() for line in simple), closed)

    colour, parts = hex_colour(mark.colour), []
    if len(mark.rings):
        paint = f'fill="{colour}" fill-opacity="{mark.tint}"' if mark.tint else ""
        parts.append(f'<path d="{path(mark.rings, True)}" stroke="{colour}" stroke-width="1.8" {paint}/>')
    if len(mark.lines):
        parts.append(f'<path d="{path(mark.lines, False)}" stroke="{colour}" stroke-width="3.5"/>')
    return "".join(parts)


def _leader(anchor: Point, middle: Point) -> str:
    """Light on dark, so that it shows on any concrete."""
    line = svg_path([np.array([anchor, middle]) * _UNITS_A_MM], closed=False)
    strokes = (("#141a21", 3), ("#fff", 1.4))
    return "".join(
        f'<path d="{line}" stroke="{colour}" stroke-width="{width}"/>' for colour, width in strokes
    )


def _tag(mark: Mark, middle: Point, width: float) -> str:
    sides = np.array([width, TAG_HEIGHT])
    x, y, across, down = (np.concatenate([middle - sides / 2, sides]) * _UNITS_A_MM).round(1)
    place = f'x="{x}" y="{y}" width="{across}" height="{down}"'
    return f'<rect {place} fill="#fff" stroke="{hex_colour(mark.colour)}" stroke-width="2.5"/>'


def scale_bar(frame: Frame, mm_per_px: float | None, units: Units) -> dict[str, Any]:
    """A bar of a round length for `frame`. With no `mm_per_px`, it is in pixels."""
    most, unit, per_unit = _BAR_SHARE * frame.box.shape[1], "px", 1.0
    if mm_per_px:
        unit = units.coarse if most * mm_per_px >= MM_IN[units.coarse] else units.fine
        per_unit = MM_IN[unit] / mm_per_px
    length = round_below(most / per_unit)
    return {"length": length * per_unit * frame.scale, "text": f"{length:g} {unit}"}


def round_below(value: float) -> float:
    """The greatest of 1, 2 and 5 times a power of ten that is at most `value`."""
    power = 10.0 ** math.floor(math.log10(value))
    return max(step for step in (1, 2, 5) if step == 1 or step * power <= value) * power
