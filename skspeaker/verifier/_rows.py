"""The rows of `X` and `y`, whatever form they take."""

from collections.abc import Iterable, Mapping, Sequence, Set
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import column_or_1d

from skspeaker.audio import Recording, as_recordings, column_names, is_one_recording, only_column, plain
from skspeaker.features import Track, as_frames, first_row, is_frames
from skspeaker.verifier._items import Names, Positions

_NO_FRAMES = np.empty((0, 0), np.float32)


def _is_other_sequence(values: object) -> bool:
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


def describe(X: Any) -> Sequence[Recording | Track]:
    """Each row's `id`, `file`, `channel` and `meta`. Rows of numbers have only a DataFrame's index."""
    if is_frames(X):
        return as_frames(X)._tracks
    if "path" in column_names(X) or is_one_recording(first_row(X)):
        return as_recordings(X)
    return [Track(_NO_FRAMES, id=str(name)) for name in X.index] if hasattr(X, "iloc") else [Track(_NO_FRAMES)] * len(X)


def audio_rows(X: Any) -> list[Recording] | None:
    """`X` as recordings, if it holds audio: samples, uploads, or the paths of files that exist."""
    rows = [] if is_frames(X) else [row for row in describe(X) if isinstance(row, Recording)]
    return rows if any(not row.file or Path(row.file).is_file() for row in rows) else None


def as_names(names: Any, what: str = "y") -> Names:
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


def labelled_rows(X: Any, y: Any, what: str = "y") -> tuple[Any, Names]:
    """Validate recordings and their speakers together."""
    X, y = as_rows(X), as_names(y, what)
    count = X.shape[0] if hasattr(X, "shape") else len(X)
    if count != len(y):
        raise ValueError(f"X has {count} recordings but {what} has {len(y)} names. Give one name for each.")
    if not count:
        raise ValueError("X holds no recordings (0 sample(s)). Check the folder, pattern or mask that made it.")
    return X, y


def group_rows(labels: ArrayLike) -> tuple[Names, list[Positions]]:
    """The distinct labels, sorted, and the positions of each."""
    distinct, inverse, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return distinct, np.split(np.argsort(inverse, kind="stable"), np.cumsum(counts))[:-1]


def spread_sample(labels: Names, limit: int | None) -> Positions:
    """At most `limit` positions, taken from every label in turn. The choice within a label is a fixed shuffle."""
    rng, turns = np.random.default_rng(0), np.empty(len(labels))
    for group in group_rows(labels)[1]:
        turns[group] = rng.permutation(len(group)) + rng.random(len(group))
    return np.sort(np.argsort(turns)[:limit])
