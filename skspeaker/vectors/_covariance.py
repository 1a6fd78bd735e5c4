"""How a recording's features vary together, as one vector."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from skspeaker._runtime.blas import one_blas_thread
from skspeaker._runtime.parallel import map_items
from skspeaker._runtime.parameters import check_number
from skspeaker.features import Columns, Pooler, Stored, check_frames, chosen_columns, loaded, stretches
from skspeaker.mixture import Doubles, each_recording
from skspeaker.vectors._validation import Vectors

_REFERENCE_RECORDINGS = 1000
_VARIANCE_FLOOR = 1e-6  # of the mean variance: a constant or a repeated feature must not be blown up


def scatter(frames: Stored, columns: NDArray[np.intp]) -> tuple[Doubles, Doubles]:
    """The mean of these columns, and the sum of the outer products of their deviations from it."""
    sums, products = np.zeros(len(columns)), np.zeros((len(columns), len(columns)))
    for part in stretches(loaded(frames)):
        values = part[:, columns].astype(np.float64)
        sums += values.sum(axis=0)
        products += values.T @ values
    return sums / len(frames), products - np.outer(sums, sums) / len(frames)


def tangent_vector(covariance: Doubles) -> Doubles:
    """The upper triangle of the matrix logarithm, scaled so that its length is the Frobenius norm."""
    variances, axes = np.linalg.eigh(covariance)
    rows, columns = np.triu_indices(len(covariance))
    return ((axes * np.log(variances)) @ axes.T)[rows, columns] * np.where(rows == columns, 1, np.sqrt(2))


class CovarianceTransformer(ClassNamePrefixFeaturesOutMixin, Pooler):
    """One vector for each recording: the logarithm of its features' covariance, and their mean.

    With W the inverse square root of the training recordings' mean covariance, and S the scatter of a recording's n
    frames, the vector is the upper triangle of log((W S W + r I) / (n + r)), then a W (mean - training mean).
    A microphone's response moves only that last part. Every frame informs every entry, so on a clean clip of a few
    seconds it says more than a supervector, most of whose components the clip never reaches. Put `WCCN` after it.

    Parameters
    ----------
    columns : names or patterns such as "mfcc*", positions or a slice, optional
        The features to use. By default all.
    relevance : float, default=70
        The r of the formula: the typical covariance counts for so many frames.
    mean_weight : float, default=0.5
        The a of the formula.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Attributes
    ----------
    mean_ : ndarray of shape (n_columns,)
    whitening_ : ndarray of shape (n_columns, n_columns)

    Examples
    --------
    >>> import numpy as np
    >>> frames = list(np.random.default_rng(0).normal(size=(3, 200, 4)))
    >>> CovarianceTransformer().fit_transform(frames).shape
    (3, 14)
    """

    _state = ("columns_", "mean_", "whitening_")
    _learns_from = "speech"

    def __init__(
        self,
        columns: Columns = None,
        *,
        relevance: float = 70,
        mean_weight: float = 0.5,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.columns = columns
        self.relevance = relevance
        self.mean_weight = mean_weight
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the typical mean and covariance. ``y`` is ignored."""
        check_number(self, "relevance", strict=True)
        check_number(self, "mean_weight")
        recordings = each_recording(check_frames(self, X, reset=True, tables=False))
        recordings = recordings[:: len(recordings) // _REFERENCE_RECORDINGS + 1]
        self.columns_ = chosen_columns(self, "columns")
        with one_blas_thread():
            means, scatters = zip(*(scatter(frames, self.columns_) for frames in recordings), strict=True)
            variances, axes = np.linalg.eigh(np.mean(np.array(scatters).T / list(map(len, recordings)), axis=-1))
        self.mean_ = np.mean(means, axis=0)
        self.whitening_ = (axes / np.sqrt(variances.clip(_VARIANCE_FLOOR * variances.mean() or 1))) @ axes.T
        return self

    @property
    def _n_features_out(self) -> int:
        return len(self.mean_) * (len(self.mean_) + 3) // 2

    def _vector(self, frames: Stored) -> Vectors:
        mean, products = scatter(frames, self.columns_)
        total = self.whitening_ @ products @ self.whitening_ + self.relevance * np.eye(len(mean))
        parts = tangent_vector(total / (len(frames) + self.relevance)), self.whitening_ @ (mean - self.mean_)
        return np.concatenate([parts[0], self.mean_weight * parts[1]], dtype=np.float32)

    def _pool(self, X: Any) -> Vectors:
        recordings = each_recording(check_frames(self, X, reset=False, tables=False))
        return np.array(list(map_items(self._vector, recordings, self)))
