"""The whole way from a photo to its defects, for any predictor."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect
from damage_inst.core.errors import InputError
from damage_inst.detection.dense import find_regions
from damage_inst.detection.filtering import Candidates, sort_out
from damage_inst.detection.instances import find_boxes, find_instances
from damage_inst.detection.outlines import refine
from damage_inst.detection.sight import PROBABILITY, Sight, look
from damage_inst.detection.spec import ModelSpec, Predictor
from damage_inst.detection.tiling import plan_views
from damage_inst.io.photos import Pixels


class Detector:
    """Finds the defects in photos of any size. Threads may share one.

    Each method takes `pixels`: upright height × width × RGB bytes, as `read_photo` gives them. Given the
    photo's `sights` from `look` too, it does not run the network over it again.
    """

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self._pool = ThreadPoolExecutor(predictor.concurrency)

    @property
    def spec(self) -> ModelSpec:
        return self.predictor.spec

    @spec.setter
    def spec(self, spec: ModelSpec) -> None:
        self.predictor.spec = spec

    def __call__(self, pixels: Pixels) -> list[Defect]:
        """The defects that the model reports."""
        return self.candidates(pixels).findings

    def look(self, pixels: Pixels) -> list[Sight]:
        """What a dense network makes of each view of the photo, coarsest first."""
        _check(pixels)
        return look(pixels, self.predictor, self._pool)

    def candidates(self, pixels: Pixels, sights: Sequence[Sight] = ()) -> Candidates:
        """The defects that the model reports, and the doubtful ones that it does not."""
        _check(pixels)
        if self.spec.family == "dense":
            found = find_regions(pixels, sights or self.look(pixels), self.predictor)
        else:
            found = find_instances(pixels, self.predictor, self._pool)
        if self.spec.refine:
            found = [refine(defect, pixels) for defect in found]
        return sort_out(found, self.spec, Box.of(pixels))

    def probabilities(
        self, pixels: Pixels, sights: Sequence[Sight] = ()
    ) -> dict[DamageClass, NDArray[np.float32]]:
        """For each class, a (height, width) map from 0 to 1, before anything is verified or filtered.

        A dense model's comes from the view that draws the class. An instance model's holds, for each pixel,
        the best score of the boxes whose masks cover it.
        """
        _check(pixels)
        height, width = pixels.shape[:2]
        maps = {cls: np.zeros((height, width), np.float32) for cls in self.spec.classes}
        if self.spec.family == "instance":
            for view in plan_views(self.spec, width, height):
                for piece in find_boxes(pixels, view, self.predictor, self._pool):
                    under = maps[piece.cls][piece.box.slices()]
                    under[piece.mask & (under < piece.score)] = piece.score
            return maps
        for sight in sights or self.look(pixels):
            for cls, belief in sight.beliefs.items():
                if not (sight.is_quick and self.spec.rule(cls).coarse):
                    maps[cls] = PROBABILITY[cv2.resize(belief, (width, height))]
        return maps


def _check(pixels: Pixels) -> None:
    if not isinstance(pixels, np.ndarray) or pixels.shape[2:] != (3,) or pixels.dtype != np.uint8:
        raise InputError("A detector takes height × width × RGB bytes, as `read_photo` gives them.")
