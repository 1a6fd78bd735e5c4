"""A `FeatureUnion` that decodes once."""

from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.pipeline import FeatureUnion
from sklearn.utils.validation import check_is_fitted

from skspeaker.features._base import KeepsFrames
from skspeaker.features._frames import Frames
from skspeaker.features._front_end import FrontEnd, extract


class FrontEndUnion(KeepsFrames, FeatureUnion):
    """A ``FeatureUnion`` of front ends that decodes each recording once for all of them.

    It has the parameters and the output of ``FeatureUnion``. ``n_jobs`` spreads recordings, not branches,
    over threads. Branches that cannot share a pass, such as Pipelines, run as they do in ``FeatureUnion``.

    Examples
    --------
    >>> from skspeaker import MACVTransformer, MFCCTransformer
    >>> from skspeaker.datasets import make_voices
    >>> union = FrontEndUnion([("mfcc", MFCCTransformer()), ("macv", MACVTransformer())])
    >>> union.fit_transform(make_voices(n_speakers=1, random_state=0).data).shape[1]
    23
    """

    def _branches(self) -> list[BaseEstimator]:
        return [step for _, step in self.transformer_list if step != "drop"]

    def _all_front_ends(self) -> bool:
        branches = self._branches()
        return bool(branches) and all(isinstance(step, FrontEnd) for step in branches)

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit each branch."""
        if not self._all_front_ends():
            return super().fit(X, y, **params)
        for step in self._branches():
            step.fit(X)
        return self

    def _reusable(self, X: Any) -> Any:
        return self._branches()[0]._reusable(X) if self._all_front_ends() else X

    def _gives_frames(self, X: Any) -> bool:
        shared = self._all_front_ends() and not self.transformer_weights
        for step in self._branches() if shared else ():
            check_is_fitted(step, "sample_rate_")
        return shared and len({(step._framing(), step.remove_hum) for step in self._branches()}) == 1

    def _to_frames(self, X: Any) -> Frames:
        return extract(self._branches(), X, self)
