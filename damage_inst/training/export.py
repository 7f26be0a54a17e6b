"""`export`: a trained model as one ONNX file that carries its classes and protocol."""

import copy
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from damage_inst.core.arguments import Paths, path_list
from damage_inst.core.defect import Box, paint
from damage_inst.core.errors import InputError
from damage_inst.detection.detector import Detector
from damage_inst.detection.onnx import SPEC_KEY, OnnxPredictor, as_input
from damage_inst.detection.spec import ModelSpec, Predictor
from damage_inst.io.files import replacing
from damage_inst.io.photos import Pixels
from damage_inst.synthetic import make_scene
from damage_inst.training.checkpoints import Checkpoint
from damage_inst.training.modeling import Model
from damage_inst.training.modeling.dense import DenseSegmenter
from damage_inst.training.predictor import TorchPredictor
from damage_inst.training.quantising import MID_GREY, calibration_photos, for_8_bits, quantised

_MIN_AGREEMENT = {False: 0.98, True: 0.85}  # by whether the weights were rounded to 8 bits


@dataclass(frozen=True)
class Export:
    path: Path
    agreement: float | None  # IoU of what ONNX Runtime and PyTorch mark as damage; None if neither marks any


class _Network(nn.Module):
    """The model as ONNX files hold it: for opaque RGBA bytes, as 8-bit kernels need channels in fours."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = _without_normalisation(model) if isinstance(model, DenseSegmenter) else model

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        is_dense = isinstance(self.model, DenseSegmenter)
        outputs: tuple[Tensor, ...] = self.model.predict(pixels if is_dense else pixels[..., :3])
        return outputs


@torch.no_grad()
def _without_normalisation(model: DenseSegmenter) -> DenseSegmenter:
    """An equal model whose first kernel does the normalising, which would take half of an 8-bit model's time.

    The channel means go onto the alpha channel: like them, it is constant in the photo and absent outside.
    """
    model = copy.deepcopy(model)
    first = next(module for module in model.modules() if isinstance(module, nn.Conv2d))
    colour = first.weight / model.pixel_std
    alpha = (colour * (MID_GREY - model.pixel_mean)).sum(dim=1, keepdim=True) / (255 - MID_GREY)
    first.weight = nn.Parameter(torch.cat([colour, alpha], dim=1))
    model.pixel_mean, model.pixel_std = torch.tensor(float(MID_GREY)), torch.tensor(1.0)
    return model


def export(run: Path | str, *, out: Path | str, int8: Paths = (), options: Sequence[object] = ()) -> Export:
    """Write `run`, a run folder or checkpoint, as ONNX, and check the file against PyTorch.

    `int8` names datasets whose photos calibrate 8-bit weights. `options` may change `INFERENCE` keys.
    """
    out = Path(out)
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: the name must end in .onnx.")
    if out.exists():
        OnnxPredictor(out, "cpu", 1)  # refuses a file that is not one of our models
    checkpoint = Checkpoint.load(Path(run), [*options, "MODEL.DEVICE", "cpu"])
    model, spec = checkpoint.build(), checkpoint.spec
    if int8 and spec.family != "dense":
        raise InputError("--int8 is for the dense models.")
    photos = (
        calibration_photos(path_list(int8), spec)
        if int8
        else [make_scene(seed, 448, 352).pixels for seed in range(2)]
    )
    graph = _trace(for_8_bits(model) if int8 else model, spec)
    if int8:
        graph = quantised(graph, photos)
    onnx.helper.set_model_props(graph, {SPEC_KEY: spec.to_json()})
    with replacing(out) as scratch:
        scratch.write_bytes(graph.SerializeToString())
        agreement = _agreement(
            TorchPredictor(model, spec), OnnxPredictor(scratch, "cpu"), photos[:24], bool(int8)
        )
        if agreement is not None and agreement < _MIN_AGREEMENT[bool(int8)]:
            raise InputError(
                f"{run}: as ONNX it agrees with PyTorch to an IoU of only {agreement:.3f}. Nothing written."
            )
    return Export(out, agreement)


def _trace(model: Model, spec: ModelSpec) -> onnx.ModelProto:
    size = spec.size if spec.family == "instance" else 64
    if spec.family == "dense":
        axes = {"pixels": {0: "height", 1: "width"}, "logits": {1: "height", 2: "width"}}
    else:
        axes = {name: {0: "detections"} for name in ("boxes", "scores", "classes", "masks")}
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer doubts every `if`; the result is checked instead
        # Detectron2 is written for the tracer, and `torch.export` can't follow its data-dependent shapes.
        torch.onnx.export(
            _Network(model).eval(),
            (torch.from_numpy(as_input(make_scene(0, size, size).pixels)),),
            file,  # type: ignore[arg-type]  # the tracer takes a buffer too
            input_names=["pixels"],
            output_names=[name for name in axes if name != "pixels"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def _agreement(
    original: Predictor, exported: Predictor, photos: Sequence[Pixels], rounded: bool
) -> float | None:
    """The IoU of the two sets of findings; 0 if their raw outputs differ, since both may find nothing."""
    probe = make_scene(2, *(original.spec.size if original.spec.family == "instance" else 160,) * 2).pixels
    if (
        original.spec.family == "dense"
        and not rounded
        and not np.allclose(original(probe)[0], exported(probe)[0], 0.01, 0.01)
    ):
        return 0
    shared = either = 0
    detectors = Detector(original), Detector(exported)
    for pixels in photos:
        found = [detector(pixels) for detector in detectors]
        for cls in original.spec.classes:
            a, b = (paint((d for d in side if d.cls == cls), Box.of(pixels)) for side in found)
            shared, either = shared + int((a & b).sum()), either + int((a | b).sum())
    return shared / either if either else None
