"""Checkpoints that describe themselves, and that run no code when they are opened."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from detectron2.config import CfgNode
from detectron2.modeling import META_ARCH_REGISTRY
from torch import Tensor

from damage_inst.core.errors import InputError, reading
from damage_inst.detection.spec import ModelSpec
from damage_inst.io.files import replacing
from damage_inst.training.config import apply_options, model_spec, stored_config
from damage_inst.training.modeling import Model

BEST, LAST = "model_best.pth", "model_last.pth"


@dataclass
class Checkpoint:
    spec: ModelSpec
    cfg: CfgNode
    weights: dict[str, Tensor]
    progress: dict[str, Any] | None = None  # what resuming needs; in the last checkpoint alone

    def save(self, path: Path) -> None:
        # "model" is where Detectron2's own checkpointer looks.
        contents = {"spec": self.spec.to_json(), "config": self.cfg.dump(), "model": self.weights}
        buffer = io.BytesIO()  # PyTorch reports a full disk as a failed assertion, and Python as what it is
        torch.save({**contents, "progress": self.progress}, buffer)
        with replacing(path) as scratch:
            scratch.write_bytes(buffer.getbuffer())

    @staticmethod
    def load(path: Path, options: Sequence[object] = ()) -> "Checkpoint":
        """Open a checkpoint, or a run folder's best one. `options` may change how it predicts."""
        path = checkpoint_file(path)
        contents = load_tensors(path)
        with reading(path):
            if "spec" not in contents:
                raise ValueError("was not trained by damage-inst. Start a run from it with MODEL.WEIGHTS.")
            spec, cfg = ModelSpec.from_json(contents["spec"]), stored_config(contents["config"])
        apply_options(cfg, options)
        return Checkpoint(
            model_spec(cfg, spec.classes, spec.trained_on), cfg, contents["model"], contents["progress"]
        )

    def build(self) -> Model:
        """The trained model, ready to predict."""
        cfg = self.cfg.clone()
        cfg.MODEL.ENCODER.PRETRAINED = False
        model = build_model(cfg, self.spec)
        try:
            model.load_state_dict(self.weights)
        except RuntimeError as error:
            raise InputError("With these options, the model's weights no longer fit it.") from error
        return model.eval()


def build_model(cfg: CfgNode, spec: ModelSpec) -> Model:
    cfg = cfg.clone()
    cfg.MODEL.ROI_HEADS.NUM_CLASSES = len(spec.classes)
    if cfg.MODEL.DEVICE.startswith("cuda") and not torch.cuda.is_available():
        raise InputError("CUDA was asked for, but PyTorch sees no GPU here.")
    try:
        model = META_ARCH_REGISTRY.get(cfg.MODEL.META_ARCHITECTURE)(cfg)
    except (AssertionError, KeyError) as error:  # how Detectron2 rejects a config
        raise InputError(f"The config does not describe a model: {error}") from error
    return model.to(cfg.MODEL.DEVICE, memory_format=torch.channels_last)


def checkpoint_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if found := next((path / name for name in (BEST, LAST) if (path / name).is_file()), None):
        return found
    raise InputError(f"{path}: holds no checkpoint. Give the folder of a `train` run.")


def load_tensors(path: Path) -> dict[str, Any]:
    with reading(path):
        try:
            contents = torch.load(path, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError) as error:
            raise ValueError("is not a checkpoint, is damaged, or holds code that we won't run.") from error
        if not isinstance(contents, dict):
            raise ValueError("holds no named weights. Save the model's state_dict().")
        return contents
