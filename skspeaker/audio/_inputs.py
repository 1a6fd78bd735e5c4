"""Every form of `X` as a list of `Recording`."""

import os
from collections.abc import Iterable, Mapping, Set
from functools import partial
from numbers import Real
from typing import Any, TypeGuard

import numpy as np

from skspeaker.audio._errors import RecordingError
from skspeaker.audio._forms import is_audio_object, plain
from skspeaker.audio._recording import Recording
from skspeaker.audio._tables import from_row, table_rows

_FORMS = 'paths, (samples, rate) tuples, {"array", "sampling_rate"} dicts or Recording objects'
_FLAT = "Pass one flat list, and repeat each speaker's name in y."
_MAX_BARE_CHANNELS = 8


def _is_pair(value: Any) -> bool:
    """Whether this is `(samples, rate)`, in either order."""
    return (
        isinstance(value, tuple | list)
        and len(value) == 2
        and sum(isinstance(part, Real) for part in value) == 1
        and any(hasattr(part, "__len__") and not isinstance(part, str) for part in value)
    )


def is_one_recording(value: Any) -> bool:
    """Whether this describes one recording, rate included."""
    value = plain(value)
    if hasattr(value, "shape"):  # an array or a table; but NumPy's strings and uploads' buffers have a shape too
        return isinstance(value, str | memoryview)
    simple = str | os.PathLike | bytes | bytearray | Recording | Mapping
    return isinstance(value, simple) or is_audio_object(value) or _is_pair(value)


def is_column_of_recordings(X: Any) -> TypeGuard[np.ndarray]:
    """Whether this is an `(n, 1)` array of text or objects, as `ColumnTransformer` selects one."""
    return isinstance(X, np.ndarray) and X.shape[1:] == (1,) and X.dtype.kind in "OU"


def only_column(X: Any) -> Any:
    """The cells of a polars or Arrow table with one column of recordings. Any other `X` stays as it is."""
    if hasattr(X, "schema") and getattr(X, "shape", ())[1:] == (1,) and len(X):
        column = X[0] if hasattr(X, "column_names") else X[:, 0]
        return list(column) if is_one_recording(column[0]) else X
    return X


def as_recording(value: Any, sample_rate: int | None = None) -> Recording:
    """One recording in any accepted form. A bare array is taken to be at `sample_rate`."""
    if isinstance(value := plain(value), Recording):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = tuple(value)
    if is_one_recording(value):
        return Recording(value)
    if not hasattr(value, "__len__") or getattr(value, "ndim", 1) == 0:
        raise RecordingError(f"{value!r} is not a recording. Use {_FORMS}.")
    if isinstance(value, tuple | list | np.ndarray) and len(value) and is_one_recording(value[0]):
        raise RecordingError(f"it is a list of recordings. {_FLAT}")
    if sample_rate is None:
        raise RecordingError(
            "a bare array has no sample rate. Pass (samples, rate), or set sample_rate. "
            "If these are features and not audio, leave out the step that extracts features."
        )
    if getattr(value, "ndim", 1) == 2 and min(value.shape) > _MAX_BARE_CHANNELS:
        raise RecordingError(
            f"an array of shape {value.shape} looks like features, but this step needs audio. Leave the step out; "
            "or, if these are channels, pass (samples, rate)."
        )
    return Recording((value, sample_rate))


def as_recordings(X: Any, sample_rate: int | None = None, errors: list[Any] | None = None) -> list[Recording]:
    """Validate `X` without decoding it. Given a list for `errors`, a bad row goes there and leaves an empty one."""
    if isinstance(X, Mapping) and not {"array", "data"} & X.keys():
        raise ValueError(f"X must be a sequence of recordings, not a dict. {_FLAT}")
    if is_one_recording(X) or getattr(X, "ndim", None) == 0:
        hint = " For a folder, use skspeaker.datasets.load_folder." if isinstance(X, str | os.PathLike) else ""
        hint = " For what a loader returned, pass its .data." if hasattr(X, "data") and hasattr(X, "target") else hint
        raise ValueError(f"X must be a sequence of recordings, but it is one. Wrap it in a list: [X].{hint}")
    if hasattr(X, "frame_rate"):
        raise ValueError(
            "X holds features (Frames), but this step needs audio. Pass the recordings, or leave out the "
            "steps that made the features, as in system[2:]. In a Pipeline, front ends go side by side in a "
            "FrontEndUnion, and Augmenter goes around the whole."
        )
    if hasattr(X := only_column(X), "to_pydict"):
        raise ValueError("X is an Arrow table, but not of one column of recordings. Pass X.to_pandas().")
    if not isinstance(X, Iterable) or isinstance(X, Set):
        raise ValueError(f"X must be an ordered sequence of {_FORMS}; got {type(X).__name__}.")
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.size and X.dtype.kind in "fiu":
        raise ValueError("X is one array of samples, not a sequence of recordings. Pass [(samples, rate)].")
    if is_column_of_recordings(X):
        X = X[:, 0]
    convert = partial(as_recording, sample_rate=sample_rate)
    is_table = hasattr(X, "columns")
    recordings = []
    for index, value in enumerate(table_rows(X) if is_table else X):
        try:
            recordings.append(from_row(value, convert) if is_table else convert(value))
        except RecordingError as error:
            error.index = index
            if errors is None:
                raise
            errors.append(error)
            recordings.append(Recording(b""))
    if not recordings:
        raise ValueError("X holds no recordings. Check the folder, pattern or mask that made it.")
    return recordings
