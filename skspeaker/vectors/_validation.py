"""What the steps on vectors accept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from skspeaker.features._validation import holds_frames, refuse_audio


def check_vectors(estimator: Any, X: Any, *, reset: bool) -> NDArray[Any]:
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


def unit_length(vectors: NDArray[Any], out: Any = None) -> NDArray[Any]:
    """Each row divided by its length. A row of zeros stays as it is."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[:, None]
    return np.divide(vectors, np.where(lengths > 0, lengths, 1), out=out)
