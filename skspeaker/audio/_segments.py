"""Parts of files that cannot seek, without decoding them again for each part."""

import os
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from skspeaker._runtime.forks import in_forked_child
from skspeaker._runtime.scratch import Scratch
from skspeaker.audio._blocks import BLOCK_VALUES, EVERYTHING, Samples, Source
from skspeaker.audio._forms import Place
from skspeaker.audio._limits import check_limits
from skspeaker.audio._recording import Recording
from skspeaker.audio._sources import open_source

_cache_lock = threading.Lock()


def _decode(place: Place) -> Iterator[Samples]:
    with open_source(place) as source:
        yield from source.read(0, EVERYTHING)


class _DecodedFile:
    """A file's samples on disk, decoded as far as anyone has asked."""

    def __init__(self, place: Place, rate: int, channels: int) -> None:
        self._place, self._rate, self._channels = place, rate, channels
        self._lock = threading.Lock()
        self._restart()

    def _restart(self) -> None:
        self._blocks = _decode(self._place)
        self._scratch = Scratch()

    def read(self, first: int, last: int) -> Iterator[Samples]:
        channels = self._channels
        with self._lock:
            try:
                while self._scratch.size < last * channels and (block := next(self._blocks, None)) is not None:
                    self._scratch.append(block)
                    check_limits(self._rate, channels, self._scratch.size // channels)
            except BaseException:
                self._restart()  # a failed decoder would otherwise look like the end of the file
                raise
            scratch = self._scratch
        last = min(last, scratch.size // channels)
        step = BLOCK_VALUES // channels
        for start in range(first, last, step):
            yield scratch.read(start * channels, (min(step, last - start), channels))


@lru_cache(maxsize=16)
def _decoded_file(place: Place, version: tuple[int, ...] | None, rate: int, channels: int) -> _DecodedFile:
    return _DecodedFile(place, rate, channels)


def _forget() -> None:
    """A forked child starts afresh: its parent's decoders share their file offsets, and their locks may be held."""
    global _cache_lock
    _cache_lock = threading.Lock()
    _decoded_file.cache_clear()


in_forked_child(_forget)


def as_segment(recording: Recording) -> Recording:
    """The same audio as a segment, so that it shares one decoding with the other segments of its file."""
    return replace(recording, start=recording.start or 0)


def seekable(place: str | os.PathLike[str] | bytes, source: Source) -> Source:
    """The same audio, read through a copy of its samples that later calls share."""
    version = None
    if not isinstance(place, bytes):
        place = Path(place).resolve()
        status = place.stat()
        version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    with _cache_lock:
        decoded = _decoded_file(place, version, source.rate, source.channels)
    return source._replace(seeks=True, read=decoded.read)
