"""Which of a photo's sources of scale counts."""

from damage_inst.measure.exif import Camera
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.measure.scale import Scale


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
