"""Recordings that are listed in a table."""

import os
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from skspeaker.audio import PART_ROLES, Recording, UnclearColumnsError, find_parts, part_of
from skspeaker.datasets._bunch import KEYWORD_COLUMNS, make_bunch
from skspeaker.datasets._tables._column import Column
from skspeaker.datasets._tables._lines import StrPath, line_error
from skspeaker.datasets._tables._roles import Columns, Roles
from skspeaker.datasets._tables._table import read_table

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
    sep, encoding
        As in :func:`read_trials`.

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
    wanted = Roles(_ALIASES, columns)
    table = read_table(path, wanted, sep, encoding)
    roles = table.by_role(wanted) if table.named else {}
    if "path" not in roles or "speaker" not in roles | wanted.chosen:
        first = next(iter(table.columns.values()))
        cells = [column.values[0][:40] for column in table.columns.values()][:12]
        problem = (
            f"found no header with both path and speaker in {list(table.columns) if table.named else cells}. "
            "Add one, or pass columns={'path': <its name>, 'speaker': <its name, or None>}."
        )
        raise line_error(path, first.lines[0], problem)
    folder = (Path(path).parent if root is None else Path(root)).absolute()
    files = roles["path"].filled().parse(lambda name: _locate(folder, name), np.object_).tolist()
    speakers = roles["speaker"].filled().categories() if "speaker" in roles else None
    # Under their roles' names, the speaker and the session are known not to be times.
    known = {column.name if role in PART_ROLES else role: column for role, column in roles.items() if role != "path"}
    parts = _part_columns(path, known | table.without(roles.values()), wanted, files)
    used = [column for role, column in (roles | parts).items() if role not in ("session", "sex", "duration")]
    facts = {name: _fact(column) for name, column in table.without(used).items()}
    facts |= {role: roles[role].categories(keywords=role == "sex") for role in ("session", "sex") if role in roles}
    ids = {"id": roles["id"].text()} if "id" in roles else {}
    cuts = {role: column.text() if role == "channel" else column.numbers() for role, column in parts.items()}

    recordings, first_use = [], dict[str, int]()
    for row, line in enumerate(roles["path"].lines.tolist()):
        name = (ids["id"].item(row) or None) if ids else None
        try:
            if name and first_use.setdefault(name, line) != line:
                raise ValueError(f"the id {name!r} is also on line {first_use[name]}. Give each row its own.")
            recordings.append(Recording(files[row], id=name, meta=_filled(facts, row), **part_of(**_filled(cuts, row))))
        except ValueError as error:
            raise line_error(path, line, error) from None
    for role in ("end" if role == "duration" else role for role in parts):
        facts[role] = np.array([getattr(each, role) for each in recordings], None if role == "channel" else float)
    return make_bunch(recordings, speakers, facts | ids)


def _part_columns(path: StrPath, columns: dict[str, Column], wanted: Roles, files: list[str]) -> dict[str, Column]:
    """The columns that choose a part of a file, by role."""
    cells = {name: [cell or None for cell in column.text().tolist()] for name, column in columns.items()}
    if cells.get("column_1", [None])[0] in ("0", "1"):  # pandas and R write row numbers under no name.
        del cells["column_1"]
    chosen = {role: name for role, name in wanted.chosen.items() if role in PART_ROLES}
    try:
        return {role: columns[name] for role, name in find_parts(cells, files, chosen).items()}
    except UnclearColumnsError as doubt:
        raise ValueError(
            f"{path}: {doubt.problem}. Say which columns are the start, end, duration or channel, as in "
            f"columns={{{doubt.role!r}: {doubt.column!r}}}; if none is, pass columns={{{doubt.waiver!r}: None}}."
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _filled(columns: Mapping[str, np.ndarray], row: int) -> dict[str, object]:
    """A row's cells that are neither empty nor NaN, by name."""
    return {name: cell for name, column in columns.items() if (cell := column.item(row)) != "" and cell == cell}


def _locate(folder: Path, name: str) -> str:
    """The path as written, unless only its spelling on another system exists."""
    written = str(folder / name)
    if name.isascii() and "\\" not in name:
        return written
    slashed = name.replace("\\", "/")
    forms = (slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed))
    return next(filter(os.path.exists, (written, *(str(folder / form) for form in forms))), written)


def _fact(column: Column) -> np.ndarray:
    if column.name in ("seconds", "duration"):
        with suppress(ValueError):  # Such as 00:01:30, which stays text.
            return column.numbers()
    return column.categories(keywords=True) if column.name in KEYWORD_COLUMNS else column.text()
