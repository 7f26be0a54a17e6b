"""Starting a run from `MODEL.WEIGHTS`: Detectron2's zoo, or one of our models on other classes."""

import logging
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from detectron2.checkpoint.c2_model_loading import align_and_update_state_dicts
from detectron2.utils.file_io import PathManager
from torch import Tensor

from damage_inst.core.errors import InputError, reading
from damage_inst.detection.shipped import SHIPPED_WEIGHTS
from damage_inst.detection.spec import ModelSpec
from damage_inst.training.checkpoints import checkpoint_file, load_tensors
from damage_inst.training.modeling import Model

log = logging.getLogger(__name__)
PathManager.set_logging(False)  # iopath's telemetry, which fails with a traceback


class _ArraysOnly(pickle.Unpickler):
    """Reads a zoo `.pkl`, and refuses whatever else a pickle can ask for."""

    _ALLOWED = frozenset(
        {
            ("collections", "OrderedDict"),
            ("_codecs", "encode"),
            ("numpy", "dtype"),
            ("numpy", "ndarray"),
            ("numpy._core.multiarray", "_reconstruct"),
            ("numpy._core.multiarray", "scalar"),
            ("numpy._core.numeric", "_frombuffer"),
        }
    )

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("numpy.core", "numpy._core")  # the zoo is older than NumPy 2
        if (module, name) not in self._ALLOWED:
            raise ValueError(f"asks to run {module}.{name}, which weights never need.")
        return super().find_class(module, name)


def locate(weights: str) -> Path:
    """The local file for `MODEL.WEIGHTS`, downloaded if need be."""
    if weights == "shipped":
        return SHIPPED_WEIGHTS
    if "://" not in weights:
        return checkpoint_file(Path(weights))
    try:
        return Path(PathManager.get_local_path(weights))
    except OSError as error:
        raise InputError(
            f"{weights} could not be fetched ({error}). Add one of these to the command:\n"
            "  MODEL.WEIGHTS FILE.pkl                 a copy from Detectron2's model zoo\n"
            "  MODEL.ENCODER.NAME resnet50.a1_in1k    a pretrained timm encoder\n"
            '  MODEL.WEIGHTS ""                       no pretraining'
        ) from error


def load_start_weights(model: Model, spec: ModelSpec, path: Path) -> list[str]:
    """Load what fits, and return the layers that start fresh. A class keeps its rows by name."""
    own = model.state_dict()
    theirs, their_classes = _read(path, own)
    classes = [cls.name for cls in spec.classes]
    loaded: dict[str, Tensor] = {}
    for key, tensor in own.items():
        if key not in theirs or (their_classes is None and ".mask_head." in key):  # Kim & Cho 3
            continue
        rows = model.class_rows(key, classes)
        if rows is None and theirs[key].shape == tensor.shape:
            loaded[key] = theirs[key]
        elif rows and their_classes:
            their_rows = model.class_rows(key, their_classes) or []
            if theirs[key].numel() * len(rows) == tensor.numel() * len(their_rows):
                blocks = dict(zip(their_rows, theirs[key].to(tensor).chunk(len(their_rows)), strict=True))
                fresh = zip(rows, tensor.chunk(len(rows)), strict=True)
                loaded[key] = torch.cat([blocks.get(name, block) for name, block in fresh])
    parameters = [key for key, _ in model.named_parameters()]
    if 2 * len(loaded.keys() & parameters) < len(parameters):
        raise InputError(
            f"{path}: fits less than half of this model. Use the config that it was trained with."
        )
    model.load_state_dict(loaded, strict=False)
    layers = list(dict.fromkeys(key.rpartition(".")[0] for key in parameters if key not in loaded))
    if their_classes:
        layers += [f"the outputs for {name}" for name in classes if name not in their_classes]
    log.info("Starting from %s. Fresh: %s.", path.name, ", ".join(layers) or "nothing")
    return layers


def _read(path: Path, own: dict[str, Tensor]) -> tuple[dict[str, Tensor], list[str] | None]:
    """The weights in a file, and its classes if it is one of ours."""
    with reading(path):
        if path.suffix == ".pkl":
            with path.open("rb") as file:
                try:
                    contents = _ArraysOnly(file, encoding="latin1").load()
                except pickle.UnpicklingError as error:
                    raise ValueError("is not a weights file, or is damaged.") from error
        else:
            contents = load_tensors(path)
        named = contents.get("model", contents) if isinstance(contents, dict) else None
        if not isinstance(named, dict):
            raise ValueError("holds no named weights.")
        weights = {key: torch.as_tensor(v) for key, v in named.items() if isinstance(v, Tensor | np.ndarray)}
        if path.suffix == ".pkl" and ("__author__" not in contents or contents.get("matching_heuristics")):
            # The zoo's ImageNet backbones name their layers another way.
            weights = align_and_update_state_dicts(own, weights, c2_conversion="__author__" not in contents)
        classes = (
            [cls.name for cls in ModelSpec.from_json(contents["spec"]).classes]
            if "spec" in contents
            else None
        )
    return weights, classes
