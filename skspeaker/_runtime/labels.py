"""Labels: the words that mark target and non-target trials, and numbers for labels of any kind."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray

_YES = "1, +1, 1.0, target, tgt, tar, true, yes, same, genuine, client, t, y"
_NO = "0, -1, 0.0, -1.0, nontarget, non-target, non_target, non target, non, imp, impostor, imposter, "
_NO += "false, no, different, f, n"
IS_TARGET = dict.fromkeys(_YES.split(", "), True) | dict.fromkeys(_NO.split(", "), False)


def mixes_negatives(labels: Iterable[str]) -> bool:
    """Whether both 0 and -1 occur. Beside -1, a 0 may mean either class, or "unknown"."""
    return {"0", "-1"} <= {label.removesuffix(".0") for label in labels}


def numbered[T](labels: Iterable[T]) -> tuple[list[T], NDArray[np.intp]]:
    """The distinct labels in order of appearance, and each label's number.

    Unlike `np.unique` it does not sort, which is slow for text and fails on None among names.
    """
    numbers: dict[T, int] = defaultdict(count().__next__)
    inverse = np.fromiter(map(numbers.__getitem__, labels), np.intp)
    return list(numbers), inverse
