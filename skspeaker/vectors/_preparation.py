"""From a user's ONNX model to the one that is run and saved, and what can be learned about it."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from skspeaker._runtime.blas import one_blas_thread
from skspeaker.features import Features
from skspeaker.vectors._campplus import read_layers, rebuild
from skspeaker.vectors._filter_banks import FAMILIES
from skspeaker.vectors._onnx import Network, load_network
from skspeaker.vectors._onnx_file import parse

_PROBE_FRAMES = 300
# Frames and bands over which noise is smoothed, and its deviation: grain, syllables, formants and harmonics
_PROBE_PARTS = ((0, 0, 1), (4, 40, 3), (3, 4, 2), (4, 0.7, 1.5))
_MAX_ERROR = 0.1  # of an 8-bit copy's vector, relative to the original's: a cosine of 0.995


class Prepared(NamedTuple):
    """`family` and `rate` are what the file says, if it does."""

    model: bytes
    precision: str
    dimension: int
    min_frames: int
    family: str | None
    rate: int | None


def made_up_banks(n_bands: int) -> Features:
    """Noise with the spread and smoothness of speech's filter banks. `RandomState` never changes its numbers."""
    random = np.random.RandomState(0)
    banks = np.zeros((_PROBE_FRAMES, n_bands), np.float32)
    for frames, bands, deviation in _PROBE_PARTS:
        noise = ndimage.gaussian_filter(random.normal(size=banks.shape), (frames, bands))
        banks += deviation * noise / noise.std()
    return banks - banks.mean(axis=0)


def _family(network: Network) -> str | None:
    if stated := network.metadata.get("framework"):
        return stated.lower() if stated.lower() in FAMILIES else None
    return next((name for name, family in FAMILIES.items() if family.input_name == network.input_name), None)


def _gives_vector(network: Network, banks: Features) -> bool:
    try:
        return bool(np.isfinite(network(banks)).all())
    except Exception:  # onnxruntime's errors derive from Exception directly
        return False


def _eight_bit_copy(model: bytes, probe: Features, expected: Features) -> bytes | None:
    """None unless the network is CAM++, and the copy's vector agrees with the original's."""
    try:
        layers = read_layers(parse(model))
        if layers is None:
            return None
        with one_blas_thread():
            copy = rebuild(layers, probe)
        vector = load_network(copy)(probe)
        return copy if np.linalg.norm(vector - expected) < _MAX_ERROR * np.linalg.norm(expected) else None
    except Exception:  # a network that only resembles CAM++ can fail at any step, and is then run as it is
        return None


@lru_cache(maxsize=2)  # a search fits a clone for every fold
def prepare(model: bytes, *, exact: bool) -> Prepared:
    """Try a model on a made-up input and, unless `exact`, make a quicker copy of it if that is possible."""
    original = Network(model)
    probe = made_up_banks(original.n_bands)
    if not _gives_vector(original, probe):
        raise ValueError(
            f"The encoder gave no vector for float32 filter banks of shape {(1, *probe.shape)}. It must take any "
            "number of frames. For another kind of model, pass a callable."
        )
    vector = original(probe)
    min_frames = bisect_left(range(len(probe)), True, lo=1, key=lambda n: _gives_vector(original, probe[:n]))
    copy = None if exact else _eight_bit_copy(model, probe, vector)
    rate = original.metadata.get("sample_rate", "")
    precision, stated_rate = "int8" if copy else "float32", int(rate) if rate.isdecimal() else None
    return Prepared(copy or model, precision, len(vector), min_frames, _family(original), stated_rate)
