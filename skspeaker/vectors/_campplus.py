"""CAM++ (Wang and others, Interspeech 2023), rebuilt from an export's weights to run in 8 bits.

Only the order of the convolutions and batch norms is read, since exporters differ in all that lies between them.
The caller checks the result against the export.
"""

from typing import TYPE_CHECKING, cast

import numpy as np
from scipy.special import ndtr

from skspeaker._runtime.extras import import_extra
from skspeaker.vectors._campplus_head import head
from skspeaker.vectors._graph import FLOAT, Attributes, Graph, Layer, Matrix

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto

_LAYER_COUNTS = {"Conv": 225, "BatchNormalization": 56}
_BLOCKS = ((12, 1), (24, 2), (16, 2))  # layers and dilation
_SEGMENT = 100  # frames that share a context


def read_layers(model: ModelProto) -> tuple[list[Layer], list[Layer]] | None:
    """The convolutions and the batch norms, or None if this is another network."""
    onnx = import_extra("onnx", "neural", "An ONNX encoder")
    nodes = {kind: [node for node in model.graph.node if node.op_type == kind] for kind in _LAYER_COUNTS}
    if {kind: len(found) for kind, found in nodes.items()} != _LAYER_COUNTS:
        return None
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "Constant":
            tensors[node.output[0]] = node.attribute[0].t
        elif node.op_type == "Identity" and node.input[0] in tensors:
            tensors[node.output[0]] = tensors[node.input[0]]

    def layer(node: NodeProto) -> Layer:
        arrays = [onnx.numpy_helper.to_array(tensors[name]) for name in node.input[1:]]
        if len(arrays) == 1:  # a convolution without a bias
            arrays.append(np.zeros(len(arrays[0]), np.float32))
        attributes = {entry.name: onnx.helper.get_attribute_value(entry) for entry in node.attribute}
        return Layer(arrays, cast(Attributes, attributes))

    return list(map(layer, nodes["Conv"])), list(map(layer, nodes["BatchNormalization"]))


def _as_matrix(layer: Layer) -> tuple[Matrix, Matrix]:
    """A 1-D convolution's weights, of shape (n_taps * n_inputs, n_outputs), and its bias."""
    weights, bias = layer.arrays
    return np.ascontiguousarray(weights.T).reshape(-1, len(weights)), bias


def _rectified_mean(norm: Layer) -> Matrix:
    """The mean of a ReLU of a batch norm's output, taken to be normal with the learned scale and shift."""
    spread, shift = np.abs(norm.arrays[0]).astype(float) + 1e-12, norm.arrays[1]
    return shift * ndtr(shift / spread) + spread * np.exp(-0.5 * (shift / spread) ** 2) / np.sqrt(2 * np.pi)


def rebuild(layers: tuple[list[Layer], list[Layer]], probe: Matrix) -> bytes:
    """A model from (1, frames, bands) to (1, dimension). Frames are rows, so each convolution is one product.

    `probe` is made-up filter banks, of shape (frames, bands).
    """
    convolutions, norms = map(iter, layers)
    g = Graph("campplus")

    def normalize(x: str, norm: Layer) -> str:
        return g("BatchNormalization", x, *norm.arrays, epsilon=norm.attributes.get("epsilon", 1e-5))

    def bottleneck(x: str) -> str:
        norm = next(norms)
        return g.affine(*g.rectify_to_bytes(normalize(x, norm)), *_as_matrix(next(convolutions)), _rectified_mean(norm))

    def dense(x: str) -> str:
        return g("Gemm", x, *_as_matrix(next(convolutions)))

    x = g("Unsqueeze", g("Transpose", head(g, "banks", probe, convolutions), perm=[1, 0]), [0])
    first = next(convolutions)  # in 8 bits, this one layer would double the error of those after it
    x = g("Relu", g("Conv", x, *first.arrays, **first.attributes))
    x = g("Transpose", g("Squeeze", x, [0]), perm=[1, 0])
    n_frames = g("Gather", g("Shape", x), 0)
    frames, length = g("Range", 0, n_frames, 1), g("Cast", n_frames, to=FLOAT)
    # A context is a segment's mean plus the whole mean. The export gates each frame; once for each segment is enough.
    segment_of = g("Div", frames, _SEGMENT)
    segments = g("Unsqueeze", g("Range", 0, g("Div", g("Add", n_frames, _SEGMENT - 1), _SEGMENT), 1), [1])
    members = g("Cast", g("Equal", segments, segment_of), to=FLOAT)
    to_context = g("Add", g("Div", members, g("ReduceSum", members, [1])), g("Reciprocal", length))
    for n_layers, dilation in _BLOCKS:
        taps = g("Add", g("Unsqueeze", frames, [1]), dilation * np.arange(3))
        for _ in range(n_layers):
            hidden = g("Relu", bottleneck(x))
            values, step = g.rectify_to_bytes(hidden)
            windows = g("Flatten", g("Gather", g("Pad", values, [dilation, 0, dilation, 0]), taps))
            local = g.affine(windows, step, *_as_matrix(next(convolutions)))
            gates = g("Sigmoid", dense(g("Relu", dense(g("MatMul", to_context, hidden)))))
            x = g("Concat", x, g("Mul", local, g("Gather", gates, segment_of)), axis=1)
        x = bottleneck(x)
    x = g("Relu", x)
    mean = g("ReduceMean", x, axes=[0])
    centred = g("Sub", x, mean)
    variance = g("Div", g("ReduceSum", g("Mul", centred, centred), [0]), g("Sub", length, 1.0))
    vector = normalize(dense(g("Concat", mean, g("Sqrt", variance), axis=1)), next(norms))
    return g.to_model([g.tensor("banks", FLOAT, [1, "frames", probe.shape[1]])], [g.tensor(vector)])
