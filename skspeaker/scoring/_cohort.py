"""A cohort, and the mean and deviation of its scores with each of its speakers left out in turn."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from skspeaker.verifier import (
    Items,
    Positions,
    Scores,
    take,
)

_MIN_DEVIATION = 1e-6  # a cohort whose scores are all equal must not divide by zero
_NOBODY = np.empty(0, np.intp)
type Index = slice | Positions


def _closest(scores: Scores, owners: Positions, keep: int, top: int) -> tuple[Scores, Positions, NDArray[np.bool_]]:
    """The `keep` highest scores in falling order, their owners, and which would count were their owner not left out."""
    columns = np.argpartition(scores, -keep, axis=1)[:, -keep:]
    columns = np.take_along_axis(columns, np.argsort(-np.take_along_axis(scores, columns, 1), axis=1), 1)
    scores, owners = np.take_along_axis(scores, columns, 1), owners[columns]
    # A score stands among the top of the others when fewer than `top` of the others come before it.
    positions = np.argsort(owners, axis=1, kind="stable")
    starts = np.diff(np.take_along_axis(owners, positions, 1), axis=1, prepend=-1) != 0
    own_before = np.arange(keep) - np.maximum.accumulate(starts * np.arange(keep), axis=1)
    counted = np.empty(scores.shape, bool)
    np.put_along_axis(counted, positions, positions - own_before < top, 1)
    return scores, owners, counted


def _tables(scores: Scores, owners: Positions, n_left_out: int, top: int) -> tuple[Scores, Scores]:
    """Each row's moments without owner 0, without owner 1 and so on. Owner `n_left_out` stands for all others."""
    # Enough of the highest scores are kept that `top` remain whoever is left out.
    keep = top + int(np.bincount(owners, minlength=n_left_out + 1)[:-1].max())
    counted: NDArray[np.bool_] = np.ones(scores.shape, bool)
    if top < scores.shape[1]:
        scores, owners, counted = _closest(scores, owners, min(keep, scores.shape[1]), top)
    centre = scores.mean(axis=1, dtype=np.float64, keepdims=True)
    values = scores - centre
    counted &= owners < n_left_out
    cells = (np.arange(len(scores))[:, None] * n_left_out + owners)[counted]

    def by_owner(weights: Scores | None) -> np.ndarray:
        return np.bincount(cells, weights, len(scores) * n_left_out).reshape(len(scores), -1)

    own = by_owner(None)
    ends = np.minimum(top + own, scores.shape[1])
    mean, square = (
        (np.take_along_axis(np.cumsum(power, axis=1), ends - 1, 1) - by_owner(power[counted])) / (ends - own)
        for power in (values, values**2)
    )
    return mean + centre, np.sqrt(np.maximum(square - mean**2, _MIN_DEVIATION**2))


def cohort_moments(
    scores: Scores, owners: Positions, top: int | None, rows: Index, left_out: Positions, or_nearest: bool
) -> tuple[Scores, Scores]:
    """The mean and deviation of the `top` highest of `scores[row]`, less those of the owner `left_out`.

    `rows` gives a row for each entry of `left_out`, or is `slice(None)` for every row with every entry.
    If that owner has no scores, the owner of the row's highest is left out instead when `or_nearest` is set.
    """
    nearest = owners[scores.argmax(axis=1)] if or_nearest else owners[:0]
    # Only those who are both left out and in the cohort get a column of their own; the next leaves out nobody.
    distinct = np.intersect1d(np.concatenate([left_out, nearest]), owners)
    nobody = len(distinct)
    columns = np.full(max(owners.max(), left_out.max(initial=0)) + 1, nobody)
    columns[distinct] = np.arange(nobody)
    cohort_columns = np.where(columns[owners] < nobody, columns[owners], nobody + 1)
    means, deviations = _tables(scores, cohort_columns, nobody + 1, top or scores.shape[1])
    for table in (means, deviations) if or_nearest else ():
        table[:, nobody] = table[np.arange(len(scores)), columns[nearest]]
    return means[rows, columns[left_out]], deviations[rows, columns[left_out]]


class Cohort(NamedTuple):
    """Recordings that are scored against each enrolled model (Z), and models for each test recording (T).

    The owners of both are positions in `names`. `t_moments` Z-normalise the T side, for ZT-norm. A small cohort's
    moments are rough, so they may have floors, and the raw score times `raw_weight` may be added.
    """

    method: str | None
    top: int | None = None
    exclude_nearest: bool = False
    names: list[str] = []  # noqa: RUF012
    z_items: Items = ()
    z_owners: Positions = _NOBODY
    t_models: Sequence[object] | None = ()
    t_owners: Positions = _NOBODY
    t_moments: Scores | None = None
    least_mean: float = -np.inf
    least_deviation: float = 0
    raw_weight: float = 0

    @property
    def models(self) -> Sequence[object]:
        """The T side. `t_models` is None where each item is its own model, so that no copy holds them twice."""
        return cast("Sequence[object]", self.z_items) if self.t_models is None else self.t_models

    def places(self, names: Sequence[str | None]) -> Positions:
        """Each name's place in the cohort, or one past its end."""
        places: dict[str | None, int] = {name: place for place, name in enumerate(self.names)}
        return np.array([places.get(name, len(places)) for name in names], dtype=np.intp)

    def moments(self, scores: Scores, owners: Positions, rows: Index, left_out: Positions) -> tuple[Scores, Scores]:
        means, deviations = cohort_moments(scores, owners, self.top, rows, left_out, self.exclude_nearest)
        return means.clip(self.least_mean, out=means), deviations.clip(self.least_deviation, out=deviations)

    def checked(self) -> Cohort:
        """Whoever is left out, two entries must remain to give a deviation."""
        owners = self.z_owners if self.method == "z" else self.t_owners
        if self.method and len(owners) - np.bincount(owners).max(initial=0) < 2:
            count = len(np.unique(owners))
            raise ValueError(
                "Score normalisation needs a cohort of at least three speakers (or, without T-norm, two with two "
                f"recordings each), and would have {count} ({count} class{'' if count == 1 else 'es'} in y). "
                "Fit on more speakers, or leave it out."
            )
        return self

    def without(self, names: Collection[str]) -> Cohort:
        stays = np.array([name not in names for name in self.names], dtype=bool)
        if stays.all():
            return self
        renumbered, z, t = np.cumsum(stays) - 1, *(np.flatnonzero(stays[o]) for o in (self.z_owners, self.t_owners))
        return self._replace(
            names=[name for name in self.names if name not in names],
            z_items=take(self.z_items, z),
            z_owners=renumbered[self.z_owners[z]],
            t_models=None if self.t_models is None else take(self.t_models, t),
            t_owners=renumbered[self.t_owners[t]],
            t_moments=None if self.t_moments is None else self.t_moments[:, t],
        ).checked()
