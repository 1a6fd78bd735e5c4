"""The arithmetic of a mixture of diagonal Gaussians."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skspeaker._runtime.parallel import slices
from skspeaker.mixture._statistics import Statistics

type Floats = NDArray[np.float32]
type Doubles = NDArray[np.float64]
BITS_PER_NAT = 1 / np.log(2)
BLOCK_FRAMES = 640  # enough for a fast matrix product, and few enough that the result stays in cache
# Smaller posteriors are raised to 2^this. They would be denormal numbers, which are slow, and count for nothing.
LOWEST_EXPONENT = -80
_MIN_COUNT = 1e-6  # a component with less data than this keeps its mean and variance


def coefficients(weights: Doubles, means: Doubles, variances: Doubles) -> Doubles:
    """Each component's log2 of weight x density, as coefficients of [1, x, x^2] along the last axis."""
    precisions = 1 / variances
    constant = np.log(weights) - 0.5 * (np.log(2 * np.pi * variances) + means**2 * precisions).sum(axis=-1)
    return np.concatenate([constant[..., None], means * precisions, -0.5 * precisions], axis=-1) * BITS_PER_NAT


class Gaussians:
    """A mixture, laid out so that all its log-likelihoods are one float32 matrix product.

    Frames are taken relative to the mixture's mean, so that float32 is enough however far they are from
    zero. Logarithms are to base 2, because exp2 is the fastest exponential.
    """

    def __init__(self, weights: Doubles, means: Doubles, variances: Doubles, temperature: float = 1) -> None:
        self.weights, self.means, self.variances = weights, means, variances
        self.centre = (weights @ means).astype(np.float32)
        self.matrix = (coefficients(weights, means - self.centre, variances) / temperature).astype(np.float32)

    def expand(self, frames: Floats) -> Floats:
        """The rows [1, x, x^2]."""
        width = frames.shape[1]
        centred = np.subtract(frames, self.centre).astype(np.float32, copy=False)
        expanded = np.empty((len(frames), 2 * width + 1), np.float32)
        expanded[:, 0] = 1
        expanded[:, 1 : width + 1] = centred
        expanded[:, width + 1 :] = np.square(centred, out=centred)
        return expanded

    def posteriors(self, frames: Floats) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
        """For each block: expanded frames, unscaled posteriors (components x frames), their sums, and the
        frames' log-likelihoods."""
        for block in slices(len(frames), BLOCK_FRAMES):
            expanded = self.expand(frames[block])
            # Components run down the rows: NumPy reduces across rows faster than along them.
            joint = self.matrix @ expanded.T
            top = joint.max(axis=0)
            joint -= top
            np.maximum(joint, np.full_like(top, LOWEST_EXPONENT), out=joint)
            np.exp2(joint, out=joint)
            total = joint.sum(axis=0)
            yield expanded, joint, total, (top + np.log2(total)) / np.float32(BITS_PER_NAT)

    def statistics(
        self, frames: Floats, *, squares: bool = True, guide: tuple[Gaussians, Floats] | None = None
    ) -> Statistics:
        """The E-step. A `guide` is another mixture and its own view of the frames, which give the posteriors."""
        mixture, aligned = guide or (self, frames)
        columns = 1 + (2 if squares else 1) * len(self.centre)
        moments = np.zeros((len(self.matrix), columns))
        log_likelihood, start = 0.0, 0
        for expanded, joint, total, likelihoods in mixture.posteriors(aligned):
            if aligned is not frames:
                expanded, start = self.expand(frames[start : start + len(total)]), start + len(total)
            expanded *= 1 / total[:, None]  # fewer values than the posteriors have
            moments += joint @ expanded[:, :columns]
            log_likelihood += float(likelihoods.sum(dtype=np.float64))
        return self._uncentred(moments, log_likelihood)

    def hard_statistics(self, frames: Floats) -> Statistics:
        """The statistics when each frame goes wholly to its best component."""
        moments = np.zeros(self.matrix.shape)
        for block in slices(len(frames), BLOCK_FRAMES):
            expanded = self.expand(frames[block])
            joint = expanded @ self.matrix.T
            best = joint.argmax(axis=1)
            joint.fill(0)
            joint[np.arange(len(best)), best] = 1
            moments += joint.T @ expanded
        return self._uncentred(moments, 0.0)

    def _uncentred(self, moments: Doubles, log_likelihood: float) -> Statistics:
        centre = self.centre.astype(np.float64)
        counts, first, second = moments[:, :1], moments[:, 1 : len(centre) + 1], moments[:, len(centre) + 1 :]
        sums = first + counts * centre
        squares = second + (first + sums) * centre if second.size else None
        return Statistics(counts[:, 0].copy(), sums, squares, log_likelihood)

    def maximized(self, statistics: Statistics, variance_floor: Doubles) -> Gaussians:
        """The M-step."""
        counts = np.maximum(statistics.counts, _MIN_COUNT)
        seen = (statistics.counts > _MIN_COUNT)[:, None]
        means = np.where(seen, statistics.sums / counts[:, None], self.means)
        variances = np.where(seen, statistics.squares / counts[:, None] - means**2, self.variances)
        return Gaussians(counts / counts.sum(), means, np.maximum(variances, variance_floor))
