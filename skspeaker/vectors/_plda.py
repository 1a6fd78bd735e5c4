"""Two-covariance probabilistic linear discriminant analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import linalg

from skspeaker._runtime.blas import one_blas_thread
from skspeaker._runtime.parameters import check_number
from skspeaker.vectors._products import inner_products
from skspeaker.vectors._scatter import group_sums, shrunk, within_covariance
from skspeaker.vectors._validation import VECTOR_STATE, Vectors, check_vectors, unit_length
from skspeaker.verifier import Groups, Name, Names, Pairs, Verifier, group_rows


def _em_step(
    offsets: Vectors, counts: Vectors, scatter: Vectors, between: Vectors, within: Vectors
) -> tuple[Vectors, Vectors, Vectors]:
    """One EM update from the speakers' mean vectors. It returns the mean's shift and the two covariances."""
    ratios, basis = linalg.eigh(between, within)  # in this basis both covariances are diagonal
    back = within @ basis
    observed = offsets @ basis
    variances = np.maximum(ratios, 0) / (1 + counts * np.maximum(ratios, 0))
    speakers = counts * variances * observed
    shift, errors = speakers.mean(axis=0), observed - speakers
    between = (speakers - shift).T @ (speakers - shift) + np.diag(variances.sum(axis=0))
    within = (counts * errors).T @ errors + np.diag((counts * variances).sum(axis=0))
    return (back @ shift, back @ between @ back.T / len(counts), (scatter + back @ within @ back.T) / counts.sum())


class PLDAScorer(Verifier[Vectors, Vectors]):
    """The two-covariance model: a speaker is drawn from N(mean, B), and each recording from N(speaker, W).

    A score is the exact log-likelihood ratio between "the test and all the enrolment vectors have one
    speaker" and "the test has another" (Brummer and de Villiers, 2010). Vectors are used as they are: put
    ``Normalizer`` before it for length normalisation.

    Parameters
    ----------
    max_iter : int, default=10
        The number of EM iterations.
    shrinkage : float or "auto", default="auto"
        As in `WCCN`, for both covariances. It keeps them invertible when vectors are few.
    n_jobs : int, optional
        The number of threads; -1 is one for each core.

    Attributes
    ----------
    mean_ : ndarray of shape (n_dimensions,)
    between_covariance_, within_covariance_ : ndarray of shape (n_dimensions, n_dimensions)

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [10.0], [11.0]], ["ann", "ann", "bob", "bob"]
    >>> PLDAScorer().fit(X, y).transform([[0.6]]) > 0
    array([[ True, False]])
    """

    _state = (*VECTOR_STATE, "mean_", "between_covariance_", "within_covariance_", "n_iter_", "basis_", "ratios_")

    def __init__(self, *, max_iter: int = 10, shrinkage: float | str = "auto", n_jobs: int | None = None) -> None:
        self.max_iter = max_iter
        self.shrinkage = shrinkage
        self.n_jobs = n_jobs

    def _fit(self, X: Any, y: Names) -> Vectors:
        check_number(self, "max_iter", 1, integer=True)
        check_number(self, "shrinkage", 0, 1, also=("auto",))
        vectors, groups = check_vectors(self, X, reset=True), group_rows(y)[1]
        within = within_covariance(self, vectors, groups, self.shrinkage)
        if len(groups) < 2:
            raise ValueError("PLDAScorer learns how speakers differ, but y has one class. Add speakers.")
        counts = np.array([[len(group)] for group in groups])
        means = group_sums(vectors.astype(np.float64), groups) / counts
        mean, scatter = means.mean(axis=0), within * (len(vectors) - len(groups))
        between = (means - mean).T @ (means - mean) / len(groups)
        for _ in range(self.max_iter):
            shift, between, within = _em_step(means - mean, counts, scatter, between, within)
            mean = mean + shift
        self.mean_, self.within_covariance_, self.n_iter_ = mean, within, self.max_iter
        self.between_covariance_ = shrunk(between, len(groups) - 1, self.shrinkage)
        ratios, self.basis_ = linalg.eigh(self.between_covariance_, within)
        self.ratios_ = np.maximum(ratios, 0)
        return self._represent(X)

    def _represent(self, X: Any) -> Vectors:
        vectors = check_vectors(self, X, reset=False)
        with one_blas_thread():
            return (vectors - self.mean_) @ self.basis_

    def _speakers(
        self, items: Vectors, groups: Groups, names: Sequence[Name | None], olds: Sequence[Vectors | None]
    ) -> Sequence[Vectors]:
        models = np.column_stack([group_sums(items, groups), list(map(len, groups))])  # a sum, then a count
        for model, old in zip(models, olds, strict=True):
            model += 0 if old is None else old
        return list(models)

    def _score(self, items: Vectors, models: Sequence[Vectors], pairs: Pairs = None) -> Vectors:
        sums, counts = np.hsplit(np.asarray(models), [-1])
        uncertainty = self.ratios_ / (1 + counts * self.ratios_)
        mean, same, other = uncertainty * sums, 1 + uncertainty, 1 + self.ratios_
        # log N(x; mean, same) - log N(x; 0, other), as coefficients of [x, x^2, 1]
        constant = 0.5 * (np.log(other / same) - mean**2 / same).sum(axis=1)
        coefficients = np.column_stack([mean / same, 0.5 * (1 / other - 1 / same), constant])
        return inner_products(np.column_stack([items, items**2, np.ones(len(items))]), coefficients, pairs, self.n_jobs)

    def _vectors(self, items: Vectors) -> Vectors:
        return unit_length(items * np.sqrt(self.ratios_ / (1 + self.ratios_)))  # by how much each axis tells
