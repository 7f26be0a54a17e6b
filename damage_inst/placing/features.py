"""The distinctive spots of a photo, by which it is found in others."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Points
from damage_inst.io.photos import Pixels, fitted
from damage_inst.placing.homography import Matrix, Size, scaling

SIDE = 1200  # photos are matched as copies of at most this many pixels a side
_MOST_SPOTS = 2500
_SUMMARY_SPOTS = 256
_LEAST_CONTRAST = 0.015  # SIFT's own default finds next to nothing on smooth concrete

Grey = NDArray[np.uint8]  # (height, width)
Descriptors = NDArray[np.uint8]  # (n, 128)


@dataclass(frozen=True)
class Features:
    grey: Grey  # the small copy
    size: Size  # of the photo itself
    points: Points  # in the copy; those that best survive blur and distance come first
    descriptors: Descriptors

    @property
    def summary(self) -> Descriptors:
        """Enough to tell which photos are worth matching with it."""
        return self.descriptors[:_SUMMARY_SPOTS]

    @property
    def to_photo(self) -> Matrix:
        """From the copy's pixels to the photo's."""
        return scaling(self.size[0] / self.grey.shape[1], self.size[1] / self.grey.shape[0])


def small_copy(pixels: Pixels) -> Grey:
    """The photo `pixels` as it is matched."""
    return fitted(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), SIDE)


def find_features(pixels: Pixels, size: Size) -> Features:
    """The features of a photo of `size`, from its `pixels`, which may be reduced already."""
    grey = small_copy(pixels)
    equalised = cv2.createCLAHE(clipLimit=3, tileGridSize=(8, 8)).apply(grey)
    spots, descriptors = cv2.SIFT_create(_MOST_SPOTS, 3, _LEAST_CONTRAST).detectAndCompute(equalised, None)
    if not spots:
        return Features(grey, size, np.zeros((0, 2)), np.zeros((0, 128), np.uint8))
    order = np.argsort([-spot.response * spot.size for spot in spots], kind="stable")
    points = np.array([spot.pt for spot in spots]) + 0.5
    return Features(grey, size, points[order], descriptors[order].astype(np.uint8))


def unit_vectors(descriptors: Descriptors) -> NDArray[np.float32]:
    """RootSIFT (Arandjelović & Zisserman 2012): the likeness of two spots is then their dot product."""
    values = descriptors.astype(np.float32)
    return np.sqrt(values / np.maximum(values.sum(axis=1, keepdims=True), 1))
