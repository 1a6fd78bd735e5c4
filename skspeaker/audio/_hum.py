"""Removal of steady tones, such as mains hum."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from skspeaker._runtime.parallel import slices
from skspeaker.audio._blocks import BLOCK_VALUES, Samples, skipping
from skspeaker.audio._detected import Regions, silent_outside, widened

_STRETCH_SECONDS = 8  # long enough that a steady line stands far above speech, short enough for mains drift
_MIN_SECONDS = 1  # in less, the harmonics of one vowel look like steady lines
_NEAR_SECONDS = 0.4
_MAX_PASSES = 3
_STEPS_PER_SECOND = 50  # of the loudness envelope
_BAND_HERTZ = 20  # each band has a median, and at most one line
_LINE_RATIO = 20  # a line's power over that median; a bin of noise passes it with probability 2^-20
_MEMORY_SECONDS = 0.7  # the deviation of the Gaussian over which a line's amplitude and phase are averaged


def _pause_weights(steps: Samples) -> tuple[Samples, float]:
    """About the inverse of each step's power, or 0 in digital silence; and the power of a pause."""
    power = np.vecdot(steps, steps)
    sounding = np.sort(power[power > 0])
    floor = sounding[len(sounding) // 7]
    return (power > 0) * floor / (maximum_filter1d(power, 3) + floor), floor


def _lines(power: Samples, width: int) -> NDArray[np.float64]:
    """The positions of narrow peaks, in bins and fractions of a bin."""
    bands = power[: len(power) // width * width].reshape(-1, width)
    peaks = bands.argmax(axis=1) + width * np.arange(len(bands))
    under = np.count_nonzero(bands < power[peaks, None] / _LINE_RATIO, axis=1)  # quicker than sorting for the median
    peaks = peaks[under > width // 2]
    around = power[np.clip(peaks[:, None] + np.arange(-width // 2, width // 2 + 1), 0, len(power) - 1)]
    peaks = peaks[(power[peaks] >= around.max(axis=1)) & (peaks > width // 2) & (peaks < len(power) - width)]
    left, top, right = (np.log(power[peaks + side] + 1e-30, dtype=float) for side in (-1, 0, 1))
    return peaks + (left - right) / (2 * (left - 2 * top + right) - 1e-9)


def _tones(
    spectrum: NDArray[np.complex64], weights: Samples, lines: NDArray[np.float64], step: int, rate: int
) -> Samples:
    """The tones at `lines`, from the spectrum of the weighted signal, with one step to a row.

    A notch would take speech with it, and ring through the pauses. So each tone is measured where speech is
    absent: band-pass the weighted signal, and divide by the weights low-passed with the same kernel.
    """
    spread = len(weights) * step / rate / (2 * np.pi * _MEMORY_SECONDS)  # the kernel's deviation in bins
    bins = lines.round().astype(int)[:, None] + np.arange(-int(4 * spread) - 1, int(4 * spread) + 2)
    passed = np.zeros_like(spectrum)
    passed[bins] = spectrum[bins] * np.exp(-0.5 * ((bins - lines[:, None]) / spread) ** 2)
    coverage = gaussian_filter1d(weights, _MEMORY_SECONDS * rate / step, mode="wrap")
    return fft.irfft(passed, len(weights) * step).reshape(-1, step) * ((weights > 0) / (coverage + 1e-3))[:, None]


def without_lines(samples: Samples, rate: int) -> Samples:
    """Subtract the steady tones of one stretch."""
    if len(samples) < _MIN_SECONDS * rate or not np.vecdot(samples, samples) > 1e-20:
        return samples
    step = rate // _STEPS_PER_SECOND
    # The padding keeps the two ends of the circular convolution apart.
    steps = np.zeros((fft.next_fast_len(len(samples) // step + _STEPS_PER_SECOND, real=True), step), np.float32)
    steps.ravel()[: len(samples)] = samples
    lines, floor = np.empty(0), np.inf
    for _ in range(_MAX_PASSES):
        previous, (weights, floor) = floor, _pause_weights(steps)
        # Loud hum hides the pauses. If taking it out made them much quieter, they now give a better estimate.
        if floor > previous / 2:
            break
        spectrum = fft.rfft((steps * weights[:, None]).ravel())
        found = _lines(np.abs(spectrum) ** 2, round(_BAND_HERTZ * steps.size / rate))
        lines = np.concatenate([found, lines])
        if not len(lines):
            break
        steps -= _tones(spectrum, weights, lines, step, rate)
    return steps.ravel()[: len(samples)]


def remove_hum(blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    """Clean a stream in stretches whose edges do not depend on the sizes of its blocks."""
    length = _STRETCH_SECONDS * rate
    pending = np.empty(0, np.float32)
    for block in blocks:
        pending = np.concatenate([pending, block])
        while len(pending) >= 1.5 * length:
            yield without_lines(pending[:length], rate)
            pending = pending[length:]
    yield without_lines(pending, rate)


def remove_hum_near(speech: Regions, blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    """Silence what is far from the speech, and clean the rest: the notes of hold music would be taken for hum."""
    near = widened(speech, _NEAR_SECONDS)
    # The stretches begin with the speech, so that it is cleaned alike whatever came before it.
    lead = round(near[0, 0] * rate)
    yield from (np.zeros(part.stop - part.start, np.float32) for part in slices(lead, BLOCK_VALUES))
    yield from remove_hum(skipping(silent_outside(near, blocks, rate), lead), rate)
