"""Mask R-CNN as a model of ours."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import configurable
from detectron2.layers import Conv2d, FrozenBatchNorm2d
from detectron2.modeling import META_ARCH_REGISTRY, GeneralizedRCNN
from detectron2.structures import ImageList
from torch import Tensor
from torch.nn import functional

from damage_inst.training.modeling.roi_heads import PartialLabelPredictor


class FoldedConv2d(Conv2d):
    """Applies its frozen norm to the kernel, not the feature map: the same sums, less memory traffic."""

    def forward(self, x: Tensor) -> Tensor:
        scale = self.norm.weight * (self.norm.running_var + self.norm.eps).rsqrt()
        bias = self.norm.bias - self.norm.running_mean * scale
        kernel = self.weight * scale[:, None, None, None]
        x = functional.conv2d(x, kernel, bias, self.stride, self.padding, self.dilation, self.groups)
        return self.activation(x) if self.activation else x


@META_ARCH_REGISTRY.register()
class DamageRCNN(GeneralizedRCNN):
    @configurable
    def __init__(self, **parts: Any) -> None:
        super().__init__(**parts)
        for module in self.backbone.modules():
            if type(module) is Conv2d and isinstance(module.norm, FrozenBatchNorm2d) and module.bias is None:
                module.__class__ = FoldedConv2d

    def forward(self, batched_inputs: list[dict[str, Any]]) -> Any:
        if self.training and "labelled" in batched_inputs[0]:
            labelled = torch.stack([sample["labelled"] for sample in batched_inputs]).to(self.device)
            for module in self.roi_heads.modules():
                if isinstance(module, PartialLabelPredictor):
                    module.labelled = labelled
        return super().forward(batched_inputs)

    def preprocess_image(self, batched_inputs: list[dict[str, Any]]) -> ImageList:
        images = super().preprocess_image(batched_inputs)
        if self.training:
            images.tensor = images.tensor.contiguous(memory_format=torch.channels_last)
        return images

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """What an instance `Predictor` returns for (height, width, RGB) bytes. Masks are not pasted."""
        image = (pixels.flip(2) if self.input_format == "BGR" else pixels).permute(2, 0, 1).float()
        [found] = self.inference([{"image": image}], do_postprocess=False)
        return found.pred_boxes.tensor, found.scores, found.pred_classes, found.pred_masks[:, 0]

    @staticmethod
    def class_rows(parameter: str, classes: Sequence[str]) -> list[str] | None:
        """Whose rows a parameter holds, in order, if it depends on the classes. "" is the background."""
        if ".cls_score." in parameter:
            return [*classes, ""]
        return list(classes) if ".bbox_pred." in parameter else None
