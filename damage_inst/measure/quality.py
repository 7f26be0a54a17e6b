"""How well a photo could have shown a crack. docs/photos.md gives the method."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from damage_inst.io.photos import Pixels

_TILE, _MOST_TILES_A_SIDE = 128, 6  # a large photo is judged by a grid of samples
_PROBES = (1.0, 2.0)  # sigmas of the two blurs that an edge's slope is compared under
_LEAST_EDGE = 1.0  # grey levels a pixel, under the softer probe
_MOST_BLUR = 8.0
_BLURRED = 1.4  # pixels
_DARK, _WHITE = 40, 250  # grey levels
_CRACK_DARKNESS = 0.5  # the share of light that an open crack takes
_LEAST_CONTRAST = 8  # grey levels that a line needs on a smooth surface
_GRAINS = 3  # and how many times the spread of the surface's grain


class PhotoQuality(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    blur_px: float | None  # the sigma of its sharpest edges; None if it has no edges
    finest_crack_px: float | None  # None if it could show no crack at all
    faults: tuple[str, ...] = ()  # any of these is a reason to take it again


def judge_photo(pixels: Pixels) -> PhotoQuality:
    """The sharpness and exposure of the photo `pixels`, and the finest crack that it could have shown."""
    tiles = _tiles(pixels)
    blur = _blur(tiles)
    faults = []
    if np.quantile(tiles, 0.9) < _DARK:
        faults.append("too dark")
    elif (tiles >= _WHITE).mean() > 1 / 3:
        faults.append("overexposed")
    elif blur is None:
        faults.append("shows no detail")
    if blur is not None and blur > _BLURRED:
        faults.append("blurred")
    finest = None if blur is None else _finest_crack(tiles, blur)
    return PhotoQuality(
        blur_px=blur and round(blur, 2), finest_crack_px=finest and round(finest, 1), faults=tuple(faults)
    )


def _tiles(pixels: Pixels) -> NDArray[np.float32]:
    """Grey samples spread over the photo, as (tiles, height, width)."""
    tops, lefts = (
        np.linspace(0, max(side - _TILE, 0), min(math.ceil(side / _TILE), _MOST_TILES_A_SIDE)).astype(int)
        for side in pixels.shape[:2]
    )
    parts = [pixels[top : top + _TILE, left : left + _TILE] for top in tops for left in lefts]
    return np.array([cv2.cvtColor(part, cv2.COLOR_RGB2GRAY) for part in parts], np.float32)


def _slopes(tile: NDArray[np.float32], sigma: float) -> NDArray[np.float32]:
    soft = cv2.GaussianBlur(tile, (0, 0), sigma)
    return cv2.magnitude(cv2.Sobel(soft, -1, 1, 0, scale=1 / 8), cv2.Sobel(soft, -1, 0, 1, scale=1 / 8))


def _blur(tiles: NDArray[np.float32]) -> float | None:
    """More blur flattens a sharp edge much, and a soft one little."""
    ratios = []
    for tile in tiles:
        sharper, softer = (_slopes(tile, sigma) for sigma in _PROBES)
        if softer.max() > _LEAST_EDGE:
            ratios.append(sharper.max() / softer.max())
    if not ratios:
        return None
    square = max(float(np.median(ratios)) ** 2, 1.001)
    variance = (_PROBES[1] ** 2 - square * _PROBES[0] ** 2) / (square - 1)
    return min(math.sqrt(max(variance, 0.25)), _MOST_BLUR)


def _finest_crack(tiles: NDArray[np.float32], blur: float) -> float | None:
    """The width at which a crack, spread by `blur`, stands out from the grain of the surface."""
    grain = np.median([(tile - cv2.GaussianBlur(tile, (0, 0), 3)).std() for tile in tiles])
    share = max(_LEAST_CONTRAST, _GRAINS * grain) / max(_CRACK_DARKNESS * float(np.median(tiles)), 1)
    return float(share * blur * math.sqrt(2 * math.pi)) if share < 1 else None
