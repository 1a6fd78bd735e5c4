"""Pipelines, searches and frozen models behind the verifier interface. No other code looks inside those."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple, Self, TypeGuard

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.progress import no_bars, progress
from skspeaker.audio import Recording, as_recordings
from skspeaker.features import AudioTransformer, PlaceMargin
from skspeaker.verifier._base import Verifier
from skspeaker.verifier._held_out import Fold, HeldOutTrials
from skspeaker.verifier._items import (
    Groups,
    Items,
    Name,
    Names,
    Pairs,
    Positions,
    Scores,
    join,
    positions_in_caller,
    singles,
    take,
)
from skspeaker.verifier._rows import audio_rows, group_rows

_ENROLLED_AT_ONCE = 2048


class Fitted(NamedTuple):
    """A model that has enrolled nobody, its items of the training data, and its scores of held-out trials."""

    model: BaseEstimator
    items: Items
    scores: Scores | None


def _is_search(model: object) -> TypeGuard[BaseEstimator]:
    return not isinstance(model, FrozenEstimator) and hasattr(model, "refit") and hasattr(model, "scoring")


def _parts(value: object) -> list[BaseEstimator]:
    """The estimators directly inside an estimator, or in a parameter's value, in the order that data meets them."""
    match value:
        case list() | tuple():
            return [
                part for entry in value for part in ([entry] if isinstance(entry, BaseEstimator) else _parts(entry))
            ]
        case Pipeline():
            return _parts(value.steps)
        case FeatureUnion():
            return _parts(value.transformer_list)
        case ColumnTransformer():
            return _parts(value.transformers)
        case Verifier():
            return _parts([getattr(value, name) for name in value._given or value._children])
    return [value.estimator] if isinstance(value, FrozenEstimator) or _is_search(value) else []


def _nested(model: BaseEstimator) -> Iterator[BaseEstimator]:
    yield model
    for part in _parts(model):
        yield from _nested(part)


def _readers(model: BaseEstimator) -> Iterator[AudioTransformer]:
    return (step for step in _nested(model) if isinstance(step, AudioTransformer))


def _reads_audio_first(model: BaseEstimator) -> bool:
    """Whether the model's input goes nowhere but to steps that read audio."""
    parts = _parts(model)[:1] if isinstance(model, Pipeline) else _parts(model)
    if not parts or isinstance(model, ColumnTransformer):
        return isinstance(model, AudioTransformer)
    return all(map(_reads_audio_first, parts))


def _shared_copy[T](value: T) -> T:
    """A copy of every nested estimator but of no array, so that refitting one leaves the other alone."""
    if isinstance(value, BaseEstimator):
        twin = object.__new__(type(value))
        vars(twin).update({name: _shared_copy(part) for name, part in vars(value).items()})
        return twin
    holds_steps = isinstance(value, list | tuple) and any(isinstance(v, BaseEstimator | tuple) for v in value[:2])
    return type(value)(map(_shared_copy, value)) if holds_steps and type(value) in (list, tuple) else value  # type: ignore[call-arg,call-overload]


def _folded(pipeline: Pipeline) -> Pipeline:
    """The pipeline with a last step that normalises the step before it turned into a wrapper around it."""
    steps = [(name, step) for name, step in pipeline.steps if step not in (None, "passthrough")]
    if len(steps) > 1 and isinstance(steps[-1][1], Verifier) and steps[-1][1]._follows_verifier:
        steps[-2:] = [(steps[-1][0], steps[-1][1]._around(steps[-2][1]))]
    elif steps[-1:] == pipeline.steps[-1:]:
        return pipeline
    folded = copy(pipeline)
    folded.steps = steps
    return folded


def _unwrapped(model: BaseEstimator) -> tuple[list[BaseEstimator], Verifier]:
    """The steps in front of a model's verifier, and that verifier."""
    if isinstance(model, FrozenEstimator):
        return _unwrapped(model.estimator)
    if _is_search(model):
        check_is_fitted(model, "best_estimator_", msg="Fit this %(name)s first, with refit enabled.")
        return _unwrapped(model.best_estimator_)
    if isinstance(model, Pipeline):
        *front, last = [step for _, step in _folded(model).steps]
        inner, verifier = _unwrapped(last)
        return [step for step in front if step not in (None, "passthrough")] + inner, verifier
    if not isinstance(model, Verifier):
        raise TypeError(
            f"Expected a verifier, or a Pipeline that ends in one, but found {type(model).__name__}. "
            "End it with UBMAdapter, CosineScorer, PLDAScorer or a wrapper around one of them."
        )
    return [], model


def _replaced(model: BaseEstimator, change: Callable[[Verifier], BaseEstimator]) -> BaseEstimator:
    if isinstance(model, FrozenEstimator):
        return FrozenEstimator(_replaced(model.estimator, change))
    if _is_search(model):
        return _replaced(model.best_estimator_, change)
    if isinstance(model, Pipeline):
        pipeline = copy(_folded(model))
        *front, (name, last) = pipeline.steps
        pipeline.steps = [*_shared_copy(front), (name, _replaced(last, change))]
        return pipeline
    return change(_shared_copy(model))


def _holds_speakers(model: BaseEstimator) -> bool:
    return any(hasattr(nested, "speakers_") for nested in _nested(model))


def _changed_within(value: object, change: Callable[[Chain], BaseEstimator], given: bool) -> object:
    """Change the models in an attribute. A given one counts only if it is fitted, and stays so only if it is frozen."""
    if isinstance(value, list | tuple):
        return type(value)(_changed_within(part, change, given) for part in value)
    if given and not (_holds_speakers(value) and _holds_speakers(value := clone(value))):
        return value
    return change(Chain(value))


def _serves_every_fold(step: BaseEstimator, many_speakers: bool) -> bool:
    """Whether one fit of a step may stand in for a fit without the held-out speakers.

    A background model ignores names, and among many speakers a few more or less hardly move it.
    """
    if isinstance(step, Pipeline | FeatureUnion | ColumnTransformer):
        return all(_serves_every_fold(part, many_speakers) for part in _parts(step))
    allowed = ("nothing", "speech") if many_speakers else ("nothing",)
    return isinstance(step, FrozenEstimator) or getattr(step, "_learns_from", None) in allowed


def _fold_scores(model: BaseEstimator, X: Any, y: Names, trials: HeldOutTrials, fold: Fold) -> Scores:
    train = np.flatnonzero(~np.isin(y, fold.names))
    return Chain(Chain.fit(model, take(X, train), y[train]).model).trial_scores(X, trials, [fold])


class Chain:
    """Any model as the steps in `front` and its `verifier`. The static methods also take an unfitted model."""

    def __init__(self, model: BaseEstimator) -> None:
        self.model = model
        self.front, self.verifier = _unwrapped(model)

    @classmethod
    def fitted(cls, model: BaseEstimator) -> Self:
        chain = cls(model)
        check_is_fitted(chain.verifier, "speakers_")
        return chain

    @classmethod
    def if_frozen(cls, model: BaseEstimator) -> Self | None:
        """The chain of what a `FrozenEstimator` holds."""
        return cls.fitted(model.estimator) if isinstance(model, FrozenEstimator) else None

    @staticmethod
    def recordings(model: BaseEstimator, X: Any) -> tuple[list[Recording] | None, bool]:
        """The audio in a model's input, if there is any, and whether the model takes that list in place of `X`."""
        rate = next((step.sample_rate for step in _readers(model)), None)
        if _reads_audio_first(model):
            return as_recordings(X, rate), True
        for table in (step for step in _nested(model) if isinstance(step, ColumnTransformer)):
            for _, branch, key in table.transformers:
                if _reads_audio_first(branch) and hasattr(X, "columns") and np.isin(key, X.columns).all():
                    return as_recordings(X[key], rate), False
        return audio_rows(X), False  # for a step of the user's own, the data decides

    @staticmethod
    def place_margin(model: BaseEstimator) -> PlaceMargin:
        """How far a shared place can raise this model's scores, as its most sensitive step declares."""
        return max((step._place_margin for step in _readers(model)), default=PlaceMargin())

    def represent(self, X: Any) -> Items:
        rows = X
        for step in self.front:
            rows = step.transform(rows)
        items = self.verifier._represent(rows)
        return self.verifier._hear(items, lambda: self.recordings(self.front[0], X)[0]) if self.front else items

    def speakers(
        self, items: Items, groups: Groups, names: Sequence[Name | None] = (), olds: Sequence[object] = ()
    ) -> Sequence[object]:
        blanks = [None] * len(groups)
        return self.verifier._speakers(items, groups, names or blanks, olds or blanks)

    def batches(self, X: Any, y: Names) -> Iterator[tuple[Positions, Items]]:
        """Rows and their items, a few speakers at a time, so that only one batch's items are held."""
        groups = group_rows(y)[1]
        for batch in group_rows(np.cumsum(list(map(len, groups))) // _ENROLLED_AT_ONCE)[1]:
            rows = np.sort(np.concatenate(take(groups, batch)))
            with positions_in_caller(rows):
                items = self.represent(X if len(rows) == len(y) else take(X, rows))
            yield rows, items

    def score(self, items: Items, models: Sequence[object], pairs: Pairs = None) -> Scores:
        return self.verifier._score(items, models, pairs)

    def all_pairs(self, items: Items) -> Scores:
        """Each item's score on the model of each item alone."""
        return self.score(items, self.speakers(items, singles(range(len(items)))))

    def vectors(self, items: Items) -> Scores:
        return self.verifier._vectors(items)

    def frozen(self) -> FrozenEstimator:
        return FrozenEstimator(self.model)

    def threshold(self) -> float:
        threshold = self.verifier._threshold()
        learners = [s for s in self.front if not isinstance(s, FrozenEstimator) and get_tags(s).target_tags.required]
        if learners:
            raise ValueError(
                f"The threshold is unsafe: {type(learners[0]).__name__} learned from the speakers that it was "
                "calibrated on. Put CalibratedVerifier around the whole Pipeline, not at its end."
            )
        return threshold

    def replaced(self, change: Callable[[Verifier], BaseEstimator]) -> BaseEstimator:
        """A copy of the model in which `change` has been applied to (a copy of) its verifier."""
        return _replaced(self.model, change)

    def without(self, gone: Callable[[Name], bool], cohorts: Collection[str] = ()) -> BaseEstimator:
        """A copy in which those who are `gone` are not enrolled, and `cohorts` are in no cohort, at any depth."""

        def forget(verifier: Verifier) -> Verifier:
            for name in (*verifier._given, *verifier._children):
                if name in vars(verifier):
                    value, given = getattr(verifier, name), name in verifier._given
                    setattr(verifier, name, _changed_within(value, lambda inner: inner.without(gone, cohorts), given))
            if cohorts:
                verifier._forget(cohorts)
                verifier.training_names_ = tuple(name for name in verifier.training_names_ if name not in cohorts)
            if hasattr(verifier, "speakers_"):
                verifier._dismiss({name for name in verifier.speakers_ if gone(name)})
            return verifier

        return self.replaced(forget)

    def trial_scores(
        self, X: Any, trials: HeldOutTrials, folds: Sequence[Fold] = (), *, represented: bool = False
    ) -> Scores:
        """The scores of the trials in these folds, or in all. `X` may be `represented` as items already."""
        scores = []
        for fold in folds or trials.folds:
            items = take(X, fold.rows) if represented else self.represent(take(X, fold.rows))
            items = join([items, self.represent(take(trials.clips, fold.clips))]) if len(fold.clips) else items
            scores.append(self.score(items, self.speakers(items, fold.groups))[fold.is_trial])
        return np.concatenate(scores, dtype=np.float64)

    @staticmethod
    def _refit_for_each_fold(model: BaseEstimator, X: Any, y: Names, trials: HeldOutTrials) -> Scores:
        scores, verbose = [], trials.verbose or any(getattr(step, "verbose", False) for step in _nested(model))
        with progress("Held-out speakers", len(trials.folds), verbose, unit="fold") as advance:
            for fold in trials.folds:  # one at a time, since each holds a copy of the training vectors
                with no_bars():
                    scores.append(_fold_scores(model, X, y, trials, fold))
                advance(1)
        return np.concatenate(scores)

    @staticmethod
    def fit(model: BaseEstimator, X: Any, y: Names, trials: HeldOutTrials | None = None) -> Fitted:
        """Fit a clone without enrolling, and score any `trials` with copies that did not train on their speakers."""
        if frozen := Chain.if_frozen(model):
            return Fitted(model, frozen.represent(X), frozen.trial_scores(X, trials) if trials else None)
        model, scores = clone(model), None
        if _is_search(model):
            return Chain.fit(model.fit(X, y).best_estimator_, X, y, trials)
        if not isinstance(model, Pipeline):
            items, scores = Chain(model).verifier._cross_fit(X, y, trials)
            if trials and scores is None:
                scores = Chain._refit_for_each_fold(model, X, y, trials)
            return Fitted(model, items, scores)
        model = _folded(model)
        for position, (_, step) in enumerate(model.steps[:-1]):
            if step in (None, "passthrough"):
                continue
            if trials and not _serves_every_fold(step, trials.many_speakers):
                scores, trials = Chain._refit_for_each_fold(Pipeline(model.steps[position:]), X, y, trials), None
            X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
            trials = trials and trials.through(step)
        last = Chain.fit(model.steps[-1][1], X, y, trials)
        model.steps[-1] = (model.steps[-1][0], last.model)
        return Fitted(model, last.items, last.scores if trials else scores)
