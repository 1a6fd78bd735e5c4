"""A list of verification trials."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skspeaker._labels import mixes_negatives
from skspeaker.audio._recording import channel_index
from skspeaker.datasets._cells import parse_label, text_array


class Trials:
    """Pairs of names to compare, with their labels and conditions.

    ``len`` counts the trials. A mask, a slice or an array of positions selects some of them.

    Parameters
    ----------
    enroll, test : sequence of str
        The two sides of each trial: an enrolled name or a recording, and a recording.
    target : sequence, optional
        Whether both sides are one speaker: booleans, 1 and 0, or "target" and "nontarget".
    channel : sequence, optional
        The channel of each test recording: numbers that count from 0, or "A" and "B".
    conditions : dict of sequences, optional
        Further columns, such as ``sex``.
    score : sequence of float, optional
        A system's scores.

    Attributes
    ----------
    enroll, test : ndarray of str
    target : ndarray of bool or None
    channel : ndarray of int or None
    conditions : dict of ndarray
    score : ndarray of float or None

    Examples
    --------
    >>> trials = Trials(["ann", "ann", "bob"], ["call1", "call2", "call2"], [1, 0, 1])
    >>> trials
    <Trials: 3 trials, 2 targets>
    >>> trials[trials.target].test.tolist()
    ['call1', 'call2']
    """

    def __init__(
        self,
        enroll: ArrayLike,
        test: ArrayLike,
        target: ArrayLike | None = None,
        *,
        channel: ArrayLike | None = None,
        conditions: Mapping[str, ArrayLike] | None = None,
        score: ArrayLike | None = None,
    ) -> None:
        self.enroll = _names("enroll", enroll, None)
        n = len(self.enroll)
        self.test = _names("test", test, n)
        self.target = None if target is None else _labels(_vector("target", target, n))
        self.channel = None if channel is None else _each(_channel, _vector("channel", channel, n), int)
        self.conditions = {
            name: _vector(f"condition {name!r}", values, n)
            for name, values in ({} if conditions is None else conditions).items()
        }
        self.score = None if score is None else _vector("score", score, n).astype(float)

    def __len__(self) -> int:
        return len(self.enroll)

    def __getitem__(self, rows: Any) -> Trials:
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows) if np.size(rows) else slice(0)
        subset = object.__new__(type(self))  # The columns are valid already.
        for name in ("enroll", "test", "target", "channel", "score"):
            column = getattr(self, name)
            setattr(subset, name, None if column is None else column[rows])
        subset.conditions = {name: column[rows] for name, column in self.conditions.items()}
        return subset

    def __repr__(self) -> str:
        labels = "unlabelled" if self.target is None else f"{self.target.sum():,} targets"
        return f"<Trials: {len(self):,} trials, {labels}{'' if self.score is None else ', scored'}>"


def _vector(name: str, values: Any, n: int | None, dtype: Any = None) -> NDArray[Any]:
    array = np.asarray(values, dtype=dtype)
    if array.ndim != 1 or n not in (None, len(array)):
        wanted = "each trial" if n is None else f"each of the {n} trials"
        raise ValueError(f"{name} must be a list with one value for {wanted}; got shape {array.shape}.")
    return array


def _names(name: str, values: Any, n: int | None) -> NDArray[Any]:
    if isinstance(values, np.ndarray) and values.dtype.kind == "U":
        return _vector(name, values, n)
    names = _vector(name, values, n, object).tolist()
    for i, value in enumerate(names):
        if value is None or (isinstance(value, float) and np.isnan(value)):
            raise ValueError(f"{name}[{i}] is {value}. Every trial needs a name on both sides.")
    return text_array(list(map(str, names)))


def _each(function: Callable[[Any], Any], values: NDArray[Any], dtype: type) -> NDArray[Any]:
    items = values.tolist()
    parsed = {item: function(item) for item in dict.fromkeys(items)}
    return np.fromiter(map(parsed.__getitem__, items), dtype, len(items))


def _labels(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype == bool:
        return values
    if mixes_negatives(map(str, set(values.tolist()))):
        raise ValueError("target holds both 0 and -1, so one may mean 'unknown'. Use two labels only.")
    return _each(lambda value: parse_label(str(value)), values, bool)


def _channel(value: Any) -> int:
    if (index := channel_index(value)) is None:
        raise ValueError("channel holds None. Give every trial a channel, or pass channel=None.")
    return index
