"""Log-likelihood ratios of many adapted mixtures at once."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from skspeaker._runtime.parallel import slices
from skspeaker.mixture._gaussians import BITS_PER_NAT, BLOCK_FRAMES, Doubles, Floats, Gaussians

_TERMS_AT_ONCE = 2**22  # frames x components x speakers held at a time
_CACHED_TERMS = 2**17


def _best_components(gaussians: Gaussians, expanded: Floats, top: int) -> tuple[NDArray[np.intp], Floats]:
    """Each frame's `top` likeliest components, and their log posteriors among those; both (top, n_frames)."""
    components = np.empty((top, len(expanded)), np.intp)
    joints = np.empty(components.shape, np.float32)
    for block in slices(len(expanded), BLOCK_FRAMES):
        joint = expanded[block] @ gaussians.matrix.T
        flat, starts = joint.ravel(), np.arange(0, joint.size, joint.shape[1])
        for rank in range(top):  # a few passes of argmax beat argpartition
            best = joint.argmax(axis=1, out=components[rank, block]) + starts
            joints[rank, block] = flat[best]
            flat[best] = -np.inf
    joints -= joints[0].copy()
    joints -= np.log2(np.exp2(joints).sum(axis=0))
    return components, joints


def _sum_of_log_sums(terms: Floats, places: NDArray[np.intp]) -> Doubles:
    """The sum over frames of log2 of the sum of 2^term over each frame's rows `places` of `terms`."""
    total = np.zeros(terms.shape[1])
    for block in slices(places.shape[1], _CACHED_TERMS // (len(places) * terms.shape[1]) + 1):
        chosen = terms.take(places[:, block], axis=0)
        peak = chosen.max(axis=0)
        chosen -= peak
        peak += np.log2(np.exp2(chosen, out=chosen).sum(axis=0))
        total += peak.sum(axis=0, dtype=np.float64)
    return total


def mean_log_ratios(gaussians: Gaussians, changes: Floats, top: int, frames: Floats) -> Doubles:
    """Each speaker's mean log-likelihood ratio per frame, over the background's `top` best components.

    `changes[c, :, s]` is what speaker s adds to component c's log2 density, as coefficients of
    [log posterior, 1, x] and, if variances were adapted, x^2. Frames are grouped by the components that
    they chose, so one matrix product for each component serves every speaker.
    """
    n_components, width, n_speakers = changes.shape
    total = np.zeros(n_speakers)
    for part in slices(len(frames), max(64, _TERMS_AT_ONCE // (top * max(n_speakers, width)))):
        expanded = gaussians.expand(frames[part])
        components, posteriors = _best_components(gaussians, expanded, top)
        small = components.ravel().astype(np.min_scalar_type(n_components))  # small integers sort by radix
        order = np.argsort(small, kind="stable")
        grouped = np.empty((len(order), width), np.float32)
        grouped[:, 0] = posteriors.ravel()[order]
        grouped[:, 1:] = np.ascontiguousarray(expanded[:, : width - 1]).take(order % len(expanded), axis=0)
        terms = np.empty((len(order), n_speakers), np.float32)
        edges = [0, *np.cumsum(np.bincount(small, minlength=n_components)).tolist()]
        for change, (start, stop) in zip(changes, pairwise(edges), strict=True):
            if stop > start:
                np.matmul(grouped[start:stop], change, out=terms[start:stop])
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        total += _sum_of_log_sums(terms, places.reshape(top, -1))
    return total / (len(frames) * BITS_PER_NAT)
