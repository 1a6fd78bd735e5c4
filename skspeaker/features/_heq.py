"""Histogram equalisation."""

from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from skspeaker._runtime.parallel import slices
from skspeaker._runtime.parameters import check_choice, check_number
from skspeaker.features._base import FITTED_ON_FRAMES, FeatureWiseTransformer
from skspeaker.features._frames import Frames
from skspeaker.features._long import (
    LONG_FRAMES,
    Features,
    Loaded,
    map_columns,
)
from skspeaker.features._ranks import look_up_ranks, sliding_rank_codes
from skspeaker.features._sampling import sample_frames

_N_QUANTILES = 1000
_REFERENCE_FRAMES = 200_000
_VALUES_AT_ONCE = 2**16  # a long recording is ranked a few columns at a time, so that they stay in cache


def _probabilities(count: int) -> NDArray[np.float64]:
    """What each rank code stands for. Code 0 does not occur."""
    return np.maximum(np.arange(2 * count), 1) / (2 * count)


def _normal_table(count: int) -> Features:
    lower = ndtri(np.maximum(np.arange(count + 1), 1) / (2 * count)).astype(np.float32)
    return np.concatenate([lower, -lower[-2:0:-1]])


_usual_table = lru_cache(maxsize=64)(_normal_table)


def bin_numbers(features: Features, n_bins: int) -> Features:
    """Which of `n_bins` equal bins, between its column's least and greatest value, each value is in."""
    low = features.min(axis=0).astype(np.float64)
    span = features.max(axis=0) - low
    bins = np.floor((features - low) * (n_bins / np.where(span > 0, span, 1)))
    return np.minimum(bins, n_bins - 1).astype(np.float32)


def segment_edges(count: int, length: int) -> list[int]:
    """Adjacent segments of `length` frames. A last one under half that length joins the one before."""
    return [0, *range(length, count - (length - 1) // 2, length), count]


class HEQTransformer(FeatureWiseTransformer):
    """Histogram equalisation: give each feature of each recording the reference distribution.

    T(x) = C_ref^-1(C_x(x)), where C_x(x) = (r - 0.5) / N for a value of mid-rank r among N. Ties get one
    value and the output is finite. Any rising distortion of a feature, linear or not, is undone.

    On an ordinary table, C_x is learned by `fit`, as in ``QuantileTransformer``.

    Parameters
    ----------
    mode : {"modified_segmental", "segmental", "non_segmental"}, default="modified_segmental"
        Rank within adjacent segments (a last one under half the length joins the one before); within the
        window centred on each frame; or within the whole recording.
    segment_seconds : float, default=10
        The length of a segment or window, counted in the frames that reach this step.
    n_bins : int, optional
        Use a cumulative histogram of this many equal bins in place of exact ranks. The bins span each
        segment's range, or in "segmental" mode the recording's.
    reference : "normal", "learned" or a frozen SciPy distribution, default="normal"
        N(0, 1); each feature's distribution in the training frames; or any object with ``ppf``.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Attributes
    ----------
    quantiles_ : ndarray of shape (n_features, n_quantiles) or None
        The training data's quantiles, for a table or a learned reference.

    Examples
    --------
    >>> import numpy as np
    >>> HEQTransformer().fit_transform([np.array([[5.0], [1000.0], [1.0]])])[0].ravel().round(2)
    array([ 0.  ,  0.97, -0.97], dtype=float32)
    """

    _state = ("quantiles_",)
    _takes_tables = True
    _standardizes = True
    quantiles_: NDArray[np.float64] | None

    def __init__(
        self,
        mode: str = "modified_segmental",
        segment_seconds: float = 10,
        *,
        n_bins: int | None = None,
        reference: Any = "normal",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.mode = mode
        self.segment_seconds = segment_seconds
        self.n_bins = n_bins
        self.reference = reference
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_choice(self, "mode", ("modified_segmental", "segmental", "non_segmental"))
        check_number(self, "segment_seconds", strict=True)
        check_number(self, "n_bins", 2, 2**24, integer=True, also=(None,))
        if not hasattr(self.reference, "ppf"):
            check_choice(self, "reference", ("normal", "learned"))
        elif not np.isfinite(self.reference.ppf(0.5)):
            raise ValueError("HEQTransformer: reference has no finite median. Check its parameters.")

    def _learn(self, X: Frames | Features) -> None:
        self.quantiles_ = None
        if self.reference == "learned" or not isinstance(X, Frames):
            sample = np.sort(sample_frames(X, _REFERENCE_FRAMES).T.astype(np.float64))
            size = min(self.n_bins or _N_QUANTILES, sample.shape[1])
            self.quantiles_ = sample[:, (2 * np.arange(size) + 1) * sample.shape[1] // (2 * size)]

    def _inverse_cdf(self, probabilities: NDArray[np.float64], columns: slice) -> NDArray[np.float64]:
        """The reference's quantiles. `probabilities` is 1-D or has a row for each column."""
        if self.reference != "learned" or self.quantiles_ is None:
            return (ndtri if self.reference == "normal" else self.reference.ppf)(probabilities)
        quantiles = self.quantiles_[columns]
        grid = _probabilities(quantiles.shape[1])[1::2]
        rows = np.broadcast_to(probabilities, (len(quantiles), probabilities.shape[-1]))
        return np.array([np.interp(p, grid, q) for p, q in zip(rows, quantiles, strict=True)])

    def _transform_table(self, X: Features) -> Loaded:
        if self.quantiles_ is None:
            raise ValueError(FITTED_ON_FRAMES)
        probabilities = np.empty(X.shape[::-1])
        for column, quantiles in enumerate(self.quantiles_):
            values, counts = np.unique(quantiles, return_counts=True)
            probabilities[column] = np.interp(X[:, column], values, (np.cumsum(counts) - counts / 2) / len(quantiles))
        return self._inverse_cdf(probabilities, slice(None)).T.astype(X.dtype)

    def _equalize(self, features: Features, first: int, window: int, out: Features) -> None:
        for columns in slices(features.shape[1], _VALUES_AT_ONCE // len(features) + 1):
            values = features[:, columns] if self.n_bins is None else bin_numbers(features[:, columns], self.n_bins)
            if self.reference == "normal":
                table = (_usual_table if window <= LONG_FRAMES else _normal_table)(window)
            else:
                among_all = slice(first + columns.start, first + columns.stop)
                table = self._inverse_cdf(_probabilities(window), among_all).astype(np.float32)
            if window == len(features):
                out[:, columns] = look_up_ranks(values, table)
            elif table.ndim == 1:
                out[:, columns] = table[sliding_rank_codes(values, window)]
            else:
                out[:, columns] = np.take_along_axis(table.T, sliding_rank_codes(values, window), axis=0)

    def _by_columns(self, features: Loaded, frame_rate: float) -> Loaded:
        return map_columns(partial(self._segments, frame_rate), features)

    def _segments(self, frame_rate: float, features: Features, columns: slice) -> Features:
        count = len(features)
        length = count if self.mode == "non_segmental" else max(2, round(self.segment_seconds * frame_rate))
        result = np.empty(features.shape, np.float32)
        if self.mode == "segmental":
            self._equalize(features, columns.start, min(length, count), result)
        else:
            for start, stop in pairwise(segment_edges(count, length)):
                self._equalize(features[start:stop], columns.start, stop - start, result[start:stop])
        return result
