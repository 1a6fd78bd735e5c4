"""The rows of `X` and `y`, whatever form they take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from itertools import chain
from numbers import Real
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from skspeaker.audio import Recording, RecordingError
from skspeaker.audio._forms import plain
from skspeaker.audio._inputs import as_recordings, is_one_recording, only_column
from skspeaker.audio._tables import column_names
from skspeaker.features._frames import Frames, Track
from skspeaker.features._validation import first_row


class Bundle:
    """Several sequences with one entry for each recording, which are indexed together."""

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return len(self.parts[0])

    def __getitem__(self, rows: Any) -> Bundle:
        return Bundle(*(take(part, rows) for part in self.parts))


def take(X: Any, rows: Any) -> Any:
    """The rows at a slice or an array of positions."""
    if isinstance(X, list | tuple) and not isinstance(rows, slice):
        return [X[row] for row in rows]
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]


@contextmanager
def positions_in_caller(positions: Any) -> Iterator[None]:
    """Make the index of a `RecordingError` refer to the caller's `X`, of which this is a selection."""
    try:
        yield
    except RecordingError as error:
        error.index = None if error.index is None else int(positions[error.index])
        raise


def join(parts: Sequence[Any]) -> Any:
    """The items of several batches as one."""
    if isinstance(parts[0], Bundle):
        return Bundle(*map(join, zip(*(bundle.parts for bundle in parts), strict=True)))
    return list(chain.from_iterable(parts)) if isinstance(parts[0], list) else np.concatenate(parts)


def _is_other_sequence(values: Any) -> bool:
    """Whether this is an iterator, a pandas Index, the `.values` of a column of text, or the like."""
    known = isinstance(values, list | tuple | np.ndarray | Set | Mapping) or hasattr(values, "iloc")
    return isinstance(values, Iterable) and not known and len(getattr(values, "shape", ())) < 2


def as_rows(X: Any) -> Any:
    """`X` as something that has a length and can be indexed."""
    if is_one_recording(X):
        as_recordings(X)  # raises, and shows the fix
    if _is_other_sequence(X := only_column(X)):
        # A member of a streamed archive must be read before the next is asked for.
        return [Recording(row) if hasattr(row, "read") else plain(row) for row in X]
    return np.asarray(X) if hasattr(X, "__array__") and not hasattr(X, "__getitem__") else X


def describe(X: Any) -> Sequence[Any]:
    """Each row's `id`, `file`, `channel` and `meta`. Rows of numbers have only a DataFrame's index."""
    if isinstance(X, Frames):
        return X._tracks
    if "path" in column_names(X) or is_one_recording(first_row(X)):
        return as_recordings(X)
    return [Track(None, id=str(name)) for name in X.index] if hasattr(X, "iloc") else [Track(None)] * len(X)


def as_names(names: Any, what: str = "y") -> NDArray[Any]:
    """Speakers' names as a 1-D array of text or of integers."""
    if names is None:
        raise ValueError("A verifier requires y to be passed, but the target y is None. Pass the speakers' names.")
    if isinstance(names, str | bytes | Real):
        one = [np.asarray(names).item()]
        raise ValueError(f"{what} must be a sequence of names, not one name. Write {one}, or {one} * n.")
    names = list(names) if _is_other_sequence(names) and not hasattr(names, "__array__") else names
    # Lists go through objects, where a missing name is still None or NaN and not the text "nan".
    array = column_or_1d(np.array(names, dtype=object) if isinstance(names, list | tuple) else names, warn=True)
    if array.dtype == object:
        kinds = {
            str if isinstance(name, str) else Real if isinstance(name, Real | np.bool_) else None for name in array
        }
        if len(kinds) > 1 or None in kinds:
            raise ValueError(f"Unknown label type: {what} has missing names, or mixes text and numbers. Use one kind.")
        array = np.array(array.tolist())
    if array.dtype.kind == "f" and not (np.isfinite(array) & (array == array.round())).all():
        raise ValueError(f"Unknown label type: {what} holds continuous values or NaN, not the names of speakers.")
    return array


def labelled_rows(X: Any, y: Any, what: str = "y") -> tuple[Any, NDArray[Any]]:
    """Validate recordings and their speakers together."""
    X, y = as_rows(X), as_names(y, what)
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    if count != len(y):
        raise ValueError(f"X has {count} recordings but {what} has {len(y)} names. Give one name for each.")
    if not count:
        raise ValueError("X holds no recordings (0 sample(s)). Check the folder, pattern or mask that made it.")
    return X, y


def group_rows(labels: Any) -> tuple[NDArray[Any], list[NDArray[np.intp]]]:
    """The distinct labels, sorted, and the positions of each."""
    distinct, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return distinct, np.split(np.argsort(inverse, kind="stable"), np.cumsum(counts))[:-1]


def spread_sample(labels: NDArray[Any], limit: int | None) -> NDArray[np.intp]:
    """At most `limit` positions, taken from every label in turn. The choice within a label is a fixed shuffle."""
    rng, turns = np.random.default_rng(0), np.empty(len(labels))
    for group in group_rows(labels)[1]:
        turns[group] = rng.permutation(len(group)) + rng.random(len(group))
    return np.sort(np.argsort(turns)[:limit])


def has_several_sessions(X: Any, y: NDArray[Any]) -> NDArray[np.bool_]:
    """Which speakers, in sorted order, can give target trials."""
    return np.bincount(np.unique(y, return_inverse=True)[1], session_numbers(X, y)) > 0


def session_numbers(X: Any, y: NDArray[Any]) -> NDArray[np.intp]:
    """Number each speaker's sessions from 0, in the order of their first recordings.

    A session is `meta["session"]`; else the folder, when the speaker's files lie in several; else the
    file, so that its segments are one session.
    """
    rows = describe(X)
    numbers = np.empty(len(y), np.intp)
    for group in group_rows(y)[1]:
        folders = [PurePath(rows[i].file).parent if rows[i].file else None for i in group]
        several = len(set(folders) - {None}) > 1
        seen: dict[Any, int] = {}
        for i, folder in zip(group, folders, strict=True):
            given = (rows[i].meta or {}).get("session")
            key = str(given) if given not in (None, "") else folder if several and folder else (rows[i].origin or i,)
            numbers[i] = seen.setdefault(key, len(seen))
    return numbers
