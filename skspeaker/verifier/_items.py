"""A verifier's view of recordings, and selections from it."""

from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from skspeaker.audio import RecordingError

type Items = Sized  # one entry for each recording; `take` and `join` must work on it
type Positions = NDArray[np.intp]
type Groups = Sequence[Positions]
type Pairs = tuple[Positions, Positions] | None  # an item and a model for each trial; None is all with all
type Scores = NDArray[np.floating]
type Names = NDArray[np.str_ | np.integer]
type Name = str | int


@dataclass(frozen=True)
class Fields:
    """Items made of named fields, each with one entry for each recording. A tuple field holds several such."""

    def __len__(self) -> int:
        first = next(iter(vars(self).values()))
        return len(first[0] if isinstance(first, tuple) else first)

    def __getitem__(self, rows: slice | Positions) -> Self:
        def part(field: Items) -> Items:
            return tuple(map(part, field)) if isinstance(field, tuple) else take(field, rows)

        return type(self)(*map(part, vars(self).values()))


def take(X: Any, rows: slice | Positions | Sequence[int]) -> Any:
    """The rows of `X`, or of items, at a slice or at positions."""
    if isinstance(X, list | tuple) and not isinstance(rows, slice):
        return [X[row] for row in rows]
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


def join[I: Items](parts: Sequence[I]) -> I:
    """The items of several batches as one."""
    match parts[0]:
        case Fields():
            joined: Items = type(parts[0])(*join([tuple(vars(part).values()) for part in parts]))
        case tuple():
            joined = tuple(map(join, zip(*cast(Sequence[tuple], parts), strict=True)))
        case list():
            joined = list(chain.from_iterable(cast(Sequence[list], parts)))
        case _:
            joined = np.concatenate(cast(Sequence[np.ndarray], parts))
    return cast(I, joined)


def singles(rows: Positions | Sequence[int]) -> Groups:
    """Each position as a group of its own."""
    return list(np.asarray(rows, np.intp)[:, None])


def pair_indices(pairs: Pairs, n_items: int, n_models: int) -> tuple[Positions, Positions]:
    """Item and model positions that broadcast to the shape of the scores.

    Examples
    --------
    >>> [positions.shape for positions in pair_indices(None, 3, 2)]
    [(3, 1), (2,)]
    """
    return pairs or (np.arange(n_items)[:, None], np.arange(n_models))


@contextmanager
def positions_in_caller(positions: Positions | Sequence[int]) -> Iterator[None]:
    """Make the index of a `RecordingError` refer to the caller's `X`, of which this is a selection."""
    try:
        yield
    except RecordingError as error:
        error.index = None if error.index is None else int(positions[error.index])
        raise
