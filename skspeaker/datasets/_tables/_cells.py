"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

type Texts = NDArray[np.str_ | np.object_]

_NUMBER = re.compile(r"[-+\u2212]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
_FORMULA = re.compile(r"'*\s*[-=+@]")


def nfc(text: str) -> str:
    """One spelling for accents, which macOS stores as separate characters."""
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """A keyword without its letter case, letter width and final period."""
    return unicodedata.normalize("NFKC", text).casefold().strip().removesuffix(".")


def column_name(cell: str) -> str:
    """The name of a column in lower case, with underscores for spaces."""
    return "_".join(fold(cell).split())


def escape(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula, and before what looks escaped."""
    return "'" + text if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    """The inverse of `escape`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


def text_array(values: Sequence[str]) -> Texts:
    """An array of str; of objects when padding every row to the longest would waste memory."""
    width = max(map(len, values), default=0)
    return np.array(values, dtype=f"U{width or 1}" if width <= 128 else object)


def is_number(text: str) -> bool:
    """Whether this is a number, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(text) is not None


def parse_number(text: str) -> float:
    """A float that is not NaN."""
    if not is_number(text):
        raise ValueError(f"{text!r} is not a number. Write it like -1234.5, with no unit or thousands mark.")
    return float(text.replace(",", ".").replace("\u2212", "-"))
