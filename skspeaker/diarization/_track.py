"""When each enrolled person speaks."""

import math
from itertools import batched
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skspeaker.audio import Turns, as_recording, detected
from skspeaker.diarization._diarize import find_turns
from skspeaker.diarization._vectors import membership
from skspeaker.diarization._windows import blaming, excerpts
from skspeaker.verifier import Chain, take

_PIECE_SECONDS = 8  # a longer turn is judged in parts, in case it holds a change that was missed
_TRUSTED_SECONDS = 4  # a piece this long counts as much for itself as its voice's other speech does
_BATCH = 64


def track(model: BaseEstimator, recording: Any) -> Turns:
    """Find when each enrolled person speaks in one recording.

    The turns of `diarize` are named at the threshold of `identify`. A short turn is judged mostly by the other turns
    of the same voice. Overlapping speech goes to one person.

    Parameters
    ----------
    model : fitted model
        As in `embed`, calibrated, and with the people enrolled.
    recording : path, bytes, open binary file, (samples, rate), dict or Recording

    Returns
    -------
    turns : Turns
        In order, and none for silence. Times count from the start of the file, even for a part of it. Anyone who is
        not enrolled is ``None``. The score is that of the best-matching enrolled person.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from skspeaker import WCCN, CalibratedVerifier, CosineScorer, FramePooler, MFCCTransformer, enroll, load_audio
    >>> from skspeaker.datasets import make_voices
    >>> background, staff = make_voices(30, seconds=3, random_state=0), make_voices(2, seconds=8, random_state=1)
    >>> system = make_pipeline(MFCCTransformer(24), FramePooler(), StandardScaler(), WCCN(), CosineScorer())
    >>> model = CalibratedVerifier(system, false_accept_rate=0.05, random_state=0)
    >>> model = model.fit(background.data, background.target)
    >>> (ann, rate), (stranger, _) = load_audio(staff.data[0]), load_audio(staff.data[3])
    >>> office = enroll(model, [(ann[: 4 * rate], rate)], ["ann"])
    >>> track(office, (np.concatenate([stranger, ann[4 * rate :]]), rate)).speaker
    array([None, 'ann'], dtype=object)
    """
    chain, recording = Chain.fitted(model), as_recording(recording)
    models = chain.verifier._enrolled_models()
    threshold = chain.threshold() + math.log(len(models))
    with blaming(recording):
        heard = detected(recording)
        if not len(turns := find_turns(chain, heard)):
            return turns
        edges = [np.linspace(t.start, t.end, math.ceil((t.end - t.start) / _PIECE_SECONDS) + 1) for t in turns]
        pieces = np.concatenate([np.column_stack([times[:-1], times[1:]]) for times in edges])
        parts = []
        for batch in batched(excerpts(heard, pieces), _BATCH, strict=False):
            parts.append(chain.score(items := chain.represent(list(batch)), models))
    turn, seconds = np.repeat(np.arange(len(turns)), [len(times) - 1 for times in edges]), np.diff(pieces)
    scores, voices = np.concatenate(parts), membership(turns.speaker[turn], seconds[:, 0])
    # A mean of an impostor's scores varies less than one of them, so the threshold holds for it too.
    usual = (voices @ scores / (voices @ seconds))[turns.speaker[turn]]
    scores = usual + (scores - usual) * seconds / (seconds + _TRUSTED_SECONDS)
    best, top = scores.argmax(axis=1), scores.max(axis=1)
    best[(top < threshold) | ~chain.verifier._screen(take(items, slice(0)), models)[best]] = -1
    heads = np.flatnonzero(np.r_[True, (np.diff(turn) != 0) | (np.diff(best) != 0)])
    pieces += recording.start or 0
    return Turns(
        pieces[heads, 0],
        np.maximum.reduceat(pieces[:, 1], heads),
        np.array([*chain.verifier.classes_.tolist(), None], object)[best[heads]],
        np.add.reduceat(top * seconds[:, 0], heads) / np.add.reduceat(seconds[:, 0], heads),
    )
