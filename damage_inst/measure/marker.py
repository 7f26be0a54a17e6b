"""The ArUco marker that gives a photo its scale, and the sheet to print it on."""

import io
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from damage_inst.core.errors import InputError
from damage_inst.io.files import replacing

DICTIONARY, MARKER_ID = cv2.aruco.DICT_5X5_50, 0
CELLS = 7  # a side, with the black border
_PAGE_MM, _DOTS_PER_MM = (210, 279), 14  # fits both A4 and US Letter


def marker_image(cell: int) -> NDArray[np.uint8]:
    """The marker, `cell` pixels a cell, inside one cell of white."""
    marker = cv2.aruco.generateImageMarker(
        cv2.aruco.getPredefinedDictionary(DICTIONARY), MARKER_ID, CELLS * cell
    )
    return np.pad(marker, cell, constant_values=255)


def write_marker_sheet(path: Path | str, size_mm: float = 100) -> None:
    """Write a PDF page with the marker, whose black square is `size_mm` a side when printed at 100%."""
    path = Path(path)
    if path.suffix.lower() != ".pdf" or not 20 <= size_mm <= 160:
        raise InputError("The marker sheet is a .pdf file, and its marker measures from 20 to 160 mm.")
    if path.exists():
        raise InputError(f"{path}: exists. Choose another name.")
    cell = round(size_mm * _DOTS_PER_MM / CELLS)
    dots = cell * CELLS / size_mm  # per millimetre, so that a cell is a whole number of them
    page = Image.new("L", (round(_PAGE_MM[0] * dots), round(_PAGE_MM[1] * dots)), 255)
    marker = Image.fromarray(marker_image(cell))
    page.paste(marker, ((page.width - marker.width) // 2, round(15 * dots)))
    words = (
        f"Print at 100%. The black square must measure {size_mm:g} mm a side.\n"
        f"Hold it flat on the surface, and inspect with --marker-mm {size_mm:g}."
    )
    place = page.width / 2, 25 * dots + marker.height
    ImageDraw.Draw(page).text(place, words, 0, ImageFont.load_default(4 * dots), "ma", 2 * dots, "center")
    pdf = io.BytesIO()
    page.convert("1", dither=Image.Dither.NONE).save(pdf, "PDF", resolution=dots * 25.4)
    with replacing(path) as scratch:
        scratch.write_bytes(pdf.getvalue())
