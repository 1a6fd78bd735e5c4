"""A list of verification trials."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skspeaker._runtime.labels import IS_TARGET, mixes_negatives, numbered
from skspeaker.audio import channel_index
from skspeaker.datasets._tables._cells import Texts, fold, text_array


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
        self.channel = None if channel is None else _each(parse_channel, _vector("channel", channel, n), int)
        conditions = {} if conditions is None else conditions
        self.conditions = {name: _vector(f"condition {name!r}", values, n) for name, values in conditions.items()}
        self.score = None if score is None else _vector("score", score, n).astype(float)

    def __len__(self) -> int:
        return len(self.enroll)

    def __getitem__(self, rows: slice | ArrayLike) -> Trials:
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


def _vector(name: str, values: ArrayLike, n: int | None, dtype: type | None = None) -> np.ndarray:
    array = np.asarray(values, dtype=dtype)
    if array.ndim != 1 or n not in (None, len(array)):
        wanted = "each trial" if n is None else f"each of the {n} trials"
        raise ValueError(f"{name} must be a list with one value for {wanted}; got shape {array.shape}.")
    return array


def _names(name: str, values: ArrayLike, n: int | None) -> Texts:
    if isinstance(values, np.ndarray) and values.dtype.kind == "U":
        return _vector(name, values, n)
    names = _vector(name, values, n, object).tolist()
    for i, value in enumerate(names):
        if value is None or (isinstance(value, float) and np.isnan(value)):
            raise ValueError(f"{name}[{i}] is {value}. Every trial needs a name on both sides.")
    return text_array(list(map(str, names)))


def _each(function: Callable[[object], int], values: np.ndarray, dtype: type) -> np.ndarray:
    distinct, numbers = numbered(values.tolist())
    return np.array(list(map(function, distinct)), dtype)[numbers]


def _labels(values: np.ndarray) -> NDArray[np.bool_]:
    if values.dtype == bool:
        return values
    if mixes_negatives(map(str, set(values.tolist()))):
        raise ValueError("target holds both 0 and -1, so one may mean 'unknown'. Use two labels only.")
    return _each(parse_label, values, bool)


def is_label(text: str) -> bool:
    """Whether this is surely a label: a single letter may be a name or a sex."""
    return fold(text) in IS_TARGET and (len(text) > 1 or text.isdecimal())


def parse_label(value: object) -> bool:
    """True for a target trial."""
    if (label := IS_TARGET.get(fold(str(value)))) is None:
        raise ValueError(f"{str(value)!r} is not a label. Write target or nontarget, 1 or 0, or true or false.")
    return label


def parse_channel(value: object) -> int:
    """A channel that counts from 0. No audio format counts past 65,535."""
    index = channel_index(value.removesuffix(".0") if isinstance(value, str) else value)
    if index is None or index >= 2**16:
        raise ValueError(f"channel holds {value!r}. Give every trial a channel that counts from 0, or none at all.")
    return index
