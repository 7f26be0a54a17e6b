"""The one loader above both halves: ONNX files run without PyTorch, and the rest with it."""

from dataclasses import replace
from pathlib import Path

from damage_inst.core.errors import InputError, reading
from damage_inst.detection.detector import Detector
from damage_inst.detection.head import HEAD_KEY, Head, LearnedPredictor
from damage_inst.detection.shipped import SHIPPED_MODEL
from damage_inst.detection.spec import Predictor

DEVICES = ("auto", "cpu", "cuda")


def model_file(model: Path | str | None) -> Path:
    """The file that `model` stands for: the shipped model by default, and a run folder's best checkpoint."""
    path = SHIPPED_MODEL if model in {None, "shipped"} else Path(str(model))
    if not path.exists():
        raise InputError(f"{path}: no such model. Give a run folder, a checkpoint or an ONNX file.")
    if path.is_dir():
        from damage_inst.training.checkpoints import checkpoint_file

        return checkpoint_file(path)
    return path


def load_model(
    model: Path | str | None = None, *, device: str = "auto", tiled: bool = False, threads: int | None = None
) -> Detector:
    """A function from a photo's pixels to its defects.

    With `tiled`, a model that would shrink the photo for one pass looks at full resolution too.
    """
    if device not in DEVICES:
        raise InputError(f"--device {device}: choose from {', '.join(DEVICES)}.")
    path = model_file(model)
    predictor: Predictor
    if path.suffix.lower() == ".onnx":
        from damage_inst.detection.onnx import OnnxPredictor

        predictor = network = OnnxPredictor(path, device, threads)
        if HEAD_KEY in network.metadata:
            with reading(path):
                predictor = LearnedPredictor(network, Head.model_validate_json(network.metadata[HEAD_KEY]))
    else:
        from damage_inst.training.predictor import TorchPredictor

        predictor = TorchPredictor.load(path, device, threads)
    if tiled and not predictor.spec.tiled:
        predictor.spec = replace(predictor.spec, tiled=True, overview=predictor.spec.size)
    return Detector(predictor)
