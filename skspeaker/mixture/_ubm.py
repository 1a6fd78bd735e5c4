"""The universal background model."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.blas import one_blas_thread, thread_pools
from skspeaker._runtime.parallel import map_batches, map_items, slices
from skspeaker._runtime.parameters import Seed, check_number
from skspeaker._runtime.progress import progress
from skspeaker._runtime.state import DeclaresState
from skspeaker.features import (
    INPUT_STATE,
    Features,
    Frames,
    LongFeatures,
    Stored,
    check_frames,
    sample_frames,
    stretches,
)
from skspeaker.mixture._gaussians import Doubles, Gaussians
from skspeaker.mixture._statistics import Statistics, total

_BATCH_FRAMES = 2**14  # fixed, so that sums do not depend on n_jobs
_KMEANS_FRAMES_PER_COMPONENT = 200
_KMEANS_ITERATIONS = 20
_AUTO_FRAMES_PER_COMPONENT = 200
_AUTO_MAX_COMPONENTS = 128
_TINY_VARIANCE = 1e-12  # stands in for the variance of a constant feature


def _batches(X: Frames | Features) -> list[list[Stored]]:
    """Lists of arrays with about `_BATCH_FRAMES` frames in each list."""
    if not isinstance(X, Frames):
        return [[X[part]] for part in slices(len(X), _BATCH_FRAMES)]
    batches: dict[int, list[Stored]] = {}
    for track, end in zip(X._tracks, np.cumsum(X.n_frames).tolist(), strict=True):
        batches.setdefault(end // _BATCH_FRAMES, []).append(track.features)
    return list(batches.values())


def _of_batch(function: Callable[[Features], Statistics], batch: list[Stored]) -> Statistics:
    # Only a batch's first recording can be long.
    if isinstance(batch[0], LongFeatures):
        return total(function(part) for frames in batch for part in stretches(frames))
    return function(np.concatenate(batch) if len(batch) > 1 else np.asarray(batch[0]))


def _frame_log_likelihoods(gaussians: Gaussians, frames: Stored) -> Doubles:
    blocks = [block[3] for block in gaussians.posteriors(np.asarray(frames))]
    return np.concatenate(blocks, dtype=np.float64)


def _frame_posteriors(gaussians: Gaussians, frames: Stored) -> Doubles:
    blocks = [joint.T for _, joint, _, _ in gaussians.posteriors(np.asarray(frames))]
    joint = np.concatenate(blocks, dtype=np.float64)
    return joint / joint.sum(axis=1, keepdims=True)


def _averaged(function: Callable[[Features], Doubles], frames: Stored) -> Doubles:
    return np.sum([function(part).sum(axis=0) for part in stretches(frames)], axis=0) / len(frames)


class UBM(DeclaresState, DensityMixin, BaseEstimator):
    """A universal background model: a mixture of diagonal Gaussians over all frames.

    k-means on a sample of the frames places the components. One pass over all frames then gives each
    cluster's share, mean and variance, and EM refines them. A table is read as one frame to a row.

    Parameters
    ----------
    n_components : int or "auto", default=128
        The number of Gaussians. "auto" is one for every 200 frames, at most 128.
    max_iter : int, default=20
        The most EM iterations. 0 is k-means alone.
    tol : float, default=1e-3
        EM stops when the mean log-likelihood of a frame gains less than this.
    variance_floor : float, default=1e-3
        No variance falls below this fraction of the data's, so no component collapses onto a point.
    max_frames : int, optional
        Train on an even sample of at most this many frames.
    warm_start : bool, default=False
        Let `fit` go on from the present parameters.
    random_state : int, RandomState or None
        Seeds k-means.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
    means_, variances_ : ndarray of shape (n_components, n_features)
    n_iter_ : int
        The number of EM iterations that were run.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = np.vstack([rng.normal(-5, 1, (500, 1)), rng.normal(5, 1, (500, 1))])
    >>> np.sort(UBM(2, random_state=0).fit(X).means_.ravel()).round()
    array([-5.,  5.])
    """

    _state = (*INPUT_STATE, "weights_", "means_", "variances_", "n_iter_", "variance_floor_", "statistics_")
    statistics_: Statistics | None

    def __init__(
        self,
        n_components: int | str = 128,
        *,
        max_iter: int = 20,
        tol: float = 1e-3,
        variance_floor: float = 1e-3,
        max_frames: int | None = None,
        warm_start: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.variance_floor = variance_floor
        self.max_frames = max_frames
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on all frames of ``X``. ``y`` is ignored."""
        fresh = not (self.warm_start and hasattr(self, "means_"))
        X = self._training_data(X, fresh)
        previous, self.n_iter_ = -np.inf, 0
        with progress("UBM", fresh + self.max_iter, self.verbose, unit="pass") as advance:
            gaussians = self._initialize(X) if fresh else self._gaussians()
            advance(fresh)
            while self.n_iter_ < self.max_iter:
                statistics = self._accumulate(gaussians.statistics, X)
                gaussians = gaussians.maximized(statistics, self.variance_floor_)
                self.n_iter_ += 1
                advance(1)
                likelihood = statistics.log_likelihood / statistics.counts.sum()
                if abs(likelihood - previous) < self.tol:
                    break
                previous = likelihood
        self.statistics_ = None
        return self._keep(gaussians)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Take one step of online EM on a batch. The first batch also places the components.

        The statistics of all batches are kept, the k-th with weight k, so that those computed under the
        early, poor models fade. Give each batch a mix of speakers.
        """
        fresh = not hasattr(self, "means_")
        X = self._training_data(X, fresh)
        gaussians = self._initialize(X) if fresh else self._gaussians()
        self.n_iter_ = 1 if fresh else self.n_iter_ + 1
        statistics = self._accumulate(gaussians.statistics, X) * self.n_iter_
        self.statistics_ = statistics if fresh or self.statistics_ is None else self.statistics_ + statistics
        return self._keep(gaussians.maximized(self.statistics_, self.variance_floor_))

    def statistics(self, X: Any) -> Statistics:
        """The sufficient statistics of all frames of ``X`` together."""
        X = check_frames(self, X, reset=False)
        return self._accumulate(self._gaussians().statistics, X)

    def score_samples(self, X: Any) -> Doubles:
        """Each recording's mean log-likelihood per frame."""
        return self._per_recording(_frame_log_likelihoods, X)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def predict_proba(self, X: Any) -> Doubles:
        """Each recording's mean posterior of each component."""
        return self._per_recording(_frame_posteriors, X)

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Each recording's likeliest component."""
        return self.predict_proba(X).argmax(axis=1)

    def _gaussians(self) -> Gaussians:
        check_is_fitted(self, "means_")
        return Gaussians(self.weights_, self.means_, self.variances_)

    def _keep(self, gaussians: Gaussians) -> Self:
        self.weights_, self.means_, self.variances_ = gaussians.weights, gaussians.means, gaussians.variances
        return self

    def _training_data(self, X: Any, fresh: bool) -> Frames | Features:
        check_number(self, "n_components", 1, integer=True, also=("auto",))
        check_number(self, "max_iter", integer=True)
        check_number(self, "tol")
        check_number(self, "variance_floor", strict=True)
        check_number(self, "max_frames", 1, integer=True, also=(None,))
        X = check_frames(self, X, reset=fresh)
        return X if self.max_frames is None else sample_frames(X, self.max_frames)

    def _accumulate(self, function: Callable[[Features], Statistics], X: Frames | Features) -> Statistics:
        return total(map_batches(partial(_of_batch, function), _batches(X), self.n_jobs))

    def _initialize(self, X: Frames | Features) -> Gaussians:
        count = int(X.n_frames.sum()) if isinstance(X, Frames) else len(X)
        size = self.n_components
        if isinstance(size, str):
            size = min(max(count // _AUTO_FRAMES_PER_COMPONENT, 1), _AUTO_MAX_COMPONENTS)
        if count < size:
            raise ValueError(
                f"n_components={size} needs at least as many frames, but there are n_samples={count}. "
                "Use fewer components or more speech."
            )
        sample = sample_frames(X, max(size * _KMEANS_FRAMES_PER_COMPONENT, 10_000)).astype(np.float64)
        centre, variance = sample.mean(axis=0), np.maximum(sample.var(axis=0), _TINY_VARIANCE)
        self.variance_floor_ = self.variance_floor * variance
        kmeans = KMeans(size, max_iter=_KMEANS_ITERATIONS, random_state=check_random_state(self.random_state))
        # Several OpenMP threads would add in an order that changes from run to run.
        with one_blas_thread(), thread_pools("openmp").limit(limits=1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # repeated frames: spare components stay empty
            means = kmeans.fit((sample - centre).astype(np.float32)).cluster_centers_ + centre
        # With equal weights and one variance, the likeliest component is the nearest.
        clusters = Gaussians(np.full(size, 1 / size), means, np.full(means.shape, variance.mean()))
        return clusters.maximized(self._accumulate(clusters.hard_statistics, X), self.variance_floor_)

    def _per_recording(self, function: Callable[[Gaussians, Stored], Doubles], X: Any) -> Doubles:
        X = check_frames(self, X, reset=False)
        per_frame = partial(function, self._gaussians())
        if isinstance(X, Frames):
            return np.array(list(map_items(partial(_averaged, per_frame), [t.features for t in X._tracks], self)))
        return np.concatenate(list(map_batches(per_frame, [part for (part,) in _batches(X)], self.n_jobs)))
