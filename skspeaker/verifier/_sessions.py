"""Which recordings were made at one sitting."""

from collections.abc import Hashable
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skspeaker.verifier._items import Names, Positions
from skspeaker.verifier._rows import describe, group_rows


def has_several_sessions(X: Any, y: Names) -> NDArray[np.bool_]:
    """Which speakers, in sorted order, can give target trials."""
    return np.bincount(np.unique(y, return_inverse=True)[1], session_numbers(X, y)) > 0


def session_numbers(X: Any, y: Names) -> Positions:
    """Number each speaker's sessions from 0, in the order of their first recordings.

    A session is `meta["session"]`; else the folder, when the speaker's files lie in several; else the
    file, so that its segments are one session.
    """
    rows = describe(X)
    numbers = np.empty(len(y), np.intp)
    for group in group_rows(y)[1]:
        folders = [PurePath(rows[i].file).parent if rows[i].file else None for i in group]
        several = len(set(folders) - {None}) > 1
        seen: dict[Hashable, int] = {}
        for i, folder in zip(group, folders, strict=True):
            given = (rows[i].meta or {}).get("session")
            key = str(given) if given not in (None, "") else folder if several and folder else (rows[i].origin or i,)
            numbers[i] = seen.setdefault(key, len(seen))
    return numbers
