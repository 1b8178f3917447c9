"""Rewriting an exported graph so that onnxruntime runs it faster. Weights keep their names."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from exporters.precision import is_reduced
from exporters.quiet import quietly
from models.architectures import INPUT_NAME
from models.common.arrays import Array, Floats

SCALE = "__scale"
"""After a weight's name: what its stored integers are to be multiplied by."""
_BETWEEN_LAYERS = ("Relu", "Add", "MaxPool", "Resize")


def _normalised_convolutions(
    graph: onnx.GraphProto,
) -> Iterator[tuple[onnx.NodeProto, onnx.NodeProto, float]]:
    """Each convolution with no bias, the batch normalisation after it, and its epsilon."""
    makers = {name: node for node in graph.node for name in node.output}
    stored = {tensor.name for tensor in graph.initializer}
    for norm in graph.node:
        if norm.op_type == "BatchNormalization":
            conv = makers[norm.input[0]]
            if conv.op_type == "Conv" and stored.isdisjoint(conv.input[2:]):
                yield conv, norm, next((a.f for a in norm.attribute if a.name == "epsilon"), 1e-5)


def _absorb(conv: onnx.NodeProto, norm: onnx.NodeProto, weight: str, bias: str) -> None:
    conv.input[1:] = [weight, bias]
    conv.output[0], norm.output[0] = norm.output[0], f"{norm.output[0]}__unused"


def _keep_needed(graph: onnx.GraphProto, first: Sequence[onnx.NodeProto] = ()) -> None:
    needed = {output.name for output in graph.output}
    kept = []
    for node in reversed([*first, *graph.node]):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    graph.ClearField("node")
    graph.node.extend(reversed(kept))


def fold_normalisation(graph: onnx.GraphProto) -> None:
    """Merge each batch normalisation into its convolution, with nodes that run once at load."""
    # onnxruntime would do so itself, but not for weights that several passes share.
    nodes: dict[str, onnx.NodeProto] = {}
    for conv, norm, epsilon in list(_normalised_convolutions(graph)):
        weight = conv.input[1]
        gain, shift, mean, variance = norm.input[1:]
        steps: list[tuple[str, str, list[str], dict[str, Any]]] = [
            ("epsilon", "Constant", [], {"value_float": epsilon}),
            ("axes", "Constant", [], {"value_ints": [1, 2, 3]}),
            ("variance", "Add", [variance, "__epsilon"], {}),
            ("deviation", "Sqrt", ["__variance"], {}),
            ("factor", "Div", [gain, "__deviation"], {}),
            ("factors", "Unsqueeze", ["__factor", "__axes"], {}),
            ("folded", "Mul", [weight, "__factors"], {}),
            ("moved", "Mul", [mean, "__factor"], {}),
            ("bias", "Sub", [shift, "__moved"], {}),
        ]
        for name, operator, inputs, attributes in steps:
            inputs = [gain + given if given.startswith("__") else given for given in inputs]
            nodes[f"{gain}__{name}"] = helper.make_node(
                operator, inputs, [f"{gain}__{name}"], **attributes
            )
        _absorb(conv, norm, f"{gain}__folded", f"{gain}__bias")
    _keep_needed(graph, list(nodes.values()))


def with_integer_layers(model: onnx.ModelProto, batches: Sequence[Floats]) -> onnx.ModelProto:
    """Make the convolutions compute in 8 bits, over the ranges that `batches` give their inputs."""
    from onnxruntime import quantization

    graph = model.graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    arrays = {name: numpy_helper.to_array(tensor) for name, tensor in tensors.items()}
    factors: dict[str, Array] = {}
    for number, (conv, norm, epsilon) in enumerate(list(_normalised_convolutions(graph))):
        name = conv.input[1]
        gain, shift, mean, variance = (arrays[given] for given in norm.input[1:])
        factor = gain / np.sqrt(variance + np.float32(epsilon))
        factors[name] = factor[:, None, None, None]
        tensors[name].CopyFrom(numpy_helper.from_array(arrays[name] * factors[name], name))
        # One for each use, since a bias is quantised by its input's scale.
        graph.initializer.append(numpy_helper.from_array(shift - mean * factor, f"bias_{number}"))
        _absorb(conv, norm, name, f"bias_{number}")
    _keep_needed(graph)
    # Left out until the end, or the calibration would warn of each one.
    used = {name for node in graph.node for name in node.input}
    for tensor in [tensor for tensor in graph.initializer if tensor.name not in used]:
        graph.initializer.remove(tensor)

    layers = []
    made: set[str] = set()
    for node in graph.node:
        is_layer = node.op_type == "Conv" and is_reduced(node.input[1], arrays[node.input[1]].shape)
        if is_layer or (node.op_type in _BETWEEN_LAYERS and node.input[0] in made):
            layers.append(node.name)
            made.update(node.output)

    class Reader(quantization.CalibrationDataReader):  # type: ignore[misc]
        feeds = iter([{INPUT_NAME: batch} for batch in batches])

        def get_next(self) -> dict[str, Floats] | None:
            return next(self.feeds, None)

    with quietly(), tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "integer.onnx")
        onnx.save(model, source)
        quantization.quantize_static(
            source,
            target,
            Reader(),
            nodes_to_quantize=layers,
            per_channel=True,
            reduce_range=True,  # weights of 7 bits, or sums overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
        )
        quantised = onnx.load(target)
    _restore_names(quantised.graph, factors, arrays)
    return quantised


def _restore_names(
    graph: onnx.GraphProto, factors: dict[str, Array], arrays: dict[str, Array]
) -> None:
    """So that the PyTorch network can be rebuilt, the file keeps what the folding used up."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    for name, factor in factors.items():
        tensors[f"{name}_quantized"].name = name
        scale = numpy_helper.to_array(tensors[f"{name}_scale"]).reshape(factor.shape)
        graph.initializer.append(
            numpy_helper.from_array(scale / np.where(factor, factor, 1), name + SCALE)
        )
    renamed = {f"{name}_quantized": name for name in factors}
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
    lost = arrays.keys() - {tensor.name for tensor in graph.initializer}
    graph.initializer.extend(numpy_helper.from_array(arrays[name], name) for name in sorted(lost))
