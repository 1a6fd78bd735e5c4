"""The frames of a long recording, which never stand whole in memory.

They lie on disk column by column. Every normaliser and filter treats each feature alone, so it takes one column at a
time; mixtures add up over stretches of rows. The functions here do the same to a plain array in one go.
"""

import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skspeaker._runtime.parallel import slices
from skspeaker._runtime.scratch import Scratch, StoredArray

type Features = NDArray[np.float32]
type Loaded = Features | LongFeatures
type Stored = Loaded | StoredArray

LONG_FRAMES = 2**15  # about seven minutes
_FILE_VALUES = 2**28  # recordings share files of this size, since a process may hold only so many open
_files: weakref.WeakValueDictionary[int, Scratch] = weakref.WeakValueDictionary()


def _store(column: Features) -> StoredArray:
    scratch = _files.get(os.getpid())
    if scratch is None or scratch.size > _FILE_VALUES:
        scratch = _files[os.getpid()] = Scratch()
    return scratch.append(column)


class LongFeatures:
    """An `(n_frames, n_features)` array as its columns on disk."""

    def __init__(self, columns: Iterable[StoredArray]) -> None:
        self.columns = list(columns)
        self.shape = (len(self.columns[0]), len(self.columns))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> Features:
        return np.stack([column[rows] for column in self.columns], axis=1)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Features:
        return self[:]

    def __reduce__(self) -> tuple[object, ...]:
        return np.asarray, (self[:],)


class RowStack:
    """Gathers consecutive blocks of frames, and moves them to disk once they are many."""

    def __init__(self) -> None:
        self._blocks: list[Features] = []
        self._stored: list[list[StoredArray]] = []
        self._held = 0

    def append(self, block: Features) -> None:
        if self._held >= LONG_FRAMES:
            self._spill()
        self._blocks.append(block)
        self._held += len(block)

    def _spill(self) -> None:
        self._stored.append([_store(column) for column in np.concatenate(self._blocks).T])
        self._blocks, self._held = [], 0

    def joined(self) -> Loaded:
        if not self._stored:
            return np.concatenate(self._blocks)
        self._spill()
        return LongFeatures(_store(np.concatenate([p[:] for p in parts])) for parts in zip(*self._stored, strict=True))


def loaded(features: Stored) -> Loaded:
    """The frames in memory, unless they are long."""
    return features[:] if isinstance(features, StoredArray) else features


def stretches(features: Stored) -> Iterator[Features]:
    """Consecutive stretches of rows."""
    return (
        features[rows] for rows in slices(len(features), LONG_FRAMES if isinstance(features, LongFeatures) else 2**62)
    )


def column_groups(features: Loaded) -> Iterator[tuple[Features, slice]]:
    """Consecutive groups of columns, each with its positions."""
    if isinstance(features, LongFeatures):
        yield from ((column[:][:, None], slice(k, k + 1)) for k, column in enumerate(features.columns))
    else:
        yield features, slice(0, features.shape[1])


def map_columns(function: Callable[[Features, slice], Features], features: Loaded) -> Loaded:
    """Apply a function that treats each column alone. It is also told the columns' positions."""
    results = (function(*group) for group in column_groups(features))
    return (
        LongFeatures(_store(result[:, 0]) for result in results)
        if isinstance(features, LongFeatures)
        else next(results)
    )


def take_columns(features: Loaded, columns: NDArray[np.intp]) -> Loaded:
    if isinstance(features, LongFeatures):
        return LongFeatures(features.columns[k] for k in columns)
    return features.take(columns, axis=1)


def join_columns(parts: Sequence[Loaded]) -> Loaded:
    if len(parts) > 1 and all(isinstance(part, LongFeatures) for part in parts):
        return LongFeatures(column for part in parts if isinstance(part, LongFeatures) for column in part.columns)
    return np.hstack(parts) if len(parts) > 1 else parts[0]


def replace_columns(features: Loaded, columns: NDArray[np.intp], values: Loaded) -> Loaded:
    if isinstance(features, LongFeatures) and isinstance(values, LongFeatures):
        new = dict(zip(columns.tolist(), values.columns, strict=True))
        return LongFeatures(new.get(k, old) for k, old in enumerate(features.columns))
    result = np.array(features)
    result[:, columns] = values
    return result
