"""Which of a photo's sources of scale counts, and whether it holds for that photo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from damage_inst.core.defect import Defect
from damage_inst.core.errors import reading
from damage_inst.io.photos import Pixels
from damage_inst.measure.exif import Camera, read_camera
from damage_inst.measure.marker_scale import MIN_SIDE, find_marker, is_on_marker
from damage_inst.measure.photo_csv import PhotoNotes
from damage_inst.measure.scale import Scale

FOR_ALL_PHOTOS = "the scale given for all photos"
_MARKERS_AGREE = 0.05  # as a share of a length
_CLICK = 1.5  # pixels that the distance between two points may be off by
_NEAREST_IN_FOCALS = 3  # nearer than this, a real lens is far from a thin one
_NEAREST_IN_EQUIVALENTS = 10  # and nearer than this, its own focal length must be known
_MOST_PITCH = 15  # degrees off square, which make lengths 3.5% short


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
    camera: Camera | None = None,
) -> PhotoScale:
    """The scale of one photo, from the most particular source that has one.

    Raises an `InputError` where the source that the user gave for this photo would be wrong for it.

    Args:
        path: The photo's file, for its EXIF and XMP.
        pixels: The upright photo.
        notes: What the photo CSV says of it.
        marker_mm: The side of the printed marker, if one is to be looked for.
        mm_per_px: The scale given for all photos.
        camera: What took it, if that has been read already, or is not in the first page of `path`.
    """
    camera, remarks = camera or read_camera(path), []
    marker = None
    if marker_mm:
        marker = find_marker(pixels, marker_mm, camera.optics.focal_px if camera.optics else None)
        if not marker and not notes.mm_per_px:
            remarks.append(f"No marker was found. It must be whole, sharp and {MIN_SIDE} px across or more.")
    scale = None
    with reading(path):
        if notes.mm_per_px:
            uncertainty = _points_uncertainty(notes.points, pixels) if notes.points else 0
            scale = Scale.uniform(notes.mm_per_px, notes.origin, uncertainty)
        elif marker:
            scale = _reconciled(marker, remarks)
        elif notes.camera_distance_mm:
            try:
                scale = _from_distance(camera, notes.camera_distance_mm, "camera distance")
            except ValueError as error:
                raise ValueError(
                    f"{error} Use the camera's own file, or give it mm_per_px or two points."
                ) from error
        elif mm_per_px:
            scale = Scale.uniform(mm_per_px, FOR_ALL_PHOTOS)
        elif camera.laser_range_mm:
            try:
                scale = _from_laser(camera, camera.laser_range_mm)
            except ValueError as error:  # nobody asked for this source, so the photo goes on without it
                remarks.append(f"It {error}")
    return PhotoScale(scale, tuple(remarks), marker, marker_mm or 0)


def _points_uncertainty(points: Sequence[float], pixels: Pixels) -> float:
    height, width = pixels.shape[:2]
    for x, y in (points[:2], points[2:]):
        if not (0 <= x <= width and 0 <= y <= height):
            raise ValueError(
                f"the photo CSV's point ({x:g}, {y:g}) lies outside this {width}×{height} photo. "
                "Count pixels from the top left corner of the upright photo, at its full size."
            )
    return _CLICK / math.dist(points[:2], points[2:])


def _reconciled(marker: Scale, remarks: list[str]) -> Scale:
    """With several markers, say so, and count their disagreement into the uncertainty of each."""
    if not marker.others:
        return marker
    disagreement = 0.0
    for other in marker.others:
        between = np.mean([marker.anchor, other.anchor], axis=0)[None]
        ratio = math.sqrt(marker.pixel_areas(between)[0] / other.pixel_areas(between)[0])
        disagreement = max(disagreement, ratio - 1, 1 / ratio - 1)
    remark = f"{len(marker.others) + 1} markers were found, and each defect is measured by the nearest."
    if disagreement <= _MARKERS_AGREE:
        remarks.append(remark)
        return marker
    remarks.append(
        f"{remark} They disagree by {disagreement:.0%}: they differ in size, or lie on different faces."
    )
    others = tuple(replace(other, uncertainty=disagreement) for other in marker.others)
    return replace(marker, uncertainty=disagreement, others=others)


def _from_laser(camera: Camera, range_mm: float) -> Scale:
    if camera.pitch is not None and _MOST_PITCH < abs(camera.pitch) < 90 - _MOST_PITCH:
        raise ValueError(
            f"was taken at a pitch of {camera.pitch:g}°, square to neither a wall nor a deck, "
            "so its laser range gives no scale."
        )
    return _from_distance(camera, range_mm, "laser range")


def _from_distance(camera: Camera, distance_mm: float, source: str) -> Scale:
    """By the thin-lens equation, for a surface that is square to the view, `distance_mm` from the lens."""
    if (optics := camera.optics) is None:
        raise ValueError(f"{camera.doubt}, so its {source} gives no scale.")
    longest = optics.focal_mm or optics.equivalent_mm or 0
    if distance_mm < longest * (_NEAREST_IN_FOCALS if optics.focal_mm else _NEAREST_IN_EQUIVALENTS):
        raise ValueError(
            f"is only {distance_mm:g} mm from a {longest:g} mm lens: too near for a {source} to give a scale."
        )
    beyond_focus = distance_mm - (optics.focal_mm or 0)
    # Where in its barrel a lens acts is known to about half of its focal length.
    misplaced = longest / 2 if optics.focal_mm else longest
    uncertainty = math.hypot(optics.uncertainty, misplaced / beyond_focus)
    return Scale.uniform(
        beyond_focus / optics.focal_px, f"a {source} of {distance_mm / 1000:g} m", uncertainty
    )
