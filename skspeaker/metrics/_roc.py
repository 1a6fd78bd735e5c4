"""Miss and false-accept rates over all thresholds, and the equal error rate."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import isotonic_regression

from skspeaker.metrics._validation import split_scores

Rates = tuple[NDArray[np.float64], NDArray[np.float64]]


class ROC:
    """Each class's sorted scores, which give the pair (miss, false accept) at any threshold by bisection.

    Sorting values is several times faster than an argsort of all trials, and needs no index array.
    """

    def __init__(self, y_true: ArrayLike, y_score: ArrayLike) -> None:
        self.targets, self.nontargets = split_scores(y_true, y_score)
        for scores in (self.targets, self.nontargets):
            if (scores[1:] < scores[:-1]).any():  # resamples for an interval arrive in order
                scores.sort()

    def rates(self, thresholds: NDArray, side: Literal["left", "right"] = "left") -> Rates:
        """Rates of accepting scores at or above each threshold; with "right", only those above it."""
        misses = self.targets.searchsorted(thresholds, side)
        false_accepts = len(self.nontargets) - self.nontargets.searchsorted(thresholds, side)
        return misses / len(self.targets), false_accepts / len(self.nontargets)

    def corners(self) -> Rates:
        """Every bend of the curve. It runs straight between one class's scores, so the rarer class serves."""
        scores = np.unique(min(self.targets, self.nontargets, key=len))
        miss, false_accept = np.stack([self.rates(scores), self.rates(scores, "right")], axis=-1)
        return np.r_[0, miss.ravel(), 1], np.r_[1, false_accept.ravel(), 0]

    def hull(self) -> Rates:
        """Vertices of the convex hull: the blocks of an isotonic fit to each segment's share of targets."""
        miss, false_accept = self.corners()
        targets = np.diff(miss)
        trials = targets - np.diff(false_accept)
        moves = np.flatnonzero(trials)
        blocks = isotonic_regression(targets[moves] / trials[moves], weights=trials[moves]).blocks
        vertices = np.r_[moves, -1][blocks]
        return miss[vertices], false_accept[vertices]


def _crossing(y_true: ArrayLike, y_score: ArrayLike) -> Rates:
    """The two ends of the ROC's step across the diagonal.

    Its score is the median of the two classes weighted equally, so quickselect finds it in linear time.
    """
    classes = split_scores(y_true, y_score)
    sizes, passed = np.array([len(scores) for scores in classes]), np.zeros(2)
    while True:
        larger = max(classes, key=len)
        sample = np.sort(larger[:: len(larger) // 32 + 1])
        pivot = sample[len(sample) // 2]
        lower, higher = [scores < pivot for scores in classes], [scores > pivot for scores in classes]
        below = passed + [np.count_nonzero(mask) for mask in lower]
        up_to = passed + [len(mask) - np.count_nonzero(mask) for mask in higher]
        if sum(below / sizes) > 1:
            keep = lower
        elif sum(up_to / sizes) < 1:
            keep, passed = higher, up_to
        else:
            misses, rejections = np.transpose([below, up_to])
            return misses / sizes[0], (sizes[1] - rejections) / sizes[1]
        classes = [scores.compress(mask) for scores, mask in zip(classes, keep, strict=True)]


def equal_error_rate(y_true: ArrayLike, y_score: ArrayLike, *, convex_hull: bool = False) -> float:
    """Equal error rate (EER): the rate at which P_miss = P_fa.

    Tied scores move together, and the ROC is interpolated linearly between its points.

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        Whether each trial is a target (same-speaker) trial: booleans, 1/0, 1/-1, or words such as
        target/nontarget and tgt/imp.
    y_score : array-like of shape (n_trials,)
        Scores; greater means more alike.
    convex_hull : bool, default=False
        Use the convex hull of the ROC, as BOSARIS and llreval do. The result is never greater.

    Returns
    -------
    float
        A fraction: 0 is perfect and 0.5 is chance.

    Examples
    --------
    >>> equal_error_rate([0, 0, 1, 1], [0.0, 2.0, 1.0, 3.0])
    0.5
    >>> equal_error_rate([0, 0, 1, 1], [0.0, 2.0, 1.0, 3.0], convex_hull=True)
    0.25
    """
    miss, false_accept = ROC(y_true, y_score).hull() if convex_hull else _crossing(y_true, y_score)
    return float(np.interp(0, miss - false_accept, miss))


def det_curve(
    y_true: ArrayLike, y_score: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """Detection error trade-off: P_fa = P(score >= t | non-target) and P_miss = P(score < t | target).

    The results are in the order of :func:`sklearn.metrics.det_curve`, and always run from accepting
    every trial to rejecting every trial.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_trials,)
        Labels and scores, as for :func:`equal_error_rate`.

    Returns
    -------
    false_accept_rate : ndarray of shape (n_thresholds,)
        Falls from 1 to 0.
    miss_rate : ndarray of shape (n_thresholds,)
        Rises from 0 to 1.
    thresholds : ndarray of shape (n_thresholds,)
        The distinct scores in rising order, then infinity.

    Examples
    --------
    >>> det_curve([0, 0, 1, 1], [0, 1, 1, 2])
    (array([1. , 0.5, 0. , 0. ]), array([0. , 0. , 0.5, 1. ]), array([ 0.,  1.,  2., inf]))
    """
    roc = ROC(y_true, y_score)
    thresholds = np.union1d(roc.targets, roc.nontargets)
    miss, false_accept = roc.rates(thresholds)
    return np.r_[false_accept, 0], np.r_[miss, 1], np.r_[thresholds, np.inf]
