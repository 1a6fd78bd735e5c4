"""Scorers for searches and cross-validation."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker.metrics import equal_error_rate, min_dcf
from skspeaker.verifier import Chain, Scores, group_rows, labelled_rows, session_numbers, take


def cross_session_trials(estimator: BaseEstimator, X: Any, y: Any) -> tuple[NDArray[np.bool_], Scores]:
    """The labels and scores of the trials that `make_verification_scorer` describes."""
    chain = Chain.fitted(estimator)
    X, y = labelled_rows(X, y)
    sessions = session_numbers(X, y)
    names, groups = group_rows(y)
    halves = [group[sessions[group] < (sessions[group].max() + 1) // 2] for group in groups]
    enrolled = np.flatnonzero([len(half) for half in halves])
    if not len(enrolled) or len(names) < 2:
        raise ValueError(
            f"This test fold gives no {'non-target' if len(enrolled) else 'target'} trial: it needs two "
            "speakers, and one who has two sessions, to enrol from one and test on the other. "
            'Use fewer splits, add recordings from other days, or check meta["session"].'
        )
    if seen := set(map(str, names.tolist())) & set(chain.verifier.training_names_):
        warnings.warn(
            f"The model was trained on {len(seen)} of the {len(names)} speakers that it is scored on, so "
            "the result is too good. Split by speaker: cv=SpeakerKFold().",
            stacklevel=3,
        )
    items = chain.represent(X)
    models = chain.speakers(items, take(halves, enrolled), names[enrolled].tolist())
    tests = np.setdiff1d(np.arange(len(y)), np.concatenate(halves))
    scores = chain.score(take(items, tests), models)
    targets = y[tests, None] == names[enrolled]
    return targets.ravel(), scores.ravel()


class VerificationScorer:
    """What `make_verification_scorer` returns."""

    def __init__(self, metric: Callable[..., float], sign: int, options: dict[str, object]) -> None:
        self._metric, self._sign, self._options = metric, sign, options

    def __call__(self, estimator: BaseEstimator, X: Any, y: Any) -> float:
        return self._sign * float(self._metric(*cross_session_trials(estimator, X, y), **self._options))

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items())
        return f"make_verification_scorer({getattr(self._metric, '__name__', self._metric)}{options})"


def make_verification_scorer(
    metric: Callable[..., float], *, greater_is_better: bool = False, **options: object
) -> VerificationScorer:
    """Turn a metric into a scorer that makes its own trials from a test fold.

    Each speaker is enrolled from the first half of their sessions. All other recordings are tested against
    everyone, so a speaker with one session is an impostor only. `eer_scorer` and `min_dcf_scorer` are made
    with this.

    Parameters
    ----------
    metric : callable
        ``metric(y_true, y_score, **options)``.
    greater_is_better : bool, default=False
        If False the metric is negated, so that the scorer's best is its greatest.

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> from skspeaker.metrics import min_dcf
    >>> scorer = make_verification_scorer(min_dcf, operating_point="voxsrc")
    >>> model = CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"])
    >>> scorer(model, [[1, 9], [1, 8], [9, 1], [8, 1]], ["cy", "cy", "di", "di"]) == 0
    True
    """
    if not callable(metric):
        raise TypeError(f"metric must be a function of (y_true, y_score), such as min_dcf; got {metric!r}.")
    return VerificationScorer(metric, 1 if greater_is_better else -1, options)


eer_scorer = make_verification_scorer(equal_error_rate)
min_dcf_scorer = make_verification_scorer(min_dcf)
