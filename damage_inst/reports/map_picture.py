"""A crack map: a surface's mosaic with its numbered defects, a legend and a scale bar."""

import math
import unicodedata

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from damage_inst.core.defect import Points
from damage_inst.io.photos import Pixels
from damage_inst.io.tags import Tag, draw_tags
from damage_inst.reports.surface_data import ReportedSurface

_LEAST_WIDTH = 900  # pixels, so that a small map has room for its legend
_INK = (25, 25, 25)


def draw_map(mosaic: Pixels, surface: ReportedSurface) -> Pixels:
    """The map of `surface`, on its `mosaic`."""
    text = int(np.clip(math.sqrt(mosaic.shape[0] * mosaic.shape[1]) / 70, 14, 40))
    picture, stroke = mosaic.copy(), max(text // 8, 2)
    tinted = picture.copy()
    for defect in surface.defects:
        cv2.fillPoly(tinted, list(map(_sixteenths, defect.rings)), defect.colour, shift=4)
    cv2.addWeighted(picture, 0.72, tinted, 0.28, 0, picture)
    for defect in sorted(surface.defects, key=lambda each: bool(each.lines)):
        paths = list(map(_sixteenths, defect.lines or defect.rings))
        cv2.polylines(picture, paths, not defect.lines, defect.colour, stroke, cv2.LINE_AA, shift=4)
    tags = [Tag(defect.defect, defect.label_at, defect.colour) for defect in surface.defects]
    draw_tags(picture, tags, text)
    width = max(picture.shape[1], _LEAST_WIDTH)
    picture = np.pad(picture, ((0, 0), (0, width - picture.shape[1]), (0, 0)), constant_values=255)
    return np.vstack([picture, _footer(surface, width, text)])


def _sixteenths(points: Points) -> np.ndarray:
    """OpenCV's coordinates are pixel centres."""
    return np.rint((points - 0.5) * 16).astype(np.int32)


def _footer(surface: ReportedSurface, width: int, text: int) -> Pixels:
    """The scale bar, and then the legend in as many rows as it needs. `text` is the letters' height."""
    font, row = ImageFont.load_default(text), 2 * text
    sheet = Image.new("RGB", (width, row * (len(surface.legend) + 2)), "white")
    pen, y = ImageDraw.Draw(sheet), row * 3 // 4
    x, words = float(text), "No scale"
    if surface.mm_per_px:
        mm = _round_length(min(width, 50 * text) / 4 * surface.mm_per_px)
        pen.rectangle((x, y - text // 5, x + mm / surface.mm_per_px - 1, y + text // 5), _INK)
        x, words = x + mm / surface.mm_per_px + text / 2, f"{mm / 1000:g} m" if mm >= 1000 else f"{mm:g} mm"
    pen.text((x, y), words, _INK, font, "lm")
    x += pen.textlength(words, font) + 3 * text
    for colour, name in surface.legend:
        words = (
            unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        )  # all that the font has
        length = pen.textlength(words := " ".join(words.split()) or "other", font) + 3 * text
        if x + length > width:
            x, y = text, y + row
        pen.rectangle((x, y - text // 3, x + text, y + text // 3), colour)
        pen.text((x + 1.4 * text, y), words, _INK, font, "lm")
        x += length
    return np.asarray(sheet)[: y + row * 3 // 4]


def _round_length(most: float) -> float:
    """The longest of 1, 2 and 5 times a power of ten that is no more than `most`."""
    power = 10.0 ** math.floor(math.log10(most))
    return max(step * power for step in (1, 2, 5) if step * power <= most * 1.0001)
