"""A light description of one recording, and the error that names one."""

import math
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any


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
    elif isinstance(channel, Integral | float) and channel >= 0 and float(channel).is_integer():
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
        object.__setattr__(self, "channel", channel_index(self.channel))
        object.__setattr__(self, "id", None if self.id is None else str(self.id))
        object.__setattr__(self, "meta", dict(self.meta or {}))

    @property
    def file(self) -> str | None:
        """The path as text, or None for audio held in memory."""
        return os.fsdecode(self.path) if isinstance(self.path, str | os.PathLike) else None

    @property
    def name(self) -> str | None:
        """What an error message calls this recording."""
        if self.file and self.id and self.id not in self.file:
            return f"{self.id} in {self.file}"
        return self.file or self.id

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
