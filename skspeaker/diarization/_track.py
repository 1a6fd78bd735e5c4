"""When each enrolled person speaks."""

import math
from collections.abc import Iterator
from itertools import batched
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skspeaker.audio import Detected, Regions, Turns, as_recording, detected
from skspeaker.diarization._diarize import find_turns
from skspeaker.diarization._vectors import Labels
from skspeaker.diarization._windows import blaming, excerpts, joined
from skspeaker.verifier import Chain, group_rows, take

_PIECE_SECONDS = 8  # a longer turn is judged in parts, in case it holds a change that was missed
_SAMPLE_SECONDS = 16  # of a voice; more adds little
_DECISIVE = math.log(100)  # a piece's own likelihood ratio overrules its voice's from here
_LEAST_SECONDS = 2  # provided that it is this long
_BATCH = 64


def _with_samples(recording: Detected, pieces: Regions, voices: Labels) -> Iterator[Detected]:
    """Each piece, and then for each voice its longest pieces as one recording."""
    seconds, chosen = np.diff(pieces)[:, 0], np.zeros(len(pieces), bool)
    for rows in group_rows(voices)[1]:
        longest = rows[np.argsort(-seconds[rows], kind="stable")]
        chosen[longest] = np.cumsum(seconds[longest]) - seconds[longest] < _SAMPLE_SECONDS
    samples: list[list[Detected]] = [[] for _ in range(voices.max() + 1)]
    for piece, voice, is_chosen in zip(excerpts(recording, pieces), voices, chosen, strict=True):
        samples[voice] += [piece] if is_chosen else []
        yield piece
    yield from map(joined, samples)


def track(model: BaseEstimator, recording: Any) -> Turns:
    """Find when each enrolled person speaks in one recording.

    Each voice that `diarize` finds is named as `identify` would name its longest turns together, so short turns are
    found too. A turn that is plainly someone else's is judged alone. Overlapping speech goes to one person.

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
    >>> from skspeaker import enroll, load_audio, load_pretrained
    >>> from skspeaker.datasets import load_voices
    >>> guests = load_voices("guests")
    >>> office = enroll(load_pretrained(), guests.data[6:9], ["bob"] * 3)
    >>> call = np.concatenate([load_audio(guests.data[row])[0] for row in (0, 9)])
    >>> track(office, (call, 16000)).speaker
    array([None, 'bob'], dtype=object)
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
        turn, parts = np.repeat(np.arange(len(turns)), [len(times) - 1 for times in edges]), []
        for batch in batched(_with_samples(heard, pieces, turns.speaker[turn]), _BATCH, strict=False):
            parts.append(chain.score(items := chain.represent(list(batch)), models))
    (own, of_voices), seconds = np.split(np.concatenate(parts), [len(pieces)]), np.diff(pieces)
    decisive = (seconds >= _LEAST_SECONDS) & ((own < -_DECISIVE) | (own > threshold + _DECISIVE))
    scores = np.where(decisive, own, of_voices[turns.speaker[turn]])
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
