"""What the models that label every pixel have in common."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.modeling.postprocessing import sem_seg_postprocess
from detectron2.structures import ImageList
from torch import Tensor, nn
from torch.nn import functional

from damage_inst.core.errors import InputError
from damage_inst.detection.tiling import STRIDE
from damage_inst.training import losses
from damage_inst.training.losses import Truth


def conv_block(in_channels: int, out_channels: int, kernel: int = 3) -> nn.Sequential:
    convolution = nn.Conv2d(in_channels, out_channels, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True))


def upsampled(x: Tensor, factor: int) -> Tensor:
    return functional.interpolate(x, scale_factor=factor, mode="bilinear") if factor > 1 else x


class DenseSegmenter(nn.Module):
    """A subclass builds its layers, with the last one called `head`, and defines `logits`."""

    pixel_mean: Tensor
    pixel_std: Tensor

    def __init__(
        self,
        *,
        num_classes: int,
        loss: str = "bce_dice",
        background_weight: float = 0.1,
        l1: float = 0,
        pixel_mean: Sequence[float] = (127.5,) * 3,
        pixel_std: Sequence[float] = (127.5,) * 3,
    ) -> None:
        super().__init__()
        choices: dict[str, Callable[[Tensor, Truth], Tensor]] = {
            "bce_dice": losses.bce_dice,
            "cross_entropy": losses.cross_entropy,
            "generalized_dice": partial(losses.generalized_dice, background_weight=background_weight),
            "pooled_dice": partial(losses.pooled_dice, background_weight=background_weight),
        }
        if loss not in choices:
            raise InputError(f"MODEL.DENSE.LOSS {loss}: choose from {', '.join(choices)}.")
        self.loss_name, self._loss, self._l1 = f"loss_{loss}", choices[loss], l1
        self.exclusive = loss != "bce_dice"  # a softmax, with the background first; else a sigmoid a class
        self.num_outputs = num_classes + self.exclusive
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).view(3, 1, 1), persistent=False)
        self.register_buffer("pixel_std", torch.tensor(pixel_std).view(3, 1, 1), persistent=False)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return {
            "num_classes": cfg.MODEL.ROI_HEADS.NUM_CLASSES,
            "loss": cfg.MODEL.DENSE.LOSS,
            "background_weight": cfg.MODEL.DENSE.BACKGROUND_WEIGHT,
            "l1": cfg.MODEL.DENSE.L1,
            "pixel_mean": cfg.MODEL.PIXEL_MEAN,
            "pixel_std": cfg.MODEL.PIXEL_STD,
        }

    @property
    def device(self) -> torch.device:
        return self.pixel_mean.device

    def logits(self, images: Tensor) -> Tensor:
        """(batch, outputs, height, width) for normalised images whose sides are multiples of 32."""
        raise NotImplementedError

    def add_spatial_dropout(self, rate: float) -> None:
        """Drop whole feature maps after every convolution: after its norm, whose statistics it would skew."""
        for module in self.modules():
            if rate and isinstance(module, nn.BatchNorm2d | nn.ConvTranspose2d):
                module.register_forward_hook(partial(_drop_channels, rate))

    def forward(self, batched_inputs: list[dict[str, Any]]) -> Any:
        """Losses in training; else, for each input, `sem_seg`: logits (classes, height, width)."""
        normalised = [
            (sample["image"].to(self.device) - self.pixel_mean) / self.pixel_std for sample in batched_inputs
        ]
        images = ImageList.from_tensors(normalised, STRIDE)
        batch = images.tensor.contiguous(memory_format=torch.channels_last)
        if self.training:
            return self.losses(batch, Truth.of(batched_inputs, self.device))
        logits = self.by_class(self.logits(batch).float())
        return [
            {"sem_seg": sem_seg_postprocess(each, size, s.get("height", size[0]), s.get("width", size[1]))}
            for each, size, s in zip(logits, images.image_sizes, batched_inputs, strict=True)
        ]

    def losses(self, images: Tensor, truth: Truth) -> dict[str, Tensor]:
        """The named losses for a batch of normalised images."""
        result = {self.loss_name: self.loss(self.logits(images), truth)}
        if self._l1:
            result["loss_l1"] = self._l1 * losses.kernel_l1(self)
        return result

    def loss(self, logits: Tensor, truth: Truth) -> Tensor:
        height, width = truth.masks.shape[2:]
        logits = logits[..., :height, :width].to(torch.float32, memory_format=torch.contiguous_format)
        return self._loss(logits, truth)

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """What a dense `Predictor` returns for (height, width, RGB) bytes."""
        return (self.by_class(self.logits(self.normalised(pixels))).flatten(0, 1),)

    def normalised(self, pixels: Tensor) -> Tensor:
        """(height, width, channels) bytes as a batch of one image."""
        return (pixels[None].permute(0, 3, 1, 2).float() - self.pixel_mean) / self.pixel_std

    def by_class(self, logits: Tensor) -> Tensor:
        """One logit a class. For a softmax, the lead over the best rival: positive for the winner alone."""
        if not self.exclusive:
            return logits
        first, second = logits.topk(2, dim=1).values.split(1, dim=1)
        return (logits - torch.where(logits == first, second, first))[:, 1:]

    def class_rows(self, parameter: str, classes: Sequence[str]) -> list[str] | None:
        """Whose rows a parameter holds, in order, if it depends on the classes. "" is the background."""
        if not parameter.rpartition(".")[0].endswith("head"):
            return None
        return ["", *classes] if self.exclusive else list(classes)


def _drop_channels(rate: float, module: nn.Module, _: object, output: Tensor) -> Tensor:
    return functional.dropout2d(output, rate, module.training)
