"""The whole way from a photo to its defects, for any predictor."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Defect, as_bytes
from damage_inst.core.errors import InputError
from damage_inst.core.pieces import join
from damage_inst.core.spalls import include_bars
from damage_inst.detection.decode import Placement, decode
from damage_inst.detection.refine import refine
from damage_inst.detection.spec import Predictor
from damage_inst.detection.tiling import STRIDE, Tile, View, plan_tiles, plan_views
from damage_inst.io.photos import Pixels, resized

_WIDE = 7  # a slender defect narrower than this in a reduced view is left to the next finer one
_BROAD = 60  # and so is a patch narrower than this at a glance, which outlines it loosely


class Detector:
    """Finds the defects in photos of any size. Threads may share one."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.spec = predictor.spec
        self._pool = ThreadPoolExecutor(predictor.concurrency)

    def __call__(self, pixels: Pixels) -> list[Defect]:
        """The defects in upright RGB `pixels`, as `read_photo` gives them."""
        if not isinstance(pixels, np.ndarray) or pixels.shape[2:] != (3,) or pixels.dtype != np.uint8:
            raise InputError("A detector takes height × width × RGB bytes, as `read_photo` gives them.")
        views = plan_views(self.spec, pixels.shape[1], pixels.shape[0])
        whole = views[0].scale
        if self.spec.glance:
            views.insert(0, View(whole / 2, self.spec.classes))
        found: list[Defect] = []
        for view in views:
            defects = self._look(pixels, view, whole=view.scale <= whole)
            if view.scale < whole:
                defects = [d for d in defects if d.cls.slender or _width(d) * view.scale >= _BROAD]
            finer = () if view is views[-1] else views[-1].classes
            left_to_finer = {cls for cls in finer if cls.slender and not self.spec.rule(cls).coarse}
            found += (d for d in defects if d.cls not in left_to_finer or _width(d) * view.scale >= _WIDE)
        if len(views) > 1:
            found = join(found)
        if self.spec.refine:
            found = [refine(defect, pixels) for defect in found]
        return include_bars(found)

    def _look(self, pixels: Pixels, view: View, whole: bool) -> list[Defect]:
        spec, image = self.spec, resized(pixels, view.scale)
        # A box detector needs to see the whole of a piece whose middle is in the core.
        margin = STRIDE if spec.family == "dense" else spec.size // 8
        tiles = plan_tiles(image.shape[1], image.shape[0], spec.size, margin)
        zoom = pixels.shape[1] / image.shape[1], pixels.shape[0] / image.shape[0]
        parts = self._pool.map(partial(self._look_at_tile, image, view, zoom, whole and spec.flips), tiles)
        return [
            defect
            for defect in join([part for each in parts for part in each], round(spec.gap / view.scale))
            if defect.score >= (rule := spec.rule(defect.cls)).min_score
            and max(defect.mask.shape) * view.scale >= rule.min_size
        ]

    def _look_at_tile(
        self, image: Pixels, view: View, zoom: tuple[float, float], flips: bool, tile: Tile
    ) -> list[Defect]:
        shown = self._padded(image[tile.window.slices()])
        outputs = self._over_flips(shown) if flips and self.spec.family == "dense" else self.predictor(shown)
        return decode(outputs, self.spec, view.classes, Placement(tile, *zoom))

    def _padded(self, tile: Pixels) -> Pixels:
        """Pad as in training: with black to a square for fitted photos, else by mirroring."""
        height, width = tile.shape[:2]
        if self.spec.tiled and self.spec.family == "dense":
            return cv2.copyMakeBorder(tile, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REFLECT_101)
        return cv2.copyMakeBorder(
            tile, 0, self.spec.size - height, 0, self.spec.size - width, cv2.BORDER_CONSTANT
        )

    def _over_flips(self, tile: Pixels) -> Sequence[NDArray]:
        total = self.predictor(tile)[0]
        for code, axes in ((0, 1), (1, 2), (-1, (1, 2))):
            total = total + np.flip(self.predictor(cv2.flip(tile, code))[0], axes)
        return [total / 4]


def _width(defect: Defect) -> float:
    """Twice the area over the perimeter: a strip's width."""
    contours, _ = cv2.findContours(as_bytes(defect.mask), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return 2 * defect.area / max(sum(cv2.arcLength(contour, True) for contour in contours), 1)
