"""Adding and removing speakers."""

from typing import Any

from sklearn.base import BaseEstimator

from skspeaker.verifier._chain import Chain
from skspeaker.verifier._items import positions_in_caller
from skspeaker.verifier._rows import as_names, labelled_rows


def enroll(model: BaseEstimator, X: Any, y: Any, *, append: bool = False) -> BaseEstimator:
    """Return a copy of a fitted model that holds these speakers. Nothing is retrained.

    The copy shares the trained arrays, so it is cheap. A calibrated model also learns the place from these people:
    their recordings are impostor trials against each other.

    Parameters
    ----------
    model : fitted verifier, or a Pipeline, search or ``FrozenEstimator`` around one
        A search gives a copy of its best estimator.
    X : sequence of recordings
    y : sequence of names
        The speaker of each recording.
    append : bool, default=False
        Keep the speakers who are already enrolled. More speech for a known name adds to it.

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> model = CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"])
    >>> enroll(model, [[1, 1]], ["cy"], append=True).classes_.tolist()
    ['ann', 'bob', 'cy']
    """
    chain = Chain.fitted(model)
    X, y = labelled_rows(X, y)
    speakers = kept = chain.verifier.speakers_ if append else {}
    if speakers and isinstance(new := y[0].item(), str) != isinstance(known := next(iter(speakers)), str):
        raise ValueError(f"The enrolled names are like {known!r} and the new ones like {new!r}. Use one kind.")
    for rows, items in chain.batches(X, y):
        with positions_in_caller(rows):
            speakers = chain.verifier._joined(speakers, items, y[rows])
    cleared = Chain(chain.without(lambda name: name not in kept))
    return cleared.replaced(lambda verifier: verifier._set_speakers(speakers))


def unenroll(model: BaseEstimator, speakers: Any) -> BaseEstimator:
    """Return a copy of a fitted model without these speakers' models, in cohorts too.

    What their enrolment taught about the place goes with them. What the background model learned from their speech,
    only a refit removes.

    Parameters
    ----------
    model : fitted model
        As in `enroll`.
    speakers : sequence of names
        People who are enrolled, or whom `fit` saw.

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> model = CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"])
    >>> unenroll(model, ["ann"]).classes_.tolist()
    ['bob']
    """
    chain = Chain.fitted(model)
    speakers = list(speakers) if isinstance(speakers, set | frozenset) else speakers
    names = set(map(str, as_names(speakers, "speakers").tolist()))
    if unknown := names - set(map(str, chain.verifier.speakers_)) - set(chain.verifier.training_names_):
        raise ValueError(f"{sorted(unknown)[:5]} are not enrolled, and fit did not see them. Check model.classes_.")
    return chain.without(lambda name: str(name) in names, names)
