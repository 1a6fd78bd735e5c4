"""The rows of a table as recordings."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from skspeaker.audio._recording import Recording, RecordingError

_RECORDING_COLUMNS = ("path", "channel", "start", "end", "id")


def _present(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(cell.strip())
    is_nan = isinstance(cell, float | np.floating) and np.isnan(cell)
    return not (cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType"))


def from_row(row: dict[str, Any], as_recording: Callable[[Any], Recording]) -> Recording:
    meta = {name: cell for name, cell in row.items() if _present(cell)}
    fields = {name: meta.pop(name) for name in _RECORDING_COLUMNS if name in meta}
    recording = as_recording(fields.pop("path", None))
    try:
        return replace(recording, meta=recording.meta | meta, **fields)
    except ValueError as error:
        raise RecordingError(str(error), name=recording.name) from error


def column_names(table: Any) -> list[str]:
    """A DataFrame's column names, with those that describe a recording in lower case. Other `X` has none."""
    names = map(str, getattr(table, "columns", ()))
    return [name.strip().lower() if name.strip().lower() in _RECORDING_COLUMNS else name for name in names]


def table_rows(table: Any) -> list[dict[str, Any]]:
    names = column_names(table)
    if len(names) == 1:
        names = ["path"]
    if "path" not in names:
        raise ValueError(
            f'A DataFrame of recordings needs one column, or a column named "path"; this one has {names[:8]}.'
        )
    columns = [list(table[column]) for column in table.columns]
    return [dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True)]
