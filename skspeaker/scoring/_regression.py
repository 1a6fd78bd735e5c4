"""From held-out trials to log-likelihood ratios, and to the scores that impostors reach."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from skspeaker.verifier import HeldOutTrials, Scores, group_rows


def likelihood_ratio_weights(
    columns: Scores, target: NDArray[np.bool_], prior: float
) -> tuple[NDArray[np.float64], float]:
    """The weights and offset that turn the columns into a natural-log likelihood ratio."""
    centre, scale = columns.mean(axis=0), columns.std(axis=0)
    scale = np.where(scale > 1e-9, scale, np.inf)
    # The weights add up to twice the number of targets, so the penalty matters only when those are few, and
    # then it keeps separable trials from giving an infinite slope.
    weights = 2 * np.where(target, prior, (1 - prior) * target.sum() / (~target).sum())
    fit = LogisticRegression(solver="newton-cholesky").fit((columns - centre) / scale, target, sample_weight=weights)
    slopes = fit.coef_[0] / scale
    return slopes, float(fit.intercept_[0] - slopes @ centre - np.log(prior / (1 - prior)))


def hard_trials(trials: HeldOutTrials, scores: Scores) -> NDArray[np.bool_]:
    """The targets, and the impostors from the half of the speakers that is nearer to the claimed one.

    That stands in for same-sex trials, the hard case, without anyone's sex being known.
    """
    pairs = trials.speaker_pairs
    nearness = (np.bincount(pairs, scores) / np.bincount(pairs))[pairs]
    hard = trials.target
    for rows in group_rows(trials.claimed)[1]:
        impostors = rows[~hard[rows]]
        if len(impostors):
            hard[impostors] = nearness[impostors] >= np.median(np.unique(nearness[impostors]))
    return hard
