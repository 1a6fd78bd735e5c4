"""Base classes of the steps that give `Frames`."""

from typing import Any, ClassVar, Self, override

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin

from skspeaker._runtime.parallel import map_items
from skspeaker._runtime.state import DeclaresState
from skspeaker.audio import naming
from skspeaker.features._frames import Frames
from skspeaker.features._long import Features, Loaded, loaded
from skspeaker.features._tracks import Track
from skspeaker.features._validation import INPUT_STATE, FeatureNames, check_frames, holds_frames, input_names

FITTED_ON_FRAMES = "This step was fitted on frames, but X is a table. For one recording's frames, pass [X]."


class KeepsFrames:
    """Returns `Frames` as they are under pandas output, so that it works once they are pooled.

    scikit-learn converts the output only of methods that a transformer class defines itself, and this
    class is not one.
    """

    def transform(self: Any, X: Any) -> Any:
        """Transform each recording."""
        if not self._gives_frames(X):
            return super().transform(X)  # type: ignore[misc]
        frames, chosen = self._to_frames(X), getattr(self, "_sklearn_output_config", {})
        frames._under_pandas = chosen.get("transform", get_config()["transform_output"]) == "pandas"
        return frames

    def fit_transform(self: Any, X: Any, y: Any = None) -> Any:
        """Fit, then transform."""
        X = self._reusable(X)
        return self.fit(X, y).transform(X)

    def _reusable(self, X: Any) -> Any:
        """`X` in a form that can be read twice. Iterators and streams give their content once."""
        return X


class _TableTransformer(DeclaresState, TransformerMixin, BaseEstimator):
    _state: ClassVar[tuple[str, ...]] = INPUT_STATE
    _takes_tables = False

    def transform(self, X: Any) -> Any:
        return self._transform_table(check_frames(self, X, reset=False, tables=self._takes_tables))


class FrameTransformer(KeepsFrames, _TableTransformer):
    """The base class of steps from frames to frames.

    A subclass writes ``_transform_recording(features, frame_rate)``, from one ``(n_frames, n_features)`` array to
    another with as many frames, and ``_check_parameters`` if it has any.
    """

    _gives_frames = staticmethod(holds_frames)
    _standardizes = False
    _learns_from = "nothing"
    _drops_frames = False
    _needs_every_frame = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters, and learn what little there is to learn. ``y`` is ignored."""
        self._check_parameters()
        self._learn(check_frames(self, X, reset=True, tables=self._takes_tables))
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> FeatureNames:
        """The names of the output columns."""
        return input_names(self, input_features)

    def _check_parameters(self) -> None:
        pass

    def _learn(self, X: Frames | Features) -> None:
        pass

    def _to_frames(self, X: Any) -> Frames:
        frames = check_frames(self, X, reset=False)
        self._check_parameters()
        if self._needs_every_frame and frames.has_gaps:
            raise ValueError(
                f"{type(self).__name__} would take the gaps that VADTransformer left for changes in the voice. "
                "Put it before VADTransformer."
            )
        work = [(index, track, frames.frame_rate) for index, track in enumerate(frames._tracks)]
        names = self.get_feature_names_out(frames.feature_names)
        result = frames._derive(map_items(self._transform_named, work, self), names)
        result.standardized |= self._standardizes
        result.has_gaps |= self._drops_frames
        return result

    def _transform_named(self, work: tuple[int, Track, float]) -> Track:
        index, track, frame_rate = work
        with naming(track, index):
            return self._transform_track(track, frame_rate)

    def _transform_track(self, track: Track, frame_rate: float) -> Track:
        return track._replace(features=self._transform_recording(np.asarray(track.features), frame_rate))

    def _transform_recording(self, features: Features, frame_rate: float) -> Features:
        raise NotImplementedError


class FeatureWiseTransformer(FrameTransformer):
    """A step that treats each feature alone, and so takes a recording of any length. Subclasses write `_by_columns`."""

    @override
    def _transform_track(self, track: Track, frame_rate: float) -> Track:
        return track._replace(features=self._by_columns(loaded(track.features), frame_rate))

    def _by_columns(self, features: Loaded, frame_rate: float) -> Loaded:
        raise NotImplementedError
