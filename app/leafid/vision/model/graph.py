"""DINOv2 as an ONNX graph, assembled from its published weights so that torch is not needed.

The graph takes any set of patches, so that those of the backdrop can be left out, which makes it fast.
`patches` is tokens × 588 (14 × 14 × RGB, 0 to 255) and `places` numbers their cells in a grid. `down` and
`across` interpolate the trained positions to that grid.
`tokens` is blocks × (1 + tokens) × width, the class token first, each after the final layer norm. A
network that is `class_token_only` gives that token alone.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from leafid.core.arrays import Floats
from leafid.vision.model.networks import GRID, Network

HEAD_WIDTH = 64
PIXEL_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
PIXEL_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)
# Seven bits: a CPU without VNNI saturates on eight, and descriptors must agree across machines.
WEIGHT_LEVELS = 63


class _Graph:
    def __init__(self, network: Network, weights: Mapping[str, Floats], *, quantise: bool) -> None:
        self.network = network
        self.weights = weights
        self.quantise = quantise
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(
        self, kind: str, *inputs: str | np.ndarray[Any, Any], fused: bool = False, **attributes: Any
    ) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        output = f"v{len(self.nodes)}"
        domain = "com.microsoft" if fused else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def pair(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def norm(self, x: str, scale: Floats, shift: Floats) -> str:
        return self.op("LayerNormalization", x, scale, shift, epsilon=1e-6)

    def linear(self, x: str, weight: Floats, bias: Floats | None) -> str:
        shift = np.zeros(len(weight), np.float32) if bias is None else bias
        if not self.quantise:
            return self.op("Add", self.op("MatMul", x, weight.T), shift)
        step = np.abs(weight).max(axis=1) / WEIGHT_LEVELS + np.float32(1e-20)
        levels = np.rint(weight.T / step).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, levels, step, "", shift, fused=True)

    def linear_by_token(self, x: str, weight: Floats, bias: Floats) -> str:
        """Each token has the eight bits to itself, so that a few huge ones do not wipe out the rest."""
        peak = self.op("Max", self.op("ReduceMax", x, np.array([2])), np.array(1, np.float32))
        scaled = self.linear(self.op("Mul", x, self.op("Reciprocal", peak)), weight, None)
        return self.op("Add", self.op("Mul", scaled, peak), bias)

    def part(self, x: str, start: int, stop: int, *, axis: int) -> str:
        return self.op("Slice", x, np.array([start]), np.array([stop]), np.array([axis]))

    def normed_linear(self, x: str, norm: str, weight: Floats, bias: Floats) -> str:
        """Layer norm, then a linear layer.

        A few channels of a norm's scale are far larger than the rest and would use up the eight bits of the
        activations, so the square root of the scale moves into the weights and the shift into the bias.
        """
        scale, shift = self.pair(norm)
        moved = np.sqrt(np.abs(scale) / np.abs(weight).max(axis=0).clip(1e-6)).clip(1e-4)
        return self.linear(self.norm(x, scale / moved, 0 * shift), weight * moved, bias + weight @ shift)

    def residual(self, x: str, branch: str, layer: str, gain: str) -> str:
        weight, bias = self.pair(layer)
        factor = self.weights[f"{gain}.lambda1"]
        linear = self.linear_by_token if layer in self.network.spiky_layers else self.linear
        return self.op("Add", x, linear(branch, weight * factor[:, None], bias * factor))

    def projections(self, name: str) -> list[tuple[Floats, Floats]]:
        return [self.pair(f"{name}.attention.attention.{kind}") for kind in ("query", "key", "value")]

    def attention(self, x: str, name: str) -> str:
        width, heads = self.network.width, self.network.width // HEAD_WIDTH
        weight, bias = (np.concatenate(column) for column in zip(*self.projections(name), strict=True))
        packed = self.normed_linear(x, f"{name}.norm1", weight, bias)
        parts = [self.part(packed, start, start + width, axis=2) for start in range(0, 3 * width, width)]
        return self.op("Attention", *parts, q_num_heads=heads, kv_num_heads=heads)

    def class_attention(self, x: str, name: str) -> str:
        """The class token's alone. No patch is projected: the query goes back through the keys' weights."""
        width = self.network.width
        (query, query_bias), (key, _), (value, value_bias) = self.projections(name)
        key, value = (weight.reshape(-1, HEAD_WIDTH, width) for weight in (key, value))
        tokens = self.norm(x, *self.pair(f"{name}.norm1"))
        asked = self.op("Add", self.op("MatMul", self.part(tokens, 0, 1, axis=1), query.T), query_bias)
        asked = self.op("Reshape", asked, np.array([-1, 1, HEAD_WIDTH]))
        sought = self.op("Reshape", self.op("MatMul", asked, key), np.array([1, -1, width]))
        mixed = self.op(
            "Attention", sought, tokens, tokens, q_num_heads=1, kv_num_heads=1, scale=HEAD_WIDTH**-0.5
        )
        by_head = self.op(
            "MatMul", self.op("Reshape", mixed, np.array([-1, 1, width])), value.transpose(0, 2, 1)
        )
        return self.op("Add", self.op("Reshape", by_head, np.array([1, 1, width])), value_bias)

    def block(self, x: str, name: str, *, class_token_only: bool) -> str:
        if class_token_only:
            x, attended = self.part(x, 0, 1, axis=1), self.class_attention(x, name)
        else:
            attended = self.attention(x, name)
        x = self.residual(x, attended, f"{name}.attention.output.dense", f"{name}.layer_scale1")
        hidden = self.normed_linear(x, f"{name}.norm2", *self.pair(f"{name}.mlp.fc1"))
        # The quicker form is off by far less than a step of the eight bits that follow.
        hidden = self.op("Gelu", hidden, approximate="tanh" if self.quantise else "none")
        return self.residual(x, hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2")


def build_graph(network: Network, weights: Mapping[str, Floats], *, quantise: bool = True) -> bytes:
    """The serialised ONNX model, from the arrays of the published safetensors file.

    With `quantise`, linear layers have 7-bit weights and 8-bit activations.
    """
    width = network.width
    graph = _Graph(network, weights, quantise=quantise)
    kernel, bias = graph.pair("embeddings.patch_embeddings.projection")
    kernel = kernel.transpose(0, 2, 3, 1) / PIXEL_SPREAD
    bias = bias - (kernel * PIXEL_MEAN).sum(axis=(1, 2, 3))
    x = graph.op("MatMul", "patches", (kernel.reshape(width, -1) / 255).T)
    trained = weights["embeddings.position_embeddings"][0, 1:].reshape(GRID, GRID * width)
    rows = graph.op("Reshape", graph.op("MatMul", "down", trained), np.array([-1, GRID, width]))
    grid = graph.op("Reshape", graph.op("MatMul", "across", rows), np.array([-1, width]))
    x = graph.op("Add", graph.op("Add", x, bias), graph.op("Gather", grid, "places"))
    first = weights["embeddings.cls_token"][0] + weights["embeddings.position_embeddings"][0, :1]
    x = graph.op("Unsqueeze", graph.op("Concat", first, x, axis=0), np.array([0]))
    kept = []
    for number in range(1, network.blocks[-1] + 1):
        alone = network.class_token_only and number == network.blocks[-1]
        x = graph.block(x, f"encoder.layer.{number - 1}", class_token_only=alone)
        if number in network.blocks:
            kept.append(graph.norm(x, *graph.pair("layernorm")))
    graph.nodes.append(helper.make_node("Concat", kept, ["tokens"], axis=0))

    def port(name: str, *shape: int | str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            network.name,
            [
                port("patches", "n", 588),
                port("down", "rows", GRID),
                port("across", "columns", GRID),
                helper.make_tensor_value_info("places", TensorProto.INT64, ["n"]),
            ],
            [port("tokens", len(network.blocks), "m", width)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)],
        ir_version=11,
    )
    return bytes(model.SerializeToString())
