"""The printed ArUco marker, which gives a photo its scale and corrects for a tilted view."""

import io
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from damage_inst.core.defect import Box
from damage_inst.core.errors import InputError
from damage_inst.io.files import replacing
from damage_inst.io.photos import Pixels, fitted
from damage_inst.measure.scale import Scale

_DICTIONARY, _ID = cv2.aruco.DICT_5X5_50, 0
_CELLS = 7  # a side, with the black border
_MIN_SIDE = 60  # pixels; the corners of a smaller marker can't fix the tilt
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_PAGE_MM, _DOTS_PER_MM = (210, 279), 14  # fits both A4 and US Letter


def marker_image(cell: int) -> NDArray[np.uint8]:
    """The marker, `cell` pixels a cell, inside one cell of white."""
    marker = cv2.aruco.generateImageMarker(cv2.aruco.getPredefinedDictionary(_DICTIONARY), _ID, _CELLS * cell)
    return np.pad(marker, cell, constant_values=255)


def write_marker_sheet(path: Path | str, size_mm: float = 100) -> None:
    """Write a PDF page with the marker, whose black square is `size_mm` a side when printed at 100%."""
    path = Path(path)
    if path.suffix.lower() != ".pdf" or not 20 <= size_mm <= 160:
        raise InputError("The marker sheet is a .pdf file, and its marker measures from 20 to 160 mm.")
    if path.exists():
        raise InputError(f"{path}: exists. Choose another name.")
    cell = round(size_mm * _DOTS_PER_MM / _CELLS)
    dots = cell * _CELLS / size_mm  # per millimetre, so that a cell is a whole number of them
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


def find_marker(pixels: Pixels, size_mm: float) -> Scale | None:
    """The scale of the plane that the largest marker lies in, with the origin at its top left corner."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    corners = _detect(fitted(grey, 1600), grey.shape[1])
    if corners is None and max(grey.shape) > 1600:
        corners = _detect(fitted(grey, 4800), grey.shape[1])
    if corners is None or (side := cv2.contourArea(corners) ** 0.5) < _MIN_SIDE:
        return None
    corners = _aligned(grey, corners, side) + 0.5  # OpenCV counts from pixel centres
    homography = cv2.getPerspectiveTransform(corners, _SQUARE * np.float32(size_mm))
    homography /= homography[2] @ [*corners.mean(axis=0), 1]
    return Scale(homography, f"{size_mm:g} mm marker", size_mm / cv2.contourArea(corners) ** 0.5)


def is_on_marker(points: NDArray[np.float64], scale: Scale, size_mm: float) -> bool:
    """Whether all `points` lie on the marker or on the white around it."""
    return bool((np.abs(scale.to_mm(points) / size_mm - 0.5) < 0.5 + 2 / _CELLS).all())


def _detect(grey: NDArray[np.uint8], full_width: int) -> NDArray[np.float32] | None:
    options = cv2.aruco.DetectorParameters()
    options.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    found, ids, _ = cv2.aruco.ArucoDetector(
        cv2.aruco.getPredefinedDictionary(_DICTIONARY), options
    ).detectMarkers(grey)
    ours = [quad.reshape(4, 2) for quad, number in zip(found, np.ravel(ids), strict=False) if number == _ID]
    return (
        (max(ours, key=cv2.contourArea) + 0.5) * np.float32(full_width / grey.shape[1]) - 0.5
        if ours
        else None
    )


def _aligned(grey: NDArray[np.uint8], corners: NDArray[np.float32], side: float) -> NDArray[np.float32]:
    """Fit the whole pattern, and not four corners alone: their errors grow with distance from the marker."""
    cell = int(np.clip(side / _CELLS, 8, 60))
    pattern = marker_image(cell)[cell // 2 : -(cell // 2), cell // 2 : -(cell // 2)]
    square = _SQUARE * (_CELLS * cell) + (cell - cell // 2) - 0.5
    x, y, width, height = cv2.boundingRect(corners)
    box = Box(x, y, x + width, y + height).grown(int(side / 4)).within(Box.of(grey))
    origin = np.array(box[:2], np.float32)
    warp = cv2.getPerspectiveTransform(square, corners - origin).astype(np.float32)
    until = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-7
    try:
        _, warp = cv2.findTransformECC(
            pattern, grey[box.slices()], warp, cv2.MOTION_HOMOGRAPHY, until, None, 5
        )
    except cv2.error:  # it did not converge, as under a hard shadow
        return corners
    fitted_corners = cv2.perspectiveTransform(square[None], warp)[0] + origin
    return fitted_corners if np.abs(fitted_corners - corners).max() < cell / 3 else corners
