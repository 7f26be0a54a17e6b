"""What a dense network makes of one view of a photo: a map of its belief for each class."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.detection.spec import ModelSpec, Predictor
from damage_inst.detection.tiling import STRIDE, Tile, View, padded_to_square, plan_tiles, plan_views
from damage_inst.io.photos import Pixels, resized

# Belief is a logit from -8 to 8 in one byte, so that the map of a large photo is no larger than it is.
Belief = NDArray[np.uint8]
_STEPS_A_LOGIT, _EVEN = 16, 127.5
PROBABILITY = (1 / (1 + np.exp((_EVEN - np.arange(256)) / _STEPS_A_LOGIT))).astype(np.float32)  # of a byte

_GLANCE_WEIGHT = 0.4  # of the half-size view, in the belief in patches


def as_belief(logits: NDArray) -> Belief:
    return cv2.addWeighted(logits, _STEPS_A_LOGIT, logits, 0, _EVEN, dtype=cv2.CV_8U)


def belief_at(probability: float) -> float:
    return _EVEN + _STEPS_A_LOGIT * math.log(probability / (1 - probability))


@dataclass(frozen=True, eq=False)
class Sight:
    image: Pixels  # the photo at this view's scale
    beliefs: dict[DamageClass, Belief]  # each of the image's height and width
    tiles: list[Tile]
    is_quick: bool  # seen by the quick layers alone, so that what it shows must be verified


def look(pixels: Pixels, predictor: Predictor, pool: Executor) -> list[Sight]:
    """Run the network over every view of a photo. The sights come coarsest first."""
    spec = predictor.spec
    whole, *finer = plan_views(spec, pixels.shape[1], pixels.shape[0])
    views = [whole, *finer]
    if spec.glance:
        views.insert(0, View(whole.scale / 2, spec.classes))
    images = [pixels]
    for view in reversed(views):  # each from the next finer one, which is quicker than from the photo
        images.insert(0, resized(images[0], view.scale * max(pixels.shape[:2]) / max(images[0].shape[:2])))

    sights, work = [], []
    for view, image in zip(views, images, strict=False):
        is_quick = spec.context and view in finer
        network = _network(predictor, is_quick, spec.flips and view not in finer)
        beliefs = {cls: np.zeros(image.shape[:2], np.uint8) for cls in view.classes}
        sight = Sight(image, beliefs, plan_tiles(image.shape[1], image.shape[0], spec.size, STRIDE), is_quick)
        work += [pool.submit(_fill_tile, sight, network, spec, tile) for tile in sight.tiles]
        sights.append(sight)
    for each in work:
        each.result()
    if spec.glance:
        _blend_patches(*sights[:2])
    for sight in sights:
        for cls, belief in sight.beliefs.items():
            if sigma := spec.rule(cls).smoothing:
                cv2.GaussianBlur(belief, (0, 0), sigma, dst=belief)
    return sights


def _network(predictor: Predictor, is_quick: bool, flips: bool) -> Callable[[Pixels], NDArray]:
    if is_quick:
        return predictor.propose
    return partial(_over_flips, predictor) if flips else lambda tile: predictor(tile)[0]


def _over_flips(predictor: Predictor, tile: Pixels) -> NDArray:
    total = predictor(tile)[0]
    for code, axes in ((0, 1), (1, 2), (-1, (1, 2))):
        total = total + np.flip(predictor(cv2.flip(tile, code))[0], axes)
    return total / 4


def _fill_tile(sight: Sight, network: Callable[[Pixels], NDArray], spec: ModelSpec, tile: Tile) -> None:
    logits = network(padded(sight.image[tile.window.slices()], spec))
    for cls, plane in zip(spec.classes, logits, strict=False):
        if cls in sight.beliefs:
            sight.beliefs[cls][tile.core.slices()] = as_belief(plane[tile.core.slices(*tile.window[:2])])


def padded(tile: Pixels, spec: ModelSpec) -> Pixels:
    """Pad as in training: by mirroring for crops, and with black to a square for fitted photos."""
    if not spec.tiled:
        return padded_to_square(tile, spec.size)
    height, width = tile.shape[:2]
    return cv2.copyMakeBorder(tile, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT_101)


def _blend_patches(glance: Sight, whole: Sight) -> None:
    """Move the glance's belief in patches into the view of the whole. Two sizes outline them better."""
    for cls in [cls for cls in glance.beliefs if not cls.slender]:
        own = whole.beliefs[cls]
        glanced = cv2.resize(glance.beliefs.pop(cls), own.shape[::-1])
        whole.beliefs[cls] = cv2.addWeighted(own, 1 - _GLANCE_WEIGHT, glanced, _GLANCE_WEIGHT, 0)
