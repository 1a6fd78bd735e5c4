"""Score normalisation by a cohort."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skspeaker._parallel import slices
from skspeaker._parameters import check_choice, check_number
from skspeaker.scoring._cohort import cohort_moments
from skspeaker.scoring._rows import group_rows, spread_sample, take
from skspeaker.scoring._unwrap import Wrapper, fit_background
from skspeaker.scoring._verifier import Groups, Pairs

MIN_COHORT = 3  # two others, for a deviation, once the claimed speaker is left out
_SCORES_AT_ONCE = 2**21


class NormalizedSpeaker(NamedTuple):
    """A model with its name, which says whom to leave out, and the moments of its scores on the cohort."""

    name: str | None
    model: Any
    mean: float = 0.0
    deviation: float = 1.0


def check_cohort(owners: NDArray[np.intp]) -> None:
    """Whoever is left out, two entries must remain to give a deviation."""
    if len(owners) - np.bincount(owners).max(initial=0) < 2:
        count = len(np.unique(owners))
        raise ValueError(
            "Score normalisation needs a cohort of at least three speakers (or, without T-norm, two with two "
            f"recordings each), and would have {count} ({count} class{'' if count == 1 else 'es'} in y). "
            "Fit on more speakers, or leave it out."
        )


class CohortNormalizer(Wrapper):
    """What `ScoreNormalizer` and `TNormScorer` share.

    The cohort has two sides: recordings that are scored against each enrolled model (Z), and models that
    each test recording is scored against (T). `_z_owners` and `_t_owners` point into `cohort_names_`.
    """

    _z_items: Any
    _z_owners: Any
    _t_models: Any
    _t_owners: Any
    _t_moments: Any
    _excludes_nearest = False

    def _learn_cohort(
        self, items: Any, y: NDArray[Any], method: str | None, top: int | None, limit: int | None
    ) -> None:
        names, groups = group_rows(y)
        self.method_, self._top = method, top
        self.cohort_names_ = [str(name) for name in names.tolist()] if method else []
        self._z_items = self._z_owners = self._t_models = self._t_owners = self._t_moments = None
        if method in ("z", "zt", "s", "as"):
            chosen = spread_sample(y, limit)
            self._z_items, self._z_owners = take(items, chosen), np.searchsorted(names, y[chosen])
        if method in ("s", "as"):
            self._t_owners = self._z_owners
            self._t_models = self._inner.speakers(
                self._z_items, list(np.c_[: len(chosen)]), names[self._z_owners].tolist()
            )
        elif method in ("t", "zt"):
            self._t_owners = spread_sample(names, limit)
            self._t_models = self._inner.speakers(items, take(groups, self._t_owners), names[self._t_owners].tolist())
        self._check_cohort()
        if method == "zt":
            self._t_moments = self._z_moments(self._t_models, self._t_owners)

    def _check_cohort(self) -> None:
        for owners in (self._z_owners, self._t_owners):
            if owners is not None:
                check_cohort(owners)

    def _owners(self, names: Sequence[Any]) -> NDArray[np.intp]:
        """Each name's place in the cohort, or one past its end."""
        places = {name: place for place, name in enumerate(self.cohort_names_)}
        return np.array([places.get(name, len(places)) for name in names], dtype=np.intp)

    def _moments(self, scores: Any, owners: Any, rows: Any, left_out: NDArray[np.intp]) -> tuple[Any, Any]:
        return cohort_moments(scores, owners, self._top, rows, left_out, self._excludes_nearest)

    def _z_moments(self, models: Any, owners: NDArray[np.intp]) -> NDArray[np.float64]:
        moments = np.empty((2, len(models)))
        for part in slices(len(models), _SCORES_AT_ONCE // len(self._z_owners) + 1):
            scores = self._inner.score(self._z_items, models[part]).T
            moments[:, part] = self._moments(scores, self._z_owners, np.arange(len(scores)), owners[part])
        return moments

    def _test_moments(self, items: Any, rows: Any, owners: NDArray[np.intp]) -> tuple[Any, Any]:
        scores = self._inner.score(items, self._t_models)
        if self._t_moments is not None:
            scores = (scores - self._t_moments[0]) / self._t_moments[1]
        return self._moments(scores, self._t_owners, rows, owners)

    def _speakers(self, items: Any, groups: Groups, names: Sequence[Any], olds: Sequence[Any]) -> Any:
        models = self._inner.speakers(items, groups, names, [old and old.model for old in olds])
        names = [None if name is None else str(name) for name in names]
        moments = [] if self._z_items is None else self._z_moments(models, self._owners(names)).tolist()
        return [NormalizedSpeaker(*fields) for fields in zip(names, models, *moments, strict=True)]

    def _blocks(self, n_items: int, n_models: int, pairs: Pairs) -> Iterator[tuple[slice, Any, Any, Any]]:
        """For each block of items: their slice, where their scores are, and those scores' rows and models."""
        width = max(len(self._t_models), 0 if pairs else n_models)
        order = np.argsort(pairs[0], kind="stable") if pairs else None
        for part in slices(n_items, _SCORES_AT_ONCE // width + 1):
            if pairs and order is not None:
                where = order[slice(*np.searchsorted(pairs[0], [part.start, part.stop], sorter=order))]
                yield part, where, pairs[0][where] - part.start, pairs[1][where]
            else:
                yield part, part, slice(None), slice(None)

    def _score(self, items: Any, models: Any, pairs: Pairs = None) -> NDArray[Any]:
        names, inner_models, *moments = zip(*models, strict=True)
        scores = self._inner.score(items, inner_models, pairs)
        means, deviations = np.array(moments)
        if self._t_models is None:
            columns = pairs[1] if pairs else slice(None)
            scores -= means[columns]
            scores /= deviations[columns]
            return scores
        owners = self._owners(names)
        for part, where, rows, columns in self._blocks(len(items), len(models), pairs):
            mean, deviation = self._test_moments(take(items, part), rows, owners[columns])
            z = (scores[where] - means[columns]) / deviations[columns]
            symmetric = self.method_ in ("s", "as")
            scores[where] = (z + (scores[where] - mean) / deviation) / 2 if symmetric else (z - mean) / deviation
        return scores

    def _forget(self, names: Collection[str]) -> None:
        super()._forget(names)
        stays = np.array([name not in names for name in getattr(self, "cohort_names_", [])], dtype=bool)
        if stays.all():
            return
        self.cohort_names_ = [name for name in self.cohort_names_ if name not in names]
        renumbered, shared = np.cumsum(stays) - 1, self._t_models is self._z_items
        if self._z_owners is not None:
            kept = np.flatnonzero(stays[self._z_owners])
            self._z_items, self._z_owners = take(self._z_items, kept), renumbered[self._z_owners[kept]]
        if self._t_owners is not None:
            kept = np.flatnonzero(stays[self._t_owners])
            self._t_models = self._z_items if shared else take(self._t_models, kept)
            self._t_owners = renumbered[self._t_owners[kept]]
            self._t_moments = None if self._t_moments is None else self._t_moments[:, kept]
        self._check_cohort()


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
    exclude_nearest : bool, default=False
        Where the claimed name is not in the cohort, or there is none as in `compare`, leave out the cohort
        speaker who scores highest, on each side. Without this, someone whom `fit` heard under another name is
        measured against their own voice, and scores like an impostor.

    Attributes
    ----------
    estimator_ : the fitted estimator
    cohort_names_ : list of str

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
        estimator: Any,
        method: str = "as",
        *,
        n_top: int = 200,
        max_cohort: int | None = 3000,
        exclude_nearest: bool = False,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.n_top = n_top
        self.max_cohort = max_cohort
        self.exclude_nearest = exclude_nearest

    def _fit(self, X: Any, y: NDArray[Any]) -> Any:
        check_choice(self, "method", ("as", "s", "z", "t", "zt", "auto"))
        check_number(self, "n_top", 2, integer=True)
        check_number(self, "max_cohort", MIN_COHORT, integer=True, also=(None,))
        check_choice(self, "exclude_nearest", (False, True))
        self._excludes_nearest = self.exclude_nearest
        method: str | None = self.method
        if method == "auto":
            method = "as" if len(np.unique(y)) >= MIN_COHORT else None
        self.estimator_, items, _ = fit_background(self.estimator, X, y)
        self._learn_cohort(items, y, method, self.n_top if method == "as" else None, self.max_cohort)
        return items
