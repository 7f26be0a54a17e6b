"""From a candidate in a view's pixels to a smooth outline in the photo's."""

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box, Defect, as_bytes, paint
from damage_inst.detection.sight import PROBABILITY, Sight, belief_at
from damage_inst.io.photos import Pixels

_ROOM = 6  # view pixels around a candidate, into which its outline may move
_MARGIN = 24  # steps of belief by which a pixel is put inside or outside
_SMOOTHING = 1.2  # view pixels: without it, the network's 4-pixel cells would show as stairs
_EDGE_REACH = 3  # view pixels from an outline, within which it takes to an edge of the photo
_FLAT = 10.0**2  # variance, in grey levels, below which the photo has no edge to follow
_REFINING_RADIUS = 4


def mean_width(defect: Defect) -> float:
    """Twice the area over the perimeter: a strip's width."""
    contours, _ = cv2.findContours(as_bytes(defect.mask), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return 2 * defect.area / max(sum(cv2.arcLength(contour, True) for contour in contours), 1)


def in_photo(candidate: Defect, sight: Sight, guide: Pixels, frame: Box, threshold: float) -> Defect | None:
    """`candidate` of `sight`, in the photo whose box is `frame`. None if nothing is left of it.

    Its belief is enlarged, and not its mask, so that no steps show. A patch of a reduced view also takes
    to the edges of `guide`, a finer copy of the photo.
    """
    view = Box.of(sight.image)
    if view == frame:
        return candidate.clipped(frame)
    window, cut = candidate.box.grown(_ROOM).within(view), belief_at(threshold)
    belief, own = sight.beliefs[candidate.cls][window.slices()].copy(), paint([candidate], window)
    belief[~own & (belief > cut)] = max(cut - _MARGIN, 0)  # its neighbours
    belief[own & (belief <= cut)] = min(cut + _MARGIN, 255)  # its bridges
    if not candidate.cls.slender and view.x1 < frame.x1:
        smooth = cv2.GaussianBlur(PROBABILITY[belief], (0, 0), _SMOOTHING)
        smooth, window = _rescaled(smooth, window, view, Box.of(guide))
        radius = round(_EDGE_REACH * guide.shape[1] / view.x1)
        smooth = cv2.GaussianBlur(guided(smooth, guide[window.slices()], radius), (0, 0), radius / 4)
        belief, cut, view = cv2.convertScaleAbs(smooth, alpha=255), 255 * threshold, Box.of(guide)
    belief, window = _rescaled(belief, window, view, frame)
    return candidate.redrawn(belief > int(cut), window.x0, window.y0)


def _rescaled(values: NDArray, window: Box, source: Box, target: Box) -> tuple[NDArray, Box]:
    """The `values` in a `window` of the image `source`, and that window, in the image `target`."""
    zoom = np.array([target.x1 / source.x1, target.y1 / source.y1] * 2)
    box = Box(*np.rint(zoom * window).astype(int).tolist())
    return cv2.resize(values, box.shape[::-1]), box


def guided(values: NDArray[np.float32], pixels: Pixels, radius: int) -> NDArray[np.float32]:
    """Smooth `values` so that their edges are those of `pixels` (He, Sun & Tang, 2010)."""
    guide = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)

    def mean(image: NDArray) -> NDArray[np.float32]:
        return cv2.blur(image, (2 * radius + 1,) * 2)

    guide_mean, values_mean = mean(guide), mean(values)
    slope = (mean(guide * values) - guide_mean * values_mean) / (mean(guide**2) - guide_mean**2 + _FLAT)
    return mean(slope) * guide + mean(values_mean - slope * guide_mean)


def refine(defect: Defect, pixels: Pixels) -> Defect:
    """Kim & Cho's last proposal: correct a mask with the statistics of the photo under it."""
    window = defect.box.grown(2 * _REFINING_RADIUS).within(Box.of(pixels))
    filtered = guided(paint([defect], window).astype(np.float32), pixels[window.slices()], _REFINING_RADIUS)
    # The filter dims a thin line, so cut at half of the nearby peak and not at one half.
    peak = cv2.dilate(filtered, np.ones((4 * _REFINING_RADIUS + 1,) * 2, np.uint8))
    near = paint([defect.widened(_REFINING_RADIUS)], window)
    return defect.redrawn((filtered > peak / 2) & near, window.x0, window.y0) or defect
