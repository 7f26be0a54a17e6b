"""Kim & Cho's last proposal: correct a mask with the statistics of the photo under it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box, Defect, paint
from damage_inst.io.photos import Pixels

_RADIUS = 4
_FLAT = 10.0**2  # variance, in grey levels, below which the photo has no edge to follow


def refine(defect: Defect, pixels: Pixels) -> Defect:
    """Move the outline onto the photo's edges with a guided filter (He, Sun & Tang, 2010)."""
    window = defect.box.grown(2 * _RADIUS).within(Box.of(pixels))
    guide = cv2.cvtColor(pixels[window.slices()], cv2.COLOR_RGB2GRAY).astype(np.float32)
    mask = paint([defect], window).astype(np.float32)

    def mean(image: NDArray) -> NDArray:
        return cv2.blur(image, (2 * _RADIUS + 1,) * 2)

    guide_mean, mask_mean = mean(guide), mean(mask)
    slope = (mean(guide * mask) - guide_mean * mask_mean) / (mean(guide**2) - guide_mean**2 + _FLAT)
    filtered = mean(slope) * guide + mean(mask_mean - slope * guide_mean)
    # The filter dims a thin line, so cut at half of the nearby peak and not at one half.
    peak = cv2.dilate(filtered, np.ones((4 * _RADIUS + 1,) * 2, np.uint8))
    return defect.redrawn((filtered > peak / 2) & (mask_mean > 1e-3), window.x0, window.y0) or defect
