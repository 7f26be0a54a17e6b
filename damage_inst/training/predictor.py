"""The predictor for PyTorch models."""

from collections.abc import Sequence

import torch
from numpy.typing import NDArray
from torch import nn

from damage_inst.inference.spec import ModelSpec
from damage_inst.photos import Pixels


class TorchPredictor:
    concurrency = 1  # PyTorch spreads one call over the cores itself

    def __init__(self, model: nn.Module, spec: ModelSpec) -> None:
        self.model, self.spec = model, spec

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]:
        with torch.inference_mode():
            outputs = self.model.predict(torch.from_numpy(pixels).to(self.model.device))
        return [output.cpu().numpy() for output in outputs]
