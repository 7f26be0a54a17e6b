"""How well a photo could have shown a crack. docs/photos.md gives the method."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from damage_inst.io.photos import Pixels

_TILE, _MOST_TILES_A_SIDE = 96, 6  # a large photo is judged by a grid of samples
_PROBES = (1.0, 2.0)  # sigmas of the two blurs that a slope is compared under
_SLOPE_FALL = 1.4  # blur flattens an edge by its first power, a line by its second; concrete lies between
_LEAST_SLOPE = 0.5  # grey levels a pixel, under the softer probe
_LEAST_BLUR, _BLURRED, _MOST_BLUR = 0.5, 1.3, 8.0  # sigmas in pixels
_DARK, _WHITE = 40, 250  # grey levels
_CRACK_DARKNESS = 0.5  # the share of light that an open crack takes
# What a line needs to be seen: so many grey levels, a share of the light, and times the surface's grain.
_LEAST_LEVELS, _LEAST_SHARE, _LEAST_GRAINS = 12, 0.2, 2


class PhotoQuality(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    blur_px: float | None  # a sigma, in its softest direction; None if it shows no detail
    finest_crack_px: float | None  # None if it could show no crack at all
    faults: tuple[str, ...] = ()  # any of these is a reason to take it again


def judge_photo(pixels: Pixels) -> PhotoQuality:
    """The sharpness and exposure of the photo `pixels`, and the finest crack that it could have shown."""
    tiles = _tiles(pixels)
    blur = _blur(tiles)
    faults = []
    if np.quantile(tiles[:, ::4, ::4], 0.9) < _DARK:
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


def _steepest(tiles: NDArray[np.float32], sigma: float) -> NDArray[np.float32]:
    """Each tile's steepest slope under a blur of `sigma`, in four directions, as (directions, tiles)."""
    steepest = []
    for tile in tiles:
        soft = cv2.GaussianBlur(tile, (0, 0), sigma)
        x, y = cv2.Sobel(soft, -1, 1, 0, scale=1 / 8), cv2.Sobel(soft, -1, 0, 1, scale=1 / 8)
        steepest.append([cv2.norm(slopes, cv2.NORM_INF) for slopes in (x, y, x + y, x - y)])
    return np.array(steepest).T / np.sqrt([[1], [1], [2], [2]])


def _blur(tiles: NDArray[np.float32]) -> float | None:
    """More blur flattens a sharp slope much, and a soft one little. A shaken photo is soft one way."""
    sharper, softer = (_steepest(tiles, sigma) for sigma in _PROBES)
    has_detail = softer.max(axis=0) > _LEAST_SLOPE
    if not has_detail.any():
        return None
    ratios = sharper[:, has_detail] / np.maximum(softer[:, has_detail], 1e-3)
    square = max(float(np.median(ratios, axis=1).min()) ** (2 / _SLOPE_FALL), 1.001)
    variance = (_PROBES[1] ** 2 - square * _PROBES[0] ** 2) / (square - 1)
    return min(math.sqrt(max(variance, _LEAST_BLUR**2)), _MOST_BLUR)


def _finest_crack(tiles: NDArray[np.float32], blur: float) -> float | None:
    """The width at which a crack, spread by `blur`, still stands out from the surface."""
    surface, grain = (
        float(np.median(tiles[:, ::4, ::4])),
        float(np.median(tiles[:, ::4, ::4].std(axis=(1, 2)))),
    )
    depth = _CRACK_DARKNESS * surface
    if depth < _LEAST_LEVELS:
        return None
    needed = max(_LEAST_LEVELS, _LEAST_SHARE * surface, min(_LEAST_GRAINS * grain, depth))
    return needed / depth * blur * math.sqrt(2 * math.pi)
