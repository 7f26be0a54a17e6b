"""Ground-truth masks for Mask R-CNN that are never a full frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import roi_align

from damage_inst.core.defect import Box, Defect

_SMALL = 192  # pixels a side; masks up to this share a stack, so that one spall does not enlarge every layer


class _Stack(NamedTuple):
    """Masks, each in the corner of its own layer. It travels as the list of its set pixels."""

    pixels: Tensor  # flat indexes
    shape: tuple[int, int, int]

    @staticmethod
    def of(defects: Sequence[Defect], frame: Box) -> "_Stack":
        height, width = (max(d.mask.shape[axis] for d in defects) + 2 for axis in (0, 1))
        pixels = []
        for layer, defect in enumerate(defects):
            # RoIAlign repeats the image's outermost pixels, so the border is empty except there.
            mask = np.pad(defect.mask, 1, mode="edge")
            mask[0] &= defect.box.y0 == frame.y0
            mask[-1] &= defect.box.y1 == frame.y1
            mask[:, 0] &= defect.box.x0 == frame.x0
            mask[:, -1] &= defect.box.x1 == frame.x1
            rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
            pixels.append((layer * height + rows) * width + columns)
        return _Stack(torch.from_numpy(np.concatenate(pixels)), (len(defects), height, width))

    def shares(self, regions: Tensor, mask_size: int) -> Tensor:
        """How much of each cell is mask, for regions (layer, x0, y0, x1, y1)."""
        layers = torch.zeros(self.shape, device=regions.device)
        layers.view(-1).index_fill_(0, self.pixels, 1)
        return roi_align(layers[:, None], regions, mask_size, sampling_ratio=0, aligned=True)[:, 0]


@dataclass(frozen=True)
class CroppedMasks:
    """Stands in for Detectron2's `BitMasks`, which copies a whole frame for every sampled proposal."""

    stacks: tuple[_Stack, ...]
    places: Tensor  # (masks, 4): each one's stack and layer, and the x and y of that layer in the image

    @staticmethod
    def of(defects: Sequence[Defect], frame: Box) -> "CroppedMasks":
        by_size: dict[bool, list[Defect]] = {}
        places = []
        for defect in defects:
            group = by_size.setdefault(is_small := max(defect.mask.shape) <= _SMALL, [])
            places.append((list(by_size).index(is_small), len(group), defect.x - 1, defect.y - 1))
            group.append(defect)
        stacks = tuple(_Stack.of(group, frame) for group in by_size.values())
        return CroppedMasks(stacks, torch.tensor(places, dtype=torch.float32).reshape(-1, 4))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Tensor | slice) -> "CroppedMasks":
        return CroppedMasks(self.stacks, self.places[index])

    def to(self, device: torch.device) -> "CroppedMasks":
        return CroppedMasks(
            tuple(_Stack(s.pixels.to(device), s.shape) for s in self.stacks), self.places.to(device)
        )

    def crop_and_resize(self, boxes: Tensor, mask_size: int) -> Tensor:
        """The targets for `boxes`: as `BitMasks` gives them, except that a hairline never vanishes."""
        regions = torch.cat([self.places[:, 1:2], boxes - self.places[:, 2:].repeat(1, 2)], dim=1)
        shares = boxes.new_zeros(len(boxes), mask_size, mask_size)
        for number, stack in enumerate(self.stacks):
            # The other stack's regions become empty ones, since picking them out would wait for the GPU.
            shares += stack.shares(regions * (self.places[:, :1] == number), mask_size)
        peak = shares.amax(dim=(1, 2), keepdim=True)
        return shares >= torch.where(peak >= 0.5, 0.5, (peak / 2).clamp(min=1e-6))
