"""The order of columns in a trial list or score file that has no header."""

import re
from collections.abc import Callable

from skspeaker.datasets._tables._cells import is_number
from skspeaker.datasets._tables._column import Column
from skspeaker.datasets._tables._table import Table
from skspeaker.datasets._trials import is_label

_ORDERS = """
enroll test | enroll test side | enroll sex test | enroll sex test side
enroll test target | target enroll test | enroll test side target | enroll sex test target | enroll sex test side target
enroll test score | score enroll test | enroll test side score | enroll sex test score
enroll test score target | enroll test target score | target enroll test score | score target enroll test
"""  # Bare pairs, keys, scores, and scores with their key.
LAYOUTS = [order.split() for order in re.split(r"[|\n]", _ORDERS.strip())]
_SAMPLE_ROWS = 500
_INTEGER = re.compile(r"[-+]?\d+")


def is_value(text: str) -> bool:
    """Whether this is a score or a label."""
    return is_number(text) or is_label(text)


def _share(column: Column, test: Callable[[str], bool]) -> float:
    rows = column.codes[:: 1 + len(column.codes) // _SAMPLE_ROWS]
    return sum(test(column.values[code]) for code in rows) / len(rows)


def find_layout(table: Table, *, scored: bool) -> list[str]:
    """Name the columns, or raise if the whole file leaves a choice.

    A layout is a candidate when most rows fit it, so that a bad cell is then reported by its line.
    """
    columns = list(table.columns.values())
    tests: dict[str, Callable[[str], bool]] = {
        "target": lambda text: is_label(text) and not (scored and "." in text),
        "score": is_number,
        "sex": lambda text: text.lower() in ("f", "m", "female", "male"),
        "side": lambda text: text.lower() in ("a", "b"),
    }

    def may_be(role: str, column: Column) -> bool:
        if role == "score":  # Labels and ids are numbers too.
            if scored and all(map(tests["target"], column.values)):
                return False
            if not scored and (_share(column, is_label) >= 0.5 or all(map(_INTEGER.fullmatch, column.values))):
                return False
        return role not in tests or _share(column, tests[role]) >= 0.5

    def has_names(layout: list[str]) -> bool:
        sides = [columns[layout.index(side)] for side in ("enroll", "test")]
        return all(_share(column, lambda text: text.isdecimal() or not is_value(text)) > 0.5 for column in sides)

    def scores_like_ids(layout: list[str]) -> bool:
        return "score" in layout and all(map(str.isdecimal, columns[layout.index("score")].values))

    def fits_every_row(layout: list[str]) -> bool:
        typed = [(tests[role], c.values) for role, c in zip(layout, columns, strict=False) if role in tests]
        return all(all(map(test, values)) for test, values in typed) and not scores_like_ids(layout)

    def has_flags(layout: list[str]) -> bool:
        """NIST's keys and WeSpeaker's normalised scores go on after a label in words, with Y and N or numbers."""
        rest = [
            _share(column, lambda text: text.upper() in "YN" or is_number(text)) for column in columns[len(layout) :]
        ]
        return "target" in layout and _share(columns[layout.index("target")], is_number) < 0.5 <= min(rest, default=1)

    fitting = [each for each in LAYOUTS if len(each) <= len(columns) and all(map(may_be, each, columns, strict=False))]
    fitting = [each for each in fitting if len(each) == len(columns) or has_flags(each)]
    found = [each for each in fitting if len(each) == max(map(len, fitting))]
    for prefer in (has_names, lambda layout: "side" not in layout, fits_every_row):
        if len(found) > 1:
            found = list(filter(prefer, found)) or found
    if len(found) == 1:
        layout = found[0]
        lacks_a_side = len(layout) == 2 and not has_names(layout)
        if not lacks_a_side and not (scores_like_ids(layout) and layout.index("score") != 2):
            return layout + [column.name for column in columns[len(layout) :]]
    first = [column.values[0][:40] for column in columns[:8]]
    cause = f"could be {' or '.join(map(str, found))}" if len(found) > 1 else "fit no known layout for sure"
    example = ["enroll", "test", "score" if scored else "target"]
    raise ValueError(
        f"{table.path}, line {columns[0].lines[0]}: the columns of {first} and the rows below {cause}. "
        f"Correct them, or give their order, such as columns={example}. "
        "If this line is a header, pass columns={'enroll': <its name>, 'test': <its name>}."
    )
