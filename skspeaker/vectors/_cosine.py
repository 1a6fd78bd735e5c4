"""Cosine scoring."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from skspeaker.vectors._products import inner_products
from skspeaker.vectors._scatter import group_sums
from skspeaker.vectors._validation import VECTOR_STATE, Vectors, check_vectors, half_precision, unit_length
from skspeaker.verifier import Groups, Name, Names, Pairs, Verifier


def _directions(vectors: Vectors) -> Vectors:
    """Rows of a direction and, last, a length of 1. A model has the same form, with the length of its sum."""
    rows = np.ones((len(vectors), vectors.shape[1] + 1), vectors.dtype)
    unit_length(vectors, out=rows[:, :-1])
    return rows


class CosineScorer(Verifier[Vectors, Vectors]):
    """Score by the cosine between a vector and the sum of a speaker's unit vectors.

    It learns nothing, and does not centre: put `NAP`, `WCCN` or ``StandardScaler`` before it for that.

    Parameters
    ----------
    half : bool, default=False
        Round unit vectors to 16 bits, which halves their size in a saved model.
    n_jobs : int, optional
        The number of threads; -1 is one for each core.

    Examples
    --------
    >>> CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"]).transform([[3, 4]])
    array([[0.6, 0.8]])
    """

    _state = VECTOR_STATE

    def __init__(self, *, half: bool = False, n_jobs: int | None = None) -> None:
        self.half = half
        self.n_jobs = n_jobs

    def _fit(self, X: Any, y: Names) -> Vectors:
        return self._rounded(_directions(check_vectors(self, X, reset=True)))

    def _represent(self, X: Any) -> Vectors:
        return self._rounded(_directions(check_vectors(self, X, reset=False)))

    def _rounded(self, rows: Vectors) -> Vectors:
        return half_precision(rows) if self.half else rows

    def _speakers(
        self, items: Vectors, groups: Groups, names: Sequence[Name | None], olds: Sequence[Vectors | None]
    ) -> Sequence[Vectors]:
        updates = [(row, old) for row, old in enumerate(olds) if old is not None]
        if not updates and len(groups) == len(items) and np.array_equal(np.concatenate(groups), range(len(items))):
            return cast(
                "Sequence[Vectors]", items
            )  # each item is its own model, so a cohort is held once for both of its sides
        models = group_sums(items, groups)
        sums = models[:, :-1]
        for row, old in updates:
            sums[row] += old[:-1] * old[-1]
        models[:, -1] = np.sqrt(np.vecdot(sums, sums))
        unit_length(sums, out=sums)
        return cast("Sequence[Vectors]", self._rounded(models))

    def _score(self, items: Vectors, models: Sequence[Vectors], pairs: Pairs = None) -> Vectors:
        return inner_products(items[:, :-1], np.asarray(models)[:, :-1], pairs, self.n_jobs)

    def _vectors(self, items: Vectors) -> Vectors:
        return items[:, :-1]
