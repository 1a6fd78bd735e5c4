"""Which vectors share a speaker: Ward's tree proposes groups, and then rows and groups are moved one by one."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

from skspeaker._runtime.parallel import slices
from skspeaker.diarization._vectors import Labels, Vectors, membership, numbered

_AT_ONCE = 2000  # rows in one tree, whose memory is quadratic
_BLOCK = 512
_CUTS = 40
_ONE_VOICE = 0.7  # of the way from strangers to a perfect match: from there, two groups are one person,
_BELONGS = 0.45  # and from there a row belongs to a group
_MOST_SHARED = 0.75  # groups that are more alike than this are no strangers, whatever the line
_FEW = 3
_ROUNDS = 3


def nearest(vectors: Vectors) -> tuple[Labels, NDArray[np.float32]]:
    """The other row with which each has the greatest product, and that product."""
    partners, greatest = np.empty(len(vectors), np.intp), np.empty(len(vectors), np.float32)
    for part in slices(len(vectors), _BLOCK):
        products = vectors[part] @ vectors.T
        np.fill_diagonal(products[:, part], -np.inf)
        partners[part], greatest[part] = products.argmax(axis=1), products.max(axis=1)
    return partners, greatest


def _parts(vectors: Vectors, rows: Labels) -> Iterator[Labels]:
    """Sets of similar rows that are small enough for a tree."""
    if len(rows) <= _AT_ONCE:
        yield rows
        return
    some = vectors[rows]
    direction = some[0] - some[-1]
    for _ in range(10):  # two means, with halves of equal size so that it ends on any data
        order = np.argsort(some @ direction, kind="stable")
        direction = np.where(np.argsort(order) < len(rows) // 2, np.float32(-1), np.float32(1)) @ some
    del some
    for half in np.array_split(rows[order], 2):
        yield from _parts(vectors, half)


def _best_cut(vectors: Vectors) -> Labels:
    """Ward's tree, cut where the silhouette is best."""
    if len(vectors) < 4:
        return np.zeros(len(vectors), np.intp)
    distances = squareform(np.maximum(1 - vectors @ vectors.T, 0), checks=False)
    tree, square = linkage(np.sqrt(distances), "ward"), squareform(distances)
    counts = np.unique(np.geomspace(2, len(vectors) - 1, _CUTS).round())
    cuts = [fcluster(tree, count, "maxclust") for count in counts]
    widths = [silhouette_score(square, cut, metric="precomputed") if cut.max() > 1 else -1 for cut in cuts]
    return numbered(cuts[np.argmax(widths)])


def _reassigned(vectors: Vectors, labels: Labels, least_cosine: float) -> Labels:
    """Each row joins the group whose other rows it matches best, or stands alone."""
    sums, sizes, moved = membership(labels) @ vectors, np.bincount(labels), labels.copy()
    squares, directions = np.vecdot(sums, sums), normalize(sums)
    for part in slices(len(vectors), _BLOCK):
        own, rows = labels[part], np.arange(part.stop - part.start)
        cosines, products = vectors[part] @ directions.T, np.vecdot(vectors[part], sums[own])
        cosines[:, sizes == 1] = -1  # two lone rows would only swap places; `_merged` joins them
        cosines[rows, own] = np.where(sizes[own] > 1, products - 1, -1) / np.sqrt(
            np.maximum(squares[own] - 2 * products + 1, 1e-6)
        )
        moved[part] = np.where(cosines.max(axis=1) >= least_cosine, cosines.argmax(axis=1), -1 - part.start - rows)
    return numbered(moved)


def _voices(vectors: Vectors, labels: Labels, usual: float) -> Vectors:
    """A row for each group, whose product with another is their likeness, as in `_voices.py`."""
    sums, sizes = membership(labels) @ vectors, np.bincount(labels)
    within = (np.vecdot(sums, sums) - sizes + 2 * usual) / (sizes * (sizes - 1) + 2)
    sums /= (sizes * np.sqrt(np.maximum(within, usual / 4)))[:, None]
    return sums


def _from_strangers(voices: Vectors, share: float) -> float:
    """This share of the way from the likeness of strangers in this place to 1. A few groups say little of them."""
    some = voices[:: len(voices) // _BLOCK + 1]
    likeness = np.median((some @ some.T)[np.triu_indices(len(some), 1)]) if len(some) > 1 else 0
    strangers = float(np.clip(likeness, 0, _MOST_SHARED)) * len(voices) / (len(voices) + _FEW)
    return strangers + share * (1 - strangers)


def _merged(vectors: Vectors, labels: Labels, usual: float, least_cosine: float) -> Labels:
    """Join groups that are one another's likest, while they seem one voice."""
    while labels.max() > 0:
        voices, sizes = _voices(vectors, labels, usual), np.bincount(labels)
        (partners, likeness), groups = nearest(voices), np.arange(len(sizes))
        needed = np.where(sizes + sizes[partners] == 2, least_cosine / usual, _from_strangers(voices, _ONE_VOICE))
        if not (joins := (partners[partners] == groups) & (likeness >= needed)).any():
            break
        labels = numbered(np.where(joins, np.minimum(groups, partners), groups))[labels]
    return labels


def group_vectors(vectors: Vectors, neighbours: NDArray[np.float32], accepted: float = -1) -> Labels:
    """Each row's speaker, given its cosine with its nearest, and the cosine at which the model accepts a pair."""
    labels = np.zeros(len(vectors), np.intp)
    for rows in _parts(vectors, np.arange(len(vectors))):
        labels[rows] = _best_cut(vectors[rows]) + labels.max() + 1
    labels, near = numbered(labels), max(float(np.median(neighbours)), 1e-3)
    # The model is cautious about a place that it does not know. It yields once a fifth of the rows have a match.
    accepted -= 4 * max(float(np.quantile(neighbours, 0.8)) - accepted, 0)
    least_cosine = max(near * _from_strangers(_voices(vectors, labels, near), _BELONGS), accepted)
    for _ in range(_ROUNDS):
        merged = _merged(vectors, labels, max(near, least_cosine), least_cosine)
        labels = _reassigned(vectors, merged, least_cosine)
    return labels


def regrouped(vectors: Vectors, labels: Labels, count: int) -> Labels:
    """So many groups, by k-means from the largest of these. Rows that fit worst begin any that are missing."""
    sizes = np.bincount(labels)
    means = membership(labels, 1 / sizes[labels]) @ vectors
    worst = np.argsort(np.vecdot(vectors, means[labels]), kind="stable")[: max(count - len(sizes), 0)]
    seeds = np.concatenate([means[np.argsort(-sizes, kind="stable")[:count]], vectors[worst]])
    return numbered(KMeans(count, init=seeds).fit_predict(vectors))
