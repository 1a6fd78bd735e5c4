"""What a recording sounds like, apart from who speaks: how much speech it holds, and through what room and line."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from skspeaker.audio import Detected, Regions, Samples, native_rate, stream_audio, within
from skspeaker.features._framing import DIGITAL_SILENCE, POWER_FLOOR, Framing, analyze, power_spectrum
from skspeaker.features._front_end import MAX_LEARNED_RATE
from skspeaker.features._long import Features, column_groups

_EDGES = np.array(
    [60, 180, 340, 560, 850, 1200, 1650, 2200, 2800, 3400, 4200, 5000, 5800, 6600, 7400]
)  # of bands, in Hz
EMPTY_BAND_DB = -70  # a band this far under the loudest is empty, whatever rounding left in it
_TELEPHONE_HERTZ = 4200
_STRIDE = 2  # frames overlap by half, so every second one covers the signal
_CREST_WEIGHT = 4  # it varies a quarter as much as a band's level does


class Sound(NamedTuple):
    """Seconds in all and without digital silence; where the speech is; and the `profile` of the line under that speech.

    The profile holds each band's loud level, then its quiet level, in dB under the loudest band; then a typical
    frame's peak-to-RMS ratio, which clipping lowers.
    """

    seconds: float
    sounding: float
    regions: Regions
    profile: Features


def narrowness(profile: Features) -> float:
    """How much of the band above a telephone's is missing, from 0 to 1: it is faint, and does not move with speech."""
    loud, quiet = profile[:-1].reshape(2, -1)[:, _EDGES[:-1] >= _TELEPHONE_HERTZ]
    return float(np.mean(np.interp(loud, (-60, -45), (1, 0)) * np.interp(loud - quiet, (6, 12), (1, 0))))


@cache
def _tables(framing: Framing) -> tuple[Features, Features]:
    hertz = np.fft.rfftfreq(framing.length, 1 / framing.rate)[:, None]
    bands = (_EDGES[:-1] <= hertz) & (hertz < _EDGES[1:])
    return np.blackman(framing.length).astype(np.float32), (bands / np.maximum(bands.sum(axis=0), 1)).astype(np.float32)


def _levels(framing: Framing, stretch: Samples) -> Features:
    """Each frame's power in each band and, last, the square of its peak over its variance."""
    frames, (window, bands) = framing.frames(stretch[1:]), _tables(framing)
    some = frames[::_STRIDE]
    levels = np.column_stack(
        [power_spectrum(some * window) @ bands, np.square(np.abs(some).max(axis=1)) / (some.var(axis=1) + POWER_FLOOR)]
    )
    return levels.repeat(_STRIDE, axis=0)[: len(frames)]


def measure(recording: Detected) -> Sound:
    rate = min(native_rate(recording), MAX_LEARNED_RATE)
    framing = Framing(rate, round(0.025 * rate), round(0.0125 * rate))
    (levels,), energy = analyze(stream_audio(recording, rate), framing, [partial(_levels, framing)])
    sounding = energy >= DIGITAL_SILENCE
    speech = sounding & within(recording.speech, (np.arange(len(energy)) * framing.hop + framing.length / 2) / rate)
    speech = speech if speech.any() else sounding
    ranks = (np.count_nonzero(speech) * np.array([0.1, 0.5, 0.9])).astype(int)
    quantiles = np.hstack([np.sort(values[speech], axis=0)[ranks] for values, _ in column_groups(levels)])
    quiet, middle, loud = 10 * np.log10(quantiles + POWER_FLOOR)
    bands = np.maximum(np.concatenate([loud[:-1], quiet[:-1]]) - loud[:-1].max(), EMPTY_BAND_DB)
    # The most that these frames can span, so that a clip of exactly min_seconds is not measured as shorter.
    seconds = (np.count_nonzero(sounding) * framing.hop + framing.length - 1) / rate
    return Sound(recording.seconds, seconds, recording.speech, np.concatenate([bands, _CREST_WEIGHT * middle[-1:]]))
