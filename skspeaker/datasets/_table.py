"""Tables as people and spreadsheets save them."""

import csv
import json
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from skspeaker.datasets._cells import is_label, is_number
from skspeaker.datasets._column import Coder, Column
from skspeaker.datasets._header import Aliases, Columns, candidates, check_columns, column_name
from skspeaker.datasets._lines import StrPath, line_error, read_blocks

MAX_COLUMNS = 1000
_SEPARATORS = "\t;,| "  # A space stands for any run of spaces and tabs.
_SAMPLE_LINES = 200  # The header and the separator are looked for in these first lines.
_BATCH_CELLS = 20_000  # Small enough for the cells to be still in the cache when they are coded.
_JSON = re.compile(r'// |[\s\[]*(\{\s*"|[{\[]\s*$)')
_REMARK = re.compile(r" *(#+( .*)?|(```\w*|sep=.)\s*)")


@dataclass
class Table:
    """Columns by name. Without a header or given names they are column_1, column_2 and so on."""

    path: StrPath
    columns: dict[str, Column]
    named: bool
    plain_quotes: bool = False

    def roles(self, aliases: Aliases, columns: Columns) -> dict[str, Column]:
        """The columns that play a role, by role."""
        chosen = columns if isinstance(columns, Mapping) else {}
        found = {}
        for role in aliases:
            names = candidates(list(self.columns), role, aliases, columns)
            if len(names) > 1:
                raise ValueError(
                    f"{self.path}: columns {names[0]!r} and {names[1]!r} could both be the {role}. "
                    f"Choose with columns={{{role!r}: {names[0]!r}}}."
                )
            if names:
                found[role] = self.columns[names[0]]
            elif chosen.get(role):
                raise ValueError(f"{self.path} has no column {chosen[role]!r}, only {list(self.columns)}.")
        for column in found.values() if self.plain_quotes else ():
            if quoted := next((value for value in column.values if value.startswith('"')), None):
                raise column.error(quoted, "a quote is not closed, here or in another cell. Close or remove it.")
        return found

    def others(self, roles: Mapping[str, Column]) -> dict[str, Column]:
        """The columns that play none of these roles, by name."""
        used = {column.name for column in roles.values()}
        return {name: column for name, column in self.columns.items() if name not in used}


def read_table(path: StrPath, aliases: Aliases, *, columns: Columns, sep: str | None, encoding: str) -> Table:
    """Read a table. Its header is the first line that names the first two roles of ``aliases``."""
    check_columns(columns, aliases)
    if sep is not None and sep not in tuple(_SEPARATORS):
        raise ValueError(f"sep must be one of {tuple(_SEPARATORS)} or None; got {sep!r}.")

    def lines(skip: int = 0) -> Iterator[str]:
        return islice(chain.from_iterable(map(_without_remarks, read_blocks(path, encoding))), skip, None)

    start = next((n for n, line in enumerate(lines()) if line.strip()), 0)
    sample = list(islice(lines(start), _SAMPLE_LINES)) or [""]
    if _JSON.match(sample[0]):
        keys = list(dict.fromkeys(key for _, row in _json_rows(path, lines()) for key in row))
        _check_width(path, len(keys))
        rows = (([row.get(key, "") for key in keys], [line]) for line, row in _json_rows(path, lines()))
        return Table(path, _encode(path, rows, list(map(column_name, keys))), named=True)

    chosen = columns if isinstance(columns, Mapping) else {}
    needed = [role for i, role in enumerate(list(aliases)[:2]) if i == 0 or chosen.get(role, role)]

    def is_header(cells: list[str]) -> bool:
        names = [column_name(cell) for cell in cells]
        return all(candidates(names, role, aliases, columns) for role in needed)

    skip, sep, header = _find_header(path, sample, start, sep, is_header)
    given = None if columns is None or isinstance(columns, Mapping) else list(columns)
    names = [column_name(name) for name in given or header]
    width = len(names) or _usual_width(sample, sep)
    _check_width(path, width)

    def read(plain_quotes: bool) -> Table:
        rows = _batches(path, lines(start + skip), start + skip, sep, width, header, plain_quotes)
        return Table(path, _encode(path, rows, names or [""] * width), bool(names), plain_quotes)

    try:
        return read(plain_quotes=False)
    except ValueError as error:
        if sep != "\t" or not isinstance(error.__cause__, csv.Error):
            raise
    return read(plain_quotes=True)  # Between tabs, as in Common Voice, a quote may be just a character.


def _check_width(path: StrPath, width: int) -> None:
    if width > MAX_COLUMNS:
        raise ValueError(f"{path} has more than the limit of {MAX_COLUMNS} columns. Put each row on its own line.")


def _json_rows(path: StrPath, lines: Iterable[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number and its object, with the values as text."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                items = json.loads(line).items()
            except (ValueError, AttributeError, RecursionError) as error:
                raise line_error(path, number, f"not a JSON object ({error}). Write one on each line.") from None
            yield number, {key: "" if value is None else str(value) for key, value in items}


def _without_remarks(lines: list[str]) -> list[str]:
    """A remark becomes an empty line, which keeps the numbering."""
    if not any(map("".join(lines).__contains__, "#`=")):  # The usual case, at a tenth of the cost.
        return lines
    return ["" if _REMARK.fullmatch(line) else line for line in lines]


def _reader(lines: Iterable[str], sep: str, **dialect: Any) -> Any:
    if sep == " ":
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip() for line in lines)
    else:
        lines = (line + "\n" for line in lines)  # A quoted cell keeps its line breaks.
    return csv.reader(lines, delimiter=sep, skipinitialspace=True, **dialect)


def _trim(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _cells(line: str, sep: str) -> list[str]:
    return _trim(next(_reader([line], sep)))


def _usual_width(sample: list[str], sep: str) -> int:
    widths = Counter(len(cells) for line in sample if (cells := _cells(line, sep)))
    return max(widths, key=widths.__getitem__, default=1)


def _find_header(
    path: StrPath, sample: list[str], start: int, sep: str | None, is_header: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]]:
    """The number of lines down to the header, the separator, and the header (empty if there is none)."""
    for n, line in enumerate(sample):
        for separator in sep or _SEPARATORS:
            header = _cells(line, separator)
            if len(header) > MAX_COLUMNS or not is_header(header):
                continue
            if _is_row(header, [_cells(text, separator) for text in sample]):
                continue
            above = [_cells(text, separator) for text in sample[:n]]
            if separator == " " and _usual_width([*sample[n + 1 :], line], " ") != len(header):
                continue  # The words of a title.
            for number, cells in enumerate(above, start + 1):
                if len(cells) == len(header) and sum(map(bool, cells)) >= min(3, len(header)):
                    problem = f"this looks like a row, above the header on line {start + n + 1}. Move or remove it."
                    raise line_error(path, number, problem)
            return n + 1, separator, header
    return 0, sep or _guess_separator(sample), []


def _is_row(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a line such as "utt1 utt2 target" is a trial whose names only look like a header's."""

    def shape(row: list[str]) -> list[str]:
        return ["" if is_label(cell) or is_number(cell) else re.sub(r"\d+", "0", cell) for cell in row]

    values = [cell for cell in cells if is_number(cell) or is_label(cell)]
    if len(values) == len(cells) - 2 and not {"target", "same"}.issuperset(map(str.lower, values)):
        return True
    return any(row != cells and shape(row) == shape(cells) for row in rows)


def _guess_separator(sample: list[str]) -> str:
    words = [cells for line in sample if (cells := _cells(line, " "))]
    # "a b 1,5" and "a b<tab>target" have three cells; "Ann Lee,call 1.wav" has two.
    spaced = [len(row) > 2 and any(is_label(w) or is_number(w) for w in (row[0], row[-1])) for row in words]
    for sep in _SEPARATORS[:-1]:
        if sep == "\t" and len({len(_cells(line, sep)) for line in sample} - {0}) > 1:
            continue  # Tabs and spaces typed at will.
        width = _usual_width(sample, sep)
        if width > 2 or (width == 2 and 2 * sum(spaced) < len(words)):
            return sep
    return " "


def _batches(
    path: StrPath, lines: Iterable[str], done: int, sep: str, width: int, header: list[str], plain_quotes: bool
) -> Iterator[tuple[list[str], list[int]]]:
    """Batches of rows, as their cells end to end and their line numbers."""
    reader = _reader(lines, sep, strict=sep == "\t", quotechar=None if plain_quotes else '"')
    cells: list[str] = []
    numbers: list[int] = []
    heading, last = header[0] if header else None, 0
    try:
        for row in reader:
            first, last = last + 1, reader.line_num
            if last > first and _swallows_rows(row, sep, width):
                raise csv.Error("it runs on into the rows below")
            if len(row) != width or row[0] == heading or not row[0].strip():
                filled = _trim(row)
                if not filled or filled == header:  # Files that were joined repeat the header.
                    continue
                if len(row) < width or len(filled) > width:
                    problem = (
                        f"found {len(filled)} columns and expected {width}, separated by {sep!r}. "
                        "Complete or remove the line, quote a value that holds the separator, or pass sep=."
                    )
                    raise line_error(path, done + first, problem)
                row = row[:width]
            cells += row
            numbers.append(done + first)
            if len(cells) >= _BATCH_CELLS:
                yield cells, numbers
                cells, numbers = [], []
    except csv.Error as error:
        line = done + (first if last == reader.line_num else last + 1)
        raise line_error(path, line, f"a quote is not closed ({error}). Close or remove it.") from error
    yield cells, numbers


def _swallows_rows(row: list[str], sep: str, width: int) -> bool:
    """Whether a row of several lines is whole rows behind a stray quote, and not a note with line breaks."""
    return sep == " " or sum(line.count(sep) >= width - 1 for line in sep.join(row).split("\n")) > 1


def _encode(path: StrPath, batches: Iterable[tuple[list[str], list[int]]], names: list[str]) -> dict[str, Column]:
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
    for i, (name, (values, codes)) in enumerate(zip(names, finished, strict=True)):
        if name in columns:
            raise ValueError(f"{path} has two columns named {name!r}. Rename one.")
        if name or any(values) or (not any(names) and filled[0] < i < filled[-1]):  # Without names, places count.
            name = name or f"column_{i + 1}"
            columns[name] = Column(path, name, values, codes, np.asarray(lines))
    return columns
