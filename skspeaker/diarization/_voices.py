"""Which windows of one recording share a voice.

A raw cosine says little: noise lowers it, and a shared line raises it. So two groups are compared by their
*likeness*: the mean cosine across them, over the geometric mean of the mean cosines within each. That is a
correlation corrected for attenuation, and near 1 for one voice whatever the model, the noise and the amount of speech.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array

from skspeaker.audio import Regions
from skspeaker.diarization._vectors import Labels, Vectors, membership, numbered
from skspeaker.diarization._windows import WINDOW_SECONDS

type Table = NDArray[np.floating]

_ONE_VOICE = 0.8  # the likeness from which two large groups are one person,
_TAKING_TURNS = 0.1  # and how much more is asked of groups that alternate as people in a conversation do
_CROWDED, _RELIEF = 0.4, 0.3  # less is asked where strangers are less alike than this: so much of the difference
_CHANCE = 0.75  # over a group's size: how much less alike it looks for having been picked as a group
_SWITCH = 0.1  # the cost of a change of speaker, in windows that match perfectly
_PRIOR_PAIRS = 10  # the weight of the recording's typical cosine in a group's own
_HALF_NOISE_SECONDS = 1.2  # a window this long is half voice and half noise
_LEAST_WINDOWS = 4  # of a speaker: about 2 s
_FIRST_GROUP = 6  # windows, on average
_AT_ONCE = 1000  # windows: ten minutes of speech


def best_path(scores: Table, switch: float) -> Labels:
    """Viterbi: the column for each row that gives the greatest sum, less `switch` for each change."""
    totals = scores.astype(np.float64)
    for before, row in pairwise(totals):
        row += np.maximum(before - before.max(), -switch)
    path, keeps = totals.argmax(axis=1), totals >= totals.max(axis=1, keepdims=True) - switch
    for i in range(len(path) - 2, -1, -1):
        if keeps[i, path[i + 1]]:
            path[i] = path[i + 1]
    return path


class Voices:
    """One recording's windows, in order. Windows that share audio are never evidence for one another."""

    def __init__(self, spans: Regions, vectors: Vectors) -> None:
        self.spans, self.vectors, count = spans, vectors, len(spans)
        seconds = np.diff(spans)[:, 0]
        self.weights = seconds / (seconds + _HALF_NOISE_SECONDS) * (1 + _HALF_NOISE_SECONDS / WINDOW_SECONDS)
        clear = np.maximum(np.searchsorted(spans[:, 0], spans[:, 1] - 0.01) - np.arange(count), 1)
        lags = np.zeros((clear.max() + 3, count), np.float32)  # each window's cosine with those after it
        for lag in range(min(len(lags), count)):
            lags[lag, : count - lag] = np.vecdot(vectors[: count - lag], vectors[lag:])
        lag, row = np.nonzero(np.arange(len(lags))[:, None] < clear)
        self._overlaps, self._overlap_cosines = (
            csr_array((values / (1 + (lag == 0)), (row, row + lag)), shape=(count, count))
            for values in (1, lags[lag, row])
        )
        self._overlaps += self._overlaps.T
        self._overlap_cosines += self._overlap_cosines.T
        # Most windows are followed by the same voice, at once or after a short reply.
        rows = [np.flatnonzero(np.arange(count) + clear + skip < count) for skip in range(3)]
        typical = [np.quantile(lags[clear[r] + skip, r], 0.65) for skip, r in enumerate(rows) if len(r)]
        self.typical = max(max(typical, default=0.5), 0.02)
        self.noise = max(1 / self.typical - 1, 1)  # 1 for a neural encoder, and about 10 for supervectors

    def _evidence(self, labels: Labels) -> tuple[Table, Table, Table, Table]:
        """Weighted sums of cosines, and the sums of their weights: of windows x groups, then of groups x groups."""
        roots, weights = membership(labels, np.sqrt(self.weights)), membership(labels, self.weights)
        sums = self.vectors @ (roots @ self.vectors).T - (self._overlap_cosines @ roots.T).toarray()
        counts = weights.sum(axis=1, dtype=np.float64) - (self._overlaps @ weights.T).toarray()
        return sums, counts, roots @ sums, weights @ counts

    def _coherence(self, sums: Table, counts: Table) -> Table:
        """The root of the mean cosine within each group."""
        within = (sums.diagonal() + _PRIOR_PAIRS * self.typical) / (counts.diagonal() + _PRIOR_PAIRS)
        return np.sqrt(np.maximum(within, self.typical / 4))

    def matches(self, labels: Labels) -> Table:
        """How well each window matches each group: about 1 for a whole window of the same voice."""
        sums, counts, *between = self._evidence(labels)
        scores = (
            sums / np.maximum(counts, 0.05) / self._coherence(*between) * np.sqrt(self.weights / self.typical)[:, None]
        )
        return np.where(counts > 0.05, scores, 0.35 * self.weights[:, None])  # a group of itself alone is a poor match

    def reassigned(self, labels: Labels, least: int, least_windows: int = 0) -> Labels:
        """Give each window to the best group that is large enough, unless fewer than `least` would be left."""
        sizes = np.bincount(labels)
        kept = sizes >= min(least_windows, np.sort(sizes)[-least:][0])
        path = numbered(best_path(self.matches(labels)[:, kept], _SWITCH))
        return path if path.max() + 1 >= least else labels

    def merged(self, labels: Labels, least: int, most: float = np.inf, caution: float = 0) -> Labels:
        """Join the most alike groups while they seem one voice, and leave between `least` and `most`."""
        *_, sums, counts = self._evidence(labels)
        changes = np.zeros_like(counts)
        np.add.at(changes, (labels[1:], labels[:-1]), 1)
        tables, sizes = np.stack([sums, counts, changes + changes.T]), np.bincount(labels, self.weights)
        while len(sizes) > least:
            sums, counts, changes = tables
            coherence, chance = self._coherence(sums, counts), _CHANCE * self.noise**0.375 / sizes
            likeness = np.where(counts > 0.05, sums / np.maximum(counts, 0.05), self.typical) / np.outer(
                coherence, coherence
            )
            alternation = np.clip(10 * (changes - 2) / np.add.outer(sizes, sizes), 0, 1)  # 1 from a change in 6 s
            needed = _ONE_VOICE - 0.05 * np.log(self.noise) + _TAKING_TURNS * alternation + caution
            if len(sizes) > 2:  # most pairs are then strangers
                needed -= _RELIEF * max(_CROWDED - np.median(likeness[np.triu_indices(len(sizes), 1)]), 0) / self.noise
            margins = np.triu(likeness + np.add.outer(chance, chance) - needed) - 1e9 * np.tri(len(sizes))
            if margins.max() < 0 and len(sizes) <= most:
                break
            ranks = margins if margins.max() < 0 else np.where(margins >= 0, likeness, -np.inf)
            kept, gone = np.unravel_index(ranks.argmax(), ranks.shape)
            tables[:, kept] += tables[:, gone]
            tables[:, :, kept] += tables[:, :, gone]
            sizes[kept] += sizes[gone]
            tables, sizes = np.delete(np.delete(tables, gone, 1), gone, 2), np.delete(sizes, gone)
            labels = np.where(labels == gone, kept, labels - (labels > gone))
        return labels

    def _first_groups(self, least: int) -> Labels:
        """Too many groups, each of one voice. A long recording's are the speakers of its halves."""
        if (count := len(self.spans)) <= max(least, 2):
            return np.arange(count)
        if count <= _AT_ONCE:
            tree = linkage(self.vectors, "average", "cosine")
            return numbered(fcluster(tree, max(count // _FIRST_GROUP, 2 * least), "maxclust"))
        halves = slice(count // 2), slice(count // 2, None)
        first, second = (Voices(self.spans[half], self.vectors[half])._as_part(least) for half in halves)
        return np.concatenate([first, second + first.max() + 1])

    def _as_part(self, least: int) -> Labels:
        """Windows are moved only in the shortest parts and in the whole, so that time follows the length."""
        if len(self.spans) <= _AT_ONCE:
            return self.labels(least)
        return self.merged(self._first_groups(least), least)

    def labels(self, least: int = 1, most: float = np.inf) -> Labels:
        """Each window's speaker, from 0 in order of appearance."""
        labels = self.reassigned(self.merged(self._first_groups(least), 3 * least - 2, caution=0.1), least)
        labels = self.reassigned(self.merged(labels, 2 * least - 1), least)
        for limit in (np.inf, most):
            labels = self.reassigned(self.merged(labels, least, limit), least)
            labels = self.reassigned(labels, least, _LEAST_WINDOWS)
        return numbered(labels)
