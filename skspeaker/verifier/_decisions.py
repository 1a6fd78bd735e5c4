"""From scores to yes, no and nobody."""

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker.metrics import check_threshold
from skspeaker.verifier._chain import Chain
from skspeaker.verifier._rows import as_rows, labelled_rows


@overload
def verify(
    model: BaseEstimator, X: Any, claims: Any, *, threshold: float | None = ..., return_scores: Literal[False] = ...
) -> NDArray[np.bool_]: ...
@overload
def verify(
    model: BaseEstimator, X: Any, claims: Any, *, threshold: float | None = ..., return_scores: Literal[True]
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]: ...
def verify(
    model: BaseEstimator, X: Any, claims: Any, *, threshold: float | None = None, return_scores: bool = False
) -> NDArray[np.bool_] | tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Decide whether each recording is of the speaker that it claims to be.

    Parameters
    ----------
    model : fitted model
        As in `enroll`.
    X : sequence of recordings
    claims : sequence of names
        An enrolled name for each recording.
    threshold : float, optional
        Accept at or above this score. By default the ``threshold_`` of a `CalibratedVerifier`.
    return_scores : bool, default=False
        Also return the scores.

    Returns
    -------
    accepted : bool array of shape (n_recordings,)
    scores : float array of shape (n_recordings,), if asked for

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> model = CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"])
    >>> verify(model, [[9, 1], [9, 1]], ["ann", "bob"], threshold=0.5)
    array([ True, False])
    """
    chain = Chain.fitted(model)
    X, claims = labelled_rows(X, claims, "claims")
    names, columns = np.unique(claims, return_inverse=True)
    if unknown := [name for name in names.tolist() if name not in chain.verifier.speakers_]:
        kinds = {isinstance(name, str) for name in (unknown[0], *chain.verifier.classes_[:1])}
        remedy = "Use one kind of name, text or numbers" if len(kinds) > 1 else "Enroll them, or check model.classes_"
        raise ValueError(f"{unknown[:5]} are claimed but not enrolled. {remedy}.")
    threshold = chain.threshold() if threshold is None else check_threshold(threshold)
    models = [chain.verifier.speakers_[name] for name in names.tolist()]
    items = chain.represent(X)
    if thin := names[~chain.verifier._screen(items, models)].tolist():
        raise ValueError(f"{thin[:5]} are enrolled from less than min_seconds. Add speech with enroll(append=True).")
    scores = chain.score(items, models, (np.arange(len(claims)), columns)).astype(np.float64)
    return (scores >= threshold, scores) if return_scores else scores >= threshold


def identify(
    model: BaseEstimator, X: Any, *, threshold: float | None = None, unknown: object = None
) -> NDArray[np.object_]:
    """Name the speaker of each recording, or answer `unknown` when nobody passes the threshold.

    Parameters
    ----------
    model : fitted model
        As in `enroll`.
    X : sequence of recordings
    threshold : float, optional
        The least score for a name. By default the ``threshold_`` of a `CalibratedVerifier` plus
        ln(number enrolled), since each enrolled speaker is one more chance for a stranger.
    unknown : default=None
        The answer for a stranger.

    Returns
    -------
    names : object array of shape (n_recordings,)

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> model = CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"])
    >>> identify(model, [[9, 1], [-1, -1]], threshold=0.5, unknown="nobody").tolist()
    ['ann', 'nobody']
    """
    chain = Chain.fitted(model)
    models = chain.verifier._enrolled_models()
    threshold = chain.threshold() + math.log(len(models)) if threshold is None else check_threshold(threshold)
    items = chain.represent(as_rows(X))
    eligible = chain.verifier._screen(items, models)
    scores = chain.score(items, models)
    best = scores.argmax(axis=1)
    names = chain.verifier.classes_.astype(object)[best]
    names[(scores.max(axis=1).astype(np.float64) < threshold) | ~eligible[best]] = unknown
    return names
