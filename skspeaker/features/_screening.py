"""Finding the recordings that hold no speech."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from skspeaker.audio import (
    Recording,
    RecordingError,
    Samples,
    as_recordings,
    check_band,
    native_rate,
    remove_hum,
    stream_audio,
)
from skspeaker.features._framing import DIGITAL_SILENCE, Framing, analyze
from skspeaker.features._front_end import TELEPHONE_RATE, default_band, map_recordings, reading_order
from skspeaker.features._long import Features, column_groups
from skspeaker.features._mfcc import mfcc_kernel
from skspeaker.features._vad import loud_frames

_FILTERS = 26
_SMOOTHING_FRAMES = 5
_DECIBELS_PER_NEPER = 10 / np.log(10)
STEADY_DB = 2.3  # noise, hum and tones stay under 2 dB; speech gives 3.5 dB and more
JUDGED_FROM_SECONDS = 1  # a shorter clip may be one steady vowel
STEADY = "no speech found (it is a steady sound, such as noise, hum or a tone). Record again or check the channel."


class Sound(NamedTuple):
    """How long a recording sounds, and how much the shape of its spectrum varies, in dB."""

    seconds: float
    variation: float


def _quartile_ranges(cepstra: Features) -> Features:
    width = min(_SMOOTHING_FRAMES, len(cepstra))
    smooth = np.sort(np.mean([cepstra[lag : len(cepstra) - width + 1 + lag] for lag in range(width)], axis=0).T)
    return smooth[:, 3 * smooth.shape[1] // 4] - smooth[:, smooth.shape[1] // 4]


def _analyzed(blocks: Iterable[Samples], rate: int) -> tuple[Sound, float]:
    """The sound and its power. The variation is the norm of the interquartile ranges of smoothed c1-c12."""
    framing = Framing(rate, round(0.025 * rate), round(0.0125 * rate))
    kernel = mfcc_kernel(framing, range(1, 13), _FILTERS, default_band(rate), 0.97, False)
    (cepstra,), energy = analyze(blocks, framing, [kernel])
    # The most that these frames can span, so that a clip of exactly min_seconds is not measured as shorter.
    seconds = (np.count_nonzero(energy >= DIGITAL_SILENCE) * framing.hop + framing.length - 1) / rate
    loud = loud_frames(energy, 30, 50)
    ranges = np.concatenate([_quartile_ranges(values[loud]) for values, _ in column_groups(cepstra)])
    variation = float(np.linalg.norm(ranges) * _DECIBELS_PER_NEPER / np.sqrt(_FILTERS))
    return Sound(seconds, variation), float(np.exp(energy, dtype=float).mean())


def measure(recording: Recording) -> Sound:
    """Listen to the telephone band, which every model has."""
    rate = min(native_rate(recording), TELEPHONE_RATE)
    sound, power = _analyzed(stream_audio(recording, rate), rate)
    if sound.variation >= STEADY_DB:
        return sound
    # A buzz can mask the speech in most bands. Judge what is left without it, if that is the greater part.
    with suppress(RecordingError):
        rest, rest_power = _analyzed(remove_hum(stream_audio(recording, rate), rate), rate)
        if rest_power > power / 2:
            return sound._replace(variation=rest.variation)
    return sound


def too_short(seconds: float, min_seconds: float) -> str:
    return f"it is too short: {seconds:.2f} s of sound, and min_seconds={min_seconds} is needed. Record more speech."


def _problem(sample_rate: int | None, min_seconds: float, recording: Recording) -> str | None:
    try:
        if sample_rate:
            check_band(native_rate(recording), sample_rate, default_band(sample_rate)[1])
        sound = measure(recording)
    except RecordingError as error:
        return error.reason
    if sound.seconds < min_seconds:
        return too_short(sound.seconds, min_seconds)
    return STEADY if sound.variation < STEADY_DB and sound.seconds >= JUDGED_FROM_SECONDS else None


def check_recordings(
    X: Any, *, sample_rate: int | None = None, min_seconds: float = 0, n_jobs: int | None = None, verbose: bool = False
) -> list[RecordingError]:
    """List every recording that is unreadable, silent, a steady sound or too short, without raising.

    Parameters
    ----------
    X : sequence of recordings
    sample_rate : int, optional
        The model's rate. Recordings whose rate is too low for it are listed too.
    min_seconds : float, default=0
        The least length. One frame is always required; a calibrated model decides on 1 s or more.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Returns
    -------
    problems : list of RecordingError
        In order, each with its ``index``, ``name`` and ``reason``. It is empty if all is well.

    Examples
    --------
    >>> import numpy as np
    >>> for problem in check_recordings(["gone.wav", (np.zeros(8000), 8000)]):
    ...     print(problem)
    gone.wav (recording 0): no such file. Check the path.
    recording 1: no speech found (it is silent). Remove it or check the channel.
    """
    problems: list[RecordingError] = []
    recordings = as_recordings(X, sample_rate, problems)
    malformed = {problem.index for problem in problems}
    order = [i for i in reading_order(recordings) if i not in malformed]
    owner = SimpleNamespace(n_jobs=n_jobs, verbose=verbose, title="check_recordings")
    reasons = map_recordings(partial(_problem, sample_rate, min_seconds), recordings, order, owner)
    problems += [
        RecordingError(reason, i, recordings[i].name) for i, reason in zip(order, reasons, strict=True) if reason
    ]
    return sorted(problems, key=lambda problem: problem.index or 0)
