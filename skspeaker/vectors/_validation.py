"""What the steps on vectors accept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from skspeaker.features import holds_frames, refuse_audio

type Vectors = NDArray[np.floating]  # of shape (n_recordings, n_dimensions)
VECTOR_STATE = ("n_features_in_", "feature_names_in_")  # what `check_vectors` records


def check_vectors(estimator: BaseEstimator, X: Any, *, reset: bool) -> Vectors:
    """Validate a table with one vector for each recording."""
    if not reset:
        check_is_fitted(estimator, "n_features_in_")
    refuse_audio(estimator, X, "one vector for each recording")
    if holds_frames(X):
        raise ValueError(
            f"{type(estimator).__name__} takes one vector for each recording, but X holds frames. Pool frames "
            "first, with SupervectorTransformer, IVectorTransformer or FramePooler."
        )
    return validate_data(estimator, X, reset=reset, dtype=[np.float64, np.float32])


def unit_length(vectors: Vectors, out: Vectors | None = None) -> Vectors:
    """Each row divided by its length. A row of zeros stays as it is."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return np.divide(vectors, np.where(lengths > 0, lengths, 1), out=out)


def half_precision(vectors: Vectors) -> Vectors:
    """Round to 16 bits, in place. A cosine of long vectors moves by about 1e-5, and `save` writes half as much."""
    for row in vectors:
        row[:] = row.astype(np.float16)
    return vectors
