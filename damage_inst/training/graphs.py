"""PyTorch modules as ONNX graphs."""

import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, compose, helper
from torch import Tensor, nn

OPSET = 17


def trace(
    module: nn.Module,
    example: Tensor,
    input_name: str,
    output_names: Sequence[str],
    free_axes: Mapping[str, Mapping[int, str]],
) -> onnx.ModelProto:
    """The graph of what `module` does to `example`. `free_axes` names those that may have any length."""
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # the tracer doubts every `if`; the result is checked instead
        # Detectron2 is written for the tracer, and `torch.export` can't follow its data-dependent shapes.
        torch.onnx.export(
            module.eval(),
            (example,),
            file,  # type: ignore[arg-type]  # the tracer takes a buffer too
            input_names=[input_name],
            output_names=list(output_names),
            dynamic_axes=free_axes,
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def through_quantiser(
    quantise: Callable[..., None], graph: onnx.ModelProto, **options: object
) -> onnx.ModelProto:
    """Apply one of ONNX Runtime's quantisers, which only write to files."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        logging.disable(logging.WARNING)  # it advises, on the root logger, on steps that don't apply
        try:
            # Processors without VNNI overflow on full 8-bit weights, hence the reduced range.
            quantise(graph, path, per_channel=True, reduce_range=True, **options)
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(path)


def round_matrices(graph: onnx.ModelProto) -> onnx.ModelProto:
    """A transformer's linear layers in 8 bits. They find their inputs' range as they run."""
    from onnxruntime.quantization import quantize_dynamic

    # A frozen network's weights are traced as constants, and the quantiser only takes initialisers.
    factors = {node.input[1] for node in graph.graph.node if node.op_type == "MatMul"}
    for node in [n for n in graph.graph.node if n.op_type == "Constant" and n.output[0] in factors]:
        node.attribute[0].t.name = node.output[0]
        graph.graph.initializer.append(node.attribute[0].t)
        graph.graph.node.remove(node)
    return through_quantiser(quantize_dynamic, graph, op_types_to_quantize=["MatMul"])


def either_graph(switch: str, if_true: onnx.ModelProto, otherwise: onnx.ModelProto) -> onnx.ModelProto:
    """One graph that runs either of two on the same input, as the optional boolean input `switch` says.

    The outputs are those of `otherwise`. Any that `if_true` lacks are empty when it runs.
    """
    branches = {
        name: compose.add_prefix_graph(model.graph, f"{name}/", rename_inputs=False)
        for name, model in (("then_branch", if_true), ("else_branch", otherwise))
    }
    for branch in branches.values():
        del branch.input[:]  # a branch takes its input from the graph around it
        for missing in otherwise.graph.output[len(branch.output) :]:
            name, rank = f"no_{missing.name}", len(missing.type.tensor_type.shape.dim)
            empty = helper.make_tensor(name, TensorProto.FLOAT, [0] * rank, [])
            branch.node.append(helper.make_node("Constant", [], [name], value=empty))
            branch.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
    outputs = [helper.make_tensor_value_info(o.name, TensorProto.FLOAT, None) for o in otherwise.graph.output]
    graph = helper.make_graph(
        [helper.make_node("If", [switch], [output.name for output in outputs], **branches)],
        "either",
        [*otherwise.graph.input, helper.make_tensor_value_info(switch, TensorProto.BOOL, [])],
        outputs,
        [helper.make_tensor(switch, TensorProto.BOOL, [], [False])],  # its default
    )
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=otherwise.ir_version
    )
