"""Who speaks when in one recording."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple, overload, override

import numpy as np
from numpy.typing import ArrayLike, NDArray

_SHOWN = 10


class Turn(NamedTuple):
    """One row of `Turns`."""

    start: float
    end: float
    speaker: str | int | None
    score: float


class Turns:
    """Stretches of one recording, each with its speaker. They keep their order, and may overlap.

    ``len`` counts the turns, and a loop gives each as a named tuple ``(start, end, speaker, score)``.
    A mask, a slice or an array of positions selects some of them.

    Parameters
    ----------
    start, end : array-like of shape (n_turns,)
        Seconds from the beginning of the file.
    speaker : array-like of shape (n_turns,)
        Names, integers, or None for someone unknown.
    score : array-like of shape (n_turns,), optional
        How well each turn matches its speaker.

    Attributes
    ----------
    start, end, speaker, score : ndarray of shape (n_turns,)
        ``score`` is NaN for a turn that has none.

    Examples
    --------
    >>> turns = Turns([0, 2.5, 7], [2.5, 6, 9], ["ann", None, "ann"])
    >>> turns
    <Turns: 3 turns, 8.00 s>
    start   end  speaker
     0.00  2.50      ann
     2.50  6.00     None
     7.00  9.00      ann
    >>> [(turn.start, turn.end) for turn in turns[turns.speaker == "ann"]]
    [(0.0, 2.5), (7.0, 9.0)]
    """

    def __init__(self, start: ArrayLike, end: ArrayLike, speaker: Any, score: ArrayLike | None = None) -> None:
        self.start, self.end = _numbers("start", start), _numbers("end", end)
        self.score = np.full(self.start.shape, np.nan) if score is None else _numbers("score", score)
        speakers = np.asarray(speaker, dtype=object)
        shapes = [column.shape for column in (self.start, self.end, speakers, self.score)]
        if self.start.ndim != 1 or len(set(shapes)) > 1:
            raise ValueError(f"start, end, speaker and score must be lists of one length; got the shapes {shapes}.")
        if len(bad := np.flatnonzero(~((self.start >= 0) & (self.start <= self.end) & np.isfinite(self.end)))):
            raise ValueError(
                f"Turn {bad[0]} runs from {self.start[bad[0]]} to {self.end[bad[0]]} s. "
                "Give times of 0 or more, and each turn's end, not its duration."
            )
        self.speaker = _speakers(speakers.tolist())

    def __len__(self) -> int:
        return len(self.start)

    def __iter__(self) -> Iterator[Turn]:
        return map(Turn, *(column.tolist() for column in self._columns()), strict=True)

    @overload
    def __getitem__(self, rows: int | np.integer) -> Turn: ...
    @overload
    def __getitem__(self, rows: slice | list[int] | np.ndarray) -> Turns: ...
    def __getitem__(self, rows: Any) -> Turn | Turns:
        if isinstance(rows, Integral):
            return Turn(*(column.item(int(rows)) for column in self._columns()))
        return Turns(*(column[rows] for column in self._columns()))

    @override
    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Turns)
            and self.speaker.tolist() == other.speaker.tolist()
            and np.array_equal([self.start, self.end, self.score], [other.start, other.end, other.score], True)
        )

    @override
    def __repr__(self) -> str:
        title = f"<Turns: {len(self):,} turn{'s' * (len(self) != 1)}, {(self.end - self.start).sum():.2f} s>"
        rows = [(f"{t.start:.2f}", f"{t.end:.2f}", str(t.speaker), f"{t.score:.2f}") for t in self[:_SHOWN]]
        columns = list(zip(Turn._fields, *rows, strict=True))[: 3 if np.isnan(self.score).all() else 4]
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in columns]
        lines = list(map("  ".join, zip(*padded, strict=True))) if rows else []
        return "\n".join([title, *lines, *["..."] * (len(self) > _SHOWN)])

    def _columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.start, self.end, self.speaker, self.score


def _numbers(name: str, values: Any) -> NDArray[np.float64]:
    array = np.asarray(values)
    if array.dtype.kind not in "fiuO":  # A timedelta would become its count of some other unit.
        raise ValueError(f"{name} must hold plain numbers; got {array.dtype}. Times are in seconds.")
    return array.astype(float)


def _speakers(values: list[Any]) -> np.ndarray:
    """Text or integers, if all are; else objects, so that beside a name 1 does not become "1"."""
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    for i, value in enumerate(values):
        if not isinstance(value, str | int | None):
            raise ValueError(f"speaker[{i}] is {value!r}. Use a name, an integer, or None for someone unknown.")
    return np.array(values, dtype=None if len(set(map(type, values))) == 1 else object)
