"""Kim & Cho's mask branch (2.6): Mask R-CNN's, with more deconvolutions."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import Conv2d, ShapeSpec, get_norm
from detectron2.modeling import ROI_MASK_HEAD_REGISTRY, BaseMaskRCNNHead
from detectron2.modeling.roi_heads.mask_head import mask_rcnn_inference
from detectron2.structures import Instances
from fvcore.nn.weight_init import c2_msra_fill
from torch import Tensor, nn
from torch.nn import functional


@ROI_MASK_HEAD_REGISTRY.register()
class FineMaskHead(BaseMaskRCNNHead):
    """Class-agnostic masks at 2 ** `num_deconv` times the pooled size."""

    @configurable
    def __init__(
        self, *, in_channels: int, channels: int, num_conv: int = 4, num_deconv: int = 2, norm: str = ""
    ):
        super().__init__()
        widths = [in_channels] + [channels] * (num_conv + num_deconv)
        layers = [
            Conv2d(width, channels, 3, padding=1, bias=not norm, norm=get_norm(norm, channels))
            if index < num_conv
            else nn.ConvTranspose2d(width, channels, 2, stride=2)
            for index, width in enumerate(widths[:-1])
        ]
        self.body = nn.Sequential(*(module for layer in layers for module in (layer, nn.ReLU(inplace=True))))
        self.predictor = nn.Conv2d(widths[-1], 1, 1)
        for layer in layers:
            c2_msra_fill(layer)
        nn.init.normal_(self.predictor.weight, std=0.001)
        self.predictor.bias = nn.Parameter(torch.zeros(1))

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        head = cfg.MODEL.ROI_MASK_HEAD
        return {
            "in_channels": input_shape.channels,
            "channels": head.CONV_DIM,
            "num_conv": head.NUM_CONV,
            "num_deconv": head.NUM_DECONV,
            "norm": head.NORM,
        }

    def layers(self, x: Tensor) -> Tensor:
        if self.training:
            x = x.contiguous(memory_format=torch.channels_last)
        return self.predictor(self.body(x)).float()

    def forward(self, x: Tensor, instances: list[Instances]) -> dict[str, Tensor] | list[Instances]:
        logits = self.layers(x)
        if not self.training:
            if len(instances) == 1:  # ONNX can't split a tensor that holds no detections
                instances[0].pred_masks = logits.sigmoid()
            else:
                mask_rcnn_inference(logits, instances)
            return instances
        # Detectron2's loss, without the four waits for the GPU that its accuracy log costs.
        side = logits.shape[-1]
        targets = [i.gt_masks.crop_and_resize(i.proposal_boxes.tensor, side) for i in instances if len(i)]
        if not targets:
            return {"loss_mask": logits.sum()}  # zero, and every weight takes part, as DDP requires
        return {
            "loss_mask": functional.binary_cross_entropy_with_logits(logits[:, 0], torch.cat(targets).float())
        }
