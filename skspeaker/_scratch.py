"""Arrays kept on disk."""

import math
import tempfile
import threading
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Scratch:
    """A growing file of float32 values. It has no name, so it goes away however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        weakref.finalize(self, self._file.close)

    def append(self, array: NDArray[np.float32]) -> StoredArray:
        with self._lock:
            stored = StoredArray(self, self.size, array.shape)
            self._file.seek(4 * self.size)
            self._file.write(np.ascontiguousarray(array, dtype=np.float32).data)
            self.size += array.size
        return stored

    def read(self, offset: int, shape: tuple[int, ...]) -> NDArray[np.float32]:
        # Read, not mapped: the pages of a memory map would count as this process's memory.
        array = np.empty(shape, np.float32)
        with self._lock:
            self._file.seek(4 * offset)
            self._file.readinto(array.reshape(math.prod(shape)).data)
        return array


class StoredArray:
    """An array in a `Scratch` file. `np.asarray` reads it, and it pickles as a plain array."""

    def __init__(self, scratch: Scratch, offset: int, shape: tuple[int, ...]) -> None:
        self._scratch = scratch
        self._offset = offset
        self.shape = shape

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[np.float32]:
        return self._scratch.read(self._offset, self.shape)

    def __reduce__(self) -> Any:
        return np.asarray, (np.asarray(self),)
