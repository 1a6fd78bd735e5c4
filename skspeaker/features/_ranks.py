"""Mid-ranks, in whole segments and in sliding windows.

Ranks are given as codes 2r - 1, which are whole numbers even for ties. Among N values a code stands for
the probability code / 2N = (r - 0.5) / N.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skspeaker.features._frames import Features

_POSITION_BITS = 29  # the bits of a float64 that a float32 leaves empty
_SLIDING_CHUNK = 2**17  # values compared at once: they stay in cache


def look_up_ranks(features: Features, table: NDArray[Any]) -> NDArray[Any]:
    """Replace each value by `table[code]`, column by column. The table is 1-D or has a row for each column."""
    count, width = features.shape
    # Sorting is several times faster than argsort, so each value carries its position in its own spare bits.
    # Adding 0.0 turns -0.0 into 0.0.
    keys = np.add(features.T, 0.0, dtype=np.float64, order="C")
    bits = keys.view(np.int64)
    bits |= np.arange(count * width).reshape(count, width).T
    keys.sort()
    positions = bits & (2**_POSITION_BITS - 1)
    bits >>= _POSITION_BITS
    result = np.empty(count * width, table.dtype)
    result[positions] = table[..., 1::2]
    # Ties are few, as a rule: mend them afterwards, one run of equal values at a time.
    tied = np.zeros((width, count), bool)
    np.equal(bits[:, 1:], bits[:, :-1], out=tied[:, :-1])
    pairs = np.flatnonzero(tied)
    if len(pairs):
        breaks = np.flatnonzero(np.diff(pairs) > 1)
        first, last = pairs[np.append(0, breaks + 1)], pairs[np.append(breaks, -1)] + 1
        values = np.broadcast_to(table, (width, 2 * count))[first // count, first % count + last % count + 1]
        result[positions.ravel()[pairs]] = np.repeat(values, last - first)
        result[positions.ravel()[last]] = values
    return result.reshape(count, width)


def rank_codes(features: Features) -> NDArray[Any]:
    """The code of each value within its column, in the smallest type that holds it."""
    size = 2 * len(features)
    return look_up_ranks(features, np.arange(size, dtype=np.int16 if size < 2**15 else np.int32))


def _centred_codes(features: Features, window: int) -> NDArray[np.int32]:
    """The codes of the frames that have a full window around them."""
    # A code is the window's size plus the sum of sign(value - other). Comparing 16-bit ranks and counting
    # in bytes fills the vector registers, and each comparison serves both of its frames.
    ranks = rank_codes(features)
    before, after = window // 2, (window - 1) // 2
    count = len(ranks) - window + 1
    codes = np.full((count, ranks.shape[1]), window, np.int32)
    greater, less = np.empty((2, count + before, ranks.shape[1]), bool)
    for first in range(1, before + 1, 63):  # a byte holds the signs of 63 lags, both ways
        counts = np.zeros(codes.shape, np.int8)
        for lag in range(first, min(first + 63, before + 1)):
            size = count + (lag if lag <= after else 0)
            later, earlier = ranks[before : before + size], ranks[before - lag : before - lag + size]
            signs = np.greater(later, earlier, out=greater[:size]).view(np.int8)
            signs -= np.less(later, earlier, out=less[:size]).view(np.int8)
            counts += signs[:count]
            if lag <= after:
                counts -= signs[lag:]
        codes += counts
    return codes


def sliding_rank_codes(features: Features, window: int) -> NDArray[np.int32]:
    """Each value's code in the window centred on it; near the ends, in the first or last full window."""
    count, width = features.shape
    before, after = window // 2, (window - 1) // 2
    codes = np.empty(features.shape, np.int32)
    codes[:before] = rank_codes(features[:window])[:before]
    codes[count - after :] = rank_codes(features[-window:])[window - after :]
    step = max(_SLIDING_CHUNK // width, 2 * window)
    for start in range(0, count - window + 1, step):
        centred = _centred_codes(features[start : start + step + window - 1], window)
        codes[start + before : start + before + len(centred)] = centred
    return codes
