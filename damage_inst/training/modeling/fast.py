"""Our model: a pretrained encoder under a light top-down decoder."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor, nn
from torch.nn import functional

from damage_inst.training.modeling.dense import DenseSegmenter, conv_block
from damage_inst.training.modeling.encoders import Encoder, build_encoder


def cell_head(channels: int, outputs: int, cell: int) -> nn.Conv2d:
    """The layer that gives each of a cell's `cell` × `cell` pixels its logits."""
    head = nn.Conv2d(channels, outputs * cell**2, 1)
    nn.init.normal_(head.weight, std=0.01)
    head.bias = nn.Parameter(torch.full((head.out_channels,), -3.0))  # damage is rare
    return head


@META_ARCH_REGISTRY.register()
class FastSegmenter(DenseSegmenter):
    """Each cell of the finest feature map predicts its own 4×4 pixels.

    That keeps hairlines, which interpolation would smear, with no convolution at full resolution.
    """

    @configurable
    def __init__(
        self, *, encoder: Encoder, channels: Sequence[int] = (24, 48, 64, 128), **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.encoder = encoder
        cell = encoder.feature_info.reduction()[0]
        pairs = zip(encoder.feature_info.channels(), channels, strict=True)
        self.lateral = nn.ModuleList(conv_block(wide, narrow, 1) for wide, narrow in pairs)
        self.narrow = nn.ModuleList(nn.Conv2d(above, own, 1) for own, above in pairwise(channels))
        self.fuse = nn.ModuleList(conv_block(width, width) for width in channels)
        self.head = cell_head(channels[0], self.num_outputs, cell)
        self.spread: nn.Module = nn.PixelShuffle(cell)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        return {
            **super().from_config(cfg),
            "encoder": build_encoder(cfg),
            "channels": cfg.MODEL.DENSE.DECODER_CHANNELS,
        }

    def logits(self, images: Tensor) -> Tensor:
        return self.spread(self.head(self.decode(images)[0]))

    def decode(self, images: Tensor) -> list[Tensor]:
        """The decoder's feature maps, finest first."""
        features = [lateral(each) for lateral, each in zip(self.lateral, self.encoder(images), strict=True)]
        decoded = [self.fuse[-1](features[-1])]
        for level in reversed(range(len(self.narrow))):
            above = functional.interpolate(self.narrow[level](decoded[0]), scale_factor=2)
            decoded.insert(0, self.fuse[level](features[level] + above))
        return decoded
