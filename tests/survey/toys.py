"""Photos and models so simple that a test knows exactly what will be found."""

import json

import numpy as np
import onnx
from helpers import grain, rows, save
from onnx import TensorProto, helper, numpy_helper

CHANNELS = {"crack": 0, "spalling": 1, "rebar": 2}  # a class is where its colour channel is dark
CORE, HALO, FAINT = 10, 50, 80  # how dark; a model sees what is under its threshold


def toy_model(path, threshold=30):
    """An ONNX file in format version 1. At 30 it sees cores, at 60 halos too, and at 90 faint marks too."""
    constants = {
        "channels": np.arange(3),
        "threshold": np.array(threshold, np.float32),
    }
    nodes = [
        helper.make_node("Cast", ["pixels"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Transpose", ["floats"], ["planes"], perm=[2, 0, 1]),
        helper.make_node("Gather", ["planes", "channels"], ["colours"]),
        helper.make_node("Sub", ["threshold", "colours"], ["logits"]),
    ]
    graph = helper.make_graph(
        nodes,
        "toy",
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["height", "width", 4])],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [3, "height", "width"])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    classes = [{"name": name} for name in CHANNELS]
    spec = {
        "format_version": 1,
        "family": "dense",
        "classes": classes,
        "size": 256,
        "tiled": True,
        "rules": {},
    }
    helper.set_model_props(model, {"damage_inst": json.dumps(spec)})
    onnx.save(model, path)
    return path


def mark(pixels, name, x, y, width, height, level=CORE):
    """Paint damage. A core has a halo of one pixel, so that two models outline it differently."""
    if level == CORE:
        pixels[y - 1 : y + height + 1, x - 1 : x + width + 1, CHANNELS[name]] = HALO
    pixels[y : y + height, x : x + width, CHANNELS[name]] = level


def toy_photo(path, seed=0):
    """A crack, a spall and a bar, and a faint crack, in places that `seed` shifts a little."""
    pixels, shift = grain(160, 128, seed), seed % 7
    mark(pixels, "crack", 10 + shift, 10, 90, 4)
    mark(pixels, "spalling", 20 + shift, 40, 30, 24)
    mark(pixels, "rebar", 90 + shift, 40, 6, 50)
    mark(pixels, "crack", 10 + shift, 110, 60, 4, FAINT)
    return save(path, pixels)


def ids(out, photo=None, cls=None):
    """Those in defects.csv."""
    return [r["id"] for r in rows(out) if photo in (None, r["photo"]) and cls in (None, r["class"])]


def edit_labelme(path, remove=(), add=()):
    """As a person would: delete the shapes of the classes `remove`, and `add` (class, corner, corner)."""
    document = json.loads(path.read_text())
    document["shapes"] = [shape for shape in document["shapes"] if shape["label"] not in remove]
    document["shapes"] += [{"label": n, "shape_type": "rectangle", "points": [a, b]} for n, a, b in add]
    path.write_text(json.dumps(document, indent=2))
