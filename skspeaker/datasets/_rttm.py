"""RTTM, NIST's format for who speaks when."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Literal, overload
from urllib.parse import quote, unquote

from skspeaker._runtime.atomic import replacing
from skspeaker.audio import Turns
from skspeaker.datasets._tables._cells import nfc, parse_number
from skspeaker.datasets._tables._lines import StrPath, line_error, open_text, read_blocks

type _Row = tuple[float, float, str | None, float]

_NONE = "<NA>"
_FORM = "SPEAKER <recording> 1 <start> <duration> <NA> <NA> <speaker> <NA> <NA>"
# Remarks, and the format's other types of line, which say nothing of turns.
_PASSED_OVER = re.compile(
    r";;.*|#.*|```\w*|SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P"
)
# What would split a field, or read back as something else.
_UNSAFE = re.compile(r"[\s\x00-\x1f\ufeff]|%(?=[0-9a-fA-F]{2})|^<(?=[Nn][Aa]>$)")


@overload
def read_rttm(path: StrPath, *, recording: str | None = ..., encoding: str = ...) -> Turns: ...
@overload
def read_rttm(path: StrPath, *, as_dict: Literal[True], encoding: str = ...) -> dict[str, Turns]: ...
def read_rttm(
    path: StrPath, *, recording: str | None = None, as_dict: bool = False, encoding: str = "utf-8-sig"
) -> Turns | dict[str, Turns]:
    """Read the speakers' turns in an RTTM file.

    Parameters
    ----------
    path : path
        The file. A name that ends in ``.gz`` is unpacked.
    recording : str, optional
        The recording to read, if the file describes several.
    as_dict : bool, default=False
        Give every recording's turns, by its name.
    encoding : str, default="utf-8-sig"
        The text encoding.

    Returns
    -------
    Turns, or dict of Turns
        In the file's order, with all channels together. Speakers are text, or None for ``<NA>``; ``score`` is the
        confidence field. A file without lines has no turns.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "call.rttm")
    ...     _ = path.write_text("SPEAKER call 1 0.5 2 <NA> <NA> ann <NA> <NA>")
    ...     read_rttm(path)[0]
    Turn(start=0.5, end=2.5, speaker='ann', score=nan)
    """
    rows: dict[str, list[_Row]] = {}
    for number, line in enumerate(chain.from_iterable(read_blocks(path, encoding)), 1):
        if (fields := line.split()) and not _PASSED_OVER.fullmatch(fields[0].upper()):
            try:
                row = _parse(fields)
            except ValueError as error:
                raise line_error(path, number, f"{error} A line is {_FORM}.") from None
            rows.setdefault(nfc(unquote(fields[1])), []).append(row)
    if recording is not None:
        if (name := nfc(str(recording))) not in rows:
            raise ValueError(f"{path} has no turns of {recording!r}. Its recordings begin with {list(rows)[:5]}.")
        rows = {name: rows[name]}
    found = {name: Turns(*zip(*turns, strict=True)) for name, turns in rows.items()}
    if not as_dict and len(found) > 1:
        raise ValueError(
            f"{path} describes {len(found)} recordings. Pass as_dict=True for all, or recording={next(iter(found))!r}."
        )
    return found if as_dict else next(iter(found.values()), Turns([], [], []))


def _parse(fields: list[str]) -> _Row:
    if fields[0].upper() != "SPEAKER":
        raise ValueError(f"{fields[0][:40]!r} is not a type of line in RTTM.")
    if not 8 <= len(fields) <= 10:  # Older files lack the last two.
        raise ValueError(f"found {len(fields)} fields. Names may hold no spaces: write %20 or _.")
    start, duration = parse_number(fields[3]), parse_number(fields[4])
    if not (start >= 0 and duration >= 0 and math.isfinite(start + duration)):
        raise ValueError(f"the start and the duration must be 0 or more seconds; got {start} and {duration}.")
    speaker, score = (None if field.upper() == _NONE else field for field in [*fields, _NONE][7:9])
    end = max(start, round(start + duration, 9))  # So that 0.1 + 0.2 does not overlap a turn that starts at 0.3.
    return start, end, speaker and nfc(unquote(speaker)), parse_number(score) if score else math.nan


def write_rttm(path: StrPath, turns: Turns | Mapping[str, Turns], *, recording: str | None = None) -> None:
    """Write turns as RTTM, to the microsecond. The file is replaced in one step.

    The format allows no spaces in names, so they are written as ``%20``, which :func:`read_rttm` undoes. The speaker
    None is ``<NA>``, and scores go to the confidence field.

    Parameters
    ----------
    path : path
        Where to write. A name that ends in ``.gz`` is compressed.
    turns : Turns, or dict of Turns
        One recording's, or several by name. A recording without turns gets no line.
    recording : str, optional
        The name of the one recording; by default that of the file, without its suffix.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "call.rttm")
    ...     write_rttm(path, Turns([0.5], [2.5], ["ann"]))
    ...     print(path.read_text(), end="")
    SPEAKER call 1 0.500000 2.000000 <NA> <NA> ann <NA> <NA>
    """
    if isinstance(turns, Turns):
        turns = {Path(Path(path).name.removesuffix(".gz")).stem if recording is None else recording: turns}
    elif not isinstance(turns, Mapping) or not all(isinstance(each, Turns) for each in turns.values()):
        raise ValueError(f"Pass the path, and then Turns or a dict of Turns; got {type(turns).__name__}.")
    elif recording is not None:
        raise ValueError("The keys of a dict of Turns name its recordings. Leave recording= out.")
    with replacing(path) as draft, open_text(draft) as file:
        for name, field in _fields(list(turns), "recording").items():
            file.writelines(_lines(field, turns[name]))


def _lines(recording: str, turns: Turns) -> Iterator[str]:
    speakers = _fields(turns.speaker.tolist(), "speaker")
    for start, end, speaker, score in turns:
        times = f"{start:.6f} {round(end, 6) - round(start, 6):.6f}"
        confidence = _NONE if math.isnan(score) else score
        yield f"SPEAKER {recording} 1 {times} <NA> <NA> {speakers[speaker]} {confidence} <NA>\n"


def _fields[T](names: list[T], what: str) -> dict[T, str]:
    """How each name is written."""
    fields = {
        name: _NONE if name is None else _UNSAFE.sub(lambda unsafe: quote(unsafe[0]), nfc(str(name)))
        for name in dict.fromkeys(names)
    }
    if "" in fields.values() or len(set(fields.values())) < len(fields):
        raise ValueError(f"Each {what} needs a name of its own as text, and not an empty one; got {list(fields)[:10]}.")
    return fields
