"""`export`: a trained model as one ONNX file that carries its classes and protocol."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from damage_inst.core.arguments import Paths, path_list
from damage_inst.core.errors import InputError
from damage_inst.detection.onnx import QUICK, SPEC_KEY, OnnxPredictor, as_input
from damage_inst.detection.spec import ModelSpec
from damage_inst.io.files import replacing
from damage_inst.io.photos import Pixels
from damage_inst.synthetic import make_scene
from damage_inst.training.agreement import compare, drawn_photos
from damage_inst.training.checkpoints import Checkpoint
from damage_inst.training.graphs import either_graph, round_matrices, trace
from damage_inst.training.modeling import ContextSegmenter, DenseSegmenter, Model
from damage_inst.training.predictor import TorchPredictor
from damage_inst.training.quantising import MID_GREY, calibration_crops, for_8_bits, quantised, sample_photos

_MIN_AGREEMENT = {False: 0.98, True: 0.8}  # by whether the weights were rounded to 8 bits
_MIN_OVERALL = {False: 0.98, True: 0.85}  # the same for all findings together, with no allowance for specks
_CHECKED_PHOTOS = 24
_DENSE_AXES = {"pixels": {0: "height", 1: "width"}, "logits": {1: "height", 2: "width"}}


@dataclass(frozen=True)
class Export:
    path: Path
    agreement: float | None  # IoU of what ONNX Runtime and PyTorch report; None if neither reports anything
    checks: dict[str, float]  # the same for each class, in its findings and in each view


def export(run: Path | str, *, out: Path | str, int8: Paths = (), options: Sequence[object] = ()) -> Export:
    """Write a model as ONNX, and check the file against PyTorch, class by class and view by view.

    Args:
        run: A run folder or a checkpoint.
        out: The file to write.
        int8: Datasets whose photos calibrate 8-bit weights. Without any, the weights stay 32-bit.
        options: `KEY VALUE` pairs, which may change the `INFERENCE` keys.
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
    graph = _graph(model, spec, calibration_crops(path_list(int8), spec) if int8 else [])
    onnx.helper.set_model_props(graph, {SPEC_KEY: spec.to_json()})
    with replacing(out) as scratch:
        scratch.write_bytes(graph.SerializeToString())
        photos = sample_photos(path_list(int8), _CHECKED_PHOTOS, seed=1) if int8 else drawn_photos(spec)
        overall, checks = compare(
            TorchPredictor(model, spec), OnnxPredictor(scratch, "cpu"), photos, not int8
        )
        rounded = bool(int8)
        short = [f"{name}, {iou:.3f}" for name, iou in checks.items() if iou < _MIN_AGREEMENT[rounded]]
        if overall is not None and overall < _MIN_OVERALL[rounded]:
            short.append(f"overall, {overall:.3f}")
        if short:
            raise InputError(f"{run}: as ONNX it departs from PyTorch ({'; '.join(short)}). Nothing written.")
    return Export(out, overall, checks)


def _graph(model: Model, spec: ModelSpec, calibration: Sequence[Pixels]) -> onnx.ModelProto:
    """The model's graph; in 8 bits if there are `calibration` crops."""
    side = spec.size if spec.family == "instance" else 64
    example = torch.from_numpy(as_input(make_scene(0, side, side).pixels))
    if not isinstance(model, DenseSegmenter):
        outputs = ["boxes", "scores", "classes", "masks"]
        return trace(_ForRgba(model), example, "pixels", outputs, {n: {0: "detections"} for n in outputs})
    plain = _Convolutions(for_8_bits(model) if calibration else model)
    convolutions = trace(plain, example, "pixels", ["logits"], _DENSE_AXES)
    if calibration:
        convolutions = quantised(convolutions, calibration)
    if not isinstance(model, ContextSegmenter):
        return convolutions
    # Beside the transformer, its convolutions take little time, so they are left exact.
    axes = {**_DENSE_AXES, "features": {1: "rows", 2: "columns"}}
    whole = trace(_ForRgba(model), example, "pixels", ["logits", "features"], axes)
    return either_graph(QUICK, convolutions, round_matrices(whole) if calibration else whole)


class _ForRgba(nn.Module):
    """A model for the opaque RGBA bytes that our files take, as 8-bit kernels need channels in fours."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        outputs: tuple[Tensor, ...] = self.model.predict(pixels[..., :3])
        return outputs


class _Convolutions(nn.Module):
    """A dense model, or its quick layers, with the normalising done by the first kernel.

    As a step of its own, that would take half of an 8-bit model's time. The channel means go onto the
    alpha channel: like them, it is constant in the photo and absent outside.
    """

    @torch.no_grad()
    def __init__(self, model: DenseSegmenter) -> None:
        super().__init__()
        self.model = model = copy.deepcopy(model)
        first = next(module for module in model.modules() if isinstance(module, nn.Conv2d))
        colour = first.weight / model.pixel_std
        alpha = (colour * (MID_GREY - model.pixel_mean)).sum(dim=1, keepdim=True) / (255 - MID_GREY)
        first.weight = nn.Parameter(torch.cat([colour, alpha], dim=1))
        model.pixel_mean, model.pixel_std = torch.tensor(float(MID_GREY)), torch.tensor(1.0)

    def forward(self, pixels: Tensor) -> Tensor:
        if isinstance(self.model, ContextSegmenter):
            return self.model.propose(pixels)
        return self.model.predict(pixels)[0]
