"""Fitting a model to the place of use."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skspeaker.scoring._calibrated import CalibratedVerifier
from skspeaker.verifier import Chain, as_rows, labelled_rows, positions_in_caller, take, training_sample

_MOST_RECORDINGS = 400  # it bounds the model's size and the cost of a score
_FEWEST_RECORDINGS = 10


def adapt(model: BaseEstimator, X: Any, y: Any = None) -> CalibratedVerifier:
    """Return a copy of a fitted model that is fitted to the place that ``X`` comes from.

    The recordings become a cohort, and their scores on each other set the threshold. That wins back the misses
    which an unknown place costs, and lowers the equal error rate. Nothing is retrained, the enrolled people stay,
    and an earlier adaptation is replaced.

    Parameters
    ----------
    model : fitted model
        As in `enroll`. One without a threshold gets one, for 1% false accepts.
    X : sequence of recordings
        At least 10, of five people or more, from the room and the line in use; 25 people are best. They may
        include the enrolled. Of more than 400, an even sample is taken.
    y : sequence of names, optional
        The speaker of each. Without it, recordings that sound alike are taken for one person.

    Examples
    --------
    >>> import numpy as np
    >>> from skspeaker import CosineScorer, enroll, verify
    >>> rng = np.random.default_rng(0)
    >>> people = 3 + rng.normal(size=(32, 1, 50)) + 0.5 * rng.normal(size=(32, 4, 50))  # the 3 is their room
    >>> office = enroll(CosineScorer().fit(np.eye(50)[:2], ["a", "b"]), people[0, :3], ["ann"] * 3)
    >>> verify(adapt(office, np.vstack(people[2:])), people[:2, 3], ["ann", "ann"])
    array([ True, False])
    """
    chain = Chain.fitted(model)
    X, y = (as_rows(X), None) if y is None else labelled_rows(X, y)
    if len(X) < _FEWEST_RECORDINGS:
        raise ValueError(f"adapt needs at least {_FEWEST_RECORDINGS} recordings, and X has {len(X)}. Add more people.")
    even = np.linspace(0, len(X) - 1, min(len(X), _MOST_RECORDINGS)).astype(np.intp)
    rows = even if y is None else training_sample(X, y, _MOST_RECORDINGS)
    if not isinstance(chain.verifier, CalibratedVerifier):
        adapted = CalibratedVerifier(chain.frozen(), false_accept_rate=0.01, random_state=0)
    else:
        settings = chain.verifier.get_params(deep=False)
        adapted = CalibratedVerifier(**settings | ({"estimator": chain.frozen()} if chain.front else {}))
    with positions_in_caller(rows):
        adapted._fit_locally(chain, take(X, rows), None if y is None else y[rows], cohort=True)
    if adapted.shortfall_:
        raise ValueError(f"These recordings cannot set a threshold: {adapted.shortfall_}. Add more people.")
    return adapted
