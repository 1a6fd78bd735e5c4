"""Score normalisation by a cohort."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, override

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker._runtime.parallel import slices
from skspeaker._runtime.parameters import check_choice, check_number
from skspeaker.scoring._cohort import Cohort, Index
from skspeaker.verifier import (
    Chain,
    Groups,
    Items,
    Name,
    Names,
    Pairs,
    Positions,
    Scores,
    Wrapper,
    group_rows,
    singles,
    spread_sample,
    take,
)

MIN_COHORT = 3  # two others, for a deviation, once the claimed speaker is left out
_SCORES_AT_ONCE = 2**21


class NormalizedSpeaker(NamedTuple):
    """A model with its name, which says whom to leave out, and the moments of its scores on the cohort."""

    name: str | None
    model: object
    mean: float = 0.0
    deviation: float = 1.0


class CohortNormalizer(Wrapper[Items, NormalizedSpeaker]):
    """What `ScoreNormalizer` and `TNormScorer` share."""

    _state = ("cohort_",)
    cohort_: Cohort

    @property
    def cohort_names_(self) -> list[str]:
        """The speakers in the cohort."""
        return self.cohort_.names

    def _learn_cohort(self, items: Items, y: Names, cohort: Cohort, limit: int | None) -> None:
        """Fill a cohort that has only its settings."""
        (names, groups), method = group_rows(y), cohort.method
        cohort = cohort._replace(names=[str(name) for name in names.tolist()] if method else [])
        if method in ("z", "zt", "s", "as"):
            chosen = spread_sample(y, limit)
            cohort = cohort._replace(z_items=take(items, chosen), z_owners=np.searchsorted(names, y[chosen]))
        if method in ("s", "as"):
            models = self._inner.speakers(cohort.z_items, singles(range(len(chosen))), y[chosen].tolist())
            cohort = cohort._replace(t_models=None if models is cohort.z_items else models, t_owners=cohort.z_owners)
        elif method in ("t", "zt"):
            owners = spread_sample(names, limit)
            models = self._inner.speakers(items, take(groups, owners), names[owners].tolist())
            cohort = cohort._replace(t_models=models, t_owners=owners)
        self.cohort_ = cohort.checked()
        if method == "zt":
            self.cohort_ = cohort._replace(t_moments=self._z_moments(cohort.models, cohort.t_owners))

    def _z_moments(self, models: Sequence[object], owners: Positions) -> NDArray[np.float64]:
        moments, cohort = np.empty((2, len(models))), self.cohort_
        for part in slices(len(models), _SCORES_AT_ONCE // len(cohort.z_owners) + 1):
            scores = self._inner.score(cohort.z_items, models[part]).T
            moments[:, part] = cohort.moments(scores, cohort.z_owners, np.arange(len(scores)), owners[part])
        return moments

    def _test_moments(self, items: Items, rows: Index, owners: Positions) -> tuple[Scores, Scores]:
        cohort = self.cohort_
        scores = self._inner.score(items, cohort.models)
        if cohort.t_moments is not None:
            scores = (scores - cohort.t_moments[0]) / cohort.t_moments[1]
        return cohort.moments(scores, cohort.t_owners, rows, owners)

    @override
    def _represent(self, X: Any) -> Items:
        return self._inner.represent(X)

    @override
    def _speakers(
        self, items: Items, groups: Groups, names: Sequence[Name | None], olds: Sequence[NormalizedSpeaker | None]
    ) -> list[NormalizedSpeaker]:
        return self._normalized(self._inner.speakers(items, groups, names, [old and old.model for old in olds]), names)

    def _normalized(self, models: Sequence[object], names: Sequence[Name | None]) -> list[NormalizedSpeaker]:
        texts = [None if name is None else str(name) for name in names]
        moments = self._z_moments(models, self.cohort_.places(texts)).tolist() if len(self.cohort_.z_owners) else []
        return [NormalizedSpeaker(*fields) for fields in zip(texts, models, *moments, strict=True)]

    def _blocks(self, n_items: int, n_models: int, pairs: Pairs) -> Iterator[tuple[slice, Index, Index, Index]]:
        """For each block of items: their slice, where their scores are, and those scores' rows and models."""
        width = max(len(self.cohort_.models), 0 if pairs else n_models)
        order = np.argsort(pairs[0], kind="stable") if pairs else None
        for part in slices(n_items, _SCORES_AT_ONCE // width + 1):
            if pairs and order is not None:
                where = order[slice(*np.searchsorted(pairs[0], [part.start, part.stop], sorter=order))]
                yield part, where, pairs[0][where] - part.start, pairs[1][where]
            else:
                yield part, part, slice(None), slice(None)

    @override
    def _score(self, items: Items, models: Sequence[NormalizedSpeaker], pairs: Pairs = None) -> Scores:
        names, inner_models, *moments = zip(*models, strict=True)
        scores = self._inner.score(items, inner_models, pairs)
        means, deviations = np.array(moments)
        if not len(self.cohort_.t_owners):
            scores -= means[pairs[1] if pairs else slice(None)]
            scores /= deviations[pairs[1] if pairs else slice(None)]
            return scores
        owners, symmetric = self.cohort_.places(names), self.cohort_.method in ("s", "as")
        for part, where, rows, columns in self._blocks(len(items), len(models), pairs):
            mean, deviation = self._test_moments(take(items, part), rows, owners[columns])
            z = (scores[where] - means[columns]) / deviations[columns]
            normalized = (z + (scores[where] - mean) / deviation) / 2 if symmetric else (z - mean) / deviation
            scores[where] = normalized + self.cohort_.raw_weight * scores[where]
        return scores

    @override
    def _forget(self, names: Collection[str]) -> None:
        if hasattr(self, "cohort_"):
            self.cohort_ = self.cohort_.without(names)


class ScoreNormalizer(CohortNormalizer):
    """Normalise a verifier's scores by those of a cohort of impostors.

    The cohort is what `fit` saw, less the claimed speaker. It takes three speakers; without T-norm, two with two
    recordings each will do.

    Parameters
    ----------
    estimator : verifier, or a Pipeline that ends in one
    method : {"as", "s", "z", "t", "zt", "auto"}, default="as"
        - "z": subtract the mean and divide by the deviation of the model's scores on cohort recordings.
        - "t": the same with the test recording's scores on cohort speakers.
        - "zt": Z-norm, then T-norm by Z-normalised cohort speakers.
        - "s": the mean of both sides, with cohort recordings on each, so that it is symmetric.
        - "as": S-norm by the ``n_top`` highest scores on each side (Matejka et al., 2017).
        - "auto": "as", or no normalisation if there are fewer than three speakers.
    n_top : int, default=200
        The size of the adaptive cohort.
    max_cohort : int or None, default=3000
        The most entries on each side, taken from all speakers in turn. It bounds the model's size and the
        cost of a score.
    exclude_nearest : bool, default=True
        Where the claimed name is not in the cohort, or there is none as in `compare`, leave out the cohort
        speaker who scores highest, on each side. Without this, someone whom `fit` heard under another name is
        measured against their own voice, and scores like an impostor. False is the textbook definition.

    Attributes
    ----------
    estimator_ : the fitted estimator
    cohort_ : Cohort

    Examples
    --------
    >>> import numpy as np
    >>> from skspeaker import CosineScorer
    >>> rng = np.random.default_rng(0)
    >>> model = ScoreNormalizer(CosineScorer(), method="z").fit(rng.normal(size=(500, 20)), np.arange(500))
    >>> float(model.transform(rng.normal(size=(100, 20))).std().round(1))
    1.0
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        method: str = "as",
        *,
        n_top: int = 200,
        max_cohort: int | None = 3000,
        exclude_nearest: bool = True,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.n_top = n_top
        self.max_cohort = max_cohort
        self.exclude_nearest = exclude_nearest

    def _fit(self, X: Any, y: Names) -> Items:
        check_choice(self, "method", ("as", "s", "z", "t", "zt", "auto"))
        check_number(self, "n_top", 2, integer=True)
        check_number(self, "max_cohort", MIN_COHORT, integer=True, also=(None,))
        check_choice(self, "exclude_nearest", (False, True))
        method: str | None = self.method
        if method == "auto":
            method = "as" if len(np.unique(y)) >= MIN_COHORT else None
        self.estimator_, items, _ = Chain.fit(self.estimator, X, y)
        cohort = Cohort(method, self.n_top if method == "as" else None, self.exclude_nearest)
        self._learn_cohort(items, y, cohort, self.max_cohort)
        return items
