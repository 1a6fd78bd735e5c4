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
_ONE_VOICE = 0.75  # the likeness from which two groups are one person, as in `_voices`
_BELONGS = 0.62  # of the usual cosine with a nearest neighbour: the least with one's own group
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


def _merged(vectors: Vectors, labels: Labels, usual: float) -> Labels:
    """Join groups that are one another's likest, while they seem one voice."""
    while labels.max() > 0:
        sums, sizes = membership(labels) @ vectors, np.bincount(labels)
        within = (np.vecdot(sums, sums) - sizes + 2 * usual) / (sizes * (sizes - 1) + 2)
        sums /= (sizes * np.sqrt(np.maximum(within, usual / 4)))[:, None]
        (partners, likeness), groups = nearest(sums), np.arange(len(sizes))
        if not (joins := (partners[partners] == groups) & (likeness >= _ONE_VOICE)).any():
            break
        labels = numbered(np.where(joins, np.minimum(groups, partners), groups))[labels]
    return labels


def group_vectors(vectors: Vectors, neighbours: NDArray[np.float32], least_cosine: float = -1) -> Labels:
    """Each row's speaker. `neighbours` holds each one's cosine with its nearest."""
    labels = np.zeros(len(vectors), np.intp)
    for rows in _parts(vectors, np.arange(len(vectors))):
        labels[rows] = _best_cut(vectors[rows]) + labels.max() + 1
    labels, least_cosine = numbered(labels), max(least_cosine, _BELONGS * float(np.median(neighbours)), 1e-3)
    for _ in range(_ROUNDS):
        labels = _reassigned(vectors, _merged(vectors, labels, least_cosine / _ONE_VOICE), least_cosine)
    return labels


def regrouped(vectors: Vectors, labels: Labels, count: int) -> Labels:
    """So many groups, by k-means from the largest of these. Rows that fit worst begin any that are missing."""
    sizes = np.bincount(labels)
    means = membership(labels, 1 / sizes[labels]) @ vectors
    worst = np.argsort(np.vecdot(vectors, means[labels]), kind="stable")[: max(count - len(sizes), 0)]
    seeds = np.concatenate([means[np.argsort(-sizes, kind="stable")[:count]], vectors[worst]])
    return numbered(KMeans(count, init=seeds).fit_predict(vectors))
