"""A file as named columns."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from skspeaker.datasets._tables._cells import column_name, is_number
from skspeaker.datasets._tables._column import Coder, Column
from skspeaker.datasets._tables._header import MAX_COLUMNS, SEPARATORS, IsValue, find_header, usual_width
from skspeaker.datasets._tables._lines import StrPath, read_blocks
from skspeaker.datasets._tables._roles import Roles
from skspeaker.datasets._tables._rows import Batch, csv_rows, json_rows

_SAMPLE_LINES = 200  # The header and the separator are looked for in these first lines.
_JSON = re.compile(r'// |[\s\[]*(\{\s*"|[{\[]\s*$)')
_REMARK = re.compile(r" *(#+( .*)?|(```\w*|sep=.)\s*)")


@dataclass
class Table:
    """Columns by name. Without a header or given names they are column_1, column_2 and so on."""

    path: StrPath
    columns: dict[str, Column]
    named: bool

    def by_role(self, roles: Roles) -> dict[str, Column]:
        """The columns that play a role."""
        found = {}
        for role in roles.aliases:
            match roles.candidates(self.columns, role):
                case [name]:
                    found[role] = self.columns[name]
                case [name, other, *_]:
                    problem = f"columns {name!r} and {other!r} could both be the {role}"
                    raise ValueError(f"{self.path}: {problem}. Choose with columns={{{role!r}: {name!r}}}.")
                case [] if roles.chosen.get(role):
                    raise ValueError(f"{self.path} has no column {roles.chosen[role]!r}, only {list(self.columns)}.")
        return found

    def without(self, columns: Iterable[Column]) -> dict[str, Column]:
        """The other columns, by name."""
        used = {column.name for column in columns}
        return {name: column for name, column in self.columns.items() if name not in used}


def read_table(path: StrPath, roles: Roles, sep: str | None, encoding: str, is_value: IsValue = is_number) -> Table:
    """Read separated values, with or without a header, or JSON lines."""
    if sep is not None and sep not in tuple(SEPARATORS):
        raise ValueError(f"sep must be one of {tuple(SEPARATORS)} or None; got {sep!r}.")
    lines = _lines(path, encoding)
    start, first = next(((n, line) for n, line in enumerate(lines) if line.strip()), (0, ""))
    if _JSON.match(first):
        keys = list(dict.fromkeys(key for _, row in json_rows(path, _lines(path, encoding)) for key in row))
        objects = json_rows(path, _lines(path, encoding))
        return _encode(path, (([row.get(key, "") for key in keys], [line]) for line, row in objects), keys)
    sample = [first, *islice(lines, _SAMPLE_LINES - 1)]
    skip, sep, header = find_header(path, sample, start, sep, roles, is_value)
    names = roles.listed or header or [""] * usual_width(sample, sep)
    form = (start + skip, sep, len(names), header)
    try:
        return _encode(path, csv_rows(path, chain(sample[skip:], lines), *form, quote='"'), names)
    except ValueError as error:
        if sep != "\t" or not isinstance(error.__cause__, csv.Error):
            raise
        # Between tabs a quote may be just a character, in a column of free text.
        table = _encode(path, csv_rows(path, islice(_lines(path, encoding), form[0], None), *form, quote=None), names)
        needed = table.by_role(roles) if table.named else table.columns
        if any(value.startswith('"') for column in needed.values() for value in column.values):
            raise
        return table


def _lines(path: StrPath, encoding: str) -> Iterator[str]:
    """A remark becomes an empty line, which keeps the numbering. Most blocks have none, which is quick to see."""
    return chain.from_iterable(
        ["" if _REMARK.fullmatch(line) else line for line in block]
        if any(map("".join(block).__contains__, "#`="))
        else block
        for block in read_blocks(path, encoding)
    )


def _encode(path: StrPath, batches: Iterable[Batch], names: list[str]) -> Table:
    if len(names) > MAX_COLUMNS:
        raise ValueError(f"{path} has more than the limit of {MAX_COLUMNS} columns. Put each row on its own line.")
    coders = [Coder() for _ in names]
    lines = array("i")
    for cells, numbers in batches:
        lines.fromlist(numbers)
        for i, coder in enumerate(coders):
            coder.add(cells[i :: len(names)])
    if not lines:
        raise ValueError(f"{path} has no rows. Check that it was saved whole.")
    columns: dict[str, Column] = {}
    finished = [coder.finish() for coder in coders]
    filled = [i for i, (values, _) in enumerate(finished) if any(values)] or [0]
    for i, (name, (values, codes)) in enumerate(zip(map(column_name, names), finished, strict=True)):
        if name in columns:
            raise ValueError(f"{path} has two columns named {name!r}. Rename one.")
        if name or any(values) or (not any(names) and filled[0] < i < filled[-1]):  # Without names, places count.
            name = name or f"column_{i + 1}"
            columns[name] = Column(path, name, values, codes, np.asarray(lines))
    return Table(path, columns, named=any(names))
