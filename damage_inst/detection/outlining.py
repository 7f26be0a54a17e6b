"""Outlining a patch from a few clicks, by the model's features and the photo's edges.

It starts from what the model believes of the class, if it knows it. Each click then corrects that belief
wherever the photo looks like the clicked place: a Gaussian process, with the clicks as its samples.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, Points, as_bytes, from_mask
from damage_inst.core.errors import InputError
from damage_inst.detection.linking import Places
from damage_inst.detection.outlines import guided
from damage_inst.detection.sight import padded
from damage_inst.detection.spec import CELL, Predictor
from damage_inst.io.photos import Pixels, resized

Plane = NDArray[np.float32]

_SIDE = 512  # pixels on the longer side of what the model is shown
_CLICKED = 2.0  # the logit that a click stands for, at least
_SUREST = 3.0  # the most that the model is believed, so that a click can overrule it
_UNKNOWN = -1.0  # the logit of every place, for a class that the model does not know
_KIN = (
    0.2  # of cosine distance; cells this near a clicked one speak for it too, so one odd cell can't mislead
)
_LIKENESS = 0.6  # the cosine distance over which a click's say falls to 1/e
_REACH, _NEAR = 0.3, 0.03  # of the side: how far a click counts for like places, and for any place
_NEAR_WEIGHT = 0.3
_CLICK_NOISE = 0.05
_EDGE_RADIUS = 8  # pixels within which the outline takes to an edge of the photo


@dataclass(frozen=True)
class Glimpse:
    """What the model makes of one window of a photo."""

    window: Box
    image: Pixels  # the window, at the size that the model saw it
    logits: dict[DamageClass, Plane]  # each of the image's height and width
    features: Plane  # (rows, columns, channels): less their mean, and of length 1


def glimpse(pixels: Pixels, window: Box, predictor: Predictor) -> Glimpse:
    """Run `predictor` on a `window` of the photo `pixels`."""
    if not predictor.spec.context:
        raise InputError("This model has no features to outline a patch with. Use the brush or the polygon.")
    image = resized(pixels[window.slices()], _SIDE / max(window.shape))
    height, width = image.shape[:2]
    logits, features = predictor(padded(image, predictor.spec))
    features = np.moveaxis(features, 0, -1)[: -(-height // CELL), : -(-width // CELL)]
    features = features - features.mean(axis=(0, 1))
    features /= np.maximum(np.linalg.norm(features, axis=-1, keepdims=True), 1e-6)
    planes = dict(zip(predictor.spec.classes, logits[:, :height, :width], strict=True))
    return Glimpse(window, image, planes, np.ascontiguousarray(features))


def outline_patch(seen: Glimpse, inside: Points, outside: Points, cls: DamageClass) -> Defect | None:
    """The patch of class `cls` that holds the points `inside` and not those `outside`, within `seen`.

    The points are counted from the photo's top left corner. Any beyond the window are passed over.
    """
    hits, misses = _in_image(inside, seen), _in_image(outside, seen)
    if not len(hits):
        return None
    belief = guided(np.tanh(_corrected(seen, hits, misses, cls)), seen.image, _EDGE_RADIUS)
    belief = cv2.GaussianBlur(belief, (0, 0), 1)
    _, regions = cv2.connectedComponents(as_bytes(belief > 0))
    patch = _filled(np.isin(regions, regions[hits[:, 1], hits[:, 0]]) & (regions > 0), misses)
    # Its belief is enlarged, and not its mask, so that no steps show.
    belief = np.where(patch, np.abs(belief), -np.abs(belief))
    level = cv2.resize(
        cv2.convertScaleAbs(np.clip(belief, -1, 1), alpha=127, beta=128), seen.window.shape[::-1]
    )
    return from_mask(cls, level > 128, seen.window.x0, seen.window.y0)


def _in_image(points: Points, seen: Glimpse) -> Places:
    """The columns and rows in `seen.image` of those `points` that lie in it."""
    size = np.array(seen.image.shape[1::-1])
    places = np.floor((points - seen.window[:2]) * size / seen.window.shape[::-1]).astype(np.int64)
    return places[((places >= 0) & (places < size)).all(axis=1)]


def _corrected(seen: Glimpse, hits: Places, misses: Places, cls: DamageClass) -> Plane:
    """Logits that agree with the clicks."""
    known = seen.logits.get(cls)
    prior = np.full(seen.image.shape[:2], _UNKNOWN) if known is None else np.clip(known, -_SUREST, _SUREST)
    columns, rows = np.concatenate([hits, misses]).T
    signs = np.repeat([1, -1], [len(hits), len(misses)])
    lacking = signs * np.maximum(_CLICKED - signs * prior[rows, columns], 0)
    says = np.array([_say(seen, column, row) for column, row in zip(columns, rows, strict=True)])
    between = says[:, rows, columns].T + _CLICK_NOISE * np.eye(len(says))
    weights = np.linalg.lstsq(between, lacking)[0].astype(np.float32)
    return (prior + np.tensordot(weights, says, 1)).astype(np.float32)


def _say(seen: Glimpse, column: int, row: int) -> Plane:
    """How much a click there says of each pixel."""
    features, (height, width) = seen.features, seen.image.shape[:2]
    cell = row // CELL, column // CELL
    kin = np.exp((features @ features[cell] - 1) / _KIN)
    kin[cell] = 0
    kin[cell] = max(kin.max(), 1e-6)
    likeness = features @ np.tensordot(kin, features, 2)
    like = np.exp(np.minimum(likeness / max(likeness[cell], 1e-9) - 1, 1) / _LIKENESS).astype(np.float32)

    def around(reach: float) -> Plane:
        down, across = (
            np.exp(-(((np.arange(length, dtype=np.float32) - at) / (reach * _SIDE)) ** 2) / 2)
            for length, at in ((height, int(row)), (width, int(column)))
        )
        return np.outer(down, across)

    enlarged = cv2.resize(like, None, fx=CELL, fy=CELL)[:height, :width]
    return enlarged * around(_REACH) + _NEAR_WEIGHT * around(_NEAR)


def _filled(patch: NDArray[np.bool_], misses: Places) -> NDArray[np.bool_]:
    """`patch` with its holes closed, but for those that a person has clicked in."""
    _, gaps = cv2.connectedComponents(as_bytes(~np.pad(patch, 1)), connectivity=4)
    staying = [gaps[0, 0], *gaps[misses[:, 1] + 1, misses[:, 0] + 1]]
    return patch | ~np.isin(gaps[1:-1, 1:-1], staying)
