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
_USUAL_BESIDE_PILE = -0.7  # what the circles show where a pile has set the level rightly
_PEER_SHARE, _PILE_PEERS = 0.55, 3  # beside a pile: the peers' most weight, and how many of them get half of that
_POOLING_GAIN, _MOST_BELOW = 0.1, 1  # two sources narrow the scores; and nobody is taken to be further under the rest
_WIDENING = 1.15  # from a circle's deviation to that of all impostors from its place
_HALF_CHANCE_SECONDS = 0.8
_SHORTEST_SECONDS = 2.5  # in less, scores scatter as much more as the place shows less
_FULL_SLOPE = 5  # the rise of the level at which wider scores may be narrowed without limit


class Evidence(NamedTuple):
    """One speaker's impostor trials with their peers.

    A peer's row holds the kinship, the scores' mean and mean square, and the `clarity` of the recordings tried.
    """

    peers: NDArray[np.str_]
    rows: Table

    def without(self, names: NDArray[np.str_]) -> Evidence:
        stays = ~np.isin(self.peers, names)
        return Evidence(self.peers[stays], self.rows[stays])


NO_EVIDENCE = Evidence(np.empty(0, np.str_), np.empty((0, 4)))


def clarity(seconds: NDArray[np.floating] | float) -> Table:
    """The share of a place's effect on scores that shows in so much speech. It is a cosine's attenuation by chance."""
    return 1 / np.sqrt(1 + _HALF_CHANCE_SECONDS / np.maximum(seconds, _SHORTEST_SECONDS))


def _tables(evidence: Mapping[str, Evidence], names: Sequence[str]) -> tuple[NDArray[np.intp], Table]:
    """These people's positions among themselves and their peers; and tables over all of those.

    The tables say whether a pair was tried, and hold the columns of its `Evidence`.
    """
    near = np.unique(np.concatenate([names, *(evidence[name].peers for name in names)]))
    tables = np.zeros((5, len(near), len(near)))
    for row, (peers, values) in enumerate(map(evidence.__getitem__, near.tolist())):
        columns = np.searchsorted(near, peers).clip(max=len(near) - 1)
        inside = near[columns] == peers
        tables[0, row, columns[inside]], tables[1:, row, columns[inside]] = 1, values[inside].T
    return np.searchsorted(near, names), tables


def circle_moments(tried: Table, means: Table, squares: Table, rows: NDArray[np.intp]) -> tuple[Table, Table]:
    """The mean and the deviation of the scores within the circle of each person in `rows`."""
    ranks = np.argsort(np.argsort(np.where(tried[rows], -means[rows], np.inf), axis=1, stable=True), axis=1)
    sizes = np.maximum(np.round(_CIRCLE_SHARE * tried[rows].sum(axis=1, keepdims=True)), 1)
    members = tried[rows] * (ranks < sizes)
    members[np.arange(len(rows)), rows] = 1
    count, first, second = (np.vecdot(members @ table, members) for table in (tried, means, squares))
    mean, square = first / np.maximum(count, 1), second / np.maximum(count, 1)
    return mean, np.sqrt(np.maximum(square - mean**2, 0))


def correction(home: Home, level: Table, spread: Table | float = 0) -> tuple[Table, Table]:
    """The slopes and offsets that bring impostors of this level and spread to those at home."""
    # Wider scores are narrowed too, so that stricter thresholds hold; but gradually, as the level leaves home's.
    gradual = 1 - np.maximum(level - home.level, 0) / (_FULL_SLOPE * home.spread)
    slope = np.maximum(home.spread / np.maximum(spread, home.spread), gradual)
    return slope, home.level - slope * level


def _rise_by_peers(shown: Table, means: Table, kinship: Table, n_peers: Table) -> Table:
    """What the circles show, and a margin for what so few peers cannot. All but the counts are in spreads."""
    # Where some circles show a place, a person whose own shows none may only lack a neighbour so far.
    lead = np.where(kinship > 0.5, means - means[:, None], 0).max(axis=1).clip(0, _MOST_LEAD)
    return shown + _ALLOWANCE + _DOUBT / (n_peers + 1) + _LEAD_SHARE * np.exp(-n_peers / _LEAD_FADES) * lead


def _rise_beside_pile(shown: Table, n_peers: Table) -> Table:
    """A pile sets the common level, unless the peers contradict it. They tell who lies above that, and who below."""
    usual = min(shown.mean(), _USUAL_BESIDE_PILE)  # people from elsewhere must not lower the bar for the rest
    above = np.maximum(shown - usual - _POOLING_GAIN, -_MOST_BELOW)
    return np.maximum(_PEER_SHARE * n_peers / (n_peers + _PILE_PEERS) * above, shown - _ADAPTED_SLACK)


def measured(home: Home, evidence: Mapping[str, Evidence], names: Sequence[str], cautious: Table) -> Table:
    """For each of these people, a row: the slope, the offset, the relief, and the number of peers that they rest on."""
    rows, (tried, kinship, means, squares, clarities) = _tables(evidence, names)
    mean, deviation = circle_moments(tried, means, squares, rows)
    n_tried, n_peers = tried[rows].sum(axis=1), kinship[rows].sum(axis=1)
    shown = (mean + _DEVIATIONS * deviation - home.level) / home.spread
    if home.adapted:
        rise = _rise_beside_pile(shown, n_peers)
    else:
        rise = _rise_by_peers(shown, mean / home.spread, kinship[np.ix_(rows, rows)], n_peers).clip(0)
    # The levels for a long test and for a short one, from that for tests like the probes
    scales = np.array([[1], [clarity(0)]]) * n_tried / np.maximum(clarities[rows].sum(axis=1), 1e-9)
    levels = np.where(n_tried, home.level + home.spread * rise * scales, cautious)
    long, short = levels + ramp(n_peers, 1, PEERS_TO_TRUST) * np.maximum(cautious - levels, 0)
    slope, offset = correction(home, long, _WIDENING * deviation)
    return np.column_stack([slope, offset, slope * (long - short) / (1 - clarity(0)), n_peers])
