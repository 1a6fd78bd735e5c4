"""The header and the separator, found from a file's first lines."""

import re
from collections import Counter
from collections.abc import Callable

from skspeaker.datasets._tables._cells import column_name
from skspeaker.datasets._tables._lines import StrPath, line_error
from skspeaker.datasets._tables._roles import Roles
from skspeaker.datasets._tables._rows import split

MAX_COLUMNS = 1000
SEPARATORS = "\t;,| "  # A space stands for any run of spaces and tabs.

type IsValue = Callable[[str], bool]  # Whether a cell is a number or a keyword, and so no name.


def usual_width(sample: list[str], sep: str) -> int:
    """The commonest number of cells in a line."""
    widths = Counter(len(cells) for line in sample if (cells := split(line, sep)))
    return max(widths, key=widths.__getitem__, default=1)


def find_header(
    path: StrPath, sample: list[str], start: int, sep: str | None, roles: Roles, is_value: IsValue
) -> tuple[int, str, list[str]]:
    """The number of lines down to the header, the separator, and the header (empty if there is none)."""
    for n, line in enumerate(sample):
        for separator in sep or SEPARATORS:
            header = split(line, separator)
            if len(header) > MAX_COLUMNS or not roles.is_header(header):
                continue
            rows = [split(text, separator) for text in sample]
            is_title = separator == " " and usual_width([*sample[n + 1 :], line], " ") != len(header)
            if is_title or _is_row(header, rows, roles, is_value):
                continue
            for number, cells in enumerate(rows[:n], start + 1):
                if len(cells) == len(header) and sum(map(bool, cells)) >= min(3, len(header)):
                    problem = f"this looks like a row, above the header on line {start + n + 1}. Move or remove it."
                    raise line_error(path, number, problem)
            return n + 1, separator, header
    return 0, sep or _guess_separator(sample, is_value), []


def _is_row(cells: list[str], rows: list[list[str]], roles: Roles, is_value: IsValue) -> bool:
    """Whether a line such as "file1 file2 yes" is a row whose names only look like a header's."""

    def shape(row: list[str]) -> list[str]:
        return ["" if is_value(cell) else re.sub(r"\d+", "0", cell) for cell in row]

    values = [column_name(cell) for cell in cells if is_value(cell)]
    usual = " ".join(group for groups in roles.aliases.values() for group in groups).split()
    if len(values) == len(cells) - 2 and not set(values) <= set(usual):
        return True
    return any(row != cells and shape(row) == shape(cells) for row in rows)


def _guess_separator(sample: list[str], is_value: IsValue) -> str:
    words = [cells for line in sample if (cells := split(line, " "))]
    # "a b 1,5" and "a b<tab>yes" have three cells; "Ann Lee,file 1" has two.
    spaced = [len(row) > 2 and (is_value(row[0]) or is_value(row[-1])) for row in words]
    for sep in SEPARATORS[:-1]:
        if sep == "\t" and len({len(split(line, sep)) for line in sample} - {0}) > 1:
            continue  # Tabs and spaces typed at will.
        width = usual_width(sample, sep)
        if width > 2 or (width == 2 and 2 * sum(spaced) < len(words)):
            return sep
    return " "
