"""Finding the recordings that hold no speech."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from skspeaker.audio import (
    Recording,
    RecordingError,
    as_recordings,
    check_band,
    detected,
    native_rate,
)
from skspeaker.features._front_end import default_band, map_recordings, reading_order
from skspeaker.features._sound import measure


def too_short(seconds: float, min_seconds: float) -> str:
    return f"it is too short: {seconds:.2f} s of speech, and min_seconds={min_seconds} is needed. Record more speech."


def _problem(sample_rate: int | None, min_seconds: float, recording: Recording) -> str | None:
    try:
        if sample_rate:
            check_band(native_rate(recording), sample_rate, default_band(sample_rate)[1])
        heard = detected(recording)
        seconds = measure(heard).speech
        heard.scored_regions()
    except RecordingError as error:
        return error.reason
    return too_short(seconds, min_seconds) if seconds < min_seconds else None


def check_recordings(
    X: Any, *, sample_rate: int | None = None, min_seconds: float = 0, n_jobs: int | None = None, verbose: bool = False
) -> list[RecordingError]:
    """List every recording that is unreadable, without speech or too short, without raising.

    Parameters
    ----------
    X : sequence of recordings
    sample_rate : int, optional
        The model's rate. Recordings whose rate is too low for it are listed too.
    min_seconds : float, default=0
        The least amount of speech. One frame is always required; a calibrated model decides on 1 s or more.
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
    recording 1: no speech found (it is silent). Check the channel, or leave it out.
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
