"""Bringing 16-bit and floating-point samples to 8 bits. Files don't say which value is white."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

_SAMPLES = 250_000  # pixels that are looked at to find white
_STRAYS = 0.002  # the share of them that may be brighter, such as hot pixels and glints
_CAMERA_BITS = (8, 10, 12, 14, 16)
_BRIGHTEST_UNIT_FLOAT = 16  # floats run to about 1, or to 255 and more


def to_eight_bits(samples: NDArray) -> NDArray[np.uint8]:
    """Scale `samples`, of shape (height, width) or (height, width, colours), so that white is 255."""
    white = _white(samples)
    if samples.dtype != np.uint16:
        samples = np.nan_to_num(samples.astype(np.float32), copy=False).clip(0, white)
    return cv2.convertScaleAbs(samples, alpha=255 / white)


def _white(samples: NDArray) -> float:
    step = math.ceil(math.sqrt(samples.shape[0] * samples.shape[1] / _SAMPLES))
    values = samples[::step, ::step].ravel()
    # 65535 stands for a dead pixel, a date stamp or no data as often as for white.
    values = values[np.isfinite(values) & (values != 2**16 - 1)]
    peak = float(np.quantile(values, 1 - _STRAYS, method="lower")) if values.size else 0.0
    if samples.dtype.kind == "f" and peak < _BRIGHTEST_UNIT_FLOAT:
        return max(peak, 1)
    return next((2**bits - 1 for bits in _CAMERA_BITS if peak < 2**bits), peak)
