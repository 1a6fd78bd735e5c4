"""What enrolled people's trials with each other show of the level in each one's place.

A person's *circle* is they and the sixth of their peers who score highest on them: those of the same sex and place,
even where three places share a model. Most of a circle's trials are among the others. So one peer who happens to
sound alike hardly raises its mean, while a shared room raises all of it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skspeaker.scoring._place import Home, ramp

type Table = NDArray[np.float64]

PEERS_TO_TRUST = 9  # with this many from the same place, no margin is left
_CIRCLE_SHARE = 1 / 6
_DEVIATIONS = 1.35  # of a circle's scores, from their mean to the level. The rest are in spreads at home:
_ALLOWANCE = 0.4
_DOUBT = 4.2  # over the number of people
_LEAD_SHARE, _MOST_LEAD, _LEAD_FADES = 0.75, 3, 27  # of the highest circle's lead; the last is a number of peers
_ADAPTED_SLACK = 0.3
_WIDENING = 1.15  # from a circle's deviation to that of all impostors from its place
_FULL_SLOPE = 5  # the rise of the level at which wider scores may be narrowed without limit


class Evidence(NamedTuple):
    """One speaker's impostor trials with each of their peers: the kinship, and the scores' mean and mean square."""

    peers: NDArray[np.str_]
    rows: Table

    def without(self, names: NDArray[np.str_]) -> Evidence:
        stays = ~np.isin(self.peers, names)
        return Evidence(self.peers[stays], self.rows[stays])


NO_EVIDENCE = Evidence(np.empty(0, np.str_), np.empty((0, 3)))


def _tables(evidence: Mapping[str, Evidence], names: Sequence[str]) -> tuple[NDArray[np.intp], Table]:
    """These people's positions among themselves and their peers; and tables over all of those.

    The tables say whether a pair was tried, and hold the three columns of its `Evidence`.
    """
    near = np.unique(np.concatenate([names, *(evidence[name].peers for name in names)]))
    tables = np.zeros((4, len(near), len(near)))
    for row, (peers, values) in enumerate(map(evidence.__getitem__, near.tolist())):
        columns = np.searchsorted(near, peers).clip(max=len(near) - 1)
        inside = near[columns] == peers
        tables[0, row, columns[inside]], tables[1:, row, columns[inside]] = 1, values[inside].T
    return np.searchsorted(near, names), tables


def circle_moments(tried: Table, means: Table, squares: Table) -> tuple[Table, Table]:
    """The mean and the deviation of the scores within each person's circle."""
    ranks = np.argsort(np.argsort(np.where(tried, -means, np.inf), axis=1, stable=True), axis=1)
    members = tried * (ranks < np.maximum(np.round(_CIRCLE_SHARE * tried.sum(axis=1, keepdims=True)), 1))
    np.fill_diagonal(members, 1)
    count, first, second = (np.vecdot(members @ table, members) for table in (tried, means, squares))
    mean, square = first / np.maximum(count, 1), second / np.maximum(count, 1)
    return mean, np.sqrt(np.maximum(square - mean**2, 0))


def correction(home: Home, level: Table, spread: Table | float = 0) -> tuple[Table, Table]:
    """The slopes and offsets that bring impostors of this level and spread down to those at home."""
    level = np.maximum(level, home.level)
    # Wider scores are narrowed too, so that stricter thresholds hold; but gradually, as the level leaves home's.
    gradual = 1 - (level - home.level) / (_FULL_SLOPE * home.spread)
    slope = np.maximum(home.spread / np.maximum(spread, home.spread), gradual)
    return slope, home.level - slope * level


def measured(home: Home, evidence: Mapping[str, Evidence], names: Sequence[str], cautious: Table) -> Table:
    """For each of these people, a row: the slope, the offset, and the number of peers that they rest on."""
    rows, (tried, kinship, means, squares) = _tables(evidence, names)
    mean, deviation = (moment[rows] for moment in circle_moments(tried, means, squares))
    n_peers = kinship[rows].sum(axis=1)
    if home.adapted:  # the pile is the better evidence, unless the peers contradict it
        extra = -_ADAPTED_SLACK * home.spread
    else:  # where some circles show a place, a person whose own shows none may only lack a neighbour so far
        lead = (
            np.where(kinship[rows][:, rows] > 0.5, mean - mean[:, None], 0)
            .max(axis=1)
            .clip(0, _MOST_LEAD * home.spread)
        )
        extra = (_ALLOWANCE + _DOUBT / (n_peers + 1)) * home.spread + _LEAD_SHARE * np.exp(
            -n_peers / _LEAD_FADES
        ) * lead
    level = np.where(tried[rows].any(axis=1), mean + _DEVIATIONS * deviation + extra, cautious)
    level += ramp(n_peers, 1, PEERS_TO_TRUST) * np.maximum(cautious - level, 0)
    return np.column_stack([*correction(home, level, _WIDENING * deviation), n_peers])
