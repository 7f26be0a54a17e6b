"""What a photo's EXIF and XMP say of the camera and of where it stood."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS, IFD, Base

from damage_inst.io.photos import open_image, read_exif

_FULL_FRAME_DIAGONAL = math.hypot(36, 24)
_MM_PER_UNIT = {2: 25.4, 3: 10, 4: 1}  # FocalPlaneResolutionUnit
_SENSOR_SHAPES, _WIDE_FRAME = (4 / 3, 3 / 2), 16 / 9
_SHAPE_TOLERANCE = 0.015
_THREE_BY_TWO_CROPS = ((0.9, 1.8), (2.6, 2.85))  # crop factors: full frame to APS-C, and "one inch"
_FOCAL_TOLERANCE = 0.06  # between the two ways to a focal length
_FOCAL_UNCERTAINTY = 0.02  # makers round it, and focusing changes it
_EDITORS = re.compile(
    "photoshop|lightroom|gimp|affinity|capture one|darktable|rawtherapee|snapseed|paint|picasa", re.I
)


@dataclass(frozen=True)
class Optics:
    focal_px: float  # the focal length, in this file's pixels
    uncertainty: float  # of that, as a share
    focal_mm: float | None  # the lens's own
    equivalent_mm: float | None  # on 35 mm film


@dataclass(frozen=True)
class Camera:
    optics: Optics | None
    doubt: str  # why there are no optics, such as "has been cropped"
    position: tuple[float, float] | None  # longitude and latitude, in degrees
    laser_range_mm: float | None  # a drone's. Its height above take-off is no distance to the concrete.
    pitch: float | None  # of a drone's camera, in degrees above level


def read_camera(path: Path, page: int = 0) -> Camera:
    """The camera that took a `page` of the photo at `path`."""
    with open_image(path, page) as image:
        exif, xmp = read_exif(image), image.info.get("xmp") or ""
        tags, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
        software, size = str(exif.get(Base.Software, "")), image.size
    xmp = xmp.decode(errors="replace") if isinstance(xmp, bytes) else str(xmp)
    try:
        optics, doubt = _optics(tags, xmp, software, size), ""
    except _Doubt as error:
        optics, doubt = None, str(error)
    has_range = (_xmp_value(xmp, "LRFStatus") or "Normal") == "Normal"
    metres = _positive(_xmp_value(xmp, "LRFTargetDistance")) if has_range else None
    pitch = _number(_xmp_value(xmp, "GimbalPitchDegree"))
    return Camera(
        optics, doubt, _position(gps), metres and 1000 * metres, None if math.isnan(pitch) else pitch
    )


class _Doubt(Exception):
    """The focal length in the EXIF does not hold for these pixels."""


def _number(value: Any) -> float:
    """NaN for whatever a camera writes when it doesn't know."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _positive(value: Any) -> float | None:
    return number if 0 < (number := _number(value)) < math.inf else None


def _xmp_value(xmp: str, name: str) -> str | None:
    """A property, whether it is written as an attribute or as an element."""
    match = re.search(rf"""\w:{name}(?:\s*=\s*["']|>)([^"'<]*)""", xmp)
    return match[1].strip() if match else None


def _optics(tags: dict[int, Any], xmp: str, software: str, size: tuple[int, int]) -> Optics:
    focal_mm, equivalent_mm = (
        _positive(tags.get(Base.FocalLength)),
        _positive(tags.get(Base.FocalLengthIn35mmFilm)),
    )
    unit = _MM_PER_UNIT.get(tags.get(Base.FocalPlaneResolutionUnit, 2), math.nan)
    by_pitch = _positive((focal_mm or 0) * _number(tags.get(Base.FocalPlaneXResolution)) / unit)
    if not (by_pitch or equivalent_mm):
        raise _Doubt("has no focal length in its EXIF")
    _require_whole_frame(tags, xmp, size)
    by_angle, uncertainty = None, _FOCAL_UNCERTAINTY
    if equivalent_mm:
        diagonal, is_guessed = _sensor_diagonal(size, equivalent_mm / focal_mm if focal_mm else None)
        by_angle = equivalent_mm / _FULL_FRAME_DIAGONAL * diagonal
        uncertainty = math.hypot(_FOCAL_UNCERTAINTY * (2 if is_guessed else 1), 0.5 / equivalent_mm)
    # Cropping spoils the angle, and resizing the pitch, so together they vouch for the frame.
    if by_angle and by_pitch:
        if abs(by_angle / by_pitch - 1) > _FOCAL_TOLERANCE:
            raise _Doubt("has been cropped or resized: the two focal lengths in its EXIF disagree")
        uncertainty = _FOCAL_UNCERTAINTY
    elif (editor := _EDITORS.search(software)) and not (by_angle and _xmp_value(xmp, "HasCrop") == "False"):
        raise _Doubt(f"was saved by {editor[0]}, which may have cropped or resized it")
    return Optics(by_pitch or by_angle or math.nan, uncertainty, focal_mm, equivalent_mm)


def _require_whole_frame(tags: dict[int, Any], xmp: str, size: tuple[int, int]) -> None:
    # Some makers count digital zoom into the equivalent focal length, and others don't.
    if (zoom := _number(tags.get(Base.DigitalZoomRatio))) > 1.01:
        raise _Doubt(f"was taken with {zoom:.3g}× digital zoom")
    if _xmp_value(xmp, "HasCrop") == "True":
        raise _Doubt("has been cropped")
    width, height = _number(tags.get(Base.ExifImageWidth)), _number(tags.get(Base.ExifImageHeight))
    sides = zip(sorted((width, height)), sorted(size), strict=True)
    if width > 0 and height > 0 and any(abs(own / recorded - 1) > 0.01 for recorded, own in sides):
        raise _Doubt(f"has been cropped or resized, from {width:.0f}×{height:.0f} to {size[0]}×{size[1]}")
    if not any(_has_shape(size, shape) for shape in (*_SENSOR_SHAPES, _WIDE_FRAME)):
        raise _Doubt(f"has been cropped: no camera's whole frame has the shape of {size[0]}×{size[1]}")


def _has_shape(size: tuple[int, int], shape: float) -> bool:
    return abs(max(size) / min(size) / shape - 1) < _SHAPE_TOLERANCE


def _sensor_diagonal(size: tuple[int, int], crop_factor: float | None) -> tuple[float, bool]:
    """In pixels, and whether it is a guess. A 16:9 frame has the sensor's width, but not its height."""
    if not _has_shape(size, _WIDE_FRAME):
        return math.hypot(*size), False
    is_three_by_two = crop_factor and any(least < crop_factor < most for least, most in _THREE_BY_TWO_CROPS)
    return max(size) * math.hypot(1, 2 / 3 if is_three_by_two else 3 / 4), True


def _position(tags: dict[int, Any]) -> tuple[float, float] | None:
    def degrees(key: int, side_key: int, negative: str) -> float:
        parts = tags.get(key)
        value = (
            sum(_number(part) / 60**i for i, part in enumerate(parts[:3]))
            if isinstance(parts, tuple)
            else math.nan
        )
        return -value if str(tags.get(side_key, "")).upper().startswith(negative) else value

    longitude, latitude = (
        degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, "W"),
        degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, "S"),
    )
    has_fix = abs(longitude) <= 180 and abs(latitude) <= 90 and (longitude or latitude)
    return (longitude, latitude) if has_fix else None
