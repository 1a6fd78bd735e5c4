"""The interface that every verifier implements, and the classifier that is built on it."""

import warnings
from collections.abc import Callable, Collection, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.state import DeclaresState
from skspeaker.audio import Recording
from skspeaker.verifier._held_out import HeldOutTrials
from skspeaker.verifier._items import Groups, Items, Name, Names, Pairs, Scores
from skspeaker.verifier._rows import as_rows, group_rows, labelled_rows


class Verifier[I: Items = Items, M = object](DeclaresState, ClassifierMixin, TransformerMixin, BaseEstimator):
    """The base class of classifiers whose speakers can be replaced without retraining.

    A subclass writes `_fit`, `_represent`, `_speakers` and `_score`; enrolment, trial lists, every wrapper and
    every scorer then work with it. *Items* are its view of recordings: an array or a list, with an entry for each.
    A speaker's *model* is an immutable value.
    """

    _state: ClassVar[tuple[str, ...]] = ("speakers_", "training_names_")
    _given: ClassVar[tuple[str, ...]] = ()  # the parameters that hold a model, or a list of them
    _children: ClassVar[tuple[str, ...]] = ()  # the attributes that hold their fitted copies
    _follows_verifier = False  # whether, as a step, it wraps the step before it
    training_names_: tuple[str, ...] = ()

    def _fit(self, X: Any, y: Names) -> I:
        """Learn the background, and return the items of `X`."""
        raise NotImplementedError

    def _represent(self, X: Any) -> I:
        raise NotImplementedError

    def _speakers(
        self, items: I, groups: Groups, names: Sequence[Name | None], olds: Sequence[M | None]
    ) -> Sequence[M]:
        """One model for each group of items, added to its old model unless that is None."""
        raise NotImplementedError

    def _score(self, items: I, models: Sequence[M], pairs: Pairs = None) -> Scores:
        """A new array: the matrix of items x models, or a score for each pair."""
        raise NotImplementedError

    def _cross_fit(self, X: Any, y: Names, trials: HeldOutTrials | None) -> tuple[I, Scores | None]:
        """`_fit`. A verifier that has a quicker way to score held-out trials than a refit for each fold also does."""
        return self._fit(X, y), None

    def _vectors(self, items: I) -> Scores:
        """A row of unit length for each item."""
        raise TypeError(
            f"{type(self).__name__} has no one vector for each recording. Use a system that scores vectors, such as "
            "make_verifier(), or SupervectorTransformer before CosineScorer."
        )

    def _forget(self, names: Collection[str]) -> None:
        """Drop these speakers from its own cohort. `self` is a fresh copy that may be changed."""

    def _hear(self, items: I, recordings: Callable[[], list[Recording] | None]) -> I:
        """The items with what it needs to know of their audio, which steps before it have read."""
        return items

    def _screen(self, items: I, models: Sequence[M]) -> NDArray[np.bool_]:
        """Refuse items that no decision should rest on, and say which models one may rest on."""
        return np.ones(len(models), bool)

    def _threshold(self) -> float:
        raise ValueError(
            "This model has no threshold, and none is built in, because it depends on your channel and your risks. "
            "Pass threshold=..., or fit CalibratedVerifier(model, false_accept_rate=0.01)."
        )

    def _set_speakers(self, speakers: dict[Name, M]) -> Self:
        self.classes_ = np.array(sorted(speakers))
        self.speakers_ = speakers
        return self

    def _restore(self) -> None:
        if hasattr(self, "speakers_"):  # a verifier inside a wrapper enrols nobody
            self._set_speakers(self.speakers_)

    def _named_models(self, items: I, y: Names, olds: dict[Name, M]) -> dict[Name, M]:
        """The model of each speaker in `y`, added to their model in `olds` if they have one."""
        distinct, groups = group_rows(y)
        names = distinct.tolist()
        return dict(zip(names, self._speakers(items, groups, names, list(map(olds.get, names))), strict=True))

    def _joined(self, enrolled: dict[Name, M], items: I, y: Names) -> dict[Name, M]:
        """Everyone, once `enroll` has added the speakers `y`."""
        return enrolled | self._named_models(items, y, enrolled)

    def _dismiss(self, gone: Collection[Name]) -> None:
        self._set_speakers({name: model for name, model in self.speakers_.items() if name not in gone})

    def _enrolled_models(self) -> list[M]:
        check_is_fitted(self, "speakers_")
        if not self.speakers_:
            raise ValueError("Nobody is enrolled. Add speakers with enroll(model, X, y).")
        return [self.speakers_[name] for name in self.classes_.tolist()]

    def _begin_fit(self, X: Any, y: Any) -> tuple[Any, Names]:
        X, y = labelled_rows(X, y)
        self.__dict__.pop("speakers_", None)  # a fit that fails must not leave old speakers on a new background
        self.training_names_ = tuple(map(str, np.unique(y).tolist()))
        return X, y

    def _fit_and_enroll(self, X: Any, y: Any) -> I:
        X, y = self._begin_fit(X, y)
        items = self._fit(X, y)
        self._set_speakers(self._named_models(items, y, {}))
        return items

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the background model from ``X``, and enrol the speakers ``y``, of shape (n_recordings,)."""
        self._fit_and_enroll(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Scores:
        """Fit, then score the same recordings."""
        return self._score(self._fit_and_enroll(X, y), self._enrolled_models())

    def transform(self, X: Any) -> Scores:
        """Scores of shape (n_recordings, n_speakers), with columns in the order of ``classes_``."""
        return self._scores(X)

    def _scores(self, X: Any) -> Scores:
        models = self._enrolled_models()
        return self._score(self._represent(as_rows(X)), models)

    def decision_function(self, X: Any) -> Scores:
        """As `transform`, but for two speakers the second's score less the first's, as in scikit-learn."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Names:
        """The best-matching name. It cannot answer "nobody": a stranger gets a name too. See `identify`."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy of `predict`, on speakers who are enrolled."""
        check_is_fitted(self, "speakers_")
        X, y = labelled_rows(X, y)
        if strangers := sorted(set(y.tolist()) - set(self.speakers_)):
            # A search turns a scorer's error into NaN and a warning that quotes it, and then picks its first
            # candidate. As an error, that one warning stops the search.
            warnings.filterwarnings("error", "(?s).*score is accuracy, which means nothing", UserWarning)
            raise ValueError(
                f"score is accuracy, which means nothing for speakers who are not enrolled ({strangers[:3]}). "
                "In a search or cross-validation, pass scoring=eer_scorer; otherwise enroll them first."
            )
        return float(accuracy_score(y, self.predict(X), sample_weight=sample_weight))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The enrolled names, as text."""
        check_is_fitted(self, "speakers_")
        return self.classes_.astype(str).astype(object)
