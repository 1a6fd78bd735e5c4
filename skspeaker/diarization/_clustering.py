"""Grouping unlabelled recordings by speaker."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin

from skspeaker._runtime.parallel import slices
from skspeaker._runtime.parameters import check_number
from skspeaker._runtime.state import DeclaresState
from skspeaker.diarization._grouping import group_vectors, nearest, regrouped
from skspeaker.diarization._vectors import BATCH, Labels, Vectors, gather_vectors
from skspeaker.verifier import Chain, as_rows, singles, take

_PROBES = 32


def _accepted_cosine(chain: Chain, X: Any, vectors: Vectors, partners: Labels) -> float:
    """The cosine that passes as many pairs as the model's threshold does, among a few rows and their nearest."""
    if getattr(chain.verifier, "threshold_", None) is None:
        return -1
    probes = np.linspace(0, len(vectors) - 1, _PROBES).round().astype(np.intp)
    rows = np.union1d(probes, partners[probes])
    items, pairs = chain.represent(take(X, rows)), np.triu_indices(len(rows), 1)
    scores = chain.score(items, chain.speakers(items, singles(range(len(rows)))))
    rejected = np.count_nonzero(np.maximum(scores, scores.T)[pairs] < chain.verifier._threshold())
    return float(np.sort((vectors[rows] @ vectors[rows].T)[pairs])[rejected - 1]) + 1e-4 if rejected else -1


class SpeakerClustering(DeclaresState, ClusterMixin, BaseEstimator):
    """Group recordings of one person each by speaker, and find how many speakers there are.

    Ward's tree of the model's vectors is cut at the best silhouette. Groups that are one voice are then joined, and
    each recording moves to the group that it matches best, or stands alone if it matches none.

    Parameters
    ----------
    model : fitted model
        As in `embed`. It is never refitted, and a clone shares it. Its threshold tells a folder of strangers from a
        folder of one person; without one, most people must have several recordings.
    n_speakers : int, optional
        The number of people, if it is known.

    Attributes
    ----------
    labels_ : int array of shape (n_recordings,)
        Speakers, numbered from 0 as they appear.
    n_speakers_ : int

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> model = CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"])
    >>> SpeakerClustering(model).fit_predict([[9, 1], [1, 9], [8, 0], [0, 7], [7, 1]])
    array([0, 1, 0, 1, 0])
    """

    _state = ("labels_", "n_speakers_")

    def __init__(self, model: BaseEstimator, n_speakers: int | None = None) -> None:
        self.model = model
        self.n_speakers = n_speakers

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # a clone of the model would be unfitted

    def fit(self, X: Any, y: Any = None) -> Self:
        """Group the recordings ``X``. ``y`` is ignored."""
        chain, X = Chain.fitted(self.model), as_rows(X)
        if not len(X):
            raise ValueError("X holds no recordings. Check the folder, pattern or mask that made it.")
        check_number(self, "n_speakers", 1, len(X) + 1, integer=True, also=(None,))
        vectors = gather_vectors(chain, (take(X, part) for part in slices(len(X), BATCH)), len(X))
        labels = np.zeros(len(X), np.intp)
        if len(X) > 1:
            partners, cosines = nearest(vectors)
            labels = group_vectors(vectors, cosines, _accepted_cosine(chain, X, vectors, partners))
        self.labels_ = regrouped(vectors, labels, self.n_speakers) if self.n_speakers else labels
        self.n_speakers_ = int(self.labels_.max()) + 1
        return self
