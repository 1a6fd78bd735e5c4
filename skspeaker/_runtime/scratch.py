"""Arrays kept on disk."""

import math
import mmap
import tempfile
import threading
import weakref

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Scratch:
    """A growing file of float32 values. It has no name, so it goes away however the process ends.

    Forked processes share the file's offset. So reading never moves it, and only the process that made the
    file may append.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        weakref.finalize(self, self._file.close)

    def append(self, array: NDArray[np.float32]) -> StoredArray:
        with self._lock:
            stored = StoredArray(self, self.size, array.shape)
            self._file.write(np.ascontiguousarray(array, dtype=np.float32).data)
            self._file.flush()
            self.size += array.size
        return stored

    def read(self, offset: int, shape: tuple[int, ...]) -> NDArray[np.float32]:
        if not (count := math.prod(shape)):
            return np.empty(shape, np.float32)
        # The map is closed at once: its pages would count as this process's memory.
        skip = 4 * offset % mmap.ALLOCATIONGRANULARITY
        with mmap.mmap(
            self._file.fileno(), skip + 4 * count, access=mmap.ACCESS_READ, offset=4 * offset - skip
        ) as view:
            return np.frombuffer(view, np.float32, count, skip).reshape(shape).copy()


class StoredArray:
    """An array in a `Scratch` file. `np.asarray` or a slice of rows reads it, and it pickles as a plain array."""

    def __init__(self, scratch: Scratch, offset: int, shape: tuple[int, ...]) -> None:
        self._scratch = scratch
        self._offset = offset
        self.shape = shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> NDArray[np.float32]:
        first, last, _ = rows.indices(len(self))
        return self._scratch.read(self._offset + first * math.prod(self.shape[1:]), (last - first, *self.shape[1:]))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[np.float32]:
        return self[:]

    def __reduce__(self) -> tuple[object, ...]:
        return np.asarray, (self[:],)
