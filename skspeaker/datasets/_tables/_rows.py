"""Lines as rows of cells."""

import csv
import json
from collections.abc import Iterable, Iterator

from skspeaker.datasets._tables._lines import StrPath, line_error

type Batch = tuple[list[str], list[int]]  # Some rows' cells end to end, and their line numbers.

_BATCH_CELLS = 20_000  # Small enough for the cells to be still in the cache when they are coded.


def split(line: str, sep: str) -> list[str]:
    """One line's cells, without the empty ones at its end."""
    return _trim(next(csv.reader(_prepare([line], sep), delimiter=sep, skipinitialspace=True)))


def _prepare(lines: Iterable[str], sep: str) -> Iterator[str]:
    if sep == " ":
        return (line.replace("\t", " ").replace("\xa0", " ").strip() for line in lines)
    return (line + "\n" for line in lines)  # A quoted cell keeps its line breaks.


def _trim(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def csv_rows(
    path: StrPath, lines: Iterable[str], done: int, sep: str, width: int, header: list[str], quote: str | None
) -> Iterator[Batch]:
    """The rows that follow line `done`. A stray quote's error has a `csv.Error` as its cause."""
    reader = csv.reader(_prepare(lines, sep), delimiter=sep, skipinitialspace=True, strict=sep == "\t", quotechar=quote)
    cells: list[str] = []
    numbers: list[int] = []
    heading, last = header[0] if header else None, 0
    try:
        for row in reader:
            first, last = last + 1, reader.line_num
            # A row of several lines is a note with line breaks, unless those lines are rows themselves.
            if last > first and (
                sep == " " or sum(line.count(sep) >= width - 1 for line in sep.join(row).split("\n")) > 1
            ):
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


def json_rows(path: StrPath, lines: Iterable[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number and its object, with the values as text."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                items = json.loads(line).items()
            except (ValueError, AttributeError, RecursionError) as error:
                raise line_error(path, number, f"not a JSON object ({error}). Write one on each line.") from None
            yield number, {key: "" if value is None else str(value) for key, value in items}
