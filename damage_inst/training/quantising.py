"""Rounding a dense model to 8 bits, which makes it about twice as fast on a CPU."""

import copy
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from torch import Tensor, nn

from damage_inst.datasets.formats.coco import load_dataset
from damage_inst.detection.onnx import as_input
from damage_inst.detection.spec import ModelSpec
from damage_inst.detection.tiling import plan_views
from damage_inst.io.photos import Pixels, resized
from damage_inst.training.graphs import through_quantiser
from damage_inst.training.modeling import DenseSegmenter

MID_GREY = 128
_CALIBRATION_PHOTOS = 96
_CROP = 384


class _RowShuffle(nn.PixelShuffle):
    """The same, by moves of whole rows of a cell: for bytes, ONNX Runtime does those ten times as fast."""

    def forward(self, cells: Tensor) -> Tensor:
        side, (_, channels, height, width) = self.upscale_factor, cells.shape
        rows = cells.permute(0, 2, 3, 1).reshape(height, width, channels // side, side).transpose(1, 2)
        planes = rows.reshape(height, -1, side * side * width).transpose(0, 1)
        return planes.reshape(1, -1, side * height, side * width)


def for_8_bits(model: DenseSegmenter) -> DenseSegmenter:
    """An equal model, in the form that is fastest once it is quantised."""
    model = copy.deepcopy(model)
    for module in model.modules():
        if type(module) is nn.PixelShuffle:
            module.__class__ = _RowShuffle
    return model


def sample_photos(datasets: Sequence[Path | str], count: int, seed: int) -> Iterator[Pixels]:
    """`count` photos, from each of the datasets in turn."""
    rng = np.random.default_rng(seed)
    for entries in islice(cycle([load_dataset(path).entries for path in datasets]), count):
        yield entries[rng.integers(len(entries))].pixels()


def calibration_crops(datasets: Sequence[Path | str], spec: ModelSpec) -> list[Pixels]:
    """The middle of every view that detection takes of a sample of the photos."""
    crops = []
    for pixels in sample_photos(datasets, _CALIBRATION_PHOTOS, seed=0):
        for view in plan_views(spec, pixels.shape[1], pixels.shape[0]):
            image = resized(pixels, view.scale)
            top, left = (max(side - _CROP, 0) // 2 for side in image.shape[:2])
            middle = image[top : top + _CROP, left : left + _CROP]
            missing = [(0, _CROP - side) for side in middle.shape[:2]]
            crops.append(np.pad(middle, [*missing, (0, 0)], "reflect"))
    return crops


def quantised(graph: onnx.ModelProto, crops: Sequence[Pixels]) -> onnx.ModelProto:
    """A graph of convolutions in 8 bits, with each layer's range taken from `crops`."""
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        inputs: Iterator[dict[str, NDArray]] = ({"pixels": as_input(crop)} for crop in crops)

        def get_next(self) -> dict[str, NDArray] | None:
            return next(self.inputs, None)

    # The pixels are 8 bits already, and must not be rounded again.
    pixels = next(node.input[0] for node in graph.graph.node if node.op_type == "Conv")
    as_they_are = {pixels: [{"scale": np.array(1, np.float32), "zero_point": np.array(MID_GREY, np.uint8)}]}
    graph = through_quantiser(
        quantization.quantize_static,
        graph,
        calibration_data_reader=Reader(),
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "Reshape", "Transpose"],
        activation_type=quantization.QuantType.QUInt8,
        extra_options={
            "CalibMovingAverage": True,
            "CalibMovingAverageConstant": 0.1,
            "TensorQuantOverrides": as_they_are,
        },
    )
    # A tensor's shape can be read without turning it back into floats.
    as_bytes = {
        node.output[0]: node.input[0] for node in graph.graph.node if node.op_type == "DequantizeLinear"
    }
    for node in graph.graph.node:
        if node.op_type == "Shape":
            node.input[0] = as_bytes.get(node.input[0], node.input[0])
    return graph
