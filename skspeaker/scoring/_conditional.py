"""One verifier for each condition."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker.audio import RecordingError
from skspeaker.verifier import (
    Chain,
    Fields,
    Groups,
    Items,
    Name,
    Names,
    Pairs,
    Positions,
    Scores,
    Verifier,
    describe,
    group_rows,
    positions_in_caller,
    take,
)


class ConditionalSpeaker(NamedTuple):
    """A model, and the number of the condition whose verifier made it."""

    condition: int
    model: object


@dataclass(frozen=True)
class Conditioned(Fields):
    """Each recording's condition, and its items for each condition's verifier."""

    conditions: NDArray[np.str_]
    views: tuple[Items, ...]


class ConditionalAdapter(Verifier[Conditioned, ConditionalSpeaker]):
    """Train one verifier for each condition, and enrol each speaker in that of their own.

    A speaker's condition is their commonest at first enrolment. Test recordings need no ``meta``.

    Parameters
    ----------
    estimator : verifier, or a Pipeline that ends in one
        Normalise inside it, so that the conditions' scores share a scale.
    by : str or sequence of str, default=("sex", "handset")
        The keys of ``meta`` that make a condition.

    Attributes
    ----------
    conditions_ : list of str
        The conditions, such as "f/carbon".
    estimators_ : list
        The fitted verifier of each.

    Examples
    --------
    >>> from skspeaker import MFCCTransformer, UBMAdapter
    >>> from skspeaker.datasets import make_voices
    >>> voices = make_voices(n_speakers=4, random_state=0)
    >>> frames = MFCCTransformer().fit_transform(voices.data)
    >>> ConditionalAdapter(UBMAdapter(8), by="sex").fit(frames, voices.target).conditions_
    ['f', 'm']
    """

    _given = ("estimator",)
    _children = ("estimators_",)
    _state = ("conditions_", "estimators_")

    def __init__(self, estimator: BaseEstimator, by: str | Sequence[str] = ("sex", "handset")) -> None:
        self.estimator = estimator
        self.by = by

    def _conditions(self, X: Any) -> NDArray[np.str_]:
        """Each recording's condition, or "" where its meta lacks a key."""
        keys = [self.by] if isinstance(self.by, str) else list(self.by or ())
        if not keys:
            raise ValueError('ConditionalAdapter: by must name keys of meta, such as ("sex", "handset").')
        rows = [[(row.meta or {}).get(key) for key in keys] for row in describe(X)]
        return np.array(["" if None in row or "" in row else "/".join(map(str, row)).lower() for row in rows])

    def _lacks_meta(self, index: int, name: str | None = None) -> RecordingError:
        return RecordingError(
            f"ConditionalAdapter needs {self.by!r} in its meta. Use Recording(path, meta=...) or load_manifest, "
            "or change `by`.",
            int(index),
            name,
        )

    def _fit(self, X: Any, y: Names) -> Conditioned:
        conditions, groups = group_rows(self._conditions(X))
        if conditions[0] == "":
            raise self._lacks_meta(groups[0][0], describe(X)[groups[0][0]].name)
        self.conditions_, self.estimators_ = conditions.tolist(), []
        for condition, rows in zip(self.conditions_, groups, strict=True):
            try:
                with positions_in_caller(rows):
                    self.estimators_.append(Chain.fit(self.estimator, take(X, rows), y[rows]).model)
            except RecordingError:
                raise
            except ValueError as error:
                raise ValueError(f"In the condition {condition!r}: {error}") from error
        return self._represent(X)

    def _represent(self, X: Any) -> Conditioned:
        return Conditioned(self._conditions(X), tuple(Chain(estimator).represent(X) for estimator in self.estimators_))

    def _commonest(self, conditions: NDArray[np.str_], group: Positions) -> int:
        counts = Counter(sorted(conditions[group].tolist()))
        if "" in counts:
            raise self._lacks_meta(group[conditions[group] == ""][0])
        condition = counts.most_common(1)[0][0]
        if condition not in self.conditions_:
            reason = f"its condition is {condition!r}, but fit saw only {self.conditions_}. Refit with such speech."
            raise RecordingError(reason, int(group[conditions[group] == condition][0]))
        return self.conditions_.index(condition)

    def _speakers(
        self,
        items: Conditioned,
        groups: Groups,
        names: Sequence[Name | None],
        olds: Sequence[ConditionalSpeaker | None],
    ) -> list[ConditionalSpeaker]:
        chosen = [
            old.condition if old else self._commonest(items.conditions, group)
            for group, old in zip(groups, olds, strict=True)
        ]
        speakers = {}
        for number, members in zip(*group_rows(chosen), strict=True):
            inner_olds = [old and old.model for old in take(olds, members)]
            chain = Chain(self.estimators_[number])
            models = chain.speakers(items.views[number], take(groups, members), take(names, members), inner_olds)
            for i, model in zip(members, models, strict=True):
                speakers[i] = ConditionalSpeaker(int(number), model)
        return [speakers[i] for i in range(len(groups))]

    def _score(self, items: Conditioned, models: Sequence[ConditionalSpeaker], pairs: Pairs = None) -> Scores:
        scores = np.empty(len(pairs[0]) if pairs else (len(items), len(models)))
        for number, members in zip(*group_rows([model.condition for model in models]), strict=True):
            chain, inner_items = Chain(self.estimators_[number]), items.views[number]
            inner_models = [models[i].model for i in members]
            if pairs:
                where = np.isin(pairs[1], members)
                used, rows = np.unique(pairs[0][where], return_inverse=True)
                inner_pairs = (rows, np.searchsorted(members, pairs[1][where]))
                scores[where] = chain.score(take(inner_items, used), inner_models, inner_pairs)
            else:
                scores[:, members] = chain.score(inner_items, inner_models)
        return scores
