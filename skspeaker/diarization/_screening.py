"""Finding the recordings that nobody should be enrolled from."""

from functools import partial
from types import SimpleNamespace
from typing import Any

from sklearn.base import BaseEstimator

from skspeaker.audio import Detected, RecordingError
from skspeaker.diarization._diarize import find_turns
from skspeaker.features import find_problems
from skspeaker.verifier import Chain


def _refuse_several_voices(chain: Chain, recording: Detected) -> None:
    if len(turns := find_turns(chain, recording)) and (others := turns.speaker.max()):
        second = turns.start[turns.speaker == 1][0]
        raise RecordingError(
            f"it seems to hold {others + 1} voices (the second from {second:.1f} s into it), and enrolling from it "
            "would let in each. Choose one person's channel, or their turns from diarize."
        )


def check_recordings(
    X: Any,
    *,
    model: BaseEstimator | None = None,
    sample_rate: int | None = None,
    min_seconds: float = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> list[RecordingError]:
    """List every recording that is unreadable, without speech or too short, without raising.

    Parameters
    ----------
    X : sequence of recordings
    model : fitted model, optional
        As in `diarize`. Recordings that seem to hold several voices, or that the model cannot read, are listed too.
        Enrolling from two voices makes a model accept both.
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
    judge = None if model is None else partial(_refuse_several_voices, Chain.fitted(model))
    owner = SimpleNamespace(n_jobs=n_jobs, verbose=verbose, title="check_recordings")
    return find_problems(X, sample_rate, min_seconds, judge, owner)
