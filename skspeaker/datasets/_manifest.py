"""Recordings that are listed in a table."""

import os
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Bunch

from skspeaker.audio import Recording
from skspeaker.audio._parts import PART_ROLES, UnclearColumnsError, find_parts, part_of
from skspeaker.datasets._bunch import make_bunch
from skspeaker.datasets._column import KEYWORD_COLUMNS, Column
from skspeaker.datasets._header import Columns
from skspeaker.datasets._lines import StrPath, line_error
from skspeaker.datasets._table import Table, read_table

_ALIASES: dict[str, list[str]] = {
    "path": ["path", "filepath audiopath audiofilepath wavpath", "file filename audio audiofile wav wavfile"],
    "speaker": ["speaker", "speakerid spk spkid speakername clientid", "label"],
    "id": ["id", "utt uttid utteranceid segmentid"],
    "session": ["session", "sessionid"],
    "sex": ["sex", "gender"],
} | {role: [] for role in PART_ROLES}  # Their usual names are known to find_parts.


def load_manifest(
    path: StrPath,
    *,
    root: StrPath | None = None,
    columns: Columns = None,
    sep: str | None = None,
    encoding: str = "utf-8-sig",
) -> Bunch:
    """List the recordings of a table with the columns ``path`` and ``speaker``, without decoding them.

    ``id`` names a recording; ``start`` with ``end`` or ``duration`` (in seconds) and ``channel`` (counted from 0,
    A and B, or L and R) choose a part of the file. Every other column, such as ``session`` or ``sex``, is a fact.
    If such a column seems to hold times or channels, the error asks for ``columns``.

    Parameters
    ----------
    path : path
        The table, as CSV, TSV, JSON lines or the like. A name that ends in ``.gz`` is unpacked.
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
    chosen = columns if isinstance(columns, Mapping) else {}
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
    parts = _part_columns(table, roles, chosen, files.tolist())
    not_facts = {role: column for role, column in (roles | parts).items() if role not in ("session", "sex", "duration")}
    facts = {name: _fact(column) for name, column in table.others(not_facts).items()}
    facts |= {role: roles[role].categories() for role in ("session", "sex") if role in roles}
    ids = {"id": roles["id"].text()} if "id" in roles else {}
    cuts = {role: column.text() if role == "channel" else column.numbers() for role, column in parts.items()}

    recordings, first_use = [], dict[str, int]()
    rows = zip(
        roles["path"].lines.tolist(), files, *(_rows(each, len(files)) for each in (facts, ids, cuts)), strict=True
    )
    for line, file, meta, name, cut in rows:
        if name and first_use.setdefault(name["id"], line) != line:
            problem = f"the id {name['id']!r} is also on line {first_use[name['id']]}. Give each row its own."
            raise line_error(path, line, problem)
        try:
            recordings.append(Recording(file, meta=meta, **name, **part_of(**cut)))
        except ValueError as error:
            raise line_error(path, line, error) from None
    for role in dict.fromkeys("end" if role == "duration" else role for role in parts):
        facts[role] = np.array([getattr(each, role) for each in recordings], None if role == "channel" else float)
    return make_bunch(recordings, speakers, facts | ids)


def _part_columns(
    table: Table, roles: dict[str, Column], chosen: Mapping[str, str | None], files: list[str]
) -> dict[str, Column]:
    """The columns that choose a part of a file, by role."""
    # Under their roles' names, the speaker and the session are known not to be times.
    known = {role: column for role, column in roles.items() if role in ("speaker", "session", "sex")}
    known |= table.others({role: column for role, column in roles.items() if role not in PART_ROLES})
    cells = {name: [cell or None for cell in column.text().tolist()] for name, column in known.items()}
    if cells.get("column_1", [None])[0] in ("0", "1"):  # pandas and R write row numbers under no name.
        del cells["column_1"]
    named = {role: roles[role].name if role in roles else None for role in PART_ROLES if role in chosen}
    try:
        return {role: known[name] for role, name in find_parts(cells, files, named).items()}
    except UnclearColumnsError as doubt:
        raise ValueError(
            f"{table.path}: {doubt.problem}. Say which columns are the start, end, duration or channel, as in "
            f"columns={{{doubt.role!r}: {doubt.column!r}}}; if none is, pass columns={{{doubt.waiver!r}: None}}."
        ) from None
    except ValueError as error:
        raise ValueError(f"{table.path}: {error}") from None


def _rows(columns: dict[str, NDArray[Any]], n: int) -> list[dict[str, Any]]:
    """The cells of each row that are neither empty nor NaN, by name."""
    lists = {name: column.tolist() for name, column in columns.items()}
    return [
        {name: cell for name, cells in lists.items() if (cell := cells[i]) != "" and cell == cell} for i in range(n)
    ]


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
