"""Splitting by speaker."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_random_state

from skspeaker._runtime.parameters import Seed, check_number
from skspeaker.verifier import Positions, has_several_sessions, labelled_rows


class SpeakerKFold(BaseCrossValidator):
    """K folds that keep each speaker on one side. It needs only ``y``.

    Speakers are dealt out in turn, those with several sessions first, so that every fold gets its share
    of the ones who give target trials.

    Parameters
    ----------
    n_splits : int, default=5
    shuffle : bool, default=False
        Deal the speakers in a random order, and not from the most recordings to the fewest.
    random_state : int, RandomState or None

    Examples
    --------
    >>> y = ["ann", "ann", "bob", "bob"]
    >>> [test.tolist() for _, test in SpeakerKFold(2).split([[0], [1], [2], [3]], y)]
    [[0, 1], [2, 3]]
    """

    def __init__(self, n_splits: int = 5, *, shuffle: bool = False, random_state: Seed = None) -> None:
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: object = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: object = None) -> Iterator[tuple[Positions, Positions]]:
        """Yield the training and test positions of each fold. ``groups`` is ignored."""
        check_number(self, "n_splits", 2, integer=True)
        X, y = labelled_rows(X, y)
        _, speakers, counts = np.unique(y, return_inverse=True, return_counts=True)
        if len(counts) < self.n_splits:
            raise ValueError(f"n_splits={self.n_splits} needs as many speakers, but y has {len(counts)}.")
        rank = check_random_state(self.random_state).permutation(len(counts)) if self.shuffle else -counts
        folds = np.argsort(np.lexsort((rank, ~has_several_sessions(X, y)))) % self.n_splits
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds[speakers] != fold), np.flatnonzero(folds[speakers] == fold)
