"""Who speaks when, with nobody enrolled."""

from itertools import batched
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skspeaker._runtime.blas import one_blas_thread
from skspeaker._runtime.parameters import check_number
from skspeaker.audio import Detected, Regions, Turns, as_recording, detected, widened
from skspeaker.diarization._vectors import BATCH, gather_vectors
from skspeaker.diarization._voices import Voices
from skspeaker.diarization._windows import blaming, excerpts, windows
from skspeaker.verifier import Chain

_MARGIN_SECONDS = 0.1  # around speech, for its soft beginnings and endings
_PAUSE_SECONDS = 1.5  # a longer one between margins ends a turn


def turns_of(voices: Voices, n_speakers: int | None = None) -> Turns:
    """Join windows into turns."""
    labels = voices.labels(n_speakers or 1, n_speakers or np.inf)
    matches, (starts, ends), rows = voices.matches(labels), voices.spans.T, np.arange(len(labels))
    last = np.flatnonzero((labels[1:] != labels[:-1]) | (starts[1:] - ends[:-1] > _PAUSE_SECONDS))
    first, own = last + 1, matches[rows, labels]
    # Without a pause, the speaker changes where the two would match equally.
    before = np.maximum(own[last] - matches[last, labels[first]], 1e-3)
    after = np.maximum(own[first] - matches[first, labels[last]], 1e-3)
    changes = np.interp(last + before / (before + after), rows, (starts + ends) / 2)
    paused, heads = starts[first] >= ends[last], np.r_[0, first]
    return Turns(
        np.r_[starts[0], np.where(paused, starts[first], changes)],
        np.r_[np.where(paused, ends[last], changes), ends[-1]],
        labels[heads],
        np.add.reduceat(own, heads) / np.add.reduceat(voices.weights, heads),
    )


def speech_windows(recording: Detected) -> Regions:
    return windows(np.minimum(widened(recording.speech, _MARGIN_SECONDS), recording.seconds))


def find_turns(chain: Chain, recording: Detected, n_speakers: int | None = None) -> Turns:
    """`diarize`, with times from the recording's own start."""
    if not len(spans := speech_windows(recording)):
        return Turns([], [], [])
    with one_blas_thread():
        batches = map(list, batched(excerpts(recording, spans), BATCH, strict=False))
        return turns_of(Voices(spans, gather_vectors(chain, batches, len(spans))), n_speakers)


def diarize(model: BaseEstimator, recording: Any, *, n_speakers: int | None = None) -> Turns:
    """Find who speaks when in one recording, with nobody enrolled.

    Overlapping speech goes to one person, and so does anyone who says less than about 2 s in all.
    A turn runs on through pauses of up to about 1.5 s.

    Parameters
    ----------
    model : fitted model
        As in `embed`. Its ``n_jobs`` sets the number of threads.
    recording : path, bytes, open binary file, (samples, rate), dict or Recording
    n_speakers : int, optional
        The number of people, if it is known. Very little speech may give fewer.

    Returns
    -------
    turns : Turns
        In order, and none for silence. Times count from the start of the file, even for a part of it. Speakers are
        numbered from 0 as they appear. A score near 1 says that a turn matches the rest of its speaker's speech.

    Examples
    --------
    >>> import numpy as np
    >>> from skspeaker import load_audio, load_pretrained
    >>> from skspeaker.datasets import load_voices
    >>> call = np.concatenate([load_audio(clip)[0] for clip in load_voices("guests").data[[0, 6, 1]]])
    >>> diarize(load_pretrained(), (call, 16000)).speaker
    array([0, 1, 0])
    """
    check_number(SimpleNamespace(n_speakers=n_speakers, title="diarize"), "n_speakers", 1, integer=True, also=(None,))
    chain, recording = Chain.fitted(model), as_recording(recording)
    with blaming(recording):
        turns, offset = find_turns(chain, detected(recording), n_speakers), recording.start or 0
    return Turns(turns.start + offset, turns.end + offset, turns.speaker, turns.score)
