"""Our most accurate model: `fast`, with a second decoder that also knows what it is looking at."""

from collections.abc import Sequence
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor, nn

from damage_inst.detection.spec import CELL
from damage_inst.training.losses import Truth
from damage_inst.training.modeling.dense import conv_block, upsampled
from damage_inst.training.modeling.fast import FastSegmenter, cell_head
from damage_inst.training.modeling.foundation import Foundation, build_foundation

_QUICK_WEIGHT = 0.5  # of the quick decoder's loss
_CELLS_WEIGHT = 0.3  # of the loss that makes the foundation's features count from the first step


class ContextDecoder(nn.Module):
    """Carries a foundation model's features down through those of the quick decoder, to the pixels."""

    def __init__(
        self, context_channels: int, quick_channels: Sequence[int], outputs: int, width: int = 128
    ) -> None:
        super().__init__()
        at_4, at_8, at_16 = quick_channels[:3]
        self.reduce = conv_block(context_channels, width, 1)
        self.mix = conv_block(width, width)
        self.cells_head = cell_head(width, outputs, 1)
        self.fuse_16 = nn.Sequential(conv_block(at_16 + width, 96), nn.Conv2d(96, at_8, 1))
        self.fuse_8 = nn.Sequential(conv_block(2 * at_8, at_8), nn.Conv2d(at_8, at_4, 1))
        self.fuse_4 = conv_block(2 * at_4, at_4)
        self.head = cell_head(at_4, outputs, 4)

    def forward(self, context: Tensor, quick: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Logits for the 4×4 pixels of each fine cell, and from the context alone for its own cells."""
        context = self.reduce(context)
        context = context + self.mix(context)
        x = self.fuse_16(torch.cat([quick[2], context], dim=1))
        x = self.fuse_8(torch.cat([quick[1], upsampled(x, 2)], dim=1))
        x = self.fuse_4(torch.cat([quick[0], upsampled(x, 2)], dim=1))
        return self.head(x), self.cells_head(context)


@META_ARCH_REGISTRY.register()
class ContextSegmenter(FastSegmenter):
    """The inherited layers are quick enough for every tile, and propose. With the context, they decide."""

    @configurable
    def __init__(
        self, *, foundation: Foundation, channels: Sequence[int] = (24, 48, 64, 128), **shared: Any
    ) -> None:
        super().__init__(channels=channels, **shared)
        self.foundation = foundation
        self.context = ContextDecoder(foundation.channels, channels, self.num_outputs)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return {**super().from_config(cfg), "foundation": build_foundation(cfg)}

    def logits(self, images: Tensor) -> Tensor:
        return self._decide(images, self._describe(images))[0]

    def losses(self, images: Tensor, truth: Truth) -> dict[str, Tensor]:
        logits, quick_logits, cell_logits = self._decide(images, self._describe(images))
        return {
            self.loss_name: self.loss(logits, truth),
            "loss_quick": _QUICK_WEIGHT * self.loss(self.spread(quick_logits), truth),
            "loss_cells": _CELLS_WEIGHT * self.loss(cell_logits, truth.in_cells(CELL)),
        }

    def predict(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """The logits, and the foundation's features (channels, height / 16, width / 16)."""
        image = self.normalised(pixels)
        features = self._describe(image)
        logits, _, _ = self._decide(image, features)
        return self.by_class(logits).flatten(0, 1), features.flatten(0, 1)

    def propose(self, pixels: Tensor) -> Tensor:
        """The logits of the quick layers alone."""
        return self.by_class(super().logits(self.normalised(pixels))).flatten(0, 1)

    def _decide(self, images: Tensor, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits, the quick layers' own before they are spread, and those of the context's cells."""
        decoded = self.decode(images)
        quick = self.head(decoded[0])
        decided, cell_logits = self.context(features, decoded)
        # The context says whether a cell is damaged. Which of its pixels are, the quick layers know already.
        by_class = quick.reshape(quick.shape[0], self.num_outputs, -1, *quick.shape[2:])
        detail = (by_class - by_class.mean(dim=2, keepdim=True)).flatten(1, 2)
        return self.spread(decided + detail), quick, cell_logits

    def _describe(self, images: Tensor) -> Tensor:
        features = self.foundation(images * self.pixel_std + self.pixel_mean)
        return features.contiguous(memory_format=torch.channels_last)
