"""The diarization error rate."""

import math
from collections.abc import Mapping
from numbers import Real
from types import SimpleNamespace
from typing import Literal, NamedTuple, Protocol, overload, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csc_array

from skspeaker._runtime.labels import numbered

# Anything shorter is rounding, such as the gap between two collars that meet. pyannote draws the same line.
_INSTANT_SECONDS = 1e-6


@runtime_checkable
class TurnsLike(Protocol):
    """What is needed of `skspeaker.Turns`."""

    start: NDArray[np.float64]
    end: NDArray[np.float64]
    speaker: np.ndarray


type Diarization = TurnsLike | Mapping[str, TurnsLike]

_SILENCE = SimpleNamespace(start=np.empty(0), end=np.empty(0), speaker=np.empty(0))


class DiarizationErrors(NamedTuple):
    """Fractions of the reference's speech, whose sum is the diarization error rate."""

    missed: float
    false_alarm: float
    confusion: float


@overload
def diarization_error_rate(
    reference: Diarization, hypothesis: Diarization, *, collar: float = ..., skip_overlap: bool = ...
) -> float: ...
@overload
def diarization_error_rate(
    reference: Diarization,
    hypothesis: Diarization,
    *,
    collar: float = ...,
    skip_overlap: bool = ...,
    parts: Literal[True],
) -> DiarizationErrors: ...
def diarization_error_rate(
    reference: Diarization,
    hypothesis: Diarization,
    *,
    collar: float = 0,
    skip_overlap: bool = False,
    parts: bool = False,
) -> float | DiarizationErrors:
    """The time that is missed, falsely called speech or given to the wrong speaker, over the time of true speech.

    Speakers are paired one to one so that they share the most time; their names do not matter, and None is one more
    speaker. Where turns overlap, each counts. The value is that of ``pyannote.metrics``.

    Parameters
    ----------
    reference, hypothesis : Turns, or dict of Turns
        The true and the found turns. Dicts hold several recordings by name, whose times are added up; a recording
        that one of them lacks has no speech there, as in an RTTM file.
    collar : float, default=0
        The whole width, in seconds, of a zone that is not scored, centred on each start and end in the reference.
        NIST's 0.25 s on either side is ``collar=0.5``.
    skip_overlap : bool, default=False
        Leave out the time in which the reference has several turns.
    parts : bool, default=False
        Give the three kinds of error, and not their sum.

    Returns
    -------
    float, or a named tuple (missed, false_alarm, confusion)
        Fractions, which false alarms can take past 1. With no true speech to score, any false alarm gives 1.

    Examples
    --------
    >>> from skspeaker import Turns
    >>> truth = Turns([0, 6], [6, 10], ["ann", "bob"])
    >>> found = Turns([1, 5], [5, 10], [0, 1])
    >>> diarization_error_rate(truth, found)
    0.2
    >>> diarization_error_rate(truth, found, parts=True)
    DiarizationErrors(missed=0.1, false_alarm=0.0, confusion=0.1)
    """
    if not isinstance(collar, Real) or not 0 <= collar < math.inf:
        raise ValueError(f"collar must be a time in seconds, 0 or more; got {collar!r}.")
    seconds = sum((_seconds(*pair, collar, skip_overlap) for pair in _pairs(reference, hypothesis)), np.zeros(4))
    speech, *errors = seconds.tolist()
    fractions = DiarizationErrors(*(error / speech if speech else float(error > 0) for error in errors))
    return fractions if parts else sum(fractions)


def _pairs(reference: Diarization, hypothesis: Diarization) -> list[tuple[TurnsLike, TurnsLike]]:
    if isinstance(reference, Mapping) and isinstance(hypothesis, Mapping):
        if not reference.keys() <= hypothesis.keys() and not hypothesis.keys() <= reference.keys():
            one, other = (
                min(a.keys() - b.keys(), key=str) for a, b in [(reference, hypothesis), (hypothesis, reference)]
            )
            raise ValueError(
                f"Only the reference has {one!r}, and only the hypothesis {other!r}. Name the recordings alike, "
                "or give a silent one Turns([], [], [])."
            )
        names = dict.fromkeys([*reference, *hypothesis])
        return [
            pair for name in names for pair in _pairs(reference.get(name, _SILENCE), hypothesis.get(name, _SILENCE))
        ]
    if not (isinstance(reference, TurnsLike) and isinstance(hypothesis, TurnsLike)):
        raise ValueError(
            f"Pass two Turns, or two dicts of Turns; got {type(reference).__name__} and {type(hypothesis).__name__}. "
            "skspeaker.datasets.read_rttm reads them from a file."
        )
    return [(reference, hypothesis)]


def _seconds(reference: TurnsLike, hypothesis: TurnsLike, collar: float, skip_overlap: bool) -> NDArray[np.float64]:
    """One recording's speech, missed speech, false alarms and confusion."""
    marks = np.stack([reference.start, reference.end])[:, reference.end - reference.start > _INSTANT_SECONDS].ravel()
    zones = (marks - collar / 2, marks + collar / 2)
    # Between two of these edges, nothing changes.
    edges = np.unique(np.concatenate([[0], reference.start, reference.end, hypothesis.start, hypothesis.end, *zones]))
    true, found = (_activity(edges, side.start, side.end, side.speaker.tolist()) for side in (reference, hypothesis))
    n_true, n_found = true.sum(axis=1), found.sum(axis=1)
    weight = np.diff(edges)
    in_collar = _activity(edges, *zones, [0] * len(marks)).sum(axis=1) > 0
    weight[in_collar | (weight <= _INSTANT_SECONDS) | (skip_overlap & (n_true > 1))] = 0

    rows, columns = linear_sum_assignment((true.T @ found.multiply(weight[:, None])).toarray(), maximize=True)
    n_right = true[:, rows].minimum(found[:, columns]).sum(axis=1)
    n_both = np.minimum(n_true, n_found)
    return np.stack([n_true, n_true - n_both, n_found - n_both, n_both - n_right]) @ weight


def _activity(
    edges: NDArray[np.float64], start: NDArray[np.float64], end: NDArray[np.float64], names: list[object]
) -> csc_array:
    """How many turns each speaker has between each two edges, of shape (n_edges - 1, n_speakers)."""
    speaker = numbered(names)[1]
    position, column = np.searchsorted(edges, np.concatenate([start, end])), np.tile(speaker, 2)
    order = np.lexsort((position, column))
    position, column = position[order], column[order]
    # Each speaker's count is back at 0 after their last end, so one running sum serves them all.
    count = np.cumsum(np.repeat([1, -1], len(start))[order])
    length = np.diff(position, append=0) * (count > 0)
    rows = np.arange(length.sum()) + np.repeat(position - (np.cumsum(length) - length), length)
    shape = (len(edges) - 1, speaker.max(initial=0) + 1)
    return csc_array((np.repeat(count, length), (rows, np.repeat(column, length))), shape=shape)
