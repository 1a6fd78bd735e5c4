"""The mean and deviation of cohort scores, with each cohort speaker left out in turn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MIN_DEVIATION = 1e-6  # a cohort whose scores are all equal must not divide by zero


def _closest(scores: Any, owners: Any, top: int) -> tuple[Any, Any, Any]:
    """The highest scores in falling order, their owners, and which would count were their owner not left out.

    There are enough of them that `top` remain when any one owner is left out.
    """
    keep = min(top + np.bincount(owners).max(), scores.shape[1])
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


def cohort_moments(scores: Any, owners: NDArray[np.intp], n_owners: int, top: int | None) -> tuple[Any, Any]:
    """Means and deviations of each row's `top` highest scores, as arrays of shape (n_rows, n_owners + 1).

    Column j leaves out the scores that belong to owner j, and the last column leaves out none.
    """
    n_rows, size = scores.shape
    counted: Any = np.ones(scores.shape, bool)
    if top is not None and top < size:
        scores, owners, counted = _closest(scores, owners, top)
    centre = scores.mean(axis=1, dtype=np.float64, keepdims=True)
    values = scores - centre
    cells = (np.arange(n_rows)[:, None] * (n_owners + 1) + owners)[counted]

    def by_owner(weights: Any) -> Any:
        return np.bincount(cells, weights, n_rows * (n_owners + 1)).reshape(n_rows, -1)

    own = by_owner(None)
    ends = np.minimum((top or size) + own, scores.shape[1])
    mean, square = (
        (np.take_along_axis(np.cumsum(power, axis=1), ends - 1, 1) - by_owner(power[counted])) / (ends - own)
        for power in (values, values**2)
    )
    return mean + centre, np.sqrt(np.maximum(square - mean**2, _MIN_DEVIATION**2))
