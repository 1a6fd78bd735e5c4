"""Running ONNX speaker networks that take filter banks."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import override

import numpy as np
from numpy.typing import NDArray

from skspeaker._runtime.blas import one_blas_thread
from skspeaker._runtime.extras import import_extra
from skspeaker._runtime.forks import in_forked_child
from skspeaker.audio import Samples
from skspeaker.features import Features
from skspeaker.vectors._encoder import Encoder
from skspeaker.vectors._filter_banks import FAMILIES, filter_banks
from skspeaker.vectors._onnx_file import check_whole, unusable

_DEFAULT_BANDS = 80
# Working memory in MB for each second of audio, as measured on CAM++, and for all threads together
_MEGABYTES = {"int8": 1.0, "float32": 3.0}
_MAX_MEGABYTES = 500


class Network:
    """A loaded model. It may be run from several threads, which is how cores are used."""

    def __init__(self, model: bytes) -> None:
        onnxruntime = import_extra("onnxruntime", "neural", "An ONNX encoder")
        check_whole(model)
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every length that it has seen
        options.log_severity_level = 4  # errors are raised, and need not be printed as well
        try:
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors derive from Exception directly
            raise unusable(error) from error
        shapes = [entry.shape for entry in self._session.get_inputs()]
        if len(shapes) != 1 or len(shapes[0]) != 3:
            raise ValueError(
                f"The encoder's inputs have shapes {shapes}, but one of (batch, frames, bands) is needed. "
                "For another kind of model, pass a callable."
            )
        self.n_bands: int = shapes[0][2] if isinstance(shapes[0][2], int) else _DEFAULT_BANDS
        self.input_name: str = self._session.get_inputs()[0].name
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._outputs = [self._session.get_outputs()[0].name]

    def __call__(self, banks: Features) -> NDArray[np.floating]:
        """The vector for filter banks of shape (n_frames, n_bands)."""
        return np.ravel(self._session.run(self._outputs, {self.input_name: banks[None]})[0])


_recent_networks = lru_cache(maxsize=4)(Network)
_loading = threading.Lock()


def load_network(model: bytes) -> Network:
    """One session for each model, though many threads ask at once."""
    with _loading:
        return _recent_networks(model)


class _Budget:
    """Makes threads take turns with long audio, so that memory does not grow with their number."""

    def __init__(self, limit: int) -> None:
        self._limit = self._free = limit
        self._changed = threading.Condition()

    @contextmanager
    def spending(self, amount: int) -> Iterator[None]:
        amount = min(amount, self._limit)
        with self._changed:
            self._changed.wait_for(lambda: amount <= self._free)
            self._free -= amount
        try:
            yield
        finally:
            with self._changed:
                self._free += amount
                self._changed.notify_all()


_memory = _Budget(_MAX_MEGABYTES)


def _forget_other_threads() -> None:
    global _loading, _memory
    _loading, _memory = threading.Lock(), _Budget(_MAX_MEGABYTES)


in_forked_child(_forget_other_threads)


@dataclass(frozen=True)
class OnnxEncoder(Encoder):
    """A network behind its family's front end. It holds bytes and no session, so it can be pickled."""

    model: bytes = field(repr=False)
    family: str
    precision: str

    @override
    def _encode_one(self, samples: Samples) -> NDArray[np.float32]:
        network = load_network(self.model)
        with _memory.spending(round(_MEGABYTES[self.precision] * len(samples) / self.rate)), one_blas_thread():
            return network(filter_banks(samples, self.rate, network.n_bands, FAMILIES[self.family]))
