"""The error that names a recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import override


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

    @override
    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.reason!r}, index={self.index!r}, name={self.name!r})"

    @override
    def __str__(self) -> str:
        position = None if self.index is None else f"recording {self.index}"
        where = f"{self.name} ({position})" if self.name and position else self.name or position
        return f"{where}: {self.reason}" if where else self.reason


@contextmanager
def naming(recording: object = None, index: int | None = None) -> Iterator[None]:
    """Add the recording's name and position to a `RecordingError` raised inside."""
    try:
        yield
    except RecordingError as error:
        error.name = error.name or getattr(recording, "name", None)
        error.index = error.index if index is None else index
        raise
