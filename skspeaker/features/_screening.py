"""Finding the recordings that hold no speech."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skspeaker.audio import (
    Detected,
    Recording,
    RecordingError,
    as_recordings,
    check_band,
    detected,
    native_rate,
)
from skspeaker.features._front_end import default_band, map_recordings, reading_order
from skspeaker.features._sound import measure

type Judge = Callable[[Detected], None]

_FRAME_SECONDS = 0.02


def falls_short[T: (float, NDArray[np.float64])](seconds: T, min_seconds: float) -> np.ndarray:
    """The detector's edges are a frame apart, so a clip of exactly `min_seconds` can measure that much less."""
    return np.less(seconds + _FRAME_SECONDS, min_seconds)


def too_short(seconds: float, min_seconds: float) -> str:
    return f"it is too short: {seconds:.2f} s of speech, and min_seconds={min_seconds} is needed. Record more speech."


def _problem(sample_rate: int | None, min_seconds: float, judge: Judge | None, recording: Recording) -> str | None:
    try:
        if sample_rate:
            check_band(native_rate(recording), sample_rate, default_band(sample_rate)[1])
        heard = detected(recording)
        seconds = float(np.diff(measure(heard).regions).sum())
        heard.scored_regions()
        if judge and seconds >= min_seconds:
            judge(heard)
    except RecordingError as error:
        return error.reason
    return too_short(seconds, min_seconds) if falls_short(seconds, min_seconds) else None


def find_problems(
    X: Any, sample_rate: int | None, min_seconds: float, judge: Judge | None, owner: object
) -> list[RecordingError]:
    """`check_recordings`. Those that pass go to `judge`, which may raise a `RecordingError` of its own."""
    problems: list[RecordingError] = []
    recordings = as_recordings(X, sample_rate, problems)
    malformed = {problem.index for problem in problems}
    order = [i for i in reading_order(recordings) if i not in malformed]
    reasons = map_recordings(partial(_problem, sample_rate, min_seconds, judge), recordings, order, owner)
    problems += [
        RecordingError(reason, i, recordings[i].name) for i, reason in zip(order, reasons, strict=True) if reason
    ]
    return sorted(problems, key=lambda problem: problem.index or 0)
