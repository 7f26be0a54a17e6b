"""Hadinata's DeepLabV3+ (2.2.2): timm's aligned Xception under Detectron2's separable ASPP."""

from typing import Any

import torch
from detectron2.config import CfgNode, configurable
from detectron2.layers import ASPP
from detectron2.modeling import META_ARCH_REGISTRY
from timm.models.xception_aligned import XceptionAligned
from torch import Tensor, nn
from torch.nn import functional

from damage_inst.training.modeling.dense import DenseSegmenter, conv_block, upsampled
from damage_inst.training.modeling.encoders import Encoder, build_encoder

_OUTPUT_STRIDE = 16


class AlignedXception(nn.Module):
    """Xception-65 with its channels scaled by `width`. Returns the features at strides 4 and 16."""

    def __init__(self, width: float) -> None:
        super().__init__()
        c128, c256, c728, c1024, c1536, c2048 = (round(c * width) for c in (128, 256, 728, 1024, 1536, 2048))
        entry_flow = [(64, c128), (c128, c256), (c256, c728)]
        blocks: list[dict[str, Any]] = [
            *({"in_chs": a, "out_chs": b, "stride": 2} for a, b in entry_flow),
            *({"in_chs": c728, "out_chs": c728, "stride": 1} for _ in range(16)),
            {"in_chs": c728, "out_chs": (c728, c1024, c1024), "stride": 2},
            {
                "in_chs": c1024,
                "out_chs": (c1536, c1536, c2048),
                "stride": 1,
                "no_skip": True,
                "start_with_relu": False,
            },
        ]
        whole = XceptionAligned(blocks, num_classes=0, output_stride=_OUTPUT_STRIDE)
        self.stem, self.blocks, self.channels = whole.stem, whole.blocks, [c128, c2048]

    def forward(self, images: Tensor) -> list[Tensor]:
        early = self.blocks[0](self.stem(images))
        return [early, self.blocks[1:](early)]


@META_ARCH_REGISTRY.register()
class DeepLabV3Plus(DenseSegmenter):
    @configurable
    def __init__(
        self, *, width: float = 1, dropout: float = 0, encoder: Encoder | None = None, **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.encoder = AlignedXception(width) if encoder is None else encoder
        early, deep = self.encoder.channels if encoder is None else encoder.feature_info.channels()
        channels, skip = round(256 * width), round(48 * width)
        self.aspp = ASPP(
            deep,
            channels,
            [6, 12, 18],
            norm="BN",
            activation=functional.relu,
            use_depthwise_separable_conv=True,
        )
        self.skip = conv_block(early, skip, 1)
        self.fuse = nn.Sequential(conv_block(channels + skip, channels), conv_block(channels, channels))
        self.head = nn.Conv2d(channels, self.num_outputs, 1)
        self.add_spatial_dropout(dropout)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        encoder = (
            build_encoder(cfg, (-4, -1), output_stride=_OUTPUT_STRIDE) if cfg.MODEL.ENCODER.NAME else None
        )
        dense = cfg.MODEL.DENSE
        return {
            **super().from_config(cfg),
            "width": dense.WIDTH,
            "dropout": dense.DROPOUT,
            "encoder": encoder,
        }

    def logits(self, images: Tensor) -> Tensor:
        early, deep = self.encoder(images)
        x = self.fuse(torch.cat([self.skip(early), upsampled(self.aspp(deep), 4)], dim=1))
        return upsampled(self.head(x), 4)
