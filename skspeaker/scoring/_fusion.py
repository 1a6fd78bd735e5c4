"""Weighted sums of several verifiers' scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd, mul
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.parameters import Seed
from skspeaker.scoring._regression import hard_trials, likelihood_ratio_weights
from skspeaker.verifier import (
    Chain,
    Fields,
    Groups,
    HeldOutTrials,
    Items,
    Name,
    Names,
    Pairs,
    Scores,
    Verifier,
    plan_trials,
    take,
)

_SCALE_RECORDINGS = 100


def _training_scores(estimator: BaseEstimator, items: Items, y: Names) -> Scores:
    """Impostor scores among training recordings: a rougher guide to a verifier's scale than held-out ones."""
    rows = np.arange(0, len(y), len(y) // _SCALE_RECORDINGS + 1)
    return Chain(estimator).all_pairs(take(items, rows))[y[rows, None] != y[rows]]


@dataclass(frozen=True)
class Views(Fields):
    """The items of each member of a fusion."""

    members: tuple[Items, ...]


type Models = tuple[object, ...]  # a speaker's model in each member


class FusedVerifier(Verifier[Views, Models]):
    """Add the weighted scores of several verifiers.

    Parameters
    ----------
    estimators : list of (name, verifier), or of verifiers
        Each may be a Pipeline that ends in a verifier. Named ones have nested parameters: ``name__key``.
    weights : "equal", "learn" or sequence of float, default="equal"
        "equal" gives each the same say: its scores are divided by their deviation on impostors among
        held-out speakers, then averaged. "learn" fits logistic regression to such trials. Numbers multiply
        the scores as they are, and need no held-out fits.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Attributes
    ----------
    estimators_ : list
    weights_ : ndarray of shape (n_estimators,)
        What each estimator's score is multiplied by.

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> fused = FusedVerifier([("a", CosineScorer()), ("b", CosineScorer())], weights=[1, 4])
    >>> fused.fit([[1, 0], [0, 1]], ["ann", "bob"]).transform([[3, 4]])
    array([[3., 4.]])
    """

    _given = ("estimators",)
    _children = ("estimators_",)
    _state = ("estimators_", "weights_")

    def __init__(self, estimators: Any, weights: str | Sequence[float] = "equal", *, random_state: Seed = 0) -> None:
        self.estimators = estimators
        self.weights = weights
        self.random_state = random_state

    def _named(self) -> dict[str, BaseEstimator]:
        entries = self.estimators if isinstance(self.estimators, list | tuple) else []
        return dict(entry for entry in entries if isinstance(entry, tuple))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters, with each named estimator's under its name."""
        params = super().get_params(deep)
        for name, estimator in self._named().items() if deep else ():
            params[name] = estimator
            params.update({f"{name}__{key}": value for key, value in estimator.get_params().items()})
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. An estimator's name replaces that estimator."""
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self._named().keys():
            self.estimators = [(name, params.pop(name, estimator)) for name, estimator in self.estimators]
        return super().set_params(**params)

    @property
    def n_features_in_(self) -> int:
        """The number of input features, where the input has any."""
        return self.estimators_[0].n_features_in_

    def _members(self) -> list[BaseEstimator]:
        if not isinstance(self.estimators, list | tuple) or not self.estimators:
            raise ValueError(f"FusedVerifier: estimators must be a list of verifiers; got {self.estimators!r}.")
        members = [entry[1] if isinstance(entry, tuple) else entry for entry in self.estimators]
        if isinstance(self.weights, str):
            valid = self.weights in ("equal", "learn")
        else:
            valid = np.shape(self.weights) == (len(members),) and bool(np.isfinite(self.weights).all())
        if not valid:
            raise ValueError(
                f'FusedVerifier: weights must be "equal", "learn" or {len(members)} numbers; got {self.weights!r}.'
            )
        return members

    def _fit(self, X: Any, y: Names) -> Views:
        return self._cross_fit(X, y, None)[0]

    def _own_trials(self, X: Any, y: Names) -> HeldOutTrials | None:
        frozen = [chain.verifier.training_names_ for chain in map(Chain.if_frozen, self._members()) if chain]
        trained_on = set().union(*frozen) if len(frozen) == len(self._members()) else None
        return plan_trials(X, y, check_random_state(self.random_state), trained_on=trained_on)

    def _cross_fit(self, X: Any, y: Names, trials: HeldOutTrials | None) -> tuple[Views, Scores | None]:
        members, rule = self._members(), self.weights if isinstance(self.weights, str) else None
        used = trials or (self._own_trials(X, y) if rule else None)
        if rule == "learn" and not (used and used.target.any()):
            raise ValueError(
                "FusedVerifier learns weights on held-out speakers with two sessions each, and there are too "
                'few. Add speakers or sessions, or use weights="equal".'
            )
        fits = [Chain.fit(member, X, y, used) for member in members]
        self.estimators_, held_out = [fit.model for fit in fits], np.array([fit.scores for fit in fits]).T
        if rule == "learn" and used:
            hard = hard_trials(used, (held_out / (held_out.std(axis=0) + 1e-12)).sum(axis=1))
            self.weights_ = likelihood_ratio_weights(held_out[hard], used.target[hard], 0.5)[0]
        elif rule == "equal":
            impostors = held_out[~used.target].T if used else [_training_scores(e, i, y) for e, i, _ in fits]
            self.weights_ = 1 / np.array([(len(s) and s.std()) or 1 for s in impostors]) / len(fits)
        else:
            self.weights_ = np.array(self.weights, dtype=float)
        items = self._views(X, [fit.items for fit in fits])
        return items, self._held_out_sum(held_out.T, trials) if trials else None

    def _views(self, X: Any, members: Iterable[Items]) -> Views:
        return Views(tuple(members))

    def _held_out_sum(self, scores: Scores, trials: HeldOutTrials) -> Scores:
        return self.weights_ @ scores

    def _chains(self) -> list[Chain]:
        check_is_fitted(self, "estimators_")
        return [Chain(estimator) for estimator in self.estimators_]

    def _represent(self, X: Any) -> Views:
        return self._views(X, (chain.represent(X) for chain in self._chains()))

    def _speakers(
        self, items: Views, groups: Groups, names: Sequence[Name | None], olds: Sequence[Models | None]
    ) -> list[Models]:
        parts = [
            chain.speakers(items.members[k], groups, names, [old and old[k] for old in olds])
            for k, chain in enumerate(self._chains())
        ]
        return list(zip(*parts, strict=True))

    def _member_scores(self, items: Views, models: Sequence[Models], pairs: Pairs) -> Iterator[Scores]:
        parts = zip(self._chains(), items.members, zip(*models, strict=True), strict=True)
        return (chain.score(part, members, pairs) for chain, part, members in parts)

    def _score(self, items: Views, models: Sequence[Models], pairs: Pairs = None) -> Scores:
        return reduce(iadd, map(mul, self.weights_.tolist(), self._member_scores(items, models, pairs), strict=True))

    def _screen(self, items: Views, models: Sequence[Models]) -> NDArray[np.bool_]:
        parts = zip(self._chains(), items.members, zip(*models, strict=True), strict=True)
        return np.all([chain.verifier._screen(part, members) for chain, part, members in parts], axis=0)

    def _vectors(self, items: Views) -> Scores:
        shares = np.sqrt(np.abs(self.weights_) / np.abs(self.weights_).sum()).tolist()
        return np.hstack(
            [w * chain.vectors(part) for w, chain, part in zip(shares, self._chains(), items.members, strict=True)]
        )
