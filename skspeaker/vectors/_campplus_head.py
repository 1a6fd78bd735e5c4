"""CAM++'s 2-D residual layers in 8 bits.

onnxruntime's quick convolution needs each tensor's range beforehand. Filter banks less their means vary little in
range from one recording to another, so the ranges come from a made-up input that passes through each new layer.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skspeaker.vectors._graph import BOOL, FLOAT, INT64, Graph, Layer, Matrix, round_weights

_STRETCH = 500  # frames that are taken at once, since each needs 20 kB in the first layer
_REACH = 10  # frames that these layers see to each side
_HEADROOM = 1.25  # over the made-up input's peaks


class _Bytes(NamedTuple):
    """A tensor of shape (1, frames, bands, channels), and its true values for the made-up input."""

    name: str
    probe: Matrix
    step: float
    zero: np.uint8

    @property
    def operand(self) -> tuple[str, float, np.uint8]:
        return self.name, self.step, self.zero


def _grid(probe: Matrix) -> tuple[float, np.uint8]:
    """A step and a zero. Where nothing is negative the zero is 0, and rounding to bytes is the ReLU."""
    low, high = float(probe.min(initial=0)), float(probe.max(initial=1e-6))
    return _HEADROOM * (high - low) / 255, np.uint8(round(255 * -low / (high - low)))


def _convolve_probe(probe: Matrix, layer: Layer) -> Matrix:
    weights, bias = layer.arrays
    pad = weights.shape[2] // 2
    windows = sliding_window_view(np.pad(probe, [(pad, pad), (pad, pad), (0, 0)]), weights.shape[2:], (1, 0))
    return np.tensordot(windows[:, :: layer.attributes["strides"][0]], weights, ((3, 4, 2), (2, 3, 1))) + bias


def _convolve(g: Graph, x: _Bytes, layer: Layer, *, rectify: bool) -> _Bytes:
    probe = _convolve_probe(x.probe, layer).clip(0 if rectify else -np.inf)
    weights, bias = layer.arrays
    matrix = weights.transpose(3, 2, 1, 0).reshape(-1, len(weights))
    integers, steps = round_weights(matrix)
    bias = bias + np.resize(x.probe.mean(axis=(0, 1)), len(matrix)) @ (matrix - integers * steps)
    kernels = integers.reshape(weights.T.shape).transpose(3, 2, 0, 1)
    layout = {"pads": layer.attributes["pads"], "strides": layer.attributes["strides"][::-1], "channels_last": 1}
    grid, bias = _grid(probe), np.round(bias / (x.step * steps)).astype(np.int32)
    name = g("QLinearConv", *x.operand, kernels, steps, np.int8(0), *grid, bias, domain="com.microsoft", **layout)
    return _Bytes(name, probe, *grid)


def _layers(g: Graph, banks: str, probe: Matrix, convolutions: Iterator[Layer]) -> str:
    """From (1, frames, bands) to (frames, channels * bands / 8)."""
    first = next(convolutions)  # it is small and sensitive, and stays in float32
    weights, bias = first.arrays
    name = g("Conv", g("Reshape", banks, [1, 1, -1, probe.shape[1]]), weights.swapaxes(2, 3), bias, pads=[1] * 4)
    probe = _convolve_probe(probe[..., None], first).clip(0)
    x = _Bytes(g("QuantizeLinear", g("Transpose", name, perm=[0, 2, 3, 1]), *_grid(probe)), probe, *_grid(probe))
    for halves_bands in (True, False, True, False):
        change = _convolve(g, _convolve(g, x, next(convolutions), rectify=True), next(convolutions), rectify=False)
        if halves_bands:
            x = _convolve(g, x, next(convolutions), rectify=False)
        probe = (x.probe + change.probe).clip(0)
        name = g("QLinearAdd", *x.operand, *change.operand, *_grid(probe), domain="com.microsoft")
        x = _Bytes(name, probe, *_grid(probe))
    x = _convolve(g, x, next(convolutions), rectify=True)
    return g("DequantizeLinear", g("Flatten", g("Transpose", x.name, perm=[0, 1, 3, 2]), axis=2), x.step, x.zero)


def head(g: Graph, banks: str, probe: Matrix, convolutions: Iterator[Layer]) -> str:
    """Run the layers on overlapping stretches of `banks`, which gives what one pass would."""
    loop = Graph("head")
    start = loop("Mul", loop("Unsqueeze", "turn", [0]), _STRETCH)
    margin = loop("Min", start, _REACH)
    x = loop("Slice", banks, loop("Sub", start, margin), loop("Add", start, _STRETCH + _REACH), [1])
    x = loop("Slice", _layers(loop, x, probe, convolutions), margin, loop("Add", margin, _STRETCH), [0])
    done, extended = (
        g.onnx.helper.make_tensor_sequence_value_info(name, FLOAT, None)
        for name in ("done", loop("SequenceInsert", "done", x))
    )
    body = loop.finish(
        [loop.tensor("turn", INT64, []), loop.tensor("go", BOOL, []), done],
        [loop.tensor(loop("Identity", "go"), BOOL, []), extended],
    )
    n_turns = g("Div", g("Add", g("Gather", g("Shape", banks), 1), _STRETCH - 1), _STRETCH)
    return g("ConcatFromSequence", g("Loop", n_turns, "", g("SequenceEmpty"), body=body), axis=0)
