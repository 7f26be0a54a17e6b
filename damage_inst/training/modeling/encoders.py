"""Pretrained timm encoders, for every model family."""

import logging
from collections.abc import Sequence
from typing import Any

import timm
from detectron2.config import CfgNode
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, FPN, Backbone
from detectron2.modeling.backbone.fpn import LastLevelMaxPool
from torch import Tensor

from damage_inst.core.errors import InputError
from damage_inst.training.modeling.depthwise import speed_up_depthwise

logging.getLogger("timm").setLevel(logging.ERROR)  # it warns that the classifier goes unused


Encoder = Any  # timm's feature extractors share an interface, but no base class


def build_encoder(
    cfg: CfgNode, out_indices: Sequence[int] | None = (-4, -3, -2, -1), **options: Any
) -> Encoder:
    """A module that returns a list of feature maps, finest first, as its `feature_info` describes."""
    name = cfg.MODEL.ENCODER.NAME
    if out_indices:
        options["out_indices"] = out_indices
    try:
        pretrained = cfg.MODEL.ENCODER.PRETRAINED and not cfg.MODEL.WEIGHTS
        return speed_up_depthwise(
            timm.create_model(name, pretrained=pretrained, features_only=True, **options)
        )
    except OSError as error:
        raise InputError(
            f"The weights of {name} could not be fetched from huggingface.co. Connect once, or start from "
            "another model with MODEL.WEIGHTS, or from nothing with MODEL.ENCODER.PRETRAINED False."
        ) from error
    except (AssertionError, RuntimeError, TypeError) as error:
        raise InputError(f"MODEL.ENCODER.NAME {name}: does not fit this model ({error}).") from error


class TimmBackbone(Backbone):
    """Gives an encoder's stages the names of a ResNet's."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self._out_features = ["res2", "res3", "res4", "res5"]
        self._out_feature_channels = dict(
            zip(self._out_features, encoder.feature_info.channels(), strict=True)
        )
        self._out_feature_strides = dict(
            zip(self._out_features, encoder.feature_info.reduction(), strict=True)
        )

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        return dict(zip(self._out_features, self.encoder(images), strict=True))


@BACKBONE_REGISTRY.register()
def build_timm_fpn_backbone(cfg: CfgNode, _: ShapeSpec) -> FPN:
    options = cfg.MODEL.FPN
    bottom_up = TimmBackbone(build_encoder(cfg))
    return FPN(bottom_up, options.IN_FEATURES, options.OUT_CHANNELS, options.NORM, LastLevelMaxPool())
