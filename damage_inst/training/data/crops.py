"""Our samples: turned and zoomed crops of the views that tiled inference will see."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from detectron2.config import CfgNode
from numpy.random import Generator
from numpy.typing import NDArray

from damage_inst.core.classes import IGNORED
from damage_inst.core.defect import Box, Defect, as_bytes, paint
from damage_inst.datasets.dataset import Entry
from damage_inst.detection.spec import ModelSpec
from damage_inst.detection.tiling import plan_views
from damage_inst.io.photos import Pixels, resized

_CACHE_BYTES = 2**30  # of decoded photos in each process; a crop costs far less than a decoding


@dataclass
class RandomCrop:
    spec: ModelSpec
    size: int
    flips: bool = True
    turns: bool = True
    zoom: tuple[float, float] = (1, 1)
    near_damage: float = 0.6
    _cache: dict[int, tuple[Pixels, list[Defect]]] = field(default_factory=dict, init=False)
    _cached_bytes: int = field(default=0, init=False)

    @staticmethod
    def from_config(cfg: CfgNode, spec: ModelSpec) -> "RandomCrop":
        c = cfg.INPUT
        return RandomCrop(spec, c.SIZE, c.FLIPS, c.TURNS, tuple(c.ZOOM), c.NEAR_DAMAGE)

    def __call__(self, entry: Entry, rng: Generator) -> tuple[Pixels, NDArray[np.bool_]]:
        """The crop, and its masks (classes + 1, size, size), of which the last is what to ignore."""
        pixels, defects = self._load(entry)
        views = plan_views(self.spec, entry.width, entry.height)
        scale = views[rng.integers(len(views))].scale * float(np.exp(rng.uniform(*np.log(self.zoom))))
        angle = (rng.integers(4) * np.pi / 2 + rng.uniform(-0.8, 0.8) * (rng.random() < 0.4)) * self.turns
        centre = self._centre(entry, [d for d in defects if d.cls != IGNORED], self.size / scale / 2, rng)

        reach = math.ceil(self.size / scale / 2 * (abs(math.cos(angle)) + abs(math.sin(angle)))) + 2
        window = Box(*centre, *centre).grown(reach).within(Box.of(pixels))
        shrink = scale if scale < 0.7 else 1  # by averaging, first, where warping alone would alias
        source = resized(pixels[window.slices()], shrink)
        middle = (np.array(centre) - window[:2]) * shrink
        turn = (
            np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
            * shrink
            / scale
        )
        turn[:, 0] *= -1 if self.flips and rng.random() < 0.5 else 1
        to_source = np.column_stack([turn, middle - turn @ np.full(2, self.size / 2)])

        def warp(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            return cv2.warpAffine(
                image, to_source, (self.size,) * 2, flags=flags, borderMode=cv2.BORDER_REFLECT_101
            )

        masks = np.zeros((len(self.spec.classes) + 1, self.size, self.size), bool)
        for index, cls in enumerate((*self.spec.classes, IGNORED)):
            if own := [defect for defect in defects if defect.cls == cls]:
                share = warp(resized(as_bytes(paint(own, window)) * np.uint8(255), shrink))
                masks[index] = share > (127 * max(shrink, 0.5) if cls.slender else 127)
        return warp(source), masks

    def _centre(self, entry: Entry, defects: list[Defect], half: float, rng: Generator) -> list[int]:
        """Often on a label. One of a class that is not learned marks a place that is hard to get right."""
        size = np.array([entry.width, entry.height])
        centre = rng.uniform(0, size)
        if defects and rng.random() < self.near_damage:
            weights = np.sqrt([defect.area for defect in defects])
            defect = defects[rng.choice(len(defects), p=weights / weights.sum())]
            y, x = divmod(int(rng.choice(np.flatnonzero(defect.mask))), defect.mask.shape[1])
            centre = rng.uniform(-0.8, 0.8, 2) * half + (defect.x + x, defect.y + y)
        inset = np.minimum(half, size / 2)
        return [int(value) for value in np.clip(centre, inset, size - inset)]

    def _load(self, entry: Entry) -> tuple[Pixels, list[Defect]]:
        if loaded := self._cache.get(id(entry)):
            return loaded
        loaded = entry.pixels(), entry.defects() + entry.ignored()
        if self._cached_bytes < _CACHE_BYTES:
            self._cache[id(entry)] = loaded
            self._cached_bytes += loaded[0].nbytes + sum(defect.mask.nbytes for defect in loaded[1])
        return loaded
