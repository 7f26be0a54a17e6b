"""A frozen vision transformer, such as DINOv2, whose features tell what a place in a photo is."""

from functools import cache, cached_property
from typing import Any

import numpy as np
import timm
import torch
from detectron2.config import CfgNode
from timm.models import VisionTransformer
from torch import Tensor, nn
from torch.nn import functional

from damage_inst.core.errors import InputError
from damage_inst.detection.onnx import Session, open_session
from damage_inst.detection.spec import CELL
from damage_inst.synthetic import make_scene
from damage_inst.training.graphs import round_matrices, trace
from damage_inst.training.modeling.encoders import fetching

_LEARNED_SIDE = 384  # the position embedding is kept for a photo of this size, and stretched to others
_WEIGHT_STEPS = 64  # on each side of zero, as `round_matrices` leaves them
_BALANCE = 0.6  # how much of a channel's excess moves from the activations into the weights


class Foundation:
    """Features (batch, channels, height / 16, width / 16) of RGB images from 0 to 255.

    It is no `nn.Module`, so its weights stay out of checkpoints, optimisers and moving averages.
    """

    def __init__(self, name: str, blocks: tuple[int, ...], pretrained: bool) -> None:
        with fetching(name), torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # without pretraining, every process must still build the same network
            transformer = timm.create_model(
                name, pretrained=pretrained, img_size=_LEARNED_SIDE, patch_size=CELL, num_classes=0
            )
        if not isinstance(transformer, VisionTransformer) or max(blocks) >= len(transformer.blocks):
            raise InputError(f"MODEL.CONTEXT: {name} is not a plain vision transformer with blocks {blocks}.")
        self.channels = len(blocks) * transformer.embed_dim
        self._network = _Blocks(transformer, blocks).eval().requires_grad_(False)
        _balance_channels(self._network)
        _round_weights(self._network)

    def __deepcopy__(self, memo: object) -> "Foundation":
        return self

    def __call__(self, images: Tensor) -> Tensor:
        if images.device == torch.device("cpu") and torch.is_grad_enabled():
            # Training on a CPU: in 8 bits this takes a third less time, for all but the same features.
            arrays = np.ascontiguousarray(images.float().numpy())
            features = [self._rounded.run(None, {"image": each[None]})[0] for each in arrays]
            return torch.from_numpy(np.concatenate(features))
        return self._network.to(images.device)(images)

    @cached_property
    def _rounded(self) -> Session:
        axes = {"image": {2: "height", 3: "width"}}
        with torch.autocast("cpu", enabled=False):
            graph = trace(self._network.cpu(), torch.zeros(1, 3, 64, 64), "image", ["features"], axes)
        return open_session(round_matrices(graph).SerializeToString(), torch.get_num_threads())


_shared_foundation = cache(Foundation)


def build_foundation(cfg: CfgNode) -> Foundation:
    context = cfg.MODEL.CONTEXT
    return _shared_foundation(context.NAME, tuple(context.BLOCKS), context.PRETRAINED)


class _Blocks(nn.Module):
    """The outputs of some blocks, for images of any size, in operations that ONNX has."""

    def __init__(self, transformer: Any, blocks: tuple[int, ...]) -> None:
        super().__init__()
        self.transformer, self.chosen = transformer, blocks
        statistics = transformer.pretrained_cfg
        self.mean = nn.Buffer(255 * torch.tensor(statistics["mean"]).view(3, 1, 1))
        self.std = nn.Buffer(255 * torch.tensor(statistics["std"]).view(3, 1, 1))

        side = _LEARNED_SIDE // CELL
        positions = transformer.pos_embed.detach()[0]
        extra = torch.cat(
            [t.detach() for t in (transformer.cls_token, transformer.reg_token) if t is not None], 1
        )
        if len(positions) > side**2:  # the class token has a position too
            extra = extra + positions[: -(side**2)]
        self.extra_tokens = nn.Buffer(extra)
        self.positions = nn.Buffer(positions[-(side**2) :].T.reshape(1, -1, side, side).contiguous())

    def forward(self, images: Tensor) -> Tensor:
        cells = self.transformer.patch_embed.proj((images - self.mean) / self.std)
        batch, channels, height, width = cells.shape
        cells = cells + functional.interpolate(self.positions, (height, width), mode="bilinear")
        tokens = torch.cat([self.extra_tokens.expand(batch, -1, -1), cells.flatten(2).transpose(1, 2)], dim=1)
        tokens = self.transformer.norm_pre(tokens)
        outputs = []
        for number, block in enumerate(self.transformer.blocks[: max(self.chosen) + 1]):
            tokens = block(tokens)
            if number in self.chosen:
                outputs.append(self.transformer.norm(tokens[:, self.extra_tokens.shape[1] :]))
        features = torch.cat(outputs, dim=2).transpose(1, 2)
        return features.reshape(batch, channels * len(outputs), height, width)


class _Scale(nn.Module):
    def __init__(self, factors: Tensor) -> None:
        super().__init__()
        self.factors = nn.Buffer(factors)

    def forward(self, x: Tensor) -> Tensor:
        return x * self.factors


@torch.no_grad()
def _balance_channels(network: _Blocks) -> None:
    """Shrink the few input channels that dwarf the rest, and enlarge their weights to match.

    The results stay the same, and survive rounding to 8 bits (SmoothQuant; Xiao et al., 2023).
    """
    peaks: dict[nn.Module, Tensor] = {}

    def record(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        peaks[layer] = inputs[0].abs().amax(dim=(0, 1))

    def take_up(layer: nn.Linear) -> Tensor:
        factors = peaks[layer].clamp(min=peaks[layer].median()) ** _BALANCE
        layer.weight *= factors
        return factors

    hooks = [m.register_forward_pre_hook(record) for m in network.modules() if isinstance(m, nn.Linear)]
    scenes = np.stack([make_scene(seed, 256, 256).pixels for seed in range(3)])
    network(torch.from_numpy(scenes).permute(0, 3, 1, 2).float())
    for hook in hooks:
        hook.remove()
    for block in network.transformer.blocks[: max(network.chosen) + 1]:
        for norm, layer in ((block.norm1, block.attn.qkv), (block.norm2, block.mlp.fc1)):
            factors = take_up(layer)
            norm.weight /= factors
            norm.bias /= factors
        block.mlp.norm = nn.Sequential(block.mlp.norm, _Scale(1 / take_up(block.mlp.fc2)))


@torch.no_grad()
def _round_weights(network: _Blocks) -> None:
    """Round as an 8-bit export will, so that a decoder learns from the features that it will be given."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            step = layer.weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / _WEIGHT_STEPS
            layer.weight.copy_((layer.weight / step).round() * step)
