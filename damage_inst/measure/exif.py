"""What a photo's EXIF says of the camera and of where it stood."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS, IFD, Base

from damage_inst.io.photos import open_image, read_exif

_FULL_FRAME_DIAGONAL = math.hypot(36, 24)
_MM_PER_UNIT = {2: 25.4, 3: 10, 4: 1}  # FocalPlaneResolutionUnit


@dataclass(frozen=True)
class Camera:
    focal_px: float | None  # the focal length, in this file's pixels
    position: tuple[float, float] | None  # longitude and latitude, in degrees


def read_camera(path: Path) -> Camera:
    with open_image(path) as image:
        exif = read_exif(image)
        return Camera(_focal_px(exif.get_ifd(IFD.Exif), image.size), _position(exif.get_ifd(IFD.GPSInfo)))


def _number(value: Any) -> float:
    """NaN for whatever a camera writes when it doesn't know."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _focal_px(tags: dict[int, Any], size: tuple[int, int]) -> float | None:
    # The equivalent length stays right when a photo is resized, and the sensor's pitch does not.
    equivalent = _number(tags.get(Base.FocalLengthIn35mmFilm)) / _FULL_FRAME_DIAGONAL * math.hypot(*size)
    pixels_per_mm = _number(tags.get(Base.FocalPlaneXResolution)) / _MM_PER_UNIT.get(
        tags.get(Base.FocalPlaneResolutionUnit, 2), math.nan
    )
    recorded = max(_number(tags.get(Base.ExifImageWidth)), _number(tags.get(Base.ExifImageHeight)))
    physical = (
        _number(tags.get(Base.FocalLength)) * pixels_per_mm * (max(size) / recorded if recorded > 0 else 1)
    )
    return next((value for value in (equivalent, physical) if value > 0), None)


def _position(tags: dict[int, Any]) -> tuple[float, float] | None:
    def degrees(key: int, side_key: int, negative: str) -> float:
        parts = tags.get(key)
        value = (
            sum(_number(part) / 60**i for i, part in enumerate(parts))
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
