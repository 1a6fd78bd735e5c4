"""The interface that every verifier implements, and the classifier that is built on it."""

import warnings
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from skspeaker.scoring._rows import as_rows, group_rows, labelled_rows

if TYPE_CHECKING:
    from skspeaker.scoring._held_out import HeldOutTrials

Groups = Sequence[NDArray[np.intp]]
# Positions of items and of models, one of each for a trial. None stands for every item with every model.
Pairs = tuple[NDArray[np.intp], NDArray[np.intp]] | None

NO_THRESHOLD = (
    "This model has no threshold, and none is built in, because it depends on your channel and your risks. "
    "Pass threshold=..., or fit CalibratedVerifier(model, false_accept_rate=0.01)."
)


def pair_indices(pairs: Pairs, n_items: int, n_models: int) -> tuple[Any, Any]:
    """Item and model positions that broadcast to the shape of the scores."""
    return pairs or (np.arange(n_items)[:, None], np.arange(n_models))


class Verifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A classifier whose speakers can be replaced without retraining.

    A subclass writes `_fit`, `_represent`, `_speakers` and `_score`. *Items* are its view of recordings:
    anything with a length that takes slices and index arrays. A *model* is an immutable value.
    """

    _training_names: tuple[str, ...] = ()

    def _fit(self, X: Any, y: NDArray[Any]) -> Any:
        """Learn the background, and return the items of `X`."""
        raise NotImplementedError

    def _represent(self, X: Any) -> Any:
        raise NotImplementedError

    def _speakers(self, items: Any, groups: Groups, names: Sequence[Any], olds: Sequence[Any]) -> Any:
        """One model for each group of items, added to its old model unless that is None."""
        raise NotImplementedError

    def _score(self, items: Any, models: Any, pairs: Pairs = None) -> NDArray[Any]:
        """A new array: the matrix of items x models, or a score for each pair."""
        raise NotImplementedError

    def _cross_fit(self, X: Any, y: NDArray[Any], trials: HeldOutTrials) -> tuple[Any, NDArray[Any]]:
        """`_fit`, and also score the trials with copies that did not train on their speakers."""
        items = self._fit(X, y)
        return items, trials.scores(self, X, y)

    def _forget(self, names: Collection[str]) -> None:
        """Drop these speakers from cohorts. `self` is a fresh copy that may be changed."""

    def _screen(self, items: Any, models: Sequence[Any]) -> NDArray[np.bool_]:
        """Refuse items that no decision should rest on, and say which models one may rest on."""
        return np.ones(len(models), bool)

    def _threshold(self) -> float:
        raise ValueError(NO_THRESHOLD)

    def _set_speakers(self, speakers: dict[Any, Any]) -> Self:
        self.classes_ = np.array(sorted(speakers))
        self.speakers_ = speakers
        return self

    def _named_models(self, items: Any, y: NDArray[Any], olds: dict[Any, Any]) -> dict[Any, Any]:
        """The model of each speaker in `y`, added to their model in `olds` if they have one."""
        distinct, groups = group_rows(y)
        names = distinct.tolist()
        return dict(zip(names, self._speakers(items, groups, names, list(map(olds.get, names))), strict=True))

    def _enrolled_models(self) -> list[Any]:
        check_is_fitted(self, "speakers_")
        if not self.speakers_:
            raise ValueError("Nobody is enrolled. Add speakers with enroll(model, X, y).")
        return [self.speakers_[name] for name in self.classes_.tolist()]

    def _fit_and_enroll(self, X: Any, y: Any) -> Any:
        X, y = labelled_rows(X, y)
        self.__dict__.pop("speakers_", None)  # a fit that fails must not leave old speakers on a new background
        items = self._fit(X, y)
        self._training_names = tuple(map(str, np.unique(y).tolist()))
        self._set_speakers(self._named_models(items, y, {}))
        return items

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the background model from ``X``, and enrol the speakers ``y``."""
        self._fit_and_enroll(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, then score the same recordings."""
        return self._score(self._fit_and_enroll(X, y), self._enrolled_models())

    def transform(self, X: Any) -> Any:
        """Scores of shape (n_recordings, n_speakers), with columns in the order of ``classes_``."""
        return self._scores(X)

    def _scores(self, X: Any) -> NDArray[Any]:
        models = self._enrolled_models()
        return self._score(self._represent(as_rows(X)), models)

    def decision_function(self, X: Any) -> NDArray[Any]:
        """As `transform`, but for two speakers the second's score less the first's, as in scikit-learn."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The best-matching name. It cannot answer "nobody": a stranger gets a name too. See `identify`."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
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

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The enrolled names, as text."""
        check_is_fitted(self, "speakers_")
        return self.classes_.astype(str).astype(object)
