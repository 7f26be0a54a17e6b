"""Short texts beside points of a picture, placed so that none covers another."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from damage_inst.core.classes import Colour
from damage_inst.core.defect import Points
from damage_inst.io.photos import Pixels

Point = tuple[float, float]

_CELLS_A_TAG = 4  # how finely room is kept track of, in cells to a tag's height
# Each is a distance from its point, in tag heights, and whether the lines must stay in sight.
_TRIES = (
    *((distance, True) for distance in (1, 2, 3)),
    *((d, False) for d in (1, 2, 3, 4, 6, 8, 11, 14, 18)),
)
_ANGLES = (45, 135, -45, -135, 90, -90, 0, 180, 22, 158, -22, -158, 68, 112, -68, -112)  # in order of choice
_FONT = cv2.FONT_HERSHEY_DUPLEX
_INK, _PAPER = (20, 26, 33), (255, 255, 255)


class Tag(NamedTuple):
    text: str
    at: Point  # what it names
    colour: Colour


def place_tags(
    points: Sequence[Point],
    widths: Sequence[float],
    height: float,
    frame: Point,
    lines: Sequence[Points] = (),
) -> list[Point | None]:
    """The middle of a tag for each point, or None where there is no room. Earlier ones choose first.

    Args:
        points: What the tags name. No tag covers one.
        widths: Of each tag.
        height: Of all tags.
        frame: The width and height of the picture, which they stay inside.
        lines: What they leave in sight too, if there is room near their points.
    """
    cell = height / _CELLS_A_TAG
    taken = np.zeros((math.ceil(frame[1] / cell) + 1, math.ceil(frame[0] / cell) + 1), bool)
    drawn = np.zeros(taken.shape, np.uint8)
    cv2.polylines(drawn, [(line / cell).astype(np.int32) for line in lines], False, 1)

    def cells(x: float, y: float, across: float, down: float) -> tuple[slice, slice]:
        return (
            slice(max(int((y - down / 2) / cell), 0), max(int((y + down / 2) / cell) + 1, 0)),
            slice(max(int((x - across / 2) / cell), 0), max(int((x + across / 2) / cell) + 1, 0)),
        )

    def place(point: Point, width: float) -> Point | None:
        for distance, spares_lines in _TRIES:
            for angle in map(math.radians, _ANGLES):
                x = point[0] + math.cos(angle) * (distance * height + width / 2)
                y = point[1] - math.sin(angle) * (distance + 0.5) * height
                is_inside = (
                    width <= 2 * x <= 2 * frame[0] - width and height <= 2 * y <= 2 * frame[1] - height
                )
                room = cells(x, y, width, height)
                if is_inside and not taken[room].any() and not (spares_lines and drawn[room].any()):
                    taken[room] = True
                    return x, y
        return None

    for x, y in points:
        taken[cells(x, y, cell, cell)] = True
    return [place(point, width) for point, width in zip(points, widths, strict=True)]


def draw_tags(picture: Pixels, tags: Sequence[Tag], height: int = 22, lines: Sequence[Points] = ()) -> None:
    """Draw `tags`, whose texts are ASCII, on `picture` in place. `height` and `lines` are as above."""
    size = cv2.getFontScaleFromHeight(_FONT, round(0.62 * height))
    extents = [cv2.getTextSize(tag.text, _FONT, size, 1)[0] for tag in tags]
    widths = [width + height // 2 for width, _ in extents]
    middles = place_tags(
        [tag.at for tag in tags], widths, height, (picture.shape[1], picture.shape[0]), lines
    )
    placed = [
        (tag, np.array(middle), np.array([width, height]), extent)
        for tag, middle, width, extent in zip(tags, middles, widths, extents, strict=True)
        if middle
    ]
    for tag, middle, *_ in placed:  # all lines first, so that none runs over a text
        for colour, thickness in ((_INK, 2), (_PAPER, 1)):
            cv2.line(picture, _whole(tag.at), _whole(middle), colour, thickness, cv2.LINE_AA)
    for tag, middle, sides, (text_width, text_height) in placed:
        corners = _whole(middle - sides / 2), _whole(middle + sides / 2)
        cv2.rectangle(picture, *corners, _PAPER, cv2.FILLED)
        cv2.rectangle(picture, *corners, tag.colour, max(height // 12, 1))
        baseline = _whole(middle + np.array([-text_width, text_height - 1]) / 2)
        cv2.putText(picture, tag.text, baseline, _FONT, size, _INK, 1, cv2.LINE_AA)


def _whole(point: Point | np.ndarray) -> tuple[int, int]:
    return round(point[0]), round(point[1])
