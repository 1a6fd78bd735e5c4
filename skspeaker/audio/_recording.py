"""A light description of one recording."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

from skspeaker.audio._blocks import Samples
from skspeaker.audio._forms import unpack
from skspeaker.audio._limits import END_TOLERANCE_SECONDS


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
    path : path, bytes, open binary file, (samples, rate), dict or cut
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
        given, channel = unpack(self.path), channel_index(self.channel)
        fields: dict[str, object] = {
            "path": given.place,
            "channel": channel,
            "meta": {**(given.meta or {}), **(self.meta or {})},
        }
        fields["id"] = next((str(id) for id in (self.id, given.id) if id is not None), None)
        if given.channel is not None:
            if channel:
                raise ValueError(f"channel {channel} was asked for, but the cut has one. Channels count from 0.")
            fields["channel"] = given.channel
        if given.span:  # times count from the start of a cut
            first, last = given.span
            start, end = first + (self.start or 0), last if self.end is None else first + self.end
            if start >= last or end > last + END_TOLERANCE_SECONDS:
                raise ValueError(f"start or end lies past the end of the cut, which lasts {last - first:g} s.")
            fields |= {"start": start, "end": min(end, last)}
        vars(self).update(fields)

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

    def _alter(self, blocks: Iterator[Samples], rate: int) -> Iterator[Samples]:
        """The decoded samples as this recording gives them. Degraded copies override it."""
        return blocks

    def _key(self) -> tuple[object, ...]:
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
