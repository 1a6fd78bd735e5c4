"""The rows of a pandas or polars DataFrame as recordings."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skspeaker.audio._errors import RecordingError
from skspeaker.audio._parts import UnclearColumnsError, find_parts, part_of
from skspeaker.audio._recording import Recording


class Row(NamedTuple):
    """A row's audio, its cells by the role that they play in choosing a part, and its other filled cells."""

    source: Any
    part: dict[str, Any]
    meta: dict[str, Any]


def column_names(table: Any) -> list[str]:
    """A DataFrame's column names, with "path" and "id" in lower case. Other `X` has none."""
    names = map(str, getattr(table, "columns", ()))
    return [name.strip().lower() if name.strip().lower() in ("path", "id") else name for name in names]


def table_rows(table: Any) -> list[Row]:
    """Sort each row's cells. A doubt about the columns is raised here, and a bad cell by `from_row`."""
    names = column_names(table)
    if len(names) == 1:
        names = ["path"]
    if "path" not in names:
        raise ValueError(
            f'A DataFrame of recordings needs one column, or a column named "path"; this one has {names[:8]}.'
        )
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"The DataFrame has two columns named {twice[0]!r}. Rename one.")
    cells = {name: list(map(_or_none, table[column])) for name, column in zip(names, table.columns, strict=True)}
    sources = cells.pop("path")
    files = [os.fsdecode(source) if isinstance(source, str | os.PathLike) else None for source in sources]
    try:
        roles = find_parts(cells, files, {})
    except UnclearColumnsError as doubt:
        raise ValueError(
            f"In the DataFrame, {doubt.problem}. Rename the columns that choose a part of a file to start, end, "
            f"duration (in seconds) or channel, as in X.rename(columns={{{doubt.column!r}: {doubt.role!r}}}). "
            "If none does, drop the columns named here, or put Recording objects in the path column and no times "
            "beside it."
        ) from None
    parts = {role: cells[name] if role == "duration" else cells.pop(name) for role, name in roles.items()}
    return [Row(source, _filled(parts, row), _filled(cells, row)) for row, source in enumerate(sources)]


def from_row(row: Row, as_recording: Callable[[Any], Recording]) -> Recording:
    """The recording that a row describes."""
    recording, meta = as_recording(row.source), dict(row.meta)
    name = meta.pop("id", recording.id)
    try:
        return replace(recording, id=name, meta=recording.meta | meta, **part_of(**row.part))
    except ValueError as error:
        raise RecordingError(str(error), name=recording.name) from error


def _or_none(cell: Any) -> Any:
    blank = isinstance(cell, str) and not cell.strip()
    is_nan = isinstance(cell, float | np.floating) and np.isnan(cell)
    return None if blank or is_nan or type(cell).__name__ in ("NAType", "NaTType") else cell


def _filled(cells: dict[str, list[Any]], row: int) -> dict[str, Any]:
    return {name: column[row] for name, column in cells.items() if column[row] is not None}
