"""A model's vectors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker.verifier._chain import Chain
from skspeaker.verifier._rows import as_rows


def embed(model: BaseEstimator, X: Any) -> NDArray[np.float32]:
    """A vector of unit length for each recording, whose cosine with another is a speaker similarity.

    They are what the model scores, after any projection and before cohorts and calibration. A fusion's are its
    members' side by side.

    Parameters
    ----------
    model : fitted model
        As in `enroll`. It must score vectors, as `CosineScorer` and `PLDAScorer` do.
    X : sequence of recordings

    Returns
    -------
    vectors : float32 array of shape (n_recordings, n_dimensions)

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> embed(CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"]), [[3, 4]])
    array([[0.6, 0.8]], dtype=float32)
    """
    chain = Chain.fitted(model)
    return np.ascontiguousarray(chain.vectors(chain.represent(as_rows(X))), np.float32)
