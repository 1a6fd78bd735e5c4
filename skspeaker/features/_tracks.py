"""One recording's frames, in memory or on disk."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config

from skspeaker._runtime.scratch import Scratch, StoredArray
from skspeaker.audio import Recording, RecordingError, Regions
from skspeaker.features._long import Features, Stored, loaded, map_columns

MAX_FEATURE = 1e15  # squares must fit float32


class Track(NamedTuple):
    """One recording's frames and what travels with them. The arrays may be on disk."""

    features: Stored
    energy: Features | StoredArray | None = None
    numbers: Features | StoredArray | None = None  # of the frames that are left, if any were dropped
    first_time: float = 0  # the centre of frame number 0, in seconds of the file
    speech: Regions | Recording | None = None  # where it is in the file, or else the audio in which to find it
    id: str | None = None
    file: str | None = None
    channel: int | None = None
    meta: dict[str, object] | None = None
    origin: Hashable = None
    label: Hashable = None  # its place in the index of the Series or DataFrame that it came from

    @property
    def name(self) -> str | None:
        return self.file or self.id

    def times(self, frame_rate: float) -> NDArray[np.float64]:
        numbers = np.arange(len(self.features)) if self.numbers is None else np.asarray(self.numbers)
        return self.first_time + numbers.astype(np.float64) / frame_rate

    def only(self, keep: NDArray[np.bool_]) -> Track:
        """The track with some of its frames."""
        numbers = np.flatnonzero(keep).astype(np.float32) if self.numbers is None else np.asarray(self.numbers)[keep]
        features = map_columns(lambda values, _: values.compress(keep, axis=0), loaded(self.features))
        return self._replace(features=features, energy=np.asarray(self.energy)[keep], numbers=numbers)


def _arrays(track: Track) -> dict[str, Features]:
    return {name: part for name, part in zip(track._fields, track[:3], strict=False) if isinstance(part, np.ndarray)}


def _on_disk(track: Track, scratch: Scratch) -> Track:
    return track._replace(**{name: scratch.append(array) for name, array in _arrays(track).items()})  # type: ignore[arg-type]


def gathered(tracks: Iterable[Track], on_disk: bool) -> list[Track]:
    """Collect tracks. They all go to disk if they would fill a quarter of scikit-learn's `working_memory`."""
    room, collected = 0 if on_disk else get_config()["working_memory"] * 2**20 / 4, []
    tracks = iter(tracks)
    for track in tracks:
        collected.append(track)
        room -= sum(array.nbytes for array in _arrays(track).values())
        if room < 0:
            scratch = Scratch()
            collected = [_on_disk(track, scratch) for track in collected]
            return collected + [_on_disk(track, scratch) for track in tracks]
    return collected


def checked_track(
    index: int,
    first_time: float,
    array: ArrayLike,
    energy: ArrayLike | None,
    id: str | None,
    meta: dict[str, object] | None,
) -> Track:
    with np.errstate(over="ignore"):
        features = np.asarray(array, dtype=np.float32)
    if features.ndim != 2 or not features.size:
        reason = f"its features have shape {features.shape}. Give one (n_frames, n_features) array for each."
        raise RecordingError(reason, index, id)
    if not (features.max() < MAX_FEATURE and features.min() > -MAX_FEATURE):
        raise RecordingError(
            "its features hold NaN, infinite or huge values. Check the step that made them.", index, id
        )
    if energy is not None:
        energy = np.asarray(energy, dtype=np.float32)
        if energy.shape != features.shape[:1] or not np.isfinite(energy).all():
            raise RecordingError("log_energy must hold one finite value for each frame.", index, id)
    return Track(features, energy, None, first_time, id=None if id is None else str(id), meta=meta)
