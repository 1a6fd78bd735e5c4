"""Writing an ONNX graph as nested calls, with matrix products in 8 bits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skspeaker._runtime.extras import import_extra

if TYPE_CHECKING:
    from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto

type Matrix = NDArray[np.floating]

FLOAT, INT64, BOOL = 1, 7, 9  # ONNX's codes
_TINY = np.float32(1e-20)  # keeps the step of an all-zero tensor positive


def round_weights(weights: Matrix) -> tuple[NDArray[np.int8], Matrix]:
    """Integers of shape (n_inputs, n_outputs), and each column's step. `n_inputs` is even.

    A CPU without VNNI adds the products of inputs 2k and 2k + 1 in 16 bits, and clips the sum. Inputs reach 255,
    so each such pair of weights must add up to at most 128. That keeps nearly a bit more than halving every weight.
    """
    reach = np.maximum(np.abs(weights), np.abs(weights[::2] + weights[1::2]).max(axis=0)).max(axis=0)
    steps = np.maximum(reach / 127, _TINY).astype(np.float32)
    return np.round(weights / steps).astype(np.int8), steps


class Attributes(TypedDict, total=False):
    """The attributes of convolutions and batch norms that are read by name."""

    strides: list[int]
    pads: list[int]
    epsilon: float


class Layer(NamedTuple):
    """A node's constant inputs and its attributes."""

    arrays: list[Matrix]
    attributes: Attributes


class Graph:
    """``graph("Add", x, 1)`` adds a node and gives its output's name. An input that is no name is a constant."""

    def __init__(self, name: str) -> None:
        self.onnx = import_extra("onnx", "neural", "An ONNX encoder")
        self.name = name
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: ArrayLike, **attributes: object) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{self.name}{len(self._nodes)}"
        self._nodes.append(self.onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: ArrayLike) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._constants.append(self.onnx.numpy_helper.from_array(array, f"{self.name}_{len(self._constants)}"))
        return self._constants[-1].name

    def rectify_to_bytes(self, x: str) -> tuple[str, str]:
        """A ReLU in 8 bits, and its step. That comes from the tensor itself, so nothing is clipped."""
        step = self("Max", self("Div", self("ReduceMax", x, keepdims=0), 255.0), _TINY)
        return self("QuantizeLinear", x, step), step

    def affine(self, x: str, step: str, weights: Matrix, bias: Matrix, mean: Matrix | None = None) -> str:
        """``x * step @ weights + bias``. Given its input's `mean`, the bias makes up for rounded weights."""
        integers, steps = round_weights(weights)
        if mean is not None:
            bias = bias + mean @ (weights - integers * steps)
        return self("MatMulIntegerToFloat", x, integers, step, steps, "", "", bias, domain="com.microsoft")

    def tensor(self, name: str, kind: int = FLOAT, shape: Sequence[int | str] | None = None) -> ValueInfoProto:
        """The declaration of an input or output."""
        return self.onnx.helper.make_tensor_value_info(name, kind, shape)

    def finish(self, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]) -> GraphProto:
        return self.onnx.helper.make_graph(self._nodes, self.name, inputs, outputs, self._constants)

    def to_model(self, inputs: Sequence[ValueInfoProto], outputs: Sequence[ValueInfoProto]) -> bytes:
        helper = self.onnx.helper
        versions = [helper.make_opsetid("", 13), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self.finish(inputs, outputs), opset_imports=versions, ir_version=8).SerializeToString()
