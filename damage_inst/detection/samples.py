"""What a head learns from: each window that the whole network sees of a photo, with the truth in it."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.classes import DamageClass
from damage_inst.core.defect import Box, Defect, Mask, as_bytes, paint
from damage_inst.detection.detector import Detector
from damage_inst.detection.linking import lie_in, pixel_points
from damage_inst.detection.propose import propose
from damage_inst.detection.sight import Sight, padded
from damage_inst.detection.spec import CELL, ModelSpec, Predictor
from damage_inst.io.photos import Pixels

STEP = 4  # pixels between the places at which a sample keeps its logits and its truth

_WINDOW = 256  # pixels a side, as in verifying
_MOST_WINDOWS = 4  # on the candidates of each finer view
_THIN = 0.1  # a cell with this share of a slender class, or of a false alarm, counts as full of it
_BESIDE = 7  # pixels across; a prediction this near to its label is no false alarm


@dataclass(frozen=True)
class Evidence:
    """For one class in one window."""

    share: NDArray[np.float32]  # (rows, columns) of cells: how far each is of the class, from 0 to 1
    alarm: NDArray[np.float32]  # the same, for what the network wrongly takes for it
    truth: Mask  # at every `STEP`th pixel
    logits: NDArray[np.float32]  # there too, counted from the class's threshold; 0 for a new class
    reporting_line: float  # counted from there too


@dataclass(frozen=True)
class Sample:
    features: NDArray[np.float32]  # (rows, columns, channels)
    counts: Mask  # (rows, columns): the cells that are neither padding nor to be ignored
    evidence: dict[DamageClass, Evidence]


class Remembering:
    """A `Predictor` that runs the whole network only once on any window. It keeps every answer."""

    def __init__(self, network: Predictor) -> None:
        self.spec, self.concurrency, self._network = network.spec, network.concurrency, network
        self._answers: dict[bytes, Sequence[NDArray]] = {}

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]:
        key = hashlib.sha256(np.ascontiguousarray(pixels)).digest()
        if key not in self._answers:
            self._answers[key] = self._network(pixels)
        return self._answers[key]

    def propose(self, pixels: Pixels) -> NDArray:
        return self._network.propose(pixels)


def sample_photo(
    pixels: Pixels,
    truth: Sequence[Defect],
    ignored: Sequence[Defect],
    classes: Sequence[DamageClass],
    network: Remembering,
) -> Iterator[Sample]:
    """The samples of one photo, whose `truth` is complete for `classes` outside the `ignored` regions."""
    frame = Box.of(pixels)
    for sight in Detector(network).look(pixels):
        for window in _windows(sight, network.spec):
            logits, features = network(padded(sight.image[window.slices()], network.spec))
            shape = logits.shape[1:]
            left_out = _drawn(ignored, frame, sight, window, shape, beyond=True)
            evidence = {}
            for cls in classes:
                labels = _drawn([each for each in truth if each.cls == cls], frame, sight, window, shape)
                evidence[cls] = _evidence(cls, labels, logits, network.spec)
            yield Sample(np.moveaxis(features, 0, -1), _shares(left_out) < 0.5, evidence)


def _windows(sight: Sight, spec: ModelSpec) -> list[Box]:
    """All of a view that the whole network sees; of a finer one, the places that it would verify."""
    if not sight.is_quick:
        return [tile.window for tile in sight.tiles]
    windows: list[Box] = []
    room = np.maximum(np.array(sight.image.shape[1::-1]) - _WINDOW, 0)
    for candidate in sorted(propose(sight, spec), key=lambda each: -each.area * each.score):
        points = pixel_points(candidate)
        middle = points[len(points) // 2]
        if not any(lie_in(middle[None], window)[0] for window in windows):
            x, y = np.clip(middle - _WINDOW // 2, 0, room).tolist()
            windows.append(Box(x, y, x + _WINDOW, y + _WINDOW).within(Box.of(sight.image)))
        if len(windows) == _MOST_WINDOWS:
            break
    return windows


def _drawn(
    defects: Sequence[Defect],
    frame: Box,
    sight: Sight,
    window: Box,
    shape: tuple[int, ...],
    beyond: bool = False,
) -> Mask:
    """The photo's `defects` in a `window` of `sight`, padded to `shape` with the value `beyond`."""
    zoom = np.array([frame.x1 / sight.image.shape[1], frame.y1 / sight.image.shape[0]] * 2)
    mask = as_bytes(paint(defects, Box(*np.rint(zoom * window).astype(int).tolist())))
    covered = cv2.resize(mask * np.uint8(255), window.shape[::-1], interpolation=cv2.INTER_AREA)
    drawn = np.full(shape, beyond)
    # A low cut, so that a hairline still shows in a reduced view.
    drawn[: window.shape[0], : window.shape[1]] = covered > 127 / max(zoom[0], 1)
    return drawn


def _evidence(cls: DamageClass, labels: Mask, logits: NDArray, spec: ModelSpec) -> Evidence:
    truth, own, line = labels, np.zeros(labels.shape, np.float32), 0.0
    if cls in spec.classes:
        rule = spec.rule(cls)
        line = _logit(max(rule.min_score, rule.threshold)) - _logit(rule.threshold)
        own = logits[spec.classes.index(cls)] - _logit(rule.threshold)
    is_false = (own > 0) & (cv2.dilate(as_bytes(labels), np.ones((_BESIDE, _BESIDE), np.uint8)) == 0)
    # The network draws a slender class that it knows, so the head need only say where that is.
    full = _THIN if cls.slender and cls in spec.classes else 1
    if cls.slender:  # or a hairline could pass between the places
        step = np.ones((STEP, STEP), np.uint8)
        truth, own = cv2.dilate(as_bytes(labels), step).view(bool), cv2.dilate(own, step)
    places = np.s_[STEP // 2 :: STEP, STEP // 2 :: STEP]
    return Evidence(
        share=np.minimum(_shares(labels) / full, 1),
        alarm=np.minimum(_shares(is_false) / _THIN, 1),
        truth=truth[places].copy(),
        logits=own[places].copy(),
        reporting_line=line,
    )


def _logit(probability: float) -> float:
    return math.log(probability / max(1 - probability, 1e-6))


def _shares(mask: Mask) -> NDArray[np.float32]:
    """How much of each cell `mask` covers."""
    return cv2.resize(mask.astype(np.float32), None, fx=1 / CELL, fy=1 / CELL, interpolation=cv2.INTER_AREA)
