"""Hadinata's U-Net (2.2.1)."""

from itertools import pairwise
from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor, nn
from torch.nn import functional

from damage_inst.training.modeling.dense import DenseSegmenter, conv_block, upsampled
from damage_inst.training.modeling.encoders import Encoder, build_encoder


def _double_conv(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(conv_block(in_channels, out_channels), conv_block(out_channels, out_channels))


class ContractingPath(nn.ModuleList):
    def forward(self, x: Tensor) -> list[Tensor]:
        features: list[Tensor] = []
        for block in self:
            x = block(functional.max_pool2d(x, 2) if features else x)
            features.append(x)
        return features


@META_ARCH_REGISTRY.register()
class UNet(DenseSegmenter):
    @configurable
    def __init__(
        self, *, width: float = 1, dropout: float = 0, encoder: Encoder | None = None, **shared: Any
    ) -> None:
        super().__init__(**shared)
        if encoder is None:
            skips, self._stride = [round(64 * width) * 2**level for level in range(5)], 1
            self.encoder: nn.Module = ContractingPath(_double_conv(a, b) for a, b in pairwise([3, *skips]))
        else:
            skips, self._stride = encoder.feature_info.channels(), encoder.feature_info.reduction()[0]
            self.encoder = encoder
        channels = [*(round(64 * width) * 2**level for level in range(len(skips) - 1)), skips[-1]]
        self.up = nn.ModuleList(
            nn.ConvTranspose2d(below, own, 2, stride=2) for own, below in pairwise(channels)
        )
        self.fuse = nn.ModuleList(
            _double_conv(skip + own, own) for skip, own in zip(skips[:-1], channels, strict=False)
        )
        self.head = nn.Conv2d(channels[0], self.num_outputs, 1)
        self.add_spatial_dropout(dropout)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        encoder = build_encoder(cfg, out_indices=None) if cfg.MODEL.ENCODER.NAME else None
        dense = cfg.MODEL.DENSE
        return {
            **super().from_config(cfg),
            "width": dense.WIDTH,
            "dropout": dense.DROPOUT,
            "encoder": encoder,
        }

    def logits(self, images: Tensor) -> Tensor:
        *skips, x = self.encoder(images)
        for level in reversed(range(len(skips))):
            x = self.fuse[level](torch.cat([skips[level], self.up[level](x)], dim=1))
        return upsampled(self.head(x), self._stride)
