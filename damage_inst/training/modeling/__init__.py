"""The networks, registered with Detectron2 under the names that the configs use."""

from damage_inst.training.modeling.backbones import build_timm_fpn_backbone
from damage_inst.training.modeling.context import ContextSegmenter
from damage_inst.training.modeling.deeplab import DeepLabV3Plus
from damage_inst.training.modeling.dense import DenseSegmenter
from damage_inst.training.modeling.fast import FastSegmenter
from damage_inst.training.modeling.mask_head import FineMaskHead
from damage_inst.training.modeling.rcnn import DamageRCNN
from damage_inst.training.modeling.rpn import SampledRPN
from damage_inst.training.modeling.unet import UNet

Model = DenseSegmenter | DamageRCNN

__all__ = [
    "ContextSegmenter",
    "DamageRCNN",
    "DeepLabV3Plus",
    "DenseSegmenter",
    "FastSegmenter",
    "FineMaskHead",
    "Model",
    "SampledRPN",
    "UNet",
    "build_timm_fpn_backbone",
]
