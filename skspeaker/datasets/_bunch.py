"""What every loader returns."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from skspeaker.audio import Recording
from skspeaker.datasets._tables._cells import text_array

KEYWORD_COLUMNS = ("sex", "gender", "handset")  # Their values are words, and never ids.


def make_bunch(
    recordings: Sequence[Recording], speakers: ArrayLike | None, meta: Mapping[str, np.ndarray] | None = None
) -> Bunch:
    """Gather recordings. By default ``meta`` is made of their own, with "" where one lacks a fact."""
    if meta is None:
        names = dict.fromkeys(name for recording in recordings for name in recording.meta)
        meta = {name: text_array([each.meta.get(name, "") for each in recordings]) for name in names}
    data = np.fromiter(recordings, dtype=object, count=len(recordings))
    return Bunch(data=data, target=None if speakers is None else np.asarray(speakers), meta=meta)
