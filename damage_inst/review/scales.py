"""A photo's scale, from points that a person has clicked on something of known size."""

import math
from dataclasses import replace

import cv2
import numpy as np

from damage_inst.core.defect import Points
from damage_inst.core.errors import InputError
from damage_inst.measure.scale import Scale

_SHORTEST = 10  # pixels between two points; nearer, and a slip of one pixel is a tenth of every size


def ruler_scale(ends: Points, length_mm: float, slip: float) -> Scale:
    """The scale of a photo taken square on, from two `ends` that may each be `slip` pixels off."""
    pixels = math.dist(*ends)
    if pixels < _SHORTEST:
        raise InputError("The two points are too close to give a scale. Take the longest length in view.")
    return Scale.uniform(
        length_mm / pixels, f"two points {length_mm:g} mm apart", math.sqrt(2) * slip / pixels
    )


def rectangle_scale(corners: Points, first_mm: float, second_mm: float, slip: float) -> Scale:
    """The scale of a slanted view, from a rectangle on the surface.

    Args:
        corners: Four, in order around it.
        first_mm: The side from the first corner to the second.
        second_mm: The side from the second corner to the third.
        slip: The pixels by which each corner may be off.
    """
    sides = np.hypot(*(corners - np.roll(corners, 1, axis=0)).T)
    if sides.min() < max(_SHORTEST, 4 * slip) or not cv2.isContourConvex(corners.astype(np.float32)):
        raise InputError("Those are not a rectangle's corners. Click them in order around it, well apart.")
    on_surface = np.array([(0, 0), (first_mm, 0), (first_mm, second_mm), (0, second_mm)], np.float32)
    origin, middle = f"a rectangle of {first_mm:g} × {second_mm:g} mm", corners.mean(axis=0)

    def fitted(points: Points) -> Scale:
        homography = cv2.getPerspectiveTransform(points.astype(np.float32), on_surface)
        homography /= homography[2] @ (*middle, 1)  # so that `Scale.depth` is positive on the surface
        scale = Scale(homography, origin, 1.0, anchor=(float(middle[0]), float(middle[1])))
        return replace(scale, mm_per_px=math.sqrt(scale.pixel_areas(middle[None])[0]))

    slips = slip * np.eye(8).reshape(8, 4, 2)
    return replace(fitted(corners), variants=tuple(fitted(corners + each) for each in slips))
