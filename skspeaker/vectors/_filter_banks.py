"""Kaldi's log mel filter banks, as each family of speaker networks was trained on them."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from skspeaker._runtime.parallel import slices
from skspeaker.audio import Samples
from skspeaker.features import Features, Framing, power_spectrum

_PREEMPHASIS = np.float32(0.97)
_LOWEST_HZ = 20
_FLOOR = np.finfo(np.float32).eps  # Kaldi's. Quiet bands reach it, so the scale of the samples matters.


class Family(NamedTuple):
    """What tells one toolkit's networks and front end from another's."""

    input_name: str
    window: str
    full_scale: int


FAMILIES = {"3d-speaker": Family("x", "povey", 1), "wespeaker": Family("feats", "hamming", 2**15)}


def kaldi_framing(rate: int) -> Framing:
    """25 ms every 10 ms."""
    return Framing(rate, rate // 40, rate // 100)


@cache
def _mel_filters(rate: int, n_fft: int, n_bands: int) -> Features:
    """Triangles on the mel scale, of shape (n_fft // 2 + 1, n_bands)."""
    mels = np.log1p(fft.rfftfreq(n_fft, 1 / rate) / 700)
    edges, width = np.linspace(np.log1p(_LOWEST_HZ / 700), mels[-1], n_bands + 2, retstep=True)
    return np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / width).astype(np.float32)


def filter_banks(samples: Samples, rate: int, n_bands: int, family: Family) -> Features:
    """Log energies of shape (n_frames, n_bands), with no dither, less each band's mean."""
    framing = kaldi_framing(rate)
    length, n_fft = framing.length, 1 << (framing.length - 1).bit_length()
    window = np.hamming(length) if family.window == "hamming" else np.hanning(length) ** 0.85
    window = (family.full_scale * window).astype(np.float32)
    # Kaldi centres each frame and then emphasises it. Both are linear, so the signal is emphasised once instead.
    samples = np.ascontiguousarray(samples, np.float32)
    plain, emphasised = framing.frames(samples), framing.frames(samples - _PREEMPHASIS * np.roll(samples, 1))
    banks = np.empty((len(plain), n_bands), np.float32)
    padded = np.zeros((framing.block, n_fft), np.float32)
    for part in slices(len(plain), framing.block):
        block = padded[: part.stop - part.start]
        offsets = (1 - _PREEMPHASIS) * plain[part].mean(axis=1)
        np.subtract(emphasised[part], offsets[:, None], out=block[:, :length])
        block[:, 0] = (1 - _PREEMPHASIS) * plain[part, 0] - offsets  # a frame's first sample is its own predecessor
        block[:, :length] *= window
        np.matmul(power_spectrum(block), _mel_filters(rate, n_fft, n_bands), out=banks[part])
    np.log(np.maximum(banks, _FLOOR, out=banks), out=banks)
    banks -= banks.mean(axis=0, dtype=np.float64).astype(np.float32)
    return banks
