"""COCO's mask AP, from pycocotools."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from damage_inst.evaluation.counts import ClassCounts


def average_precision(photos: Sequence[ClassCounts]) -> dict[str, float | None]:
    """One class's AP over IoU 0.5 to 0.95, and at 0.5 and 0.75. Every detection counts, not only 100."""
    if not any(photo.truth for photo in photos):
        return dict.fromkeys(("ap", "ap50", "ap75"))
    with contextlib.redirect_stdout(io.StringIO()):
        scorer = COCOeval(_coco([p.truth for p in photos]), _coco([p.predictions for p in photos]), "segm")
        scorer.params.maxDets = [max(len(photo.predictions) for photo in photos) + 1]
        scorer.params.areaRng, scorer.params.areaRngLbl = scorer.params.areaRng[:1], ["all"]
        scorer.evaluate()
        scorer.accumulate()
    by_iou = scorer.eval["precision"].mean(axis=(1, 2, 3, 4))
    return {"ap": float(by_iou.mean()), "ap50": float(by_iou[0]), "ap75": float(by_iou[5])}


def _coco(by_photo: Sequence[Sequence[dict[str, Any]]]) -> COCO:
    annotations = [
        {**each, "image_id": i, "category_id": 1} for i, photo in enumerate(by_photo) for each in photo
    ]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": i, "height": 0, "width": 0} for i in range(len(by_photo))],  # RLE has its own size
        "categories": [{"id": 1}],
        "annotations": [{**each, "id": number} for number, each in enumerate(annotations, start=1)],
    }
    coco.createIndex()
    return coco
