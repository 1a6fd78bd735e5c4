"""Inner products of items and models."""

from functools import partial

import numpy as np

from skspeaker._runtime.parallel import map_batches, slices
from skspeaker.vectors._validation import Vectors
from skspeaker.verifier import Pairs

_ROWS_AT_ONCE = 256
_VALUES_AT_ONCE = 2**18
_WORTH_THREADS = 2**30  # multiplications; fewer are done before a pool has started


def _times(models: Vectors, items: Vectors) -> Vectors:
    return items @ models.T


def inner_products(items: Vectors, models: Vectors, pairs: Pairs, n_jobs: int | None) -> Vectors:
    """The product of every item with every model, or of the listed pairs."""
    dtype = np.result_type(items, models)
    if pairs:
        scores = np.empty(len(pairs[0]), dtype)
        for part in slices(len(scores), _VALUES_AT_ONCE // items.shape[1] + 1):
            scores[part] = np.einsum("ij,ij->i", items[pairs[0][part]], models[pairs[1][part]])
        return scores
    scores = np.empty((len(items), len(models)), dtype)
    parts, n_jobs = slices(len(items), _ROWS_AT_ONCE), n_jobs if items.size * len(models) > _WORTH_THREADS else None
    for part, block in zip(parts, map_batches(partial(_times, models), [items[p] for p in parts], n_jobs), strict=True):
        scores[part] = block
    return scores
