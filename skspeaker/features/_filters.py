"""Filters along time: deltas and RASTA."""

import numpy as np
from numpy.typing import ArrayLike

from skspeaker._runtime.parameters import check_number
from skspeaker.features._base import FeatureWiseTransformer
from skspeaker.features._frames import Frames
from skspeaker.features._long import Features, Loaded, join_columns, map_columns, take_columns
from skspeaker.features._validation import Columns, FeatureNames, chosen_columns


def slope(features: Features, width: int) -> Features:
    """The least-squares slope over `width` frames on each side, with the end frames repeated."""
    count = len(features)
    padded = np.concatenate([features[[0] * width], features, features[[-1] * width]])
    scale = np.float32(3 / (width * (width + 1) * (2 * width + 1)))
    total = np.zeros_like(features)
    for lag in range(1, width + 1):
        total += (padded[width + lag :][:count] - padded[width - lag :][:count]) * (lag * scale)
    return total


class DeltaTransformer(FeatureWiseTransformer):
    """Append each feature's rate of change.

    d(t) = sum of k (x(t + k) - x(t - k)) / (2 sum of k^2), for k from 1 to ``width``.
    It goes before `VADTransformer`, which leaves gaps in time.

    Parameters
    ----------
    order : int, default=1
        1 appends deltas; 2 also appends their deltas.
    width : int, default=2
        The number of frames on each side.
    columns : names or patterns such as "mfcc*", positions or a slice, optional
        The features to differentiate. By default all.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Examples
    --------
    >>> import numpy as np
    >>> DeltaTransformer().fit_transform([np.arange(9.0)[:, None]])[0][4]
    array([4., 1.], dtype=float32)
    """

    _state = ("columns_",)
    _needs_every_frame = True

    def __init__(
        self,
        order: int = 1,
        *,
        width: int = 2,
        columns: Columns = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.order = order
        self.width = width
        self.columns = columns
        self.n_jobs = n_jobs
        self.verbose = verbose

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> FeatureNames:
        """The input's names, then the same with ``delta_`` in front."""
        names = super().get_feature_names_out(input_features)
        return np.concatenate([names, *("delta_" * (k + 1) + names[self.columns_] for k in range(self.order))])

    def _check_parameters(self) -> None:
        check_number(self, "order", 0, integer=True)
        check_number(self, "width", 1, integer=True)

    def _learn(self, X: Frames | Features) -> None:
        self.columns_ = chosen_columns(self, "columns")

    def _by_columns(self, features: Loaded, frame_rate: float) -> Loaded:
        parts = [take_columns(features, self.columns_)]
        for _ in range(self.order):
            parts.append(map_columns(lambda values, _: slope(values, self.width), parts[-1]))
        return join_columns([features, *parts[1:]])


class RASTATransformer(FeatureWiseTransformer):
    """RASTA filtering: remove what changes more slowly or more quickly than speech.

    H(z) = 0.1 z^2 (2 + 1/z - 1/z^3 - 2/z^4) / (1 - pole/z), after Hermansky and Morgan (1994). The filter
    is centred and the end frames are repeated, so a constant offset leaves no start-up transient.

    Parameters
    ----------
    pole : float, default=0.98
        The pole of the integrator. Nearer 1 keeps slower changes.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Examples
    --------
    >>> import numpy as np
    >>> RASTATransformer().fit_transform([np.full((3, 1), 7.0)])[0].ravel()
    array([0., 0., 0.], dtype=float32)
    """

    _needs_every_frame = True

    def __init__(self, pole: float = 0.98, *, n_jobs: int | None = None, verbose: bool = False) -> None:
        self.pole = pole
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_number(self, "pole", 0, 1)

    def _by_columns(self, features: Loaded, frame_rate: float) -> Loaded:
        from scipy.signal import lfilter  # slow to import, and nothing else needs it

        return map_columns(lambda x, _: lfilter([1], [1, -self.pole], slope(x, 2), axis=0).astype(np.float32), features)
