"""How vectors vary within speakers."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator

from skspeaker._runtime.parallel import slices
from skspeaker.vectors._validation import Vectors
from skspeaker.verifier import Groups

MAX_COVARIANCE_DIMENSIONS = 8192  # a matrix of 0.5 GB


def group_sums(vectors: Vectors, groups: Groups) -> Vectors:
    """The sum of each group of rows."""
    starts = np.cumsum([0, *map(len, groups)])
    members = (np.ones(starts[-1], vectors.dtype), np.concatenate(groups), starts)
    return csr_array(members, shape=(len(groups), len(vectors))) @ vectors


def require_repeats(estimator: BaseEstimator, groups: Groups) -> None:
    if all(len(group) < 2 for group in groups):
        raise ValueError(
            f"{type(estimator).__name__} learns how a speaker varies between recordings, but each speaker has "
            "one recording (1 sample). Give some speakers two or more, or wrap the Pipeline in Augmenter."
        )


def deviations(vectors: Vectors, groups: Groups) -> Vectors:
    """Each vector less its speaker's mean, for the speakers who have several."""
    groups = [group for group in groups if len(group) > 1]
    result = vectors[np.concatenate(groups)]
    start = 0
    for group in groups:
        rows = result[start : start + len(group)]
        rows -= rows.mean(axis=0)
        start += len(group)
    return result


def within_covariance(estimator: BaseEstimator, vectors: Vectors, groups: Groups, shrinkage: float | str) -> Vectors:
    """The pooled within-speaker covariance, shrunk towards a multiple of the identity."""
    require_repeats(estimator, groups)
    size = vectors.shape[1]
    if size > MAX_COVARIANCE_DIMENSIONS:
        raise ValueError(
            f"{type(estimator).__name__} takes at most {MAX_COVARIANCE_DIMENSIONS} dimensions, and X has {size}. "
            "Put PCA before it, or use NAP and CosineScorer."
        )
    residuals = deviations(vectors, groups)
    freedom = len(vectors) - len(groups)
    covariance = np.zeros((size, size))
    for part in slices(len(residuals), 4096):
        block = residuals[part].astype(np.float64)
        covariance += block.T @ block / freedom
    if not covariance.any():
        raise ValueError(f"{type(estimator).__name__}: each speaker's vectors are identical. Use distinct recordings.")
    return shrunk(covariance, freedom, shrinkage)


def shrunk(covariance: Vectors, freedom: int, shrinkage: float | str) -> Vectors:
    """Mix in the identity. "auto" counts it as one observation for each dimension."""
    size = len(covariance)
    share = size / (size + freedom) if isinstance(shrinkage, str) else max(shrinkage, 1e-12)
    return (1 - share) * covariance + share * np.trace(covariance) / size * np.eye(size)
