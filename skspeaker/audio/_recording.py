"""A light description of one recording, and the error that names one."""

import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

MAX_UPLOAD_BYTES = 2**31


class RecordingError(ValueError):
    """A recording that cannot be used.

    Attributes
    ----------
    reason : str
        The cause and the remedy.
    index : int or None
        The recording's position in ``X``.
    name : str or None
        Its path or id.

    Examples
    --------
    >>> print(RecordingError("no speech found.", index=17, name="calls/17.wav"))
    calls/17.wav (recording 17): no speech found.
    """

    def __init__(self, reason: str, index: int | None = None, name: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.index = index
        self.name = name

    def __str__(self) -> str:
        position = None if self.index is None else f"recording {self.index}"
        where = f"{self.name} ({position})" if self.name and position else self.name or position
        return f"{where}: {self.reason}" if where else self.reason


@contextmanager
def naming(recording: Any = None, index: int | None = None) -> Iterator[None]:
    """Add the recording's name and position to a `RecordingError` raised inside."""
    try:
        yield
    except RecordingError as error:
        error.name = error.name or getattr(recording, "name", None)
        error.index = error.index if index is None else index
        raise


def _read_upload(file: Any) -> bytes:
    """An open file's content. It is read at once, because several steps and threads will want it."""
    if hasattr(file, "encoding") or getattr(file, "closed", False):
        raise RecordingError('the file is closed or open as text. Pass open(path, "rb") or the path.')
    position = file.tell() if hasattr(file, "seekable") and file.seekable() else None
    chunks, size = [], 0
    if position is not None:
        file.seek(0, os.SEEK_END)
        size = file.tell() if file.tell() > MAX_UPLOAD_BYTES else 0
        file.seek(0)
    while size <= MAX_UPLOAD_BYTES and (chunk := file.read(2**20)):
        chunks.append(chunk)
        size += len(chunk)
    if position is not None:
        file.seek(position)
    if size > MAX_UPLOAD_BYTES:
        raise RecordingError("the open file is larger than the limit of 2 GiB. Pass its path instead.")
    return b"".join(chunks)


def _place(source: Any) -> Any:
    """Reduce the ways to give audio to three: a path, bytes and `(samples, rate)`."""
    if isinstance(source, str | os.PathLike | bytes):
        return source
    if isinstance(source, bytearray | memoryview):
        return bytes(source)
    if hasattr(source, "read"):
        return _read_upload(source)
    if isinstance(source, Mapping) and "array" in source and "sampling_rate" in source:
        return source["array"], source["sampling_rate"]
    if isinstance(source, tuple | list) and len(source) == 2:
        return tuple(source)
    raise RecordingError(
        f"a {type(source).__name__} like this is not a recording. Give a path, bytes, an open file, "
        '(samples, rate) or {"array": samples, "sampling_rate": rate}.'
    )


def channel_index(channel: Any) -> int | None:
    """Turn 0, 1, "0", "A" or "b" into a channel number that counts from 0."""
    if channel is None:
        return None
    if isinstance(channel, str):
        text = channel.strip().lower()
        if text in ("a", "b"):
            return "ab".index(text)
        if text.isdecimal():
            return int(text)
    elif isinstance(channel, Integral | float) and float(channel) >= 0 and float(channel).is_integer():
        return int(channel)
    raise ValueError(f'channel must be a number that counts from 0, "A" or "B"; got {channel!r}.')


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """A recording, or a part of one. Nothing is decoded until it is needed.

    Parameters
    ----------
    path : path, bytes, open binary file or (samples, rate)
        Where the audio is.
    channel : int, "A" or "B", optional
        The channel to use, counted from 0. By default channels are averaged.
    start, end : float, optional
        The part to use, in seconds.
    id : str, optional
        The name by which trial lists refer to it.
    meta : dict, optional
        Facts such as ``session``, ``sex`` and ``handset``.

    Examples
    --------
    >>> Recording("call.sph", channel="B", start=10, end=40)
    Recording('call.sph', channel=1, start=10, end=40)
    """

    path: Any
    _: KW_ONLY
    channel: Any = None
    start: float | None = None
    end: float | None = None
    id: str | None = None
    meta: Any = None

    def __post_init__(self) -> None:
        for name, seconds in (("start", self.start), ("end", self.end)):
            if seconds is not None and not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
                raise ValueError(f"{name} must be a time in seconds, 0 or more; got {seconds!r}.")
        if self.end is not None and self.end <= (self.start or 0):
            raise ValueError(f"end ({self.end} s) must come after start ({self.start or 0} s).")
        if not isinstance(self.meta, Mapping | None):
            raise ValueError(f'meta must be a dict such as {{"session": "monday"}}; got {self.meta!r}.')
        object.__setattr__(self, "path", _place(self.path))
        object.__setattr__(self, "channel", channel_index(self.channel))
        object.__setattr__(self, "id", None if self.id is None else str(self.id))
        object.__setattr__(self, "meta", dict(self.meta or {}))

    @property
    def file(self) -> str | None:
        """The path as text, or None for audio held in memory."""
        return os.fsdecode(self.path) if isinstance(self.path, str | os.PathLike) else None

    @property
    def origin(self) -> str | int | None:
        """What the parts and sides of one source share. A whole recording in memory shares nothing."""
        if self.file or (self.start, self.end, self.channel) == (None, None, None):
            return self.file and os.path.normpath(self.file)
        return (
            hash(self.path)
            if isinstance(self.path, bytes)
            else id(self.path[0] if isinstance(self.path, tuple) else self.path)
        )

    @property
    def name(self) -> str | None:
        """What an error message calls this recording."""
        if self.file and self.id and self.id not in self.file:
            return f"{self.id} in {self.file}"
        return self.file or self.id

    def _alter(self, blocks: Iterator[Any], rate: int) -> Iterator[Any]:
        """The decoded samples as this recording gives them. Degraded copies override it."""
        return blocks

    def _key(self) -> tuple[Any, ...]:
        return (self.file or id(self.path), self.channel, self.start, self.end, self.id)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._key() == other._key() and self.meta == other.meta

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        options = {name: getattr(self, name) for name in ("channel", "start", "end", "id")}
        options["meta"] = self.meta or None
        given = [f"{name}={value!r}" for name, value in options.items() if value is not None]
        return f"Recording({', '.join([repr(self.file) if self.file else '<in memory>', *given])})"
