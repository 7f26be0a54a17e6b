"""Box heads that take no loss for a class that a photo's dataset does not label."""

from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import ROI_HEADS_REGISTRY, StandardROIHeads
from detectron2.modeling.roi_heads import CascadeROIHeads, FastRCNNOutputLayers
from detectron2.structures import ImageList, Instances
from torch import Tensor
from torch.nn import functional

from damage_inst.training.losses import IMPOSSIBLE


class PartialLabelPredictor(FastRCNNOutputLayers):
    labelled: Tensor | None = None  # (photos, classes); `DamageRCNN` sets it for each batch

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        scores, deltas = super().forward(x)
        return scores.float(), deltas.float()

    def losses(self, predictions: tuple[Tensor, Tensor], proposals: list[Instances]) -> dict[str, Tensor]:
        scores, deltas = predictions
        if self.labelled is not None:
            known = functional.pad(self.labelled, (0, 1), value=True)  # the background is last
            known = torch.cat([row.expand(len(each), -1) for row, each in zip(known, proposals, strict=True)])
            scores = scores.masked_fill(~known, IMPOSSIBLE)
        losses: dict[str, Tensor] = super().losses((scores, deltas), proposals)
        return losses


class _ExactRegions(StandardROIHeads):
    """Detectron2 casts regions to the features' type, and bfloat16 would move them by up to 2 pixels."""

    def forward(self, images: ImageList, features: dict[str, Tensor], *rest: Any) -> Any:
        return super().forward(images, {name: features[name].float() for name in self.in_features}, *rest)


@ROI_HEADS_REGISTRY.register()
class DamageROIHeads(_ExactRegions):
    @classmethod
    def _init_box_head(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        parts = super()._init_box_head(cfg, input_shape)
        return {**parts, "box_predictor": PartialLabelPredictor(cfg, parts["box_head"].output_shape)}


@ROI_HEADS_REGISTRY.register()
class DamageCascadeROIHeads(_ExactRegions, CascadeROIHeads):
    @classmethod
    def _init_box_head(cls, cfg: CfgNode, input_shape: dict[str, ShapeSpec]) -> dict[str, Any]:
        parts = super()._init_box_head(cfg, input_shape)
        predictors = [
            PartialLabelPredictor(cfg, head.output_shape, box2box_transform=stock.box2box_transform)
            for head, stock in zip(parts["box_heads"], parts["box_predictors"], strict=True)
        ]
        return {**parts, "box_predictors": predictors}
