"""From frames to one vector for each recording."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skspeaker._runtime.state import DeclaresState
from skspeaker.features._frames import Frames
from skspeaker.features._long import Features, Stored, column_groups, loaded
from skspeaker.features._validation import INPUT_STATE, FeatureNames, check_frames, input_names

_STATISTICS: dict[str, Callable[..., Features]] = {
    "mean": np.mean,
    "std": np.std,
    "median": np.median,
    "min": np.min,
    "max": np.max,
}


class _KeepsIndex:
    """Gives pandas output the index that the recordings had, by which `ColumnTransformer` joins branches."""

    def transform(self, X: Any) -> Any:
        """Return an array of shape (n_recordings, n_dimensions)."""
        vectors = super().transform(X)  # type: ignore[misc]
        if hasattr(vectors, "iloc") and isinstance(X, Frames) and X._tracks[0].label is not None:
            vectors.index = [track.label for track in X._tracks]
        return vectors


class _PandasOutput(TransformerMixin, BaseEstimator):
    def transform(self, X: Any) -> Any:
        return self._pool(X)


class Pooler(DeclaresState, _KeepsIndex, _PandasOutput):
    """A step from frames to vectors. Subclasses write `_pool`."""

    _state: ClassVar[tuple[str, ...]] = INPUT_STATE

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class FramePooler(Pooler):
    """Summarise each feature over a recording's frames, so that any scikit-learn estimator can follow.

    Parameters
    ----------
    statistics : sequence of {"mean", "std", "median", "min", "max"}, default=("mean", "std")
        The summaries, in the order of the output.

    Examples
    --------
    >>> import numpy as np
    >>> FramePooler().fit_transform([np.array([[1.0], [5.0]])])
    array([[3., 2.]], dtype=float32)
    """

    _learns_from = "nothing"

    def __init__(self, statistics: Sequence[str] = ("mean", "std")) -> None:
        self.statistics = statistics

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the frames. ``y`` is ignored."""
        self._names()
        self._frames(X, reset=True)
        return self

    def _pool(self, X: Any) -> Features:
        functions = [_STATISTICS[name] for name in self._names()]

        def pooled(features: Stored) -> Features:
            groups = (np.ascontiguousarray(values.T) for values, _ in column_groups(loaded(features)))
            return np.hstack([[pool(values, axis=1) for pool in functions] for values in groups]).ravel()

        return np.array([pooled(track.features) for track in self._frames(X, reset=False)._tracks])

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> FeatureNames:
        """``mean_mfcc1`` and so on."""
        return np.concatenate([f"{name}_" + input_names(self, input_features) for name in self._names()])

    def _names(self) -> list[str]:
        names = list(np.atleast_1d(self.statistics))
        if not names or not set(names) <= set(_STATISTICS):
            raise ValueError(f"FramePooler: statistics must be among {list(_STATISTICS)}; got {self.statistics!r}.")
        return names

    def _frames(self, X: Any, reset: bool) -> Frames:
        frames = check_frames(self, X, reset=reset, tables=False)
        if frames.standardized:
            raise ValueError(
                "After HEQ or MVN all recordings have the same means and deviations, so FramePooler would "
                "keep nothing of the speaker. Use SupervectorTransformer, or leave out the normalisation."
            )
        return frames
