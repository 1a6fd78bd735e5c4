"""How much each 20 ms of audio sounds like speech. `examples/speech_detector` trains the weights."""

from functools import cache
from importlib import resources

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray
from scipy import fft

type Rows = NDArray[np.float32]  # one row, or one value, for each frame

RATE = 8000
HOP = 160
WINDOW = 320
_LAYERS = ((1, 1), (2, 2), (4, 4), (8, 8), (16, 0), (32, 0))  # dilation and delay, in frames
DELAY = sum(delay for _, delay in _LAYERS)  # the network answers for the frame this many before the newest

_BINS = slice(4, 144)  # 100 to 3600 Hz. Under a periodic Hann window, DC reaches only bins 0 and 1
_HERTZ = np.arange(_BINS.start, _BINS.stop) * RATE / WINDOW
_LAGS = (1, 2, 4, 8)  # in frames: a note keeps its partials in place for this long, and a voice does not
_PEAK_FRAMES = 128  # levels are relative to the loudest of these, which makes the gain irrelevant
_DEPTH = 3e-4  # whatever lies 70 dB under that peak is silence
_TINY = 1e-30


def _triangles(position: NDArray[np.floating], centres: NDArray[np.floating], width: float) -> Rows:
    """Weighted means over bins, shape (n_bins, n_centres)."""
    weights = np.maximum(1 - np.abs(position[:, None] - centres) / width, 0)
    return (weights / weights.sum(axis=0)).astype(np.float32)


_MEL = np.log((700 + _HERTZ) / 800) / np.log(4300 / 800)  # from 0 to 1
_TAPER = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_BANDS = _triangles(_MEL, np.linspace(0.02, 0.98, 22), 1 / 21)
_ZONES = _triangles(_MEL, np.linspace(0.1, 0.85, 4), 0.25)
_COARSE = _triangles(_HERTZ, np.linspace(100, 3600, 15), 250)
_SPREAD = _triangles(np.linspace(100, 3600, 15), _HERTZ, 250)
_PITCHES = np.geomspace(70, 560, 96).reshape(8, 12).T.ravel()  # ordered so that `max` runs over whole rows
_COMBS = (np.cos(2 * np.pi * _HERTZ[:, None] / _PITCHES) * np.exp(-_HERTZ[:, None] / 900) / 12).astype(np.float32)


def trailing_max(values: np.ndarray, width: int) -> np.ndarray:
    """The maximum of each run of `width` values, found by doubling the run."""
    span = 1
    while span < width:
        step = min(span, width - span)
        values, span = np.maximum(values[step:], values[:-step]), span + step
    return values


class History:
    """Puts the last rows that it saw in front of the next ones, so that blocks join seamlessly."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows

    def __call__(self, new: np.ndarray) -> np.ndarray:
        joined = np.concatenate([self.rows, new])
        self.rows = joined[len(new) :]
        return joined


class Cues:
    """The network's input: spectral shape, level, harmonicity, and how the partials move."""

    def __init__(self) -> None:
        self._samples = History(np.zeros(WINDOW - HOP, np.float32))
        self._levels = History(np.zeros(_PEAK_FRAMES - 1, np.float32))
        self._ripples = History(np.zeros((max(_LAGS), len(_HERTZ)), np.float32))

    def __call__(self, samples: Rows) -> Rows:
        """From `n * HOP` samples to shape (n, 60). Each frame ends where its hop ends."""
        n = len(samples) // HOP
        frames = as_strided(self._samples(samples), (n, WINDOW), (4 * HOP, 4))
        spectrum = np.abs(fft.rfft(frames * _TAPER))[:, _BINS]
        bands = spectrum @ _BANDS
        levels = self._levels(bands.mean(axis=1))
        floor = _DEPTH * trailing_max(levels, _PEAK_FRAMES)[:, None] + _TINY
        level, before = levels[-n:, None] + floor, levels[-n - 1 : -1, None] + floor
        ratios = np.concatenate([(bands + floor) / level, level / floor, level / before], axis=1)

        ripple = spectrum + floor  # the spectrum without its envelope: the partials
        ripple /= ripple @ _COARSE @ _SPREAD
        ripple -= 1
        past = self._ripples(ripple)
        slope = np.zeros_like(ripple)
        slope[:, 1:-1] = ripple[:, 2:] - ripple[:, :-2]
        strength = (ripple * ripple) @ _ZONES
        likeness = [(ripple * past[-n - lag : -lag]) @ _ZONES for lag in _LAGS]
        glide = [(slope * past[-n - lag : -lag]) @ _ZONES for lag in _LAGS[:2]]
        harmonicity = (_COMBS.T @ ripple.T).reshape(12, 8, n).max(axis=0).T
        motion = np.concatenate(likeness + glide, axis=1) / np.tile(strength + 0.05, 6)
        return np.concatenate([np.log(ratios), np.sqrt(strength), np.tanh(motion / 2), harmonicity], axis=1)


@cache
def _weights() -> dict[str, Rows]:
    with resources.files(__package__).joinpath("speech_detector.npz").open("rb") as file, np.load(file) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


class Network:
    """Residual dilated convolutions over the cues. It starts as if digital silence had gone before."""

    def __init__(self) -> None:
        self._cues = Cues()
        self._pasts = [
            History(rest[None].repeat(2 * dilation, axis=0))
            for rest, (dilation, _) in zip(_weights()["at_rest"], _LAYERS, strict=True)
        ]

    def __call__(self, samples: Rows) -> Rows:
        """From `n * HOP` samples to `n` log-odds of speech, which lag by `DELAY` frames."""
        weights = _weights()
        state = np.maximum(self._cues(samples) @ weights["first"] + weights["first_bias"], 0)
        n = len(state)
        for past, taps, bias, (dilation, delay) in zip(
            self._pasts, weights["taps"], weights["biases"], _LAYERS, strict=True
        ):
            rows = past(state)
            state = state @ taps[2]
            state += rows[dilation : dilation + n] @ taps[1]
            state += rows[:n] @ taps[0]
            state += bias
            np.maximum(state, 0, out=state)
            state += rows[2 * dilation - delay :][:n]
        return state @ weights["last"] + weights["last_bias"]
