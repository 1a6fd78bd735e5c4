"""The vectors of many recordings, in bounded memory."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from skspeaker.verifier import Chain, positions_in_caller

type Vectors = NDArray[np.float32]
type Labels = NDArray[np.intp]

BATCH = 256
_MAX_DIMENSIONS = 2048


def _folded(vectors: Vectors) -> Vectors:
    """Add up a supervector's columns with random signs. That moves a cosine by about 0.02, and adds no bias."""
    if (width := vectors.shape[1]) <= _MAX_DIMENSIONS:
        return vectors
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), width)
    return normalize(vectors @ csr_array((signs, (np.arange(width), np.arange(width) % _MAX_DIMENSIONS))))


def gather_vectors(chain: Chain, batches: Iterable[Any], count: int) -> Vectors:
    """A row of unit length for each of the `count` rows in the batches."""
    vectors, done = np.empty((0, 0), np.float32), 0
    for batch in batches:
        with positions_in_caller(range(done, count)):
            new = _folded(np.asarray(chain.vectors(chain.represent(batch)), np.float32))
        vectors = vectors if done else np.empty((count, new.shape[1]), np.float32)
        vectors[done : done + len(new)] = new
        done += len(new)
    return vectors


def numbered(labels: NDArray[np.integer]) -> Labels:
    """The same groups, numbered from 0 in order of appearance."""
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def membership(labels: Labels, weights: NDArray[np.floating] | float = 1) -> csr_array:
    """The matrix of groups x rows whose product with rows gives each group's weighted sum."""
    return csr_array((np.full(len(labels), weights, np.float32), (labels, np.arange(len(labels)))))
