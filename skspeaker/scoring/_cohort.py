"""The mean and deviation of cohort scores, with each cohort speaker left out in turn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MIN_DEVIATION = 1e-6  # a cohort whose scores are all equal must not divide by zero


def _closest(scores: Any, owners: Any, keep: int, top: int) -> tuple[Any, Any, Any]:
    """The `keep` highest scores in falling order, their owners, and which would count were their owner not left out."""
    columns = np.argpartition(scores, -keep, axis=1)[:, -keep:]
    columns = np.take_along_axis(columns, np.argsort(-np.take_along_axis(scores, columns, 1), axis=1), 1)
    scores, owners = np.take_along_axis(scores, columns, 1), owners[columns]
    # A score stands among the top of the others when fewer than `top` of the others come before it.
    positions = np.argsort(owners, axis=1, kind="stable")
    starts = np.diff(np.take_along_axis(owners, positions, 1), axis=1, prepend=-1) != 0
    own_before = np.arange(keep) - np.maximum.accumulate(starts * np.arange(keep), axis=1)
    counted = np.empty(scores.shape, bool)
    np.put_along_axis(counted, positions, positions - own_before < top, 1)
    return scores, owners, counted


def _tables(scores: Any, owners: NDArray[np.intp], n_left_out: int, top: int) -> tuple[Any, Any]:
    """Each row's moments without owner 0, without owner 1 and so on. Owner `n_left_out` stands for all others."""
    # Enough of the highest scores are kept that `top` remain whoever is left out.
    keep = top + int(np.bincount(owners, minlength=n_left_out + 1)[:-1].max())
    counted: Any = np.ones(scores.shape, bool)
    if top < scores.shape[1]:
        scores, owners, counted = _closest(scores, owners, min(keep, scores.shape[1]), top)
    centre = scores.mean(axis=1, dtype=np.float64, keepdims=True)
    values = scores - centre
    counted &= owners < n_left_out
    cells = (np.arange(len(scores))[:, None] * n_left_out + owners)[counted]

    def by_owner(weights: Any) -> Any:
        return np.bincount(cells, weights, len(scores) * n_left_out).reshape(len(scores), -1)

    own = by_owner(None)
    ends = np.minimum(top + own, scores.shape[1])
    mean, square = (
        (np.take_along_axis(np.cumsum(power, axis=1), ends - 1, 1) - by_owner(power[counted])) / (ends - own)
        for power in (values, values**2)
    )
    return mean + centre, np.sqrt(np.maximum(square - mean**2, _MIN_DEVIATION**2))


def cohort_moments(
    scores: Any, owners: NDArray[np.intp], top: int | None, rows: Any, left_out: NDArray[np.intp], or_nearest: bool
) -> tuple[Any, Any]:
    """The mean and deviation of the `top` highest of `scores[row]`, less those of the owner `left_out`.

    `rows` gives a row for each entry of `left_out`, or is `slice(None)` for every row with every entry.
    If that owner has no scores, the owner of the row's highest is left out instead when `or_nearest` is set.
    """
    nearest = owners[scores.argmax(axis=1)] if or_nearest else owners[:0]
    # Only those who are both left out and in the cohort get a column of their own; the next leaves out nobody.
    distinct = np.intersect1d(np.concatenate([left_out, nearest]), owners)
    nobody = len(distinct)
    columns = np.full(max(owners.max(), left_out.max(initial=0)) + 1, nobody)
    columns[distinct] = np.arange(nobody)
    cohort_columns = np.where(columns[owners] < nobody, columns[owners], nobody + 1)
    means, deviations = _tables(scores, cohort_columns, nobody + 1, top or scores.shape[1])
    for table in (means, deviations) if or_nearest else ():
        table[:, nobody] = table[np.arange(len(scores)), columns[nearest]]
    return means[rows, columns[left_out]], deviations[rows, columns[left_out]]
