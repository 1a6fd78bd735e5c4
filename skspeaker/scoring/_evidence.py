"""Enrolled people's impostor trials with each other: as each one keeps them, and as tables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skspeaker.scoring._place import Table

_CIRCLE_SHARE = 1 / 6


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


class PeerTrials(NamedTuple):
    """Tables of people x people: whether a pair was tried, and then the columns of its `Evidence`."""

    names: NDArray[np.str_]
    tried: Table
    kinship: Table
    means: Table
    squares: Table
    clarities: Table

    @classmethod
    def around(cls, evidence: Mapping[str, Evidence], names: Sequence[str]) -> Self:
        """The trials among these people and their peers, in the order of all their names."""
        near = np.unique(np.concatenate([names, *(evidence[name].peers for name in names)]))
        tables = np.zeros((5, len(near), len(near)))
        for row, (peers, values) in enumerate(map(evidence.__getitem__, near.tolist())):
            columns = np.searchsorted(near, peers).clip(max=len(near) - 1)
            inside = near[columns] == peers
            both = np.vstack([np.ones(inside.sum()), values[inside].T])
            tables[:, row, columns[inside]] = tables[:, columns[inside], row] = both  # one may have forgotten the other
        return cls(near, *tables)

    def nearest(self) -> Table:
        """For each person, 1 for the sixth of their peers who score highest on them."""
        ranks = np.argsort(np.argsort(np.where(self.tried, -self.means, np.inf), axis=1, stable=True), axis=1)
        return self.tried * (ranks < np.maximum(np.round(_CIRCLE_SHARE * self.tried.sum(axis=1, keepdims=True)), 1))

    def circle_moments(self) -> tuple[Table, Table]:
        """For each person, the mean and the deviation of all scores among them and their `nearest`."""
        members = self.nearest() + np.eye(len(self.names))
        count, *sums = (np.vecdot(members @ table, members) for table in (self.tried, self.means, self.squares))
        mean, square = sums / count
        return mean, np.sqrt(np.maximum(square - mean**2, 0))

    def upper_deviation(self) -> float:
        """The deviation of the scores in the higher half of all pairs, which stands in for those of the same sex."""
        upper = self.tried * (self.means >= np.median(self.means[self.tried > 0]))
        variance = np.average(self.squares, weights=upper) - np.average(self.means, weights=upper) ** 2
        return max(float(variance), 0) ** 0.5
