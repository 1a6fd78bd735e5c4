"""T-norm, as a wrapper and as the step after a verifier."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import validate_data

from skspeaker.features import holds_frames, refuse_audio
from skspeaker.scoring._cohort import Cohort
from skspeaker.scoring._normalization import CohortNormalizer, NormalizedSpeaker
from skspeaker.verifier import (
    Chain,
    Groups,
    Items,
    Name,
    Names,
    Pairs,
    Scores,
    Verifier,
    pair_indices,
)

_NEEDS_SCORES = (
    "TNormScorer() takes the scores of the verifier before it, with a column for each speaker that it is "
    "fitted on. Put it straight after one, such as UBMAdapter, or wrap one: TNormScorer(UBMAdapter())."
)


class ScoreColumns(Verifier[Scores, int]):
    """A score matrix as a verifier: an item is a row, and a speaker's model is the number of a column."""

    _state = ("n_features_in_", "columns_", "assigned_")

    def _fit(self, X: Any, y: Names) -> Scores:
        items = self._validated(X, reset=True)
        self.columns_, self.assigned_ = np.unique(y), False
        if items.shape[1] != len(self.columns_):
            raise ValueError(f"X has {items.shape[1]} columns for {len(self.columns_)} speakers. {_NEEDS_SCORES}")
        return items

    def _validated(self, X: Any, reset: bool) -> Scores:
        refuse_audio(self, X, "scores")
        if holds_frames(X):
            raise ValueError(_NEEDS_SCORES)
        return validate_data(
            self, X.to_numpy() if hasattr(X, "iloc") else X, reset=reset, dtype=[np.float64, np.float32]
        )

    def _represent(self, X: Any) -> Scores:
        return self._validated(X, reset=False)

    def _speakers(
        self, items: Scores, groups: Groups, names: Sequence[Name | None], olds: Sequence[int | None]
    ) -> list[int]:
        if self.assigned_:
            raise ValueError(f"Enroll with the whole Pipeline, not with its last step. {_NEEDS_SCORES}")
        return np.searchsorted(self.columns_, np.array(names)).tolist()

    def _score(self, items: Scores, models: Sequence[int], pairs: Pairs = None) -> Scores:
        rows, columns = pair_indices(pairs, len(items), len(models))
        return items[rows, np.asarray(models)[columns]]


class TNormScorer(CohortNormalizer):
    """Test normalisation: (score - mean) / deviation of the test recording's scores on a cohort.

    The cohort is the speakers that `fit` saw, less the claimed speaker. It takes three.
    After Auckenthaler, Carey and Lloyd-Thomas (2000).

    Parameters
    ----------
    estimator : verifier, or a Pipeline that ends in one, optional
        The verifier to normalise. Without it, this must be the step after a verifier; both spellings give
        the same scores, and `enroll` folds the two steps into this one.

    Examples
    --------
    >>> scores = [[9.0, 1.0, 3.0], [0.0, 5.0, 1.0], [2.0, 0.0, 7.0]]
    >>> float(TNormScorer().fit_transform(scores, ["ann", "bob", "cy"])[0, 0].round(6))
    7.0
    """

    def __init__(self, estimator: BaseEstimator | None = None) -> None:
        self.estimator = estimator

    @property
    def _follows_verifier(self) -> bool:  # type: ignore[override]
        return self.estimator is None

    def _fit(self, X: Any, y: Names) -> Items:
        estimator = ScoreColumns() if self.estimator is None else self.estimator
        self.estimator_, items, _ = Chain.fit(estimator, X, y)
        self._learn_cohort(items, y, Cohort("t"), None)
        return items

    def _fit_and_enroll(self, X: Any, y: Any) -> Items:
        items = super()._fit_and_enroll(X, y)
        if self.estimator is None:
            self.estimator_.assigned_ = True
        return items

    def _around(self, previous: BaseEstimator) -> TNormScorer:
        """The wrapped form of `previous` followed by this step, fitted if they are."""
        wrapped = TNormScorer(clone(previous))
        if not hasattr(self, "speakers_"):
            return wrapped
        speakers = Chain.fitted(previous).verifier.speakers_
        if sorted(speakers) != self.classes_.tolist():
            raise ValueError(_NEEDS_SCORES)
        wrapped.__dict__.update(vars(self), estimator=wrapped.estimator)
        wrapped.estimator_ = Chain(previous).replaced(lambda verifier: verifier._set_speakers({}))
        wrapped.cohort_ = self.cohort_._replace(t_models=[speakers[name] for name in self.classes_.tolist()])
        return wrapped._set_speakers({name: NormalizedSpeaker(str(name), model) for name, model in speakers.items()})


class VerifierPipeline(Pipeline):
    """A ``Pipeline`` whose `fit` does not score the training recordings for a final ``TNormScorer()``.

    That step learns nothing from the scores, and they would cost recordings x speakers.
    """

    steps: list[tuple[str, BaseEstimator]]

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit each step."""
        previous, last = [None, *(step for _, step in self.steps)][-2:]
        if not (isinstance(previous, Verifier) and isinstance(last, TNormScorer) and last.estimator is None):
            return super().fit(X, y, **params)
        head = Pipeline(self.steps[:-1], memory=self.memory, verbose=self.verbose).fit(X, y, **params)
        self.steps = [*head.steps, self.steps[-1]]
        speakers = head.classes_
        last.fit(np.broadcast_to(0.0, (len(speakers), len(speakers))), speakers)
        return self
