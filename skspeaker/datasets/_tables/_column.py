"""One column of a table, and its conversions."""

import re
import warnings
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from skspeaker.datasets._tables._cells import Texts, fold, nfc, parse_number, text_array
from skspeaker.datasets._tables._lines import StrPath, line_error

_MAYBE_THOUSANDS = re.compile(r"[-+\u2212]?[1-9]\d{0,2},\d{3}")
_FEW = 4096


class Coder:
    """Numbers the texts of a column as they arrive.

    Some columns repeat a few texts, which are then stored and parsed once. Others
    have many, and a dict too large for the cache costs more than it saves, so those are kept as they come.
    """

    def __init__(self) -> None:
        self.seen: dict[str, int] = defaultdict(count().__next__)
        self.codes = array("i")
        self.rest: list[str] = []

    def add(self, cells: list[str]) -> None:
        if len(self.seen) < _FEW:
            self.codes.fromlist(list(map(self.seen.__getitem__, cells)))
        else:
            self.rest += map(str.strip, cells)

    def finish(self) -> tuple[list[str], NDArray[np.int32]]:
        values = [*map(str.strip, self.seen), *self.rest]
        return values, np.concatenate([self.codes, np.arange(len(self.seen), len(values))], dtype=np.int32)


@dataclass
class Column:
    """Row ``i`` holds ``values[codes[i]]`` and came from line ``lines[i]``.

    ``values`` is in order of first appearance, so the first bad value is on the first bad line.
    """

    path: StrPath
    name: str
    values: list[str]
    codes: NDArray[np.int32]
    lines: NDArray[np.int32]

    def error(self, value: str, problem: object) -> ValueError:
        """An error at the first line that holds this value."""
        row = np.argmax(self.codes == self.values.index(value))
        return line_error(self.path, self.lines[row], f"in column {self.name!r}, {problem}")

    def parse[T: np.generic](self, function: Callable[[str], object], dtype: type[T]) -> NDArray[T]:
        """Apply a function to each cell, adding file and line to its ValueError."""
        parsed = []
        for value in self.values:
            try:
                parsed.append(function(value))
            except ValueError as error:
                raise self.error(value, error) from None
        return np.array(parsed, dtype=dtype)[self.codes]

    def filled(self) -> Column:
        """This column, which must have no empty cell."""
        if not all(self.values):
            raise self.error("", "the cell is empty. Fill it in, or remove a row of totals or units.")
        return self

    def text(self) -> Texts:
        """The cells as they were written: 007 is not 7."""
        plain = all(map(str.isascii, self.values))
        texts = text_array(self.values if plain else list(map(nfc, self.values)))
        return texts if len(texts) == len(self.codes) else texts[self.codes]

    def categories(self, *, keywords: bool = False) -> Texts:
        """Text that groups rows, where "Monday" beside "monday" is probably a slip. Among keywords it is one."""
        values = list(map(nfc, self.values))
        counts = Counter[str]()
        for value, n in zip(values, np.bincount(self.codes).tolist(), strict=True):
            counts[value] += n
        usual: dict[str, str] = {}
        spellings = {value: usual.setdefault(fold(value), value) for value, _ in counts.most_common()}
        if keywords:
            values = [spellings[value] for value in values]
        elif odd := next((value for value in spellings if spellings[value] != value), None):
            problem = f"{odd!r} is kept apart from {spellings[odd]!r}. If they are one, spell them alike."
            warnings.warn(str(self.error(self.values[values.index(odd)], problem)), stacklevel=2)
        return text_array(values)[self.codes]

    def numbers(self) -> NDArray[np.float64]:
        """Floats, with NaN for empty cells only."""
        joined = "".join(self.values)
        if "_" not in joined:  # float() would take 1_000.
            with suppress(ValueError):
                if not np.isnan(numbers := np.array(self.values, dtype=float)).any():
                    return numbers[self.codes]
        numbers = self.parse(lambda text: parse_number(text) if text else np.nan, np.float64)
        commas = [value for value in self.values if "," in value]
        if commas and ("." in joined or all(map(_MAYBE_THOUSANDS.fullmatch, commas))):
            problem = f"the comma in {commas[0]!r} may mark decimals or thousands. Write numbers like 1234.5."
            raise self.error(commas[0], problem)
        return numbers
