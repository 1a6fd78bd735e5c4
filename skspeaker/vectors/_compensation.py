"""Linear maps that remove what varies within a speaker."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.extmath import randomized_svd

from skspeaker._runtime.blas import one_blas_thread
from skspeaker._runtime.parallel import map_batches, slices
from skspeaker._runtime.parameters import check_choice, check_number
from skspeaker._runtime.state import DeclaresState
from skspeaker.vectors._scatter import deviations, require_repeats, within_covariance
from skspeaker.vectors._validation import VECTOR_STATE, Vectors, check_vectors, half_precision
from skspeaker.verifier import Groups, group_rows, labelled_rows

_EXACT_SVD_SIZE = 1000  # up to this many vectors or dimensions, an exact decomposition is also the faster
_AUTO_MAX_DIRECTIONS = {False: 140, True: 200}  # by `soft`
_NAP_MAX_VALUES = 2**27  # the scatter is estimated from at most 0.5 GB of vectors
_SELECTED_QUANTILES, _SELECTED_STRENGTH = (0.7, 0.87), 0.6


def _share(coordinates: Vectors, vectors: Vectors) -> Vectors:
    return np.vecdot(coordinates, coordinates) / (np.vecdot(vectors, vectors) + np.finfo(vectors.dtype).tiny)


class _Compensation(DeclaresState, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    _state: ClassVar[tuple[str, ...]] = (*VECTOR_STATE, "mean_")

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from vectors ``X`` and their speakers ``y``."""
        vectors = check_vectors(self, X, reset=True)
        mean = vectors.mean(axis=0, dtype=np.float64).astype(vectors.dtype)
        with one_blas_thread():  # LAPACK's threads spin on each other, ten times slower when a core is busy
            self._learn(vectors, mean, group_rows(labelled_rows(vectors, y)[1])[1])
        self.mean_ = mean  # last, so that a refit that fails leaves the old map whole
        return self

    def transform(self, X: Any) -> Vectors:
        """Centre the vectors and apply the map."""
        vectors = check_vectors(self, X, reset=False)
        result = np.empty(vectors.shape, vectors.dtype)
        parts = slices(len(vectors), 256)
        for part, block in zip(parts, map_batches(self._apply, [vectors[p] for p in parts], None), strict=True):
            result[part] = block
        return result

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class NAP(_Compensation):
    """Nuisance attribute projection: centre, then remove the leading directions of within-speaker scatter.

    After Solomonoff, Campbell and Boardman (2005).

    Parameters
    ----------
    n_components : int, float or "auto", default="auto"
        The number of directions to remove, or under 1 their share of the rank of the scatter. "auto" is a tenth,
        but at most 140, or 200 if ``soft``.
    soft : bool, default=False
        Shrink each direction in place of removing it: by the weakest one's within-speaker variance over its own.
        The strong ones nearly vanish, and the weak ones keep what they hold of the speaker.
    selective : bool, default=False
        Treat only vectors that lie as far along the directions as the worst 30% in training, and remove at most
        60%. It spares clean speech, in which those directions also tell who speaks.
    with_mean : bool, default=True
        False leaves the origin where it is. A neural encoder was trained for cosines around its own.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_dimensions)
        The orthonormal directions.
    removed_ : ndarray of shape (n_components,)
        The share of each that goes.
    shares_ : ndarray of shape (2,) or None
        If ``selective``, the shares of a vector's energy along them at which its treatment begins and is full.
    mean_ : ndarray of shape (n_dimensions,)

    Examples
    --------
    >>> X, y = [[1, 5], [1, -5], [-1, 3], [-1, -3]], ["ann", "ann", "bob", "bob"]
    >>> NAP(1).fit(X, y).transform([[1, 4]]).round(6) + 0
    array([[1., 0.]])
    """

    _state = ("components_", "removed_", "shares_")
    shares_: Vectors | None

    def __init__(
        self, n_components: float | str = "auto", *, soft: bool = False, selective: bool = False, with_mean: bool = True
    ) -> None:
        self.n_components = n_components
        self.soft = soft
        self.selective = selective
        self.with_mean = with_mean

    def _count(self, rank: int) -> int:
        if isinstance(self.n_components, str):
            return min(-(-rank // 10), _AUTO_MAX_DIRECTIONS[self.soft])
        return math.ceil(self.n_components * rank) if self.n_components < 1 else int(self.n_components)

    def _learn(self, vectors: Vectors, mean: Vectors, groups: Groups) -> None:
        is_share = isinstance(self.n_components, float) and 0 < self.n_components < 1
        check_number(self, "n_components", integer=not is_share, also=("auto",))
        check_choice(self, "soft", (False, True))
        check_choice(self, "selective", (False, True))
        check_choice(self, "with_mean", (False, True))
        require_repeats(self, groups)
        size = vectors.shape[1]
        # Past the limit, take the same share of each speaker's vectors, and of the speakers if need be.
        step = -(-vectors.size // _NAP_MAX_VALUES)
        groups = [group[:: min(step, len(group) - 1)] for group in groups if len(group) > 1]
        groups = groups[:: max(1, sum(map(len, groups)) * size // _NAP_MAX_VALUES)]
        rank = min(sum(map(len, groups)) - len(groups), size - 1)
        if (count := self._count(rank)) > rank:
            raise ValueError(
                f"NAP cannot remove n_components={count} directions: with n_features={size} and these "
                f'recordings there are at most {rank}. Use fewer, or "auto".'
            )
        residuals = deviations(vectors, groups)
        if min(residuals.shape) <= _EXACT_SVD_SIZE or not count:
            _, sizes, directions = linalg.svd(residuals[: None if count else 1], full_matrices=False, overwrite_a=True)
        else:
            _, sizes, directions = randomized_svd(
                residuals, count, n_oversamples=30, n_iter=3 - self.soft, random_state=0
            )
        self.components_, self.removed_ = directions[:count].copy(), np.ones(count, directions.dtype)
        if self.soft and count > 1:
            self.removed_ -= np.square(sizes[count - 1] / np.maximum(sizes[:count], np.finfo(sizes.dtype).tiny))
            self.components_ = half_precision(self.components_)
        self.shares_ = None
        if self.selective:
            sample = vectors[::step] - mean * self.with_mean
            self.shares_ = np.quantile(_share(sample @ self.components_.T, sample), _SELECTED_QUANTILES)

    def _apply(self, vectors: Vectors) -> Vectors:
        centred = vectors - self.mean_ * self.with_mean
        nuisance = centred @ self.components_.T
        if self.shares_ is not None:
            nuisance *= np.interp(_share(nuisance, centred), self.shares_, (0, _SELECTED_STRENGTH))[:, None]
        centred -= (nuisance * self.removed_) @ self.components_
        return centred


class WCCN(_Compensation):
    """Within-class covariance normalisation: centre, then make the within-speaker covariance the identity.

    After Hatch, Kajarekar and Stolcke (2006).

    Parameters
    ----------
    shrinkage : float or "auto", default="auto"
        The share of a scaled identity that is mixed into the covariance. "auto" is d / (d + n - k) for
        n vectors of d dimensions from k speakers, so it fades as data grows.

    Attributes
    ----------
    whitening_ : ndarray of shape (n_dimensions, n_dimensions)
        The inverse square root of the covariance.
    mean_ : ndarray of shape (n_dimensions,)

    Examples
    --------
    >>> X, y = [[0], [4], [8], [20], [24], [28]], ["ann"] * 3 + ["bob"] * 3
    >>> WCCN().fit_transform(X, y).ravel()
    array([-3.5, -2.5, -1.5,  1.5,  2.5,  3.5])
    """

    _state = ("whitening_",)

    def __init__(self, shrinkage: float | str = "auto") -> None:
        self.shrinkage = shrinkage

    def _learn(self, vectors: Vectors, mean: Vectors, groups: Groups) -> None:
        check_number(self, "shrinkage", 0, 1, also=("auto",))
        variances, axes = linalg.eigh(within_covariance(self, vectors, groups, self.shrinkage))
        self.whitening_ = ((axes / np.sqrt(variances)) @ axes.T).astype(vectors.dtype)

    def _apply(self, vectors: Vectors) -> Vectors:
        return (vectors - self.mean_) @ self.whitening_
