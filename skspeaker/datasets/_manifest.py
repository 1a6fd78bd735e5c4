"""Recordings that are listed in a table."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skspeaker.audio import Recording
from skspeaker.datasets._bunch import make_bunch
from skspeaker.datasets._cells import parse_channel
from skspeaker.datasets._column import KEYWORD_COLUMNS, Column
from skspeaker.datasets._header import Columns
from skspeaker.datasets._lines import StrPath, line_error
from skspeaker.datasets._table import read_table

_ALIASES = {
    "path": ["path", "filepath audiopath audiofilepath wavpath", "file filename audio audiofile wav wavfile"],
    "speaker": ["speaker", "speakerid spk spkid speakername clientid", "label"],
    "id": ["id", "utt uttid utteranceid segmentid"],
    "start": ["start", "starts startsec startseconds starttime begin onset offset"],
    "end": ["end", "ends endsec endseconds endtime stop"],
    "channel": ["side", "channel"],
    "session": ["session", "sessionid"],
    "sex": ["sex", "gender"],
}
_NOT_META = ("path", "speaker", "id", "start", "end", "channel")
_OTHER_UNITS = re.compile(r"(start|begin|end|stop)[\W_]*(ms|msec|samples?|frames?)\W*")


def load_manifest(
    path: StrPath,
    *,
    root: StrPath | None = None,
    columns: Columns = None,
    sep: str | None = None,
    encoding: str = "utf-8-sig",
) -> Bunch:
    """List the recordings of a table with the columns ``path`` and ``speaker``, without decoding them.

    ``id`` names a recording; ``start`` and ``end`` (in seconds) and ``channel`` (counted from 0, or A
    and B) choose a part of the file. Every other column, such as ``session`` or ``sex``, is a fact.

    Parameters
    ----------
    path : path
        The table, as CSV, TSV or the like. A name that ends in ``.gz`` is unpacked.
    root : path, optional
        The folder that relative paths start from; by default the manifest's own.
    columns : dict or list of str, optional
        The header's name for a role, such as ``{"speaker": "who"}``, or None if no column plays it.
        For a file without a header, every column's name in order.
    sep : {"\\t", ";", ",", "|", " "}, optional
        The separator; by default it is found from the header.
    encoding : str, default="utf-8-sig"
        The text encoding.

    Returns
    -------
    Bunch
        ``data`` holds a :class:`~skspeaker.Recording` for each row, ``target`` the speakers (None with
        ``columns={"speaker": None}``), and ``meta`` the other columns. Times and channels are numbers;
        everything else stays text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "calls.csv")
    ...     _ = path.write_text("path,speaker,channel,sex\\ncall.sph,007,A,m\\ncall.sph,008,B,f\\n")
    ...     calls = load_manifest(path)
    >>> calls.target.tolist(), calls.data[1].channel, calls.data[1].meta
    (['007', '008'], 1, {'sex': 'f'})
    """
    table = read_table(path, _ALIASES, columns=columns, sep=sep, encoding=encoding)
    chosen = columns if isinstance(columns, dict) else {}
    roles = table.roles(_ALIASES, columns) if table.named else {}
    if "path" not in roles or ("speaker" not in roles and "speaker" not in chosen):
        first = next(iter(table.columns.values()))
        cells = [column.values[0][:40] for column in table.columns.values()][:12]
        problem = (
            f"found no header with both path and speaker in {list(table.columns) if table.named else cells}. "
            "Add one, or pass columns={'path': <its name>, 'speaker': <its name, or None>}."
        )
        raise line_error(path, first.lines[0], problem)
    folder = (Path(path).parent if root is None else Path(root)).absolute()
    files = roles["path"].filled().parse(lambda name: _locate(folder, name))
    speakers = roles["speaker"].filled().categories() if "speaker" in roles else None
    others = table.others({role: roles[role] for role in _NOT_META if role in roles})
    facts = {name: _fact(column) for name, column in others.items()}
    facts |= {role: roles[role].categories() for role in ("session", "sex") if role in roles}
    parts = _parts(roles, others)

    recordings, first_use = [], dict[str, int]()
    rows = zip(roles["path"].lines.tolist(), files, _rows(facts), _rows(parts), strict=False)
    for line, file, meta, part in rows:
        if "id" in part and first_use.setdefault(part["id"], line) != line:
            problem = f"the id {part['id']!r} is also on line {first_use[part['id']]}. Give each row its own."
            raise line_error(path, line, problem)
        try:
            recordings.append(Recording(file, meta=meta, **part))
        except ValueError as error:
            raise line_error(path, line, error) from None
    return make_bunch(recordings, speakers, facts | parts)


def _rows(columns: dict[str, NDArray[Any]]) -> Iterator[dict[str, Any]]:
    """The filled cells of each row, by name; empty dicts without end if there are no columns."""
    for cells in zip(*(column.tolist() for column in columns.values()), strict=True) if columns else repeat(()):
        named = zip(columns, cells, strict=True)
        yield {name: cell for name, cell in named if cell not in ("", None) and cell == cell}  # Not NaN.


def _locate(folder: Path, name: str) -> str:
    """The path as written, unless only its spelling on another system exists."""
    written = str(folder / name)
    if name.isascii() and "\\" not in name:
        return written
    slashed = name.replace("\\", "/")
    forms = (slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed))
    return next(filter(os.path.exists, (written, *(str(folder / form) for form in forms))), written)


def _fact(column: Column) -> NDArray[Any]:
    if column.name in ("seconds", "duration"):
        with suppress(ValueError):  # Such as 00:01:30, which stays text.
            return column.numbers()
    return column.categories() if column.name in KEYWORD_COLUMNS else column.text()


def _parts(roles: dict[str, Column], others: dict[str, Column]) -> dict[str, NDArray[Any]]:
    """The columns that are arguments of Recording."""
    parts: dict[str, NDArray[Any]] = {role: roles[role].numbers() for role in ("start", "end") if role in roles}
    for name, column in others.items():
        if not parts and _OTHER_UNITS.fullmatch(name):
            raise ValueError(f"{column.path}: column {name!r} is not in seconds. Add start and end in seconds.")
    if "end" in parts:
        parts["end"][parts["end"] == -1] = np.nan  # Kaldi's way to say "to the end of the file".
    elif "start" in parts and "duration" in others:
        parts["end"] = np.nan_to_num(parts["start"]) + others["duration"].numbers()
    if "channel" in roles:
        parts["channel"] = np.array(roles["channel"].parse(parse_channel).tolist())
    if "id" in roles:
        parts["id"] = roles["id"].text()
    return parts
