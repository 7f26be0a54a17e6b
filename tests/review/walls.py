"""Drawn walls, and a model with features that is simple enough to reason about."""

import json

import cv2
import numpy as np
import onnx
from helpers import grain
from onnx import TensorProto, helper, numpy_helper

DARK, RUSTY, PAINTED = (15, 15, 15), (200, 90, 40), (70, 120, 230)


def feature_model(path):
    """It takes whatever is dark for a crack. Its features are each cell's mean colour."""
    constants = {"colours": np.arange(3), "first": np.arange(1), "axis": np.zeros(1, np.int64)}
    constants |= {"threshold": np.float32(45), "softness": np.float32(8), "quick": np.array(False)}
    nodes = [
        helper.make_node("Cast", ["pixels"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["floats"], ["planes"], perm=[2, 0, 1]),
        helper.make_node("Gather", ["planes", "first"], ["red"]),
        helper.make_node("Sub", ["threshold", "red"], ["darkness"]),
        helper.make_node("Div", ["darkness", "softness"], ["logits"]),
        helper.make_node("Gather", ["planes", "colours"], ["rgb"]),
        helper.make_node("Unsqueeze", ["rgb", "axis"], ["batch"]),
        helper.make_node("AveragePool", ["batch"], ["pooled"], kernel_shape=[16, 16], strides=[16, 16]),
        helper.make_node("Squeeze", ["pooled", "axis"], ["features"]),
    ]
    graph = helper.make_graph(
        nodes,
        "features",
        [
            helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["height", "width", 4]),
            helper.make_tensor_value_info("quick", TensorProto.BOOL, []),
        ],
        [
            helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, "height", "width"]),
            helper.make_tensor_value_info("features", TensorProto.FLOAT, [3, "rows", "columns"]),
        ],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    spec = {"format_version": 2, "family": "dense", "classes": [{"name": "crack"}], "size": 768}
    spec |= {"tiled": True, "context": True, "rules": {"crack": {"min_score": 0.8, "min_size": 8}}}
    helper.set_model_props(model, {"damage_inst": json.dumps(spec)})
    onnx.save(model, path)
    return path


def wall(seed=0, size=(400, 300)):
    """Two cracks that the model sees, one that it doubts, a bent one that it misses, and a rust stain."""
    pixels = grain(*size, seed) // 4 + np.uint8(110)
    pixels[40:44, 40:240] = DARK
    pixels[80 : 83 + seed % 3 * 2, 40:140] = DARK
    pixels[120:123, 40:100] = 40
    cv2.polylines(pixels, [np.array([(40, 200), (100, 240), (160, 200)])], False, (70, 70, 70), 2)
    cv2.circle(pixels, (300, 200), 50, RUSTY, -1)
    return pixels
