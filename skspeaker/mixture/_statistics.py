"""Sufficient statistics of a Gaussian mixture."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Statistics:
    """What frames tell about each component. Those of two sets of frames add with ``+``.

    Attributes
    ----------
    counts : ndarray of shape (n_components,)
        The sum of the posteriors.
    sums, squares : ndarray of shape (n_components, n_features)
        The posterior-weighted sums of the frames and of their squares. ``squares`` may be None.
    log_likelihood : float
        The total over the frames.

    Examples
    --------
    >>> import numpy as np
    >>> one = Statistics(np.array([2.0]), np.array([[6.0]]), np.array([[20.0]]), -3.0)
    >>> (one + one).counts
    array([4.])
    """

    counts: NDArray[np.float64]
    sums: NDArray[np.float64]
    squares: NDArray[np.float64] | None
    log_likelihood: float

    def __add__(self, other: Statistics) -> Statistics:
        squares = None if self.squares is None or other.squares is None else self.squares + other.squares
        total = self.log_likelihood + other.log_likelihood
        return Statistics(self.counts + other.counts, self.sums + other.sums, squares, total)

    def __radd__(self, zero: int) -> Statistics:
        return self if zero == 0 else NotImplemented  # so that sum() works

    def __mul__(self, weight: float) -> Statistics:
        squares = None if self.squares is None else self.squares * weight
        return Statistics(self.counts * weight, self.sums * weight, squares, self.log_likelihood * weight)


def total(parts: Iterable[Statistics]) -> Statistics:
    return reduce(add, parts)
