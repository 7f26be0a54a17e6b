"""Defects drawn over their photo."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Defect
from damage_inst.io.photos import Pixels, fitted


def overlay(pixels: Pixels, defects: Sequence[Defect], longest: int = 1600) -> Pixels:
    """The photo `pixels`, shrunk to at most `longest`, with `defects` drawn in their classes' colours."""
    picture = fitted(pixels, longest)
    ordered = sorted(defects, key=lambda defect: -defect.area)
    return outlined(
        picture, [(each.cls, each.outlines) for each in ordered], picture.shape[1] / pixels.shape[1]
    )


def outlined(
    picture: Pixels, shapes: Sequence[tuple[DamageClass, Sequence[NDArray]]], scale: float
) -> Pixels:
    """A copy of `picture` with `shapes` tinted and outlined, and the slender ones on top.

    Each shape is a class and its rings, which `scale` takes to the pixels of `picture`.
    """
    # OpenCV's coordinates are pixel centres, here in sixteenths.
    placed = [
        ([np.rint((ring * scale - 0.5) * 16).astype(np.int32) for ring in rings], cls.colour)
        for cls, rings in sorted(shapes, key=lambda shape: shape[0].slender)
    ]
    tinted = picture.copy()
    for rings, colour in placed:
        cv2.fillPoly(tinted, rings, colour, shift=4)
    drawn: Pixels = cv2.addWeighted(picture, 0.7, tinted, 0.3, 0)
    for rings, colour in placed:
        cv2.polylines(drawn, rings, True, colour, 1, cv2.LINE_AA, shift=4)
    return drawn


def montage(pictures: Sequence[Pixels], captions: Sequence[str], columns: int) -> Pixels:
    """Pictures in a grid, each under its caption."""
    gap, line = 6, 22
    width, height = max(p.shape[1] for p in pictures) + gap, max(p.shape[0] for p in pictures) + gap + line
    sheet = Image.new(
        "RGB", (width * min(columns, len(pictures)), height * -(-len(pictures) // columns)), "white"
    )
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for index, (picture, caption) in enumerate(zip(pictures, captions, strict=True)):
        x, y = index % columns * width + gap // 2, index // columns * height
        pen.text((x, y + 3), caption[: width // 7], "black", font)
        sheet.paste(Image.fromarray(picture), (x, y + line))
    return np.asarray(sheet)
