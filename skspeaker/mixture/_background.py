"""What the estimators that stand on a `UBM` share."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator

from skspeaker._runtime.parallel import map_items
from skspeaker._runtime.state import DeclaresState
from skspeaker.features import INPUT_STATE, Features, Frames, Stored, check_frames, stretches
from skspeaker.mixture._gaussians import Gaussians
from skspeaker.mixture._statistics import Statistics, total
from skspeaker.mixture._ubm import UBM


def summed_statistics(gaussians: Gaussians, squares: bool, recordings: Sequence[Stored]) -> Statistics:
    """The statistics of several recordings' frames together."""
    return total(gaussians.statistics(part, squares=squares) for frames in recordings for part in stretches(frames))


class OnBackground(DeclaresState, BaseEstimator):
    """An estimator that trains a `UBM`, or is given one."""

    _state: ClassVar[tuple[str, ...]] = (*INPUT_STATE, "ubm_", "n_iter_")
    ubm: UBM | None

    def __sklearn_clone__(self) -> Self:
        # A fitted background model is a setting of this estimator, not something that it learned.
        twin = super().__sklearn_clone__()
        if isinstance(self.ubm, UBM) and hasattr(self.ubm, "means_"):
            twin.ubm = copy(self.ubm)
        return twin

    def _fit_ubm(self, X: Frames | Features) -> None:
        """Set `ubm_` from validated frames."""
        given = self.ubm.estimator if isinstance(self.ubm, FrozenEstimator) else self.ubm
        if given is None:
            names = ("n_components", "max_iter", "max_frames", "random_state", "n_jobs", "verbose")
            self.ubm_ = UBM(**{name: getattr(self, name) for name in names}).fit(X)
        elif not isinstance(given, UBM):
            raise ValueError(f"{type(self).__name__}: ubm must be a UBM or None; got {given!r}.")
        elif hasattr(given, "means_"):
            check_frames(given, X, reset=False)
            self.ubm_ = copy(given)
        else:
            self.ubm_ = clone(given).fit(X)
        self.n_iter_ = max(1, self.ubm_.n_iter_)

    def _recordings(self, X: Any) -> list[Stored]:
        return each_recording(check_frames(self, X, reset=False))

    def _statistics(self, groups: Sequence[Sequence[Stored]], *, squares: bool = False) -> Iterator[Statistics]:
        """The statistics of each group of recordings."""
        return map_items(partial(summed_statistics, self.ubm_._gaussians(), squares), groups, self)


def each_recording(X: Frames | Features) -> list[Stored]:
    """Each recording's frames, left on disk if they are there. A table's row is a recording of one frame."""
    return [track.features for track in X._tracks] if isinstance(X, Frames) else list(X[:, None])
