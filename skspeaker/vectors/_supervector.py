"""GMM mean supervectors."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from skspeaker._runtime.parallel import map_items
from skspeaker._runtime.parameters import Seed, check_number
from skspeaker._runtime.progress import no_bars
from skspeaker.features import (
    LONG_FRAMES,
    Columns,
    Loaded,
    Pooler,
    Stored,
    check_frames,
    chosen_columns,
    loaded,
    map_columns,
    normalize,
    stretches,
    take_columns,
)
from skspeaker.mixture import (
    UBM,
    Doubles,
    Floats,
    Gaussians,
    OnBackground,
    Statistics,
    each_recording,
    summed_statistics,
    total,
)
from skspeaker.vectors._validation import Vectors, unit_length

_MOMENT_RECORDINGS = 1000
_SHORTEST_BLOCK = 1e-3  # a component that no frame reached must not be blown up


def whitened_statistics(gaussians: Gaussians, frames: Stored) -> tuple[Doubles, Doubles]:
    """A recording's counts n, and (F - n m) / sqrt(v) for each component."""
    return _whitened(gaussians, summed_statistics(gaussians, False, [frames]))


def _whitened(gaussians: Gaussians, statistics: Statistics) -> tuple[Doubles, Doubles]:
    offsets = statistics.sums - statistics.counts[:, None] * gaussians.means
    return statistics.counts, offsets / np.sqrt(gaussians.variances)


def supervector(gaussians: Gaussians, counts: Doubles, offsets: Doubles, relevance: float, evening: float) -> Floats:
    """The scaled MAP shifts of all means, end to end."""
    blocks = offsets * (np.sqrt(gaussians.weights) / (counts + relevance))[:, None]
    if evening:
        lengths = np.linalg.norm(blocks, axis=1, keepdims=True)
        blocks /= (lengths + _SHORTEST_BLOCK * np.linalg.norm(lengths) + 1e-30) ** evening
    return blocks.ravel().astype(np.float32)


class SupervectorTransformer(ClassNamePrefixFeaturesOutMixin, Pooler, OnBackground):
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
    temperature : float, default=1
        Divide log-likelihoods by this before posteriors are taken. Above 1, each frame informs more
        components, and a small change of channel moves it less.
    evening : float, default=0
        Divide each component's block by its length to this power, from 0 to 1, so that a few components
        cannot dominate.
    align_on : names or patterns such as "mfcc*", positions or a slice, optional
        Assign frames to components by these features alone, standardised within each recording. With a few
        low cepstra, components follow the sounds and not the speaker or the channel.
    max_iter, max_frames, ubm, random_state, n_jobs, verbose
        As in `UBMAdapter`, but EM is on by default.

    Attributes
    ----------
    ubm_ : UBM
    means_, variances_ : ndarray of shape (n_components, n_features)
        The m and v of the formula.

    Examples
    --------
    >>> import numpy as np
    >>> frames = list(np.random.default_rng(0).normal(size=(3, 200, 10)))
    >>> SupervectorTransformer(4, random_state=0).fit_transform(frames).shape
    (3, 40)
    """

    _state = ("columns_", "means_", "variances_")
    _learns_from = "speech"

    def __init__(
        self,
        n_components: int | str = 128,
        *,
        relevance: float = 4,
        normalize: bool = True,
        temperature: float = 1,
        evening: float = 0,
        align_on: Columns = None,
        max_iter: int = 10,
        max_frames: int | None = None,
        ubm: UBM | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.relevance = relevance
        self.normalize = normalize
        self.temperature = temperature
        self.evening = evening
        self.align_on = align_on
        self.max_iter = max_iter
        self.max_frames = max_frames
        self.ubm = ubm
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the background model. ``y`` is ignored."""
        check_number(self, "relevance", strict=True)
        check_number(self, "temperature", strict=True)
        check_number(self, "evening", 0, 1.001)
        X = check_frames(self, X, reset=True, tables=self.align_on is None)
        self.columns_ = None if self.align_on is None else chosen_columns(self, "align_on")
        self._fit_ubm(X if self.columns_ is None else X._map(self._aligned, None))
        self.means_, self.variances_ = self.ubm_.means_, self.ubm_.variances_
        if self.columns_ is not None or self.temperature != 1:
            self._match_moments(each_recording(X))
        return self

    @property
    def _n_features_out(self) -> int:
        return self.means_.size

    def _aligned(self, frames: Loaded) -> Loaded:
        if self.columns_ is None:
            return frames
        return map_columns(lambda values, _: normalize(values, len(values), True), take_columns(frames, self.columns_))

    def _guide(self) -> Gaussians:
        return Gaussians(self.ubm_.weights_, self.ubm_.means_, self.ubm_.variances_, self.temperature)

    def _moments(self, gaussians: Gaussians, guide: Gaussians, frames: Stored, squares: bool = True) -> Statistics:
        frames = loaded(frames)
        if self.columns_ is None:
            return total(gaussians.statistics(part, squares=squares, guide=(guide, part)) for part in stretches(frames))
        parts = zip(stretches(frames), stretches(self._aligned(frames)), strict=True)
        return total(gaussians.statistics(part, squares=squares, guide=(guide, aligned)) for part, aligned in parts)

    def _match_moments(self, recordings: list[Stored]) -> None:
        """Find each component's mean and variance of all features, under the posteriors that will be used."""
        recordings = recordings[:: len(recordings) // _MOMENT_RECORDINGS + 1]
        starts = [frames[:LONG_FRAMES] for frames in recordings[:: len(recordings) // 20 + 1]]
        first, weights = np.concatenate(starts).astype(float), self.ubm_.weights_
        mean, variance = (np.tile(moment, (len(weights), 1)) for moment in (first.mean(0), first.var(0) + 1e-12))
        start = Gaussians(weights, mean, variance)
        with no_bars():  # the sample is small
            statistics = total(map_items(partial(self._moments, start, self._guide()), recordings, self))
        matched = start.maximized(statistics, self.ubm_.variance_floor * variance)
        self.means_, self.variances_ = matched.means, matched.variances

    def _vector(self, gaussians: Gaussians, guide: Gaussians, frames: Stored) -> Floats:
        statistics = _whitened(gaussians, self._moments(gaussians, guide, frames, squares=False))
        return supervector(gaussians, *statistics, self.relevance, self.evening)

    def _pool(self, X: Any) -> Vectors:
        recordings = self._recordings(X)
        gaussians = Gaussians(self.ubm_.weights_, self.means_, self.variances_)
        rows = map_items(partial(self._vector, gaussians, self._guide()), recordings, self)
        vectors = np.empty((len(recordings), self._n_features_out), np.float32)
        for position, row in enumerate(rows):
            vectors[position] = row
        return unit_length(vectors, out=vectors) if self.normalize else vectors
