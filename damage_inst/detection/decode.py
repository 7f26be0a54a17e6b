"""From a network's arrays for one tile to defects in the photo's own pixels."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, components, from_mask
from damage_inst.detection.spec import ModelSpec
from damage_inst.detection.tiling import Tile

_SMOOTHING = 1.5  # in a reduced view's pixels: enlarged, the network's 4-pixel cells would show as stairs


class Placement(NamedTuple):
    """Where a tile lies in the photo."""

    tile: Tile
    zoom_x: float  # photo pixels per view pixel
    zoom_y: float

    def in_photo(self, xyxy: Sequence[float]) -> NDArray[np.float64]:
        """A box in the tile's coordinates, in the photo's."""
        return (np.array(xyxy) + self.tile.window[:2] * 2) * ((self.zoom_x, self.zoom_y) * 2)

    @property
    def core(self) -> Box:
        x0, y0, x1, y1 = self.tile.core
        return Box(
            round(x0 * self.zoom_x), round(y0 * self.zoom_y), round(x1 * self.zoom_x), round(y1 * self.zoom_y)
        )


def decode(
    outputs: Sequence[NDArray], spec: ModelSpec, classes: Sequence[DamageClass], place: Placement
) -> list[Defect]:
    if spec.family == "dense":
        planes = ((cls, outputs[0][spec.classes.index(cls)]) for cls in classes)
        return [d for cls, logits in planes for d in _regions(cls, logits, spec.rule(cls).threshold, place)]
    found = (
        _paste(cls, mask, place.in_photo(box), spec.rule(cls).threshold, float(score), place.core)
        for box, score, index, mask in zip(*outputs, strict=True)
        if (cls := spec.classes[index]) in classes
    )
    return [defect for defect in found if defect]


def _regions(cls: DamageClass, logits: NDArray, threshold: float, place: Placement) -> list[Defect]:
    window, core = place.tile
    if place.zoom_x > 1 and not cls.slender:
        logits = cv2.GaussianBlur(logits, (0, 0), _SMOOTHING)
    inside = logits[core.slices(window.x0, window.y0)] > math.log(threshold / (1 - threshold))
    defects = []
    for region in components(cls, inside, core.x0 - window.x0, core.y0 - window.y0):
        score = float(_sigmoid(logits[region.box.slices()][region.mask]).mean())
        if place.zoom_x == place.zoom_y == 1:
            defects.append(replace(region.moved(window.x0, window.y0), score=score))
            continue
        # Scale the probabilities and not the mask, so that the outline is smooth.
        box = region.box.grown(1).within(Box.of(logits))
        own = region.widened(1).mask[box.slices(region.x - 1, region.y - 1)]
        soft = _sigmoid(logits[box.slices()]) * own
        if defect := _paste(cls, soft, place.in_photo(box), threshold, score, place.core):
            defects.append(defect)
    return defects


def _sigmoid(logits: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _paste(
    cls: DamageClass, soft: NDArray, xyxy: NDArray[np.float64], threshold: float, score: float, limit: Box
) -> Defect | None:
    """Stretch probabilities over the box `xyxy`, and keep the pixels above `threshold` inside `limit`."""
    x0, y0, x1, y1 = xyxy.tolist()
    box = Box(round(x0), round(y0), round(x1), round(y1)).within(limit)
    if not all(box.shape):
        return None
    step_x, step_y = soft.shape[1] / (x1 - x0), soft.shape[0] / (y1 - y0)
    to_soft = np.array(
        [[step_x, 0, (box.x0 + 0.5 - x0) * step_x - 0.5], [0, step_y, (box.y0 + 0.5 - y0) * step_y - 0.5]]
    )
    stretched = cv2.warpAffine(
        np.rint(soft * 255).astype(np.uint8),
        to_soft,
        box.shape[::-1],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return from_mask(cls, stretched > int(threshold * 255), box.x0, box.y0, score)
