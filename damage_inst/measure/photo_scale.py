"""Which of a photo's sources of scale counts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from damage_inst.core.defect import Defect
from damage_inst.core.errors import reading
from damage_inst.io.photos import Pixels
from damage_inst.measure.exif import Camera, read_camera
from damage_inst.measure.marker import find_marker, is_on_marker
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.measure.scale import Scale


@dataclass(frozen=True)
class PhotoScale:
    scale: Scale | None
    remarks: tuple[str, ...] = ()  # sentences for the inspector
    marker: Scale | None = None
    marker_mm: float = 0

    def is_on_marker(self, defect: Defect) -> bool:
        """Whether `defect` is only the pattern of a printed marker."""
        corners = np.reshape(defect.box, (2, 2)).astype(float)
        return self.marker is not None and is_on_marker(corners, self.marker, self.marker_mm)


def scale_photo(
    path: Path,
    pixels: Pixels,
    notes: PhotoNotes,
    *,
    marker_mm: float | None = None,
    mm_per_px: float | None = None,
    page: int = 0,
) -> PhotoScale:
    """The scale of one photo. Raises an `InputError` where the source given for it would be wrong."""
    marker = find_marker(pixels, marker_mm) if marker_mm else None
    remarks = ("No marker was found.",) if marker_mm and not marker and not notes.mm_per_px else ()
    with reading(path):
        return PhotoScale(
            choose_scale(notes, marker, read_camera(path), mm_per_px), remarks, marker, marker_mm or 0
        )


def choose_scale(
    notes: PhotoNotes, marker: Scale | None, camera: Camera, mm_per_px: float | None
) -> Scale | None:
    """The most particular source that has a scale. `mm_per_px` is the one given for all photos."""
    if notes.mm_per_px:
        return Scale.uniform(notes.mm_per_px, notes.origin)
    if marker:
        return marker
    if notes.camera_distance_mm:
        if not camera.focal_px:
            raise ValueError(
                "has no focal length in its EXIF, so its camera distance gives no scale. "
                "Give it mm_per_px or two points."
            )
        origin = f"a camera distance of {notes.camera_distance_mm / 1000:g} m"
        return Scale.uniform(notes.camera_distance_mm / camera.focal_px, origin)
    return Scale.uniform(mm_per_px, "the scale given for all photos") if mm_per_px else None
