"""GMM mean supervectors."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from skspeaker._parallel import map_items
from skspeaker._parameters import check_number
from skspeaker.mixture._background import OnBackground
from skspeaker.mixture._gaussians import Floats, Gaussians
from skspeaker.vectors._validation import unit_length


def whitened_statistics(gaussians: Gaussians, frames: Any) -> tuple[Any, Any]:
    """A recording's counts n, and (F - n m) / sqrt(v) for each component."""
    statistics = gaussians.statistics(np.asarray(frames), squares=False)
    offsets = statistics.sums - statistics.counts[:, None] * gaussians.means
    return statistics.counts, offsets / np.sqrt(gaussians.variances)


def supervector(gaussians: Gaussians, relevance: float, frames: Any) -> Floats:
    """The scaled MAP shifts of all means, end to end."""
    counts, offsets = whitened_statistics(gaussians, frames)
    return (offsets * (np.sqrt(gaussians.weights) / (counts + relevance))[:, None]).ravel().astype(np.float32)


class SupervectorTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, OnBackground):
    """One vector for each recording: how MAP adaptation moves every mean of a background model.

    Each component gives sqrt(w / v) (F - n m) / (n + r), so that distances bound the divergence between
    the adapted mixtures (Campbell, Sturim and Reynolds, 2006).

    Parameters
    ----------
    n_components : int or "auto", default=128
        The number of Gaussians.
    relevance : float, default=4
        The relevance factor r.
    normalize : bool, default=True
        Scale each vector to unit length.
    max_iter, max_frames, ubm, random_state, n_jobs, verbose
        As in `UBMAdapter`, but EM is on by default.

    Attributes
    ----------
    ubm_ : UBM

    Examples
    --------
    >>> import numpy as np
    >>> frames = list(np.random.default_rng(0).normal(size=(3, 200, 10)))
    >>> SupervectorTransformer(4, random_state=0).fit_transform(frames).shape
    (3, 40)
    """

    _learns_from = "speech"

    def __init__(
        self,
        n_components: Any = 128,
        *,
        relevance: float = 4,
        normalize: bool = True,
        max_iter: int = 10,
        max_frames: int | None = None,
        ubm: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.relevance = relevance
        self.normalize = normalize
        self.max_iter = max_iter
        self.max_frames = max_frames
        self.ubm = ubm
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the background model. ``y`` is ignored."""
        check_number(self, "relevance", strict=True)
        self._fit_ubm(X)
        self.n_iter_ = max(1, self.ubm_.n_iter_)
        self._n_features_out = self.ubm_.means_.size
        return self

    def transform(self, X: Any) -> Any:
        """Return a float32 array of shape (n_recordings, n_components * n_features)."""
        recordings = self._recordings(X)
        rows = map_items(partial(supervector, self.ubm_._gaussians(), self.relevance), recordings, self)
        vectors = np.empty((len(recordings), self._n_features_out), np.float32)
        for position, row in enumerate(rows):
            vectors[position] = row
        return unit_length(vectors, out=vectors) if self.normalize else vectors

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
