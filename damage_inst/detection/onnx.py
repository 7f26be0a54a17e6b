"""The predictor for ONNX files, which needs no PyTorch."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from damage_inst.core.errors import InputError, reading
from damage_inst.detection.spec import ModelSpec
from damage_inst.io.parallel import usable_cores
from damage_inst.io.photos import Pixels

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads

import onnxruntime

SPEC_KEY = "damage_inst"  # of the file's metadata
QUICK = "quick"  # the optional input that asks a context model for its quick layers alone
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(model: bytes, threads: int, on_gpu: bool = False) -> Session:
    """Load a graph, each run of which will use `threads` cores."""
    onnxruntime.disable_telemetry_events()  # that of older Windows builds, which ignore the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it would keep a plan, and its memory, for each tile shape
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # other work needs the cores
    providers = [_CUDA, _CPU] if on_gpu else [_CPU]
    try:
        return Session(model, options, providers)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ValueError(f"is not an ONNX model that can run here ({error}).") from error


def as_input(pixels: Pixels) -> NDArray:
    """Our ONNX files take (height, width, RGBA) bytes, with an alpha of 255."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)


class OnnxPredictor:
    def __init__(self, path: Path, device: str = "auto", threads: int | None = None) -> None:
        with reading(path):
            # From bytes, so that a model can't name other files as its weights.
            model = path.read_bytes()
            # ONNX Runtime's CUDA provider lacks the 8-bit kernels, so such a model gains nothing from a GPU.
            wants_gpu = device == "cuda" or (device == "auto" and b"QuantizeLinear" not in model)
            on_gpu = wants_gpu and _CUDA in onnxruntime.get_available_providers()
            self._session = open_session(model, 1, on_gpu)
            self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
            if SPEC_KEY not in self.metadata:
                raise ValueError("does not say what its classes are. Make it with `damage-inst export`.")
            self.spec = ModelSpec.from_json(self.metadata[SPEC_KEY])
        if device == "cuda" and _CUDA not in self._session.get_providers():
            raise InputError("--device cuda: needs onnxruntime-gpu in place of onnxruntime, CUDA, and a GPU.")
        # A tile a core keeps every core busy, where one tile across cores has them wait for each other.
        self.concurrency = threads or usable_cores()
        if not self.spec.tiled and self.concurrency > 1:
            self._session, self.concurrency = open_session(model, self.concurrency, on_gpu), 1

    def __call__(self, pixels: Pixels) -> Sequence[NDArray]:
        outputs: list[NDArray] = self._session.run(None, {"pixels": as_input(pixels)})
        return outputs

    def propose(self, pixels: Pixels) -> NDArray:
        logits: NDArray = self._session.run(["logits"], {"pixels": as_input(pixels), QUICK: np.array(True)})[
            0
        ]
        return logits
