"""Which part of its file each row of a table means. Manifests and DataFrames both ask here.

Names are only the first clue, for no list of them is complete. A table is refused when its cells show that a
column which was not understood may hold times or channels.
"""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from skspeaker.audio._recording import channel_index

# A table's cells by column, with None for an empty one.
type Cells = Mapping[str, Sequence[Any]]

_OF = "(seg|segment|utt|utterance|turn|clip|audio|speech|time|t)?"
_NAMES = {
    "start": f"{_OF}(start|begin|beg|onset|offset)(time|timestamp)?",
    "end": f"{_OF}(end|stop|finish)(time|timestamp)?",
    "duration": f"{_OF}(duration|dur)",
    "channel": "side|(channel|chan|ch)(index|idx)?",
}
PART_ROLES = tuple(_NAMES)
_SECONDS = "((in)?(s|secs?|seconds?))?"
_OTHER_UNITS = "(in)?(ms|msecs?|millis|milliseconds?|us|ns|mins?|minutes?|samples?|frames?)"
_ROW_NUMBER = re.compile(r"|id|index|level0|unnamed\d+")
_LABEL = re.compile(r"(speaker|spk|client|session)(id)?|label|target|sex|gender")
_SIDE = re.compile(r"[ablr]|left|right|(ch[a-z]*[\W_]*)?\d+(\.0)?", re.IGNORECASE)
_TIME = re.compile(r"(\d+ days )?\d*[:.,]?\d[\d:.,]*(e[-+]?\d+)? ?m?s?")
_DATE = re.compile(r"\d+([-/.])\d+\1\d+")
_LEFT_RIGHT = {"l": 0, "left": 0, "r": 1, "right": 1}


class UnclearColumnsError(ValueError):
    """The columns leave a doubt about a role. `column` may play it, and choosing None for `waiver` ends the doubt."""

    def __init__(self, problem: str, role: str, column: str, waiver: str | None = None) -> None:
        super().__init__(problem, role, column)
        self.problem, self.role, self.column, self.waiver = problem, role, column, waiver or role


def find_parts(cells: Cells, files: Sequence[str | None], chosen: Mapping[str, str | None]) -> dict[str, str]:
    """The column for each of `PART_ROLES` that has one. `chosen` holds the user's word, with None for "none"."""
    found = {role: name for role, name in chosen.items() if name}
    for role in [role for role in PART_ROLES if role not in chosen]:
        if role == "duration" and ("start" not in found or "end" in found):
            continue  # It is a plain fact, such as the length of the file.
        if name := _column_for(role, {name: cells[name] for name in cells if name not in found.values()}):
            found[role] = name
    unread = {name: cells[name] for name in cells if name not in found.values()}
    _check_units([*unread], found, chosen)
    unread = {name: column for name, column in unread.items() if not _ROW_NUMBER.fullmatch(_key(name))}
    _check_both_ends(cells, unread, found, chosen)
    if chosen.get("start", "") is not None:
        open_roles = [role for role in ("start", "channel") if role not in found and role not in chosen]
        _check_shared_files(files, [cells[name] for name in found.values()], unread, open_roles)
    return found


def part_of(start: Any = None, end: Any = None, duration: Any = None, channel: Any = None) -> dict[str, Any]:
    """One row's cells as arguments of `Recording`, without those that are empty."""
    start, end, duration = (t.total_seconds() if hasattr(t, "total_seconds") else t for t in (start, end, duration))
    if end is None and duration is not None:
        if not (isinstance(duration, Real) and 0 < float(duration) < math.inf):
            raise ValueError(f"duration must be a time in seconds, more than 0; got {duration!r}.")
        end = start + duration if isinstance(start, Real) else duration
    if isinstance(channel, str):
        channel = _LEFT_RIGHT.get(channel.strip().lower(), channel.removesuffix(".0"))
    # An end of -1 is Kaldi's way to say "to the end of the file".
    part = {"start": start, "end": None if end == -1 else end, "channel": channel_index(channel)}
    return {name: value for name, value in part.items() if value is not None}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _texts(column: Sequence[Any]) -> list[str]:
    return [str(cell).strip() for cell in column if cell is not None]


def _column_for(role: str, cells: Cells) -> str | None:
    names = [name for name in cells if re.fullmatch(f"({_NAMES[role]}){_SECONDS}", _key(name))]
    if role == "channel":  # In many tables this is the kind of line or microphone, and not a side of the file.
        names = [name for name in names if _key(name) == "side" or any(map(_SIDE.fullmatch, _texts(cells[name])))]
    else:  # A call's start_time may be its date.
        names = [name for name in names if not any(map(_DATE.match, _texts(cells[name][:100])))]
    names = [name for name in names if _key(name) == ("side" if role == "channel" else role)] or names
    if len(names) > 1:
        raise UnclearColumnsError(f"columns {names[0]!r} and {names[1]!r} could both be the {role}", role, names[0])
    return names[0] if names else None


def _check_units(unread: list[str], found: dict[str, str], chosen: Mapping[str, str | None]) -> None:
    for role in ("start", "end"):
        settled = role in found or role in chosen or (role == "end" and "duration" in found)
        for name in [*found.values()] if settled else unread:
            if re.fullmatch(_NAMES[role] + _OTHER_UNITS, _key(name)):
                raise ValueError(f"column {name!r} is not in seconds. Add start and end in seconds.")


def _check_both_ends(cells: Cells, unread: Cells, found: dict[str, str], chosen: Mapping[str, str | None]) -> None:
    given = [role for role in ("start", "end", "duration") if role in found or role in chosen]
    if given not in (["start"], ["end"]) or given[0] not in found or not _texts(cells[found[given[0]]]):
        return
    (role,) = given
    for name, column in unread.items():
        texts = _texts(column)
        if _LABEL.fullmatch(_key(name)) or 2 * sum(bool(_TIME.fullmatch(text)) for text in texts) <= len(texts):
            continue
        if role == "start" or all(map(_may_precede, column, cells[found["end"]], strict=True)):
            other = "end" if role == "start" else "start"
            problem = f"column {found[role]!r} has no {other} beside it, and the numbers in {name!r} were not read"
            raise UnclearColumnsError(problem, other, name)


def _may_precede(start: Any, end: Any) -> bool:
    try:
        return not 0 <= float(str(end).replace(",", ".")) <= float(str(start).replace(",", "."))
    except ValueError:
        return True


def _check_shared_files(
    files: Sequence[str | None], parts: list[Sequence[Any]], unread: Cells, open_roles: list[str]
) -> None:
    """Rows that are alike in every column, as after resampling, are the same recording twice and no riddle."""
    first: dict[tuple[str, ...], int] = {}
    for row, file in enumerate(files):
        if file is None or (twin := first.setdefault((file, *(str(part[row]) for part in parts)), row)) == row:
            continue
        if differ := [name for name, column in unread.items() if str(column[row]) != str(column[twin])]:
            differ.sort(key=lambda name: bool(_LABEL.fullmatch(_key(name))))
            timed = _TIME.fullmatch(str(unread[differ[0]][row]))
            role = (open_roles or ["start"])[0 if timed else -1]
            problem = f"rows that differ in {differ[:6]} name {file}, and no time or channel tells them apart"
            raise UnclearColumnsError(problem, role, differ[0], waiver="start")
