"""Rounding a dense model to 8 bits, which makes it about twice as fast on a CPU."""

import copy
import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from torch import Tensor, nn

from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.detection.onnx import as_input
from damage_inst.detection.spec import ModelSpec
from damage_inst.io.photos import Pixels, fitted
from damage_inst.training.modeling import Model

MID_GREY = 128
_CALIBRATION_PHOTOS = 96


class _RowShuffle(nn.PixelShuffle):
    """The same, by moves of whole rows of a cell: for bytes, ONNX Runtime does those ten times as fast."""

    def forward(self, cells: Tensor) -> Tensor:
        side, (_, channels, height, width) = self.upscale_factor, cells.shape
        rows = cells.permute(0, 2, 3, 1).reshape(height, width, channels // side, side).transpose(1, 2)
        planes = rows.reshape(height, -1, side * side * width).transpose(0, 1)
        return planes.reshape(1, -1, side * height, side * width)


def for_8_bits(model: Model) -> Model:
    """An equal model, in the form that is fastest once it is quantised."""
    model = copy.deepcopy(model)
    for module in model.modules():
        if type(module) is nn.PixelShuffle:
            module.__class__ = _RowShuffle
    return model


def calibration_photos(datasets: Sequence[Path | str], spec: ModelSpec) -> list[Pixels]:
    rng = np.random.default_rng(0)
    sets = [load_dataset(path).entries for path in datasets]
    chosen = (sets[i % len(sets)][rng.integers(len(sets[i % len(sets)]))] for i in range(_CALIBRATION_PHOTOS))
    return [fitted(entry.pixels(), spec.overview) for entry in chosen]


def quantised(graph: onnx.ModelProto, photos: Sequence[Pixels]) -> onnx.ModelProto:
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        inputs: Iterator[dict[str, NDArray]] = (
            {"pixels": as_input(np.pad(p, ((0, 512), (0, 512), (0, 0)), "reflect")[:384, :384])}
            for p in photos
        )

        def get_next(self) -> dict[str, NDArray] | None:
            return next(self.inputs, None)

    # The pixels are 8 bits already, and must not be rounded again.
    pixels = next(node.input[0] for node in graph.graph.node if node.op_type == "Conv")
    as_they_are = {pixels: [{"scale": np.array(1, np.float32), "zero_point": np.array(MID_GREY, np.uint8)}]}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        logging.disable(logging.WARNING)  # it advises, on the root logger, on steps that don't apply
        try:
            quantization.quantize_static(
                graph,
                path,
                Reader(),
                op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "Reshape", "Transpose"],
                per_channel=True,
                reduce_range=True,  # processors without VNNI overflow on full 8-bit weights
                activation_type=quantization.QuantType.QUInt8,
                extra_options={
                    "CalibMovingAverage": True,
                    "CalibMovingAverageConstant": 0.1,
                    "TensorQuantOverrides": as_they_are,
                },
            )
        finally:
            logging.disable(logging.NOTSET)
        graph = onnx.load(path)
    # A tensor's shape can be read without turning it back into floats.
    as_bytes = {
        node.output[0]: node.input[0] for node in graph.graph.node if node.op_type == "DequantizeLinear"
    }
    for node in graph.graph.node:
        if node.op_type == "Shape":
            node.input[0] = as_bytes.get(node.input[0], node.input[0])
    return graph
