"""The arithmetic of the total-variability model: whitened supervector = T w, with w from N(0, I)."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.linalg import lapack

from skspeaker._runtime.scratch import StoredArray
from skspeaker.mixture import Doubles, Floats


class TotalVariability:
    """The loadings T, of shape (n_components, n_features, rank), with what the E-step needs of them.

    Symmetric matrices are kept as their upper triangles, which halves the two large products.
    """

    def __init__(self, loadings: Floats) -> None:
        self.loadings = loadings
        self.rank = loadings.shape[2]
        self.upper = np.ravel_multi_index(np.triu_indices(self.rank), (self.rank, self.rank))
        self.grams = np.stack([(block.T @ block).ravel().take(self.upper) for block in loadings])

    def _factors(self, counts: Floats) -> Iterator[Floats]:
        """Yield the Cholesky factor of each recording's posterior precision, I + sum of n T'T."""
        precisions = counts @ self.grams
        precisions[:, self.upper % (self.rank + 1) == 0] += 1  # the diagonal
        for packed in precisions:
            yield lapack.spotrf(self._unpacked(packed), lower=True, overwrite_a=True, clean=False)[0]

    def means(self, counts: Floats, offsets: Floats) -> Floats:
        """The i-vectors of a batch of recordings."""
        linear = offsets @ self.loadings.reshape(-1, self.rank)
        factors = zip(self._factors(counts), linear, strict=True)
        return np.array([lapack.spotrs(factor, row, lower=True)[0] for factor, row in factors])

    def expectations(self, batch: tuple[Floats, StoredArray]) -> tuple[Floats, Floats, Floats]:
        """The E-step: a batch's sums of n E[ww'], of F E[w]', and of E[ww']."""
        counts, offsets = map(np.asarray, batch)
        means = offsets @ self.loadings.reshape(-1, self.rank)
        moments = np.empty((len(counts), len(self.upper)), np.float32)
        for factor, mean, moment in zip(self._factors(counts), means, moments, strict=True):
            mean[:] = lapack.spotrs(factor, mean, lower=True)[0]
            covariance = lapack.spotri(factor, lower=True, overwrite_c=True)[0].T
            covariance += np.outer(mean, mean)
            covariance.ravel().take(self.upper, out=moment)
        return counts.T @ moments, offsets.T @ means, moments.sum(axis=0)

    def _unpacked(self, packed: Floats | Doubles) -> Floats | Doubles:
        """The upper triangle in C order is the lower one in the Fortran order that LAPACK wants."""
        matrix = np.zeros(self.rank**2, packed.dtype)
        matrix[self.upper] = packed
        return matrix.reshape(self.rank, -1).T

    def maximized(self, expectations: Iterable[tuple[Floats, Floats, Floats]], n_recordings: int) -> TotalVariability:
        """The M-step, then a rotation that makes the i-vectors' second moment I, which speeds EM up."""
        weighted, cross, second_moment = map(np.zeros, (self.grams.shape, self.loadings.shape, self.upper.shape))
        for sums in expectations:
            for running, part in zip((weighted, cross, second_moment), sums, strict=True):
                running += part.reshape(running.shape)
        loadings = self.loadings.copy()
        for block, packed, target in zip(loadings, weighted, cross, strict=True):
            _, solution, failed = lapack.dposv(self._unpacked(packed), target.T, lower=True, overwrite_a=True)
            if not failed:  # a component that no frame reached keeps its loadings
                block[:] = solution.T
        rotation = lapack.dpotrf(self._unpacked(second_moment / n_recordings), lower=True)[0]
        return TotalVariability(loadings @ rotation.astype(np.float32))
