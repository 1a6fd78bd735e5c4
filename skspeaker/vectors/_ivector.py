"""i-vectors."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import batched
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils import check_random_state

from skspeaker._runtime.blas import one_blas_thread
from skspeaker._runtime.parallel import map_batches, map_counted, map_items, slices
from skspeaker._runtime.parameters import Seed, check_number
from skspeaker._runtime.progress import progress
from skspeaker._runtime.scratch import Scratch, StoredArray
from skspeaker.features import Pooler, Stored, check_frames
from skspeaker.mixture import UBM, Doubles, Floats, Gaussians, OnBackground, each_recording
from skspeaker.vectors._supervector import whitened_statistics
from skspeaker.vectors._total_variability import TotalVariability
from skspeaker.vectors._validation import Vectors

_TRAINING_BATCH = 256  # recordings; each batch returns large accumulators
_EXTRACTION_BATCH = 64


def _stacked(statistics: Iterable[tuple[Doubles, Doubles]]) -> tuple[Floats, Floats]:
    counts, offsets = (np.array(part, dtype=np.float32) for part in zip(*statistics, strict=True))
    return counts, offsets.reshape(len(counts), -1)


def _extract(gaussians: Gaussians, model: TotalVariability, recordings: list[Stored]) -> Floats:
    return model.means(*_stacked(whitened_statistics(gaussians, frames) for frames in recordings))


class IVectorTransformer(ClassNamePrefixFeaturesOutMixin, Pooler, OnBackground):
    """i-vectors: each recording's place in a low-rank space of supervectors, m + T w (Dehak et al., 2011).

    T is trained by EM with minimum-divergence steps, and the output is the posterior mean of w.

    Parameters
    ----------
    n_components : int or "auto", default=128
        The number of Gaussians.
    n_factors : int, default=100
        The size of an i-vector.
    n_iter : int, default=5
        EM iterations for T.
    max_iter, max_frames, ubm, random_state, n_jobs, verbose
        As in `SupervectorTransformer`; ``max_iter`` is the background model's.

    Attributes
    ----------
    ubm_ : UBM
    components_ : ndarray of shape (n_components, n_features, n_factors)
        T, in units of each component's deviations.

    Examples
    --------
    >>> import numpy as np
    >>> frames = list(np.random.default_rng(0).normal(size=(9, 200, 10)))
    >>> IVectorTransformer(4, n_factors=3, random_state=0).fit_transform(frames).shape
    (9, 3)
    """

    _state = ("components_",)
    _learns_from = "speech"

    def __init__(
        self,
        n_components: int | str = 128,
        *,
        n_factors: int = 100,
        n_iter: int = 5,
        max_iter: int = 10,
        max_frames: int | None = None,
        ubm: UBM | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_factors = n_factors
        self.n_iter = n_iter
        self.max_iter = max_iter
        self.max_frames = max_frames
        self.ubm = ubm
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _stored_batches(self, recordings: list[Stored]) -> Iterator[tuple[Floats, StoredArray]]:
        """The recordings' statistics, on disk: every iteration reads them again."""
        statistics = map_items(partial(whitened_statistics, self.ubm_._gaussians()), recordings, self)
        scratch = Scratch()
        for batch in batched(statistics, _TRAINING_BATCH, strict=False):
            counts, offsets = _stacked(batch)
            yield counts, scratch.append(offsets)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the background model and T. ``y`` is ignored."""
        check_number(self, "n_factors", 1, integer=True)
        check_number(self, "n_iter", 1, integer=True)
        X = check_frames(self, X, reset=True)
        self._fit_ubm(X)
        recordings = each_recording(X)
        batches = list(self._stored_batches(recordings))
        shape = (*self.ubm_.means_.shape, self.n_factors)
        start = check_random_state(self.random_state).normal(0, 0.1 / np.sqrt(self.n_factors), shape)
        with one_blas_thread(), progress("IVectorTransformer EM", self.n_iter, self.verbose, unit="pass") as advance:
            model = TotalVariability(start.astype(np.float32))
            for _ in range(self.n_iter):
                model = model.maximized(map_batches(model.expectations, batches, self.n_jobs), len(recordings))
                advance(1)
        self.components_, self._model = model.loadings, model
        self.n_iter_ = self.n_iter
        return self

    def _restore(self) -> None:
        self._model = TotalVariability(self.components_)

    @property
    def _n_features_out(self) -> int:
        return self.components_.shape[2]

    def _pool(self, X: Any) -> Vectors:
        recordings = self._recordings(X)
        batches = [recordings[part] for part in slices(len(recordings), _EXTRACTION_BATCH)]
        extract = partial(_extract, self.ubm_._gaussians(), self._model)
        return np.concatenate(list(map_counted(extract, batches, len(recordings), self)))
