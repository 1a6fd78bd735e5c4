"""The detection cost function and its operating points."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skspeaker.metrics._roc import ROC
from skspeaker.metrics._validation import split_scores


class Default(float):
    """A default value, told apart from an equal one that the caller gave beside a named operating point."""


P_TARGET, C_MISS, C_FA = Default(0.01), Default(10), Default(1)


class OperatingPoint(NamedTuple):
    """The prior of a target trial and the cost of each error."""

    p_target: float
    c_miss: float
    c_fa: float

    @property
    def weights(self) -> tuple[float, float]:
        """The costs of rejecting every trial and of accepting every trial."""
        return self.c_miss * self.p_target, self.c_fa * (1 - self.p_target)

    @property
    def bayes_threshold(self) -> float:
        """The best threshold for natural-log likelihood ratios."""
        return math.log(self.weights[1] / self.weights[0])

    def cost(
        self, miss: NDArray | float, false_accept: NDArray | float, *, normalize: bool = True
    ) -> NDArray[np.float64]:
        """The expected cost of a trial at these error rates."""
        cost = self.weights[0] * miss + self.weights[1] * false_accept
        return np.asarray(cost / min(self.weights) if normalize else cost)


NAMED_POINTS = {
    "nist2008": OperatingPoint(0.01, 10.0, 1.0),
    "nist2010": OperatingPoint(0.001, 1.0, 1.0),
    "voxsrc": OperatingPoint(0.05, 1.0, 1.0),
}


def check_operating_point(
    name: str | None, p_target: float = P_TARGET, c_miss: float = C_MISS, c_fa: float = C_FA
) -> OperatingPoint:
    """Return the operating point that a name or three numbers describe."""
    given = {"p_target": p_target, "c_miss": c_miss, "c_fa": c_fa}
    for key, value in given.items():
        limit = 1 if key == "p_target" else math.inf
        if not (isinstance(value, Real) and 0 < value < limit):
            raise ValueError(f"{key} must be a number strictly between 0 and {limit}; got {value!r}.")
    if name is None:
        return OperatingPoint(*map(float, given.values()))
    if not isinstance(name, str) or name not in NAMED_POINTS:
        raise ValueError(
            f"Unknown operating_point {name!r}. Choose from {', '.join(map(repr, NAMED_POINTS))}, "
            "or give p_target, c_miss and c_fa."
        )
    for (key, value), named in zip(given.items(), NAMED_POINTS[name], strict=True):
        if not isinstance(value, Default) and value != named:
            raise ValueError(
                f"operating_point={name!r} means {key}={named:g}, but {key}={value:g} was given too. "
                "Give either the name, or p_target, c_miss and c_fa."
            )
    return NAMED_POINTS[name]


def min_dcf(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    p_target: float = P_TARGET,
    c_miss: float = C_MISS,
    c_fa: float = C_FA,
    normalize: bool = True,
    operating_point: str | None = None,
) -> float:
    """Minimum over all thresholds of the detection cost function (minDCF).

    ``DCF = c_miss * p_target * P_miss + c_fa * (1 - p_target) * P_fa``

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_trials,)
        Labels and scores, as for :func:`equal_error_rate`.
    p_target : float, default=0.01
        Prior probability of a target trial in the application.
    c_miss : float, default=10
        Cost of rejecting a target.
    c_fa : float, default=1
        Cost of accepting a non-target.
    normalize : bool, default=True
        Divide by ``min(c_miss * p_target, c_fa * (1 - p_target))``, the cost of ignoring the scores.
    operating_point : {"nist2008", "nist2010", "voxsrc"}, optional
        In place of `p_target`, `c_miss` and `c_fa`: (0.01, 10, 1), (0.001, 1, 1) and (0.05, 1, 1).

    Returns
    -------
    float
        The cost; from 0 to 1 when normalised.

    Examples
    --------
    >>> min_dcf([0, 0, 1, 1], [0.0, 2.0, 1.0, 3.0], operating_point="voxsrc")
    0.5
    >>> min_dcf([0, 0, 1, 1], [0.0, 2.0, 1.0, 3.0], normalize=False)
    0.05
    """
    point = check_operating_point(operating_point, p_target, c_miss, c_fa)
    return float(point.cost(*ROC(y_true, y_score).corners(), normalize=normalize).min())


def actual_dcf(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    p_target: float = P_TARGET,
    c_miss: float = C_MISS,
    c_fa: float = C_FA,
    normalize: bool = True,
    operating_point: str | None = None,
    threshold: float | None = None,
) -> float:
    """Detection cost of accepting the scores at or above a threshold fixed in advance (actDCF).

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_trials,)
        Labels and scores, as for :func:`equal_error_rate`.
    p_target, c_miss, c_fa, normalize, operating_point
        As for :func:`min_dcf`.
    threshold : float, optional
        By default the Bayes threshold, ``ln(c_fa * (1 - p_target) / (c_miss * p_target))``, which suits
        only scores that are natural-log likelihood ratios.

    Returns
    -------
    float
        The cost: at least :func:`min_dcf`, and above 1 when ignoring the scores would be cheaper.

    Examples
    --------
    >>> actual_dcf([0, 0, 1, 1], [-3.0, 0.0, 1.0, 3.0])
    0.5
    >>> actual_dcf([0, 0, 1, 1], [-3.0, 0.0, 1.0, 3.0], threshold=1)
    0.0
    """
    point = check_operating_point(operating_point, p_target, c_miss, c_fa)
    threshold = point.bayes_threshold if threshold is None else check_threshold(threshold)
    targets, nontargets = split_scores(y_true, y_score)
    miss, false_accept = (targets < threshold).mean(), (nontargets >= threshold).mean()
    return float(point.cost(miss, false_accept, normalize=normalize))


def check_threshold(threshold: float) -> float:
    """Return a threshold that scores can be compared with."""
    if not isinstance(threshold, Real) or math.isnan(threshold):
        raise ValueError(f"threshold must be one number; got {threshold!r}.")
    return float(threshold)
