"""Ground-truth masks for Mask R-CNN that are never a full frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import roi_align

from damage_inst.defect import Box, Defect


@dataclass(frozen=True)
class CroppedMasks:
    """Stands in for Detectron2's `BitMasks`, which copies a whole frame for every sampled proposal.

    Each mask lies in the corner of its own layer of a stack as large as the largest box. The stack
    travels as the list of its set pixels, and indexing only renumbers the layers.
    """

    pixels: Tensor  # flat indexes into the stack
    stack_shape: tuple[int, int, int]
    origins: Tensor  # (layers, 2): x and y of each layer's corner in the image
    layers: Tensor  # the layer of each mask

    @staticmethod
    def of(defects: Sequence[Defect], frame: Box) -> "CroppedMasks":
        height, width = (max((d.mask.shape[axis] for d in defects), default=0) + 2 for axis in (0, 1))
        pixels = [np.zeros(0, np.int64)]
        for layer, defect in enumerate(defects):
            # RoIAlign repeats the image's outermost pixels, so the border is empty except there.
            mask = np.pad(defect.mask, 1, mode="edge")
            mask[0] &= defect.box.y0 == frame.y0
            mask[-1] &= defect.box.y1 == frame.y1
            mask[:, 0] &= defect.box.x0 == frame.x0
            mask[:, -1] &= defect.box.x1 == frame.x1
            rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
            pixels.append((layer * height + rows) * width + columns)
        origins = torch.tensor([(d.x - 1, d.y - 1) for d in defects], dtype=torch.float32).reshape(-1, 2)
        count = len(defects)
        return CroppedMasks(
            torch.from_numpy(np.concatenate(pixels)), (count, height, width), origins, torch.arange(count)
        )

    def __len__(self) -> int:
        return len(self.layers)

    def __getitem__(self, index: Tensor | slice) -> "CroppedMasks":
        return replace(self, layers=self.layers[index])

    def to(self, device: torch.device) -> "CroppedMasks":
        return CroppedMasks(
            self.pixels.to(device), self.stack_shape, self.origins.to(device), self.layers.to(device)
        )

    def crop_and_resize(self, boxes: Tensor, mask_size: int) -> Tensor:
        """The targets for `boxes`: as `BitMasks` gives them, except that a hairline never vanishes."""
        stack = torch.zeros(self.stack_shape, device=boxes.device)
        stack.view(-1).index_fill_(0, self.pixels, 1)
        regions = torch.cat(
            [self.layers[:, None].float(), boxes - self.origins[self.layers].repeat(1, 2)], dim=1
        )
        shares = roi_align(stack[:, None], regions, mask_size, sampling_ratio=0, aligned=True)[:, 0]
        peak = shares.amax(dim=(1, 2), keepdim=True)
        return shares >= torch.where(peak >= 0.5, 0.5, (peak / 2).clamp(min=1e-6))
