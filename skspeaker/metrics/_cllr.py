"""The cost of log likelihood ratios."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, rel_entr

from skspeaker.metrics._roc import ROC
from skspeaker.metrics._validation import split_scores


def cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """Log-likelihood-ratio cost (Cllr), which judges calibration as well as discrimination.

    ``Cllr = (mean over targets of log2(1 + e^-s) + mean over non-targets of log2(1 + e^s)) / 2``

    Parameters
    ----------
    y_true : array-like of shape (n_trials,)
        Labels, as for :func:`equal_error_rate`.
    y_score : array-like of shape (n_trials,)
        Natural-log likelihood ratios.

    Returns
    -------
    float
        Bits: 0 is perfect, and scores that are all 0 give 1.

    Examples
    --------
    >>> round(cllr([0, 0, 1, 1], [-3.0, 0.0, 1.0, 3.0]), 3)
    0.398
    """
    targets, nontargets = split_scores(y_true, y_score)
    return float(abs(log_expit(targets).mean() + log_expit(-nontargets).mean()) / np.log(4))


def min_cllr(y_true: ArrayLike, y_score: ArrayLike) -> float:
    """:func:`cllr` after the best calibration that keeps the order of the scores (minCllr).

    An edge of the ROC's convex hull that holds a share a of the targets and b of the non-targets has
    the likelihood ratio a / b, so ``minCllr = sum(a log2(1 + b / a) + b log2(1 + a / b)) / 2``.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_trials,)
        Labels and scores, as for :func:`equal_error_rate`.

    Returns
    -------
    float
        Bits, from 0 to 1.

    Examples
    --------
    >>> min_cllr([0, 0, 1, 1], [0.0, 2.0, 1.0, 3.0])
    0.5
    """
    shares = np.abs(np.diff(ROC(y_true, y_score).hull()))
    return float(abs(rel_entr(shares, shares.sum(axis=0)).sum()) / np.log(4))
