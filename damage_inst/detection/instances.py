"""Detection with a model that gives boxes and masks, as Mask R-CNN does."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.defect import Box, Defect, from_mask
from damage_inst.core.pieces import join
from damage_inst.detection.outlines import mean_width
from damage_inst.detection.spec import Predictor
from damage_inst.detection.tiling import Tile, View, padded_to_square, plan_tiles, plan_views
from damage_inst.io.photos import Pixels, resized

_WIDE = 7  # a slender defect narrower than this in a reduced view is left to the finest one


def find_instances(pixels: Pixels, predictor: Predictor, pool: Executor) -> list[Defect]:
    """The defects that the model's boxes join into, whatever their scores."""
    spec, found = predictor.spec, []
    views = plan_views(spec, pixels.shape[1], pixels.shape[0])
    for view in views:
        for defect in join(find_boxes(pixels, view, predictor, pool), round(spec.gap / view.scale)):
            rule = spec.rule(defect.cls)
            has_finer_view = view is not views[-1] and defect.cls.slender and not rule.coarse
            if has_finer_view and mean_width(defect) * view.scale < _WIDE:
                continue
            if max(defect.mask.shape) * view.scale >= rule.min_size:
                found.append(defect)
    return found


def find_boxes(pixels: Pixels, view: View, predictor: Predictor, pool: Executor) -> list[Defect]:
    """Each box's mask in one view, in the photo's own pixels."""
    image, size = resized(pixels, view.scale), predictor.spec.size
    zoom = np.array([pixels.shape[1] / image.shape[1], pixels.shape[0] / image.shape[0]] * 2)
    # The margin shows the whole of a piece whose middle is in the tile's core.
    tiles = plan_tiles(image.shape[1], image.shape[0], size, margin=size // 8)
    parts = pool.map(partial(_boxes_in_tile, predictor, image, view, zoom), tiles)
    return [part for each in parts for part in each]


def _boxes_in_tile(
    predictor: Predictor, image: Pixels, view: View, zoom: NDArray, tile: Tile
) -> list[Defect]:
    spec, found = predictor.spec, []
    core = Box(*np.rint(zoom * tile.core).astype(int).tolist())
    outputs = predictor(padded_to_square(image[tile.window.slices()], spec.size))
    for xyxy, score, index, probabilities in zip(*outputs, strict=True):
        cls = spec.classes[index]
        if cls not in view.classes or score < spec.rule(cls).min_box_score:
            continue
        x0, y0, x1, y1 = in_photo = ((xyxy + tile.window[:2] * 2) * zoom).tolist()
        box = Box(round(x0), round(y0), round(x1), round(y1)).within(core)
        if all(box.shape):
            mask = _stretched(probabilities, in_photo, box) > int(spec.rule(cls).threshold * 255)
            found.append(from_mask(cls, mask, box.x0, box.y0, float(score)))
    return [defect for defect in found if defect]


def _stretched(probabilities: NDArray, xyxy: Sequence[float], shown: Box) -> NDArray[np.uint8]:
    """The part `shown` of probabilities that are stretched over the box `xyxy`, from 0 to 255."""
    x0, y0, x1, y1 = xyxy
    step_x, step_y = probabilities.shape[1] / (x1 - x0), probabilities.shape[0] / (y1 - y0)
    to_source = np.array(
        [[step_x, 0, (shown.x0 + 0.5 - x0) * step_x - 0.5], [0, step_y, (shown.y0 + 0.5 - y0) * step_y - 0.5]]
    )
    return cv2.warpAffine(
        np.rint(probabilities * 255).astype(np.uint8),
        to_source,
        shown.shape[::-1],
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
