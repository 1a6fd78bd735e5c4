"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skspeaker._labels import IS_TARGET
from skspeaker.audio._recording import channel_index

_NUMBER = re.compile(r"[-+\u2212]?((\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf(inity)?)", re.IGNORECASE)
_FORMULA = re.compile(r"'*\s*[-=+@]")


def nfc(text: str) -> str:
    """One spelling for accents, which macOS stores as separate characters."""
    return unicodedata.normalize("NFC", text)


def fold(text: str) -> str:
    """A keyword without its letter case, letter width and final period."""
    return unicodedata.normalize("NFKC", text).casefold().strip().removesuffix(".")


def escape(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula, and before what looks escaped."""
    return "'" + text if _FORMULA.match(text) else text


def unescape(text: str) -> str:
    """The inverse of `escape`."""
    return text.removeprefix("'") if _FORMULA.match(text) else text


def text_array(values: Sequence[str]) -> NDArray[Any]:
    """An array of str; of objects when padding every row to the longest would waste memory."""
    width = max(map(len, values), default=0)
    return np.array(values, dtype=f"U{width or 1}" if width <= 128 else object)


def is_label(text: str) -> bool:
    """Whether this is surely a label: a single letter may be a name or a sex."""
    return fold(text) in IS_TARGET and (len(text) > 1 or text.isdecimal())


def parse_label(text: str) -> bool:
    """True for a target trial."""
    if (label := IS_TARGET.get(fold(text))) is None:
        raise ValueError(f"{text!r} is not a label. Write target or nontarget, 1 or 0, or true or false.")
    return label


def is_number(text: str) -> bool:
    """Whether this is a number, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(text) is not None


def parse_number(text: str) -> float:
    """A float that is not NaN."""
    if not is_number(text):
        raise ValueError(f"{text!r} is not a number. Write it like -1234.5, with no unit or thousands mark.")
    return float(text.replace(",", ".").replace("\u2212", "-"))


def parse_channel(text: str) -> int | None:
    """A channel that counts from 0, or None for an empty cell."""
    channel = channel_index(text.removesuffix(".0") if text else None)
    if channel is not None and channel >= 2**16:  # No audio format counts further.
        raise ValueError(f"{text!r} is too large for a channel. Count channels from 0.")
    return channel
