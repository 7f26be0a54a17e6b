"""Defects drawn over their photo."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from damage_inst.core.defect import Defect
from damage_inst.io.photos import Pixels, fitted


def overlay(
    pixels: Pixels, defects: Sequence[Defect], longest: int = 1600, full_width: int | None = None
) -> Pixels:
    """The photo, shrunk to at most `longest`, with each defect tinted and outlined in its class's colour.

    If `pixels` are already shrunk, `full_width` is that of the photo that the defects were found in.
    """
    picture = fitted(pixels, longest).copy()
    scale = picture.shape[1] / (full_width or pixels.shape[1])
    tinted = picture.copy()
    ordered = sorted(defects, key=lambda defect: (defect.cls.slender, -defect.area))
    # OpenCV's coordinates are pixel centres, here in sixteenths.
    shapes = [
        ([np.rint((ring * scale - 0.5) * 16).astype(np.int32) for ring in d.outlines], d.cls) for d in ordered
    ]
    for rings, cls in shapes:
        cv2.fillPoly(tinted, rings, cls.colour, shift=4)
    picture = cv2.addWeighted(picture, 0.7, tinted, 0.3, 0)
    for rings, cls in shapes:
        cv2.polylines(picture, rings, True, cls.colour, 1, cv2.LINE_AA, shift=4)
    return picture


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
