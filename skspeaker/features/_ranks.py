"""Mid-ranks, in whole segments and in sliding windows.

Ranks are given as codes 2r - 1, which are whole numbers even for ties. Among N values a code stands for
the probability code / 2N = (r - 0.5) / N.
"""

import numpy as np
from numpy.typing import NDArray

from skspeaker.features._long import Features

_POSITION = 2**32 - 1
_SLIDING_FRAMES = 24_000  # compared at once; with a window on top, their ranks still fit 16 bits


def _sorted_keys(features: Features) -> NDArray[np.int64]:
    """Each column in order, as a row of keys: the value in the high half and its flat position in the low.

    Sorting such keys is faster than a stable argsort.
    """
    bits = np.add(features.T, np.float32(0), order="C").view(np.int32)  # adding 0 turns -0.0 into 0.0
    bits ^= (bits >> 31) & 0x7FFFFFFF  # now integers are in the order of their floats
    keys = np.left_shift(bits, 32, dtype=np.int64)
    keys += np.arange(0, features.size, len(bits))
    keys += np.arange(len(bits))[:, None]
    keys.sort()
    return keys


def look_up_ranks[T: np.number](features: Features, table: NDArray[T]) -> NDArray[T]:
    """Replace each value by `table[code]`, column by column. The table is 1-D or has a row for each column."""
    count, width = features.shape
    bits = _sorted_keys(features)
    positions = bits & _POSITION
    bits >>= 32
    result = np.empty(count * width, table.dtype)
    result[positions] = table[..., 1::2]
    # Ties are few, as a rule: mend them afterwards, one run of equal values at a time.
    tied = np.zeros((width, count), bool)
    np.equal(bits[:, 1:], bits[:, :-1], out=tied[:, :-1])
    pairs = np.flatnonzero(tied)
    if len(pairs):
        breaks = np.flatnonzero(np.diff(pairs) > 1)
        first, last = pairs[np.concatenate([[0], breaks + 1])], pairs[np.concatenate([breaks, [-1]])] + 1
        values = np.broadcast_to(table, (width, 2 * count))[first // count, first % count + last % count + 1]
        result[positions.ravel()[pairs]] = np.repeat(values, last - first)
        result[positions.ravel()[last]] = values
    return result.reshape(count, width)


def rank_codes(features: Features) -> NDArray[np.int32]:
    """The code of each value within its column."""
    return look_up_ranks(features, np.arange(2 * len(features), dtype=np.int32))


def _untied(features: Features, before: int, after: int) -> tuple[NDArray[np.signedinteger], NDArray[np.int32]]:
    """Ranks in which the earlier of two equal values is the lower, and what that takes from each code.

    The second is the number of equal values in the window after a frame, less the number before it.
    """
    count, width = features.shape
    keys = _sorted_keys(features)
    positions = keys & _POSITION
    ranks = np.empty(count * width, np.int16 if count < 2**15 else np.int32)
    ranks[positions] = np.arange(count, dtype=ranks.dtype)
    balance = np.zeros(count * width, np.int32)
    close = keys[:, 1:] <= keys[:, :-1] + before * width
    for column in np.flatnonzero(close.any(axis=1)):
        row, pairs = keys[column], np.flatnonzero(close[column])
        tied = np.union1d(pairs, pairs + 1)
        later = np.searchsorted(row, row[tied] + after * width, "right") - tied - 1
        earlier = tied - np.searchsorted(row, row[tied] - before * width)
        balance[positions[column, tied]] = later - earlier
    return ranks.reshape(count, width), balance.reshape(count, width)


def _centred_codes(features: Features, window: int) -> NDArray[np.int32]:
    """The codes of the frames that have a full window around them."""
    before, after = window // 2, (window - 1) // 2
    count, width = len(features) - window + 1, features.shape[1]
    ranks, balance = _untied(features, before, after)
    # Without ties, one comparison serves both of its frames. 16-bit ranks and byte counters fill the vector
    # registers; a byte holds the net result of 127 lags.
    ranks, size = ranks.ravel(), count * width
    later, greater = ranks[before * width :], np.empty(size + before * width, np.int8)
    lower = np.full(size, after, np.int32)
    for first in range(1, before + 1, 127):
        net = np.zeros(size, np.int8)
        for lag in range(first, min(first + 127, before + 1)):
            span = size + min(lag, after) * width
            np.greater(later[:span], ranks[(before - lag) * width :][:span], out=greater[:span].view(bool))
            net += greater[:size]
            if lag <= after:
                net -= greater[lag * width : span]
        lower += net
    return 2 * lower.reshape(count, width) + 1 + balance[before : before + count]


def sliding_rank_codes(features: Features, window: int) -> NDArray[np.int32]:
    """Each value's code in the window centred on it; near the ends, in the first or last full window."""
    count, before, after = len(features), window // 2, (window - 1) // 2
    codes = np.empty(features.shape, np.int32)
    codes[:before] = rank_codes(features[:window])[:before]
    codes[count - after :] = rank_codes(features[-window:])[window - after :]
    step = max(_SLIDING_FRAMES, window)
    for start in range(0, count - window + 1, step):
        centred = _centred_codes(features[start : start + step + window - 1], window)
        codes[start + before : start + before + len(centred)] = centred
    return codes
