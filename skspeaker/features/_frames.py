"""The container for features that have a time axis."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from numbers import Integral, Real
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skspeaker._runtime.scratch import StoredArray
from skspeaker.audio import RecordingError
from skspeaker.features._long import Features, Loaded, join_columns, loaded, map_columns, take_columns
from skspeaker.features._tracks import Track, checked_track, gathered

_NOT_A_TABLE = (
    "Frames hold a whole array for each recording, so they are not a table of numbers. Pool frames first, with "
    "FramePooler or SupervectorTransformer; frames[i] gives one recording's array."
)


class Frames:
    """One ``(n_frames, n_features)`` float32 array for each recording.

    To scikit-learn it looks like a table with a row for each recording, so splitters, ``FeatureUnion``
    and ``ColumnTransformer`` work on it. ``frames[i]`` is a plain array. Selecting rows copies no features.

    Parameters
    ----------
    arrays : sequence of 2-D arrays
        Features made elsewhere.
    frame_rate : float, default=100
        Frames per second.
    log_energy : sequence of 1-D arrays, optional
        The natural logarithm of each frame's energy. `VADTransformer` needs it.
    ids : sequence of str, optional
        The names by which trial lists refer to the recordings.
    meta : sequence of dict, optional
        Each recording's ``session``, ``sex`` and the like.

    Examples
    --------
    >>> import numpy as np
    >>> frames = Frames([np.zeros((300, 20)), np.zeros((150, 20))], frame_rate=100)
    >>> frames.shape, frames[1].shape, frames[:, :5].shape
    ((2, 20), (150, 20), (2, 5))
    """

    _tracks: list[Track]
    _width: int
    frame_rate: float
    ndim = 2
    standardized = False  # whether HEQ or MVN has fixed every recording's means and deviations
    has_gaps = False  # whether VAD has dropped frames
    _under_pandas = False  # whether a step that is set to pandas output made them
    __array_ufunc__ = None

    def __init__(
        self,
        arrays: Sequence[Any],
        frame_rate: float = 100,
        *,
        log_energy: Sequence[Any] | None = None,
        ids: Sequence[str] | None = None,
        meta: Sequence[dict[str, Any]] | None = None,
    ) -> None:
        if not (isinstance(frame_rate, Real) and 0 < frame_rate < np.inf):
            raise ValueError(f"frame_rate must be a positive number of frames per second; got {frame_rate!r}.")
        arrays = list(arrays)
        columns = [[None] * len(arrays) if column is None else column for column in (log_energy, ids, meta)]
        if not arrays or any(len(column) != len(arrays) for column in columns):
            raise ValueError("Frames needs at least one array, and one log_energy, id and meta for each.")
        self._tracks = [
            checked_track(i, 0.5 / frame_rate, *row) for i, row in enumerate(zip(arrays, *columns, strict=True))
        ]
        self._width = self._tracks[0].features.shape[1]
        for index, track in enumerate(self._tracks):
            if track.features.shape[1] != self._width:
                raise RecordingError(
                    f"it has {track.features.shape[1]} features but the first recording has {self._width}. "
                    "Each array must be (n_frames, n_features); transpose it if it is the other way round.",
                    index,
                    track.id,
                )
        self.frame_rate = frame_rate
        self.feature_names: NDArray[np.object_] | None = None

    @classmethod
    def _collect(cls, tracks: Iterable[Track], frame_rate: float, names: NDArray[np.object_] | None) -> Frames:
        """Frames from tracks that need no checking."""
        frames = cls.__new__(cls)
        frames.frame_rate, frames._tracks = frame_rate, []
        return frames._derive(tracks, names)

    def _derive(self, tracks: Iterable[Track], names: NDArray[np.object_] | None) -> Frames:
        """The same recordings with new features."""
        derived = copy(self)
        # What is made from frames that were too many would fill the memory again before it followed them.
        derived._tracks = gathered(tracks, any(isinstance(track.features, StoredArray) for track in self._tracks[:1]))
        derived._width = derived._tracks[0].features.shape[1]
        derived.feature_names = names
        return derived

    def _map(self, function: Callable[[Loaded], Loaded], names: NDArray[np.object_] | None) -> Frames:
        return self._derive((t._replace(features=function(loaded(t.features))) for t in self._tracks), names)

    @property
    def shape(self) -> tuple[int, int]:
        """``(n_recordings, n_features)``."""
        return len(self._tracks), self._width

    @property
    def n_frames(self) -> NDArray[np.intp]:
        """The number of frames in each recording."""
        return np.array([len(track.features) for track in self._tracks], dtype=np.intp)

    @property
    def speech_seconds(self) -> NDArray[np.float64]:
        """Each recording's seconds of speech, or of frames if no step has looked for the speech."""
        found = [np.diff(track.speech).sum() if isinstance(track.speech, np.ndarray) else 0 for track in self._tracks]
        return np.where(found, found, self.n_frames / self.frame_rate)

    @property
    def log_energy(self) -> list[Features | None]:
        """The natural logarithm of each frame's energy, for each recording."""
        return [None if track.energy is None else np.asarray(track.energy) for track in self._tracks]

    @property
    def times(self) -> list[NDArray[np.float64]]:
        """The centre of each frame in seconds of its file, for each recording. Dropping frames moves no other."""
        return [track.times(self.frame_rate) for track in self._tracks]

    @property
    def ids(self) -> list[str | None]:
        """Each recording's id, or else its path."""
        return [track.id or track.file for track in self._tracks]

    @property
    def meta(self) -> list[dict[str, Any]]:
        """Each recording's ``meta``."""
        return [track.meta or {} for track in self._tracks]

    def __len__(self) -> int:
        return len(self._tracks)

    def __iter__(self) -> Iterator[Features]:
        return (np.asarray(track.features) for track in self._tracks)

    def __getitem__(self, key: Any) -> Any:
        rows, columns = key if isinstance(key, tuple) else (key, ...)
        if isinstance(rows, Integral):
            return np.asarray(self._tracks[int(rows)].features)[:, columns]
        selected = copy(self)
        if isinstance(rows, slice):
            selected._tracks = self._tracks[rows]
        elif rows is not ...:
            selected._tracks = [self._tracks[row] for row in np.arange(len(self))[rows]]
        if columns is ... or (isinstance(columns, slice) and columns == slice(None)):
            return selected
        columns = np.atleast_1d(np.arange(self._width)[columns])
        names = None if self.feature_names is None else self.feature_names[columns]
        return selected._map(lambda features: take_columns(features, columns), names)

    def __mul__(self, weight: float) -> Frames:
        return self._map(partial(map_columns, lambda values, _: values * np.float32(weight)), self.feature_names)

    __rmul__ = __mul__

    def __array__(self, dtype: DTypeLike | None = None, copy: object = None) -> NDArray[np.object_]:
        # scikit-learn's own union makes a DataFrame of whatever it joins. `as_frames` turns that back.
        if not self._under_pandas or np.dtype(dtype or object).kind != "O":
            raise TypeError(_NOT_A_TABLE)
        return np.array([[Cell(self, row, column) for column in range(self._width)] for row in range(len(self))])

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in (np.hstack, np.concatenate, np.vstack) or not all(map(is_frames, args[0])):
            raise TypeError(_NOT_A_TABLE)
        parts = list(map(as_frames, args[0]))
        if len({part.frame_rate for part in parts}) > 1:
            raise ValueError("Frames with different frame rates cannot be joined. Use one hop_seconds for all.")
        axis = args[1] if len(args) > 1 else kwargs.get("axis", 0)
        return _side_by_side(parts) if function is np.hstack or axis else _end_to_end(parts)

    def __repr__(self) -> str:
        return f"<Frames: {len(self)} recordings, {self._width} features, {self.frame_rate:g} frames a second>"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Cell:
    """One feature of one recording, in a DataFrame that stands for `Frames`."""

    frames: Frames
    row: int
    column: int

    def __float__(self) -> NoReturn:
        raise TypeError(_NOT_A_TABLE)

    def __repr__(self) -> str:
        return f"<{len(self.frames._tracks[self.row].features)} frames>"


def is_frames(X: Any) -> bool:
    """Whether `X` is `Frames`, or the DataFrame that stands for them."""
    return isinstance(X, Frames) or (hasattr(X, "iat") and X.ndim == 2 and X.size > 0 and isinstance(X.iat[0, 0], Cell))


def as_frames(X: Any) -> Frames:
    """`Frames` from themselves, from their DataFrame or from a sequence of arrays."""
    if isinstance(X, Frames) or not is_frames(X):
        return X if isinstance(X, Frames) else Frames(X)
    parts = []
    for _, group in groupby(X.to_numpy().T, lambda cells: [(id(cell.frames), cell.row) for cell in cells]):
        columns = list(group)
        rows = _end_to_end([cell.frames[cell.row : cell.row + 1] for cell in columns[0]])
        parts.append(rows[:, [cells[0].column for cells in columns]])
    frames = _side_by_side(parts)
    frames.feature_names = X.columns.to_numpy(object)
    return frames


def _side_by_side(parts: list[Frames]) -> Frames:
    if not all(np.array_equal(part.n_frames, parts[0].n_frames) for part in parts):
        raise ValueError(
            "The branches give different numbers of frames. Give them the same frame_seconds and "
            "hop_seconds, and put VADTransformer after the union."
        )
    rows = zip(*(part._tracks for part in parts), strict=True)
    tracks = (row[0]._replace(features=join_columns([loaded(t.features) for t in row])) for row in rows)
    names = [name for part in parts if part.feature_names is not None for name in part.feature_names]
    distinct = len(set(names)) == sum(part.shape[1] for part in parts)
    joined = parts[0]._derive(tracks, np.array(names, dtype=object) if distinct else None)
    joined.standardized = any(part.standardized for part in parts)
    return joined


def _end_to_end(parts: list[Frames]) -> Frames:
    if len({part.shape[1] for part in parts}) > 1:
        raise ValueError("Frames with different numbers of features cannot be concatenated.")
    joined = copy(parts[0])
    joined._tracks = [track for part in parts for track in part._tracks]
    joined.standardized = any(part.standardized for part in parts)
    return joined
