"""Which column of a table plays which role."""

import re
from collections.abc import Mapping, Sequence

from skspeaker.datasets._cells import fold

# For each role, groups of space-separated column names; an earlier group wins over a later one.
type Aliases = Mapping[str, Sequence[str]]
type Columns = Sequence[str] | Mapping[str, str | None] | None


def column_name(cell: str) -> str:
    """The name of a column in lower case, with underscores for spaces."""
    return "_".join(fold(cell).split())


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def candidates(names: Sequence[str], role: str, aliases: Aliases, columns: Columns) -> list[str]:
    """The columns that may play a role: the user's choice, else those with the best usual name."""
    chosen = columns if isinstance(columns, Mapping) else {}
    if role in chosen:
        return [name for name in names if chosen[role] and name == column_name(chosen[role] or "")]
    taken = {column_name(name) for name in chosen.values() if name}
    keys = {name: _key(name) for name in names if name not in taken}
    groups = ([name for name in keys if keys[name] in group.split()] for group in aliases[role])
    return next(filter(None, groups), [])


def check_columns(columns: Columns, aliases: Aliases) -> None:
    """Refuse a ``columns`` option of the wrong shape."""
    if isinstance(columns, Mapping):
        valid = set(columns) <= set(aliases) and all(isinstance(n, str | None) for n in columns.values())
    else:
        listed = isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns)
        valid = columns is None or (listed and len(columns) > 0)
    if not valid:
        raise ValueError(
            f"columns must list every column's name, or be a dict from roles ({', '.join(aliases)}) "
            f"to names in the header; got {columns!r}."
        )
