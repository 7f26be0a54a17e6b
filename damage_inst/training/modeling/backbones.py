"""Feature pyramids for Mask R-CNN, on timm's encoders and with a foundation model's context."""

from collections.abc import Sequence

import torch
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, FPN, Backbone
from detectron2.modeling.backbone.fpn import LastLevelMaxPool
from torch import Tensor, nn
from torch.nn import functional

from damage_inst.training.modeling.dense import conv_block
from damage_inst.training.modeling.encoders import Encoder, build_encoder
from damage_inst.training.modeling.foundation import Foundation, build_foundation

_CONTEXT_CHANNELS = 128


class TimmBackbone(Backbone):
    """Gives an encoder's stages the names of a ResNet's."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, info = encoder, encoder.feature_info
        self._out_features = ["res2", "res3", "res4", "res5"]
        self._out_feature_channels = dict(zip(self._out_features, info.channels(), strict=True))
        self._out_feature_strides = dict(zip(self._out_features, info.reduction(), strict=True))

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return dict(zip(self._out_features, self.encoder(images), strict=True))


class ContextBackbone(TimmBackbone):
    """Adds a frozen foundation model's features to the two coarsest stages, whence they flow down."""

    def __init__(
        self, encoder: Encoder, foundation: Foundation, mean: Sequence[float], std: Sequence[float]
    ) -> None:
        super().__init__(encoder)
        self.foundation = foundation
        self.mean, self.std = (
            nn.Buffer(torch.tensor(v).view(3, 1, 1), persistent=False) for v in (mean, std)
        )
        self.reduce = conv_block(foundation.channels, _CONTEXT_CHANNELS, 1)
        self.mix = conv_block(_CONTEXT_CHANNELS, _CONTEXT_CHANNELS)
        self._out_feature_channels["res4"] += _CONTEXT_CHANNELS
        self._out_feature_channels["res5"] += _CONTEXT_CHANNELS

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        stages = super().forward(images)
        context = self.reduce(self.foundation(images * self.std + self.mean))
        context = context + self.mix(context)
        stages["res4"] = torch.cat([stages["res4"], context], dim=1)
        stages["res5"] = torch.cat([stages["res5"], functional.avg_pool2d(context, 2)], dim=1)
        return stages


@BACKBONE_REGISTRY.register()
def build_timm_fpn_backbone(cfg: CfgNode, _: ShapeSpec) -> FPN:
    model, encoder = cfg.MODEL, build_encoder(cfg)
    if model.CONTEXT.NAME:
        bottom_up: Backbone = ContextBackbone(
            encoder, build_foundation(cfg), model.PIXEL_MEAN, model.PIXEL_STD
        )
    else:
        bottom_up = TimmBackbone(encoder)
    return FPN(bottom_up, model.FPN.IN_FEATURES, model.FPN.OUT_CHANNELS, model.FPN.NORM, LastLevelMaxPool())
