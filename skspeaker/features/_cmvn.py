"""Cepstral mean and variance normalisation."""

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import StandardScaler

from skspeaker._runtime.parameters import check_choice, check_number
from skspeaker.features._base import FITTED_ON_FRAMES, FeatureWiseTransformer
from skspeaker.features._frames import Frames
from skspeaker.features._long import Features, Loaded, map_columns, replace_columns, take_columns
from skspeaker.features._validation import Columns, chosen_columns

_VARIANCE_FLOOR = 1e-12  # a constant feature becomes 0, not NaN


def _window_means(values: NDArray[np.float64], window: int) -> NDArray[np.float64]:
    """The mean of the window centred on each row; near the ends, of the first or last full one."""
    if window >= len(values):
        return np.full(len(values), 1 / len(values)) @ values
    sums = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=sums[1:])
    means = (sums[window:] - sums[:-window]) / window
    return np.pad(means, ((window // 2, (window - 1) // 2), (0, 0)), mode="edge")


def normalize(features: Features, window: int, with_std: bool) -> Features:
    """Subtract each window's mean, and divide by its deviation."""
    # In float64 and from the first frame, so that the variance is not a difference of large numbers.
    shifted = np.subtract(features, features[0], dtype=np.float64)
    mean = _window_means(shifted, window)
    result = shifted - mean
    if with_std:
        variance = _window_means(np.square(shifted, out=shifted), window) - mean**2
        result /= np.sqrt(np.maximum(variance, _VARIANCE_FLOOR))
    return result.astype(np.float32)


class CMVNTransformer(FeatureWiseTransformer):
    """Give each feature of each recording mean 0 and deviation 1.

    On an ordinary table it does what ``StandardScaler`` does.

    Parameters
    ----------
    with_std : bool, default=True
        False normalises the mean alone (CMN).
    window_seconds : float, optional
        Use a sliding window centred on each frame, instead of the whole recording.
    columns : names or patterns such as "mfcc*", positions or a slice, optional
        The features to normalise; the others pass unchanged. By default all.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_features,)
        The columns' means and deviations, when fitted on a table.

    Examples
    --------
    >>> import numpy as np
    >>> CMVNTransformer().fit_transform([np.array([[10.0], [30.0]])])[0].ravel()
    array([-1.,  1.], dtype=float32)
    """

    _state = ("columns_", "mean_", "scale_")
    _takes_tables = True

    def __init__(
        self,
        with_std: bool = True,
        window_seconds: float | None = None,
        *,
        columns: Columns = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.with_std = with_std
        self.window_seconds = window_seconds
        self.columns = columns
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def _standardizes(self) -> bool:  # type: ignore[override]
        return bool(self.with_std)

    def _check_parameters(self) -> None:
        check_choice(self, "with_std", (True, False))
        check_number(self, "window_seconds", strict=True, also=(None,))

    def _learn(self, X: Frames | Features) -> None:
        self.columns_ = chosen_columns(self, "columns")
        self.mean_ = self.scale_ = None
        if not isinstance(X, Frames):
            scaler = StandardScaler().fit(X)
            self.mean_, self.scale_ = scaler.mean_, scaler.scale_

    def _transform_table(self, X: Features) -> Loaded:
        if self.mean_ is None:
            raise ValueError(FITTED_ON_FRAMES)
        scaled = (X - self.mean_) / (self.scale_ if self.with_std else 1)
        return replace_columns(X, self.columns_, scaled[:, self.columns_])

    def _by_columns(self, features: Loaded, frame_rate: float) -> Loaded:
        seconds = self.window_seconds
        window = len(features) if seconds is None else max(2, round(seconds * frame_rate))
        chosen = take_columns(features, self.columns_)
        normalized = map_columns(lambda values, _: normalize(values, window, self.with_std), chosen)
        return replace_columns(features, self.columns_, normalized)
