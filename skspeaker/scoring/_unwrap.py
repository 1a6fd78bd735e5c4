"""Pipelines, searches and frozen models behind the verifier interface."""

from collections.abc import Callable, Collection, Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from skspeaker.scoring._rows import group_rows, positions_in_caller, take
from skspeaker.scoring._verifier import Groups, Pairs, Verifier

if TYPE_CHECKING:
    from skspeaker.scoring._held_out import HeldOutTrials

_ENROLLED_AT_ONCE = 2048


def nested_estimators(value: Any) -> Iterator[Any]:
    """An estimator and all those among its parameters, in the order that data meets them."""
    if isinstance(value, BaseEstimator):
        yield value
        value = list(value.get_params(deep=False).values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from nested_estimators(part)


def shared_copy(value: Any) -> Any:
    """A copy of every nested estimator but of no array, so that refitting one leaves the other alone."""
    if isinstance(value, BaseEstimator):
        twin = object.__new__(type(value))
        vars(twin).update({name: shared_copy(part) for name, part in vars(value).items()})
        return twin
    holds_steps = type(value) in (list, tuple) and any(isinstance(v, BaseEstimator | tuple) for v in value[:2])
    return type(value)(map(shared_copy, value)) if holds_steps else value


def _is_search(model: Any) -> bool:
    return not isinstance(model, FrozenEstimator) and hasattr(model, "refit") and hasattr(model, "scoring")


def _folded(pipeline: Pipeline) -> Pipeline:
    """The pipeline with a last step that normalises the step before it turned into a wrapper around it."""
    steps = [(name, step) for name, step in pipeline.steps if step not in (None, "passthrough")]
    if len(steps) > 1 and getattr(steps[-1][1], "_follows_verifier", False):
        steps[-2:] = [(steps[-1][0], steps[-1][1]._around(steps[-2][1]))]
    elif steps[-1:] == pipeline.steps[-1:]:
        return pipeline
    folded = copy(pipeline)
    folded.steps = steps
    return folded


def _parts(model: Any) -> tuple[list[Any], Any]:
    """The steps in front of a model's verifier, and that verifier."""
    if isinstance(model, FrozenEstimator):
        return _parts(model.estimator)
    if _is_search(model):
        check_is_fitted(model, "best_estimator_", msg="Fit this %(name)s first, with refit enabled.")
        return _parts(model.best_estimator_)
    if isinstance(model, Pipeline):
        *front, last = [step for _, step in _folded(model).steps]
        inner, verifier = _parts(last)
        return [step for step in front if step not in (None, "passthrough")] + inner, verifier
    if not isinstance(model, Verifier):
        raise TypeError(
            f"Expected a verifier, or a Pipeline that ends in one, but found {type(model).__name__}. "
            "End it with UBMAdapter, CosineScorer, PLDAScorer or a wrapper around one of them."
        )
    return [], model


def replace_verifier(model: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of the model in which `change` has been applied to (a copy of) its verifier."""
    if isinstance(model, FrozenEstimator):
        return FrozenEstimator(replace_verifier(model.estimator, change))
    if _is_search(model):
        return replace_verifier(model.best_estimator_, change)
    if isinstance(model, Pipeline):
        pipeline = copy(_folded(model))
        *front, (name, last) = pipeline.steps
        pipeline.steps = [*shared_copy(front), (name, replace_verifier(last, change))]
        return pipeline
    return change(shared_copy(model))


def without(model: Any, names: Collection[str]) -> Any:
    """A copy of the model that holds nothing under these names."""

    def forget(verifier: Verifier) -> Verifier:
        verifier._forget(names)
        verifier._training_names = tuple(name for name in verifier._training_names if name not in names)
        if hasattr(verifier, "speakers_"):
            verifier._set_speakers({k: v for k, v in verifier.speakers_.items() if str(k) not in names})
        return _change_given_models(verifier, lambda given: without(given, names))

    return replace_verifier(model, forget)


def retaining(model: Any, names: Collection[Any]) -> Any:
    """A copy in which nobody but `names` is enrolled, at any depth. Cohorts stay."""

    def retain(verifier: Verifier) -> Verifier:
        if hasattr(verifier, "speakers_"):
            verifier._set_speakers({k: v for k, v in verifier.speakers_.items() if k in names})
        if hasattr(verifier, "estimator_"):
            verifier.estimator_ = retaining(verifier.estimator_, names)
        if hasattr(verifier, "estimators_"):
            verifier.estimators_ = [retaining(inner, names) for inner in verifier.estimators_]
        return _change_given_models(verifier, lambda given: retaining(given, names))

    return replace_verifier(model, retain)


def _change_given_models(verifier: Verifier, change: Callable[[Any], Any]) -> Verifier:
    """Fitted models among the parameters have speakers of their own. Only frozen ones need what they learned."""

    def changed(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(changed, value))
        if not any(hasattr(nested, "speakers_") for nested in nested_estimators(value)):
            return value
        value = clone(value)
        return change(value) if any(hasattr(nested, "speakers_") for nested in nested_estimators(value)) else value

    vars(verifier).update({key: changed(value) for key, value in verifier.get_params(deep=False).items()})
    return verifier


class Chain:
    """Any fitted model as its front steps and its verifier."""

    def __init__(self, model: Any) -> None:
        self.front, self.verifier = _parts(model)

    @classmethod
    def fitted(cls, model: Any) -> Chain:
        chain = cls(model)
        check_is_fitted(chain.verifier, "speakers_")
        return chain

    def represent(self, X: Any) -> Any:
        for step in self.front:
            X = step.transform(X)
        return self.verifier._represent(X)

    def speakers(
        self, items: Any, groups: Groups, names: Sequence[Any] | None = None, olds: Sequence[Any] | None = None
    ) -> Any:
        blanks = [None] * len(groups)
        return self.verifier._speakers(items, groups, names or blanks, olds or blanks)

    def enrolled(self, X: Any, y: NDArray[Any], olds: dict[Any, Any]) -> dict[Any, Any]:
        """Each speaker's model. Speakers go through in batches, so that only one batch's items are held."""
        groups = group_rows(y)[1]
        speakers: dict[Any, Any] = {}
        for batch in group_rows(np.cumsum(list(map(len, groups))) // _ENROLLED_AT_ONCE)[1]:
            rows = np.sort(np.concatenate(take(groups, batch)))
            with positions_in_caller(rows):
                items = self.represent(X if len(rows) == len(y) else take(X, rows))
                speakers |= self.verifier._named_models(items, y[rows], olds)
        return speakers

    def score(self, items: Any, models: Any, pairs: Pairs = None) -> NDArray[Any]:
        return self.verifier._score(items, models, pairs)

    def threshold(self) -> float:
        threshold = self.verifier._threshold()
        learners = [s for s in self.front if not isinstance(s, FrozenEstimator) and get_tags(s).target_tags.required]
        if learners:
            raise ValueError(
                f"The threshold is unsafe: {type(learners[0]).__name__} learned from the speakers that it was "
                "calibrated on. Put CalibratedVerifier around the whole Pipeline, not at its end."
            )
        return threshold


def _serves_every_fold(step: Any, many_speakers: bool) -> bool:
    """Whether one fit of a step may stand in for a fit without the held-out speakers.

    A background model ignores names, and among many speakers a few more or less hardly move it.
    """
    containers = Pipeline | FeatureUnion | ColumnTransformer
    allowed = ("nothing", "speech") if many_speakers else ("nothing",)
    return isinstance(step, FrozenEstimator) or all(
        isinstance(part, containers) or getattr(part, "_learns_from", None) in allowed
        for part in nested_estimators(step)
    )


def fit_background(estimator: Any, X: Any, y: Any, trials: HeldOutTrials | None = None) -> tuple[Any, Any, Any]:
    """Fit a clone of any model without enrolling. Return it, the items of `X` and the scores of `trials`."""
    if isinstance(estimator, FrozenEstimator):
        return (estimator, Chain.fitted(estimator).represent(X), trials and trials.frozen_scores(Chain(estimator)))
    model = clone(estimator)
    if isinstance(model, Verifier):
        return (model, *model._cross_fit(X, y, trials)) if trials else (model, model._fit(X, y), None)
    if _is_search(model):
        return fit_background(model.fit(X, y).best_estimator_, X, y, trials)
    if not isinstance(model, Pipeline):
        _parts(model)  # raises
    model, scores = _folded(model), None
    for position, (_, step) in enumerate(model.steps[:-1]):
        if step in (None, "passthrough"):
            continue
        if trials and not _serves_every_fold(step, trials.many_speakers):
            scores, trials = trials.scores(Pipeline(model.steps[position:]), X, y), None
        X = step.fit_transform(X, y) if hasattr(step, "fit_transform") else step.fit(X, y).transform(X)
        trials = trials and trials.through(step)
    name, last = model.steps[-1]
    last, items, last_scores = fit_background(last, X, y, trials)
    model.steps[-1] = (name, last)
    return model, items, last_scores if trials else scores


class Wrapper(Verifier):
    """A verifier around one other, `estimator`. Whatever a subclass does not override is passed on."""

    estimator: Any
    estimator_: Any

    @property
    def _inner(self) -> Chain:
        check_is_fitted(self, "estimator_")
        return Chain(self.estimator_)

    @property
    def n_features_in_(self) -> int:
        """The number of input features, where the input has any."""
        return self.estimator_.n_features_in_

    def _represent(self, X: Any) -> Any:
        return self._inner.represent(X)

    def _speakers(self, items: Any, groups: Groups, names: Sequence[Any], olds: Sequence[Any]) -> Any:
        return self._inner.speakers(items, groups, names, olds)

    def _score(self, items: Any, models: Any, pairs: Pairs = None) -> NDArray[Any]:
        return self._inner.score(items, models, pairs)

    def _forget(self, names: Collection[str]) -> None:
        if hasattr(self, "estimator_"):
            self.estimator_ = without(self.estimator_, names)
