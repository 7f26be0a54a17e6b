"""The predictor for PyTorch models."""

from collections.abc import Sequence
from pathlib import Path

import torch
from numpy.typing import NDArray

from damage_inst.detection.spec import ModelSpec
from damage_inst.io.photos import Pixels
from damage_inst.training.checkpoints import Checkpoint
from damage_inst.training.modeling import ContextSegmenter, Model


class TorchPredictor:
    concurrency = 1  # PyTorch spreads one call over the cores itself

    def __init__(self, model: Model, spec: ModelSpec) -> None:
        self.model, self.spec = model, spec

    @staticmethod
    def load(
        path: Path, device: str = "auto", threads: int | None = None, options: Sequence[object] = ()
    ) -> "TorchPredictor":
        if threads:
            torch.set_num_threads(threads)
        checkpoint = Checkpoint.load(
            path, options if device == "auto" else [*options, "MODEL.DEVICE", device]
        )
        return TorchPredictor(checkpoint.build(), checkpoint.spec)

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]:
        with torch.inference_mode():
            outputs = self.model.predict(torch.from_numpy(pixels).to(self.model.device))
        return [output.cpu().numpy() for output in outputs]

    def propose(self, pixels: Pixels) -> NDArray:
        assert isinstance(self.model, ContextSegmenter)
        with torch.inference_mode():
            return self.model.propose(torch.from_numpy(pixels).to(self.model.device)).cpu().numpy()
