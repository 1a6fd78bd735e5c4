"""An even sample of a corpus's frames."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skspeaker.features._frames import Frames
from skspeaker.features._long import Features, Stored, stretches


def sample_frames(X: Any, limit: int) -> Any:
    """At most `limit` evenly spaced frames of `Frames`, or rows of a table, as one array."""
    lengths = X.n_frames if isinstance(X, Frames) else np.array([len(X)])
    ends = np.cumsum(lengths)
    size = min(limit, int(ends[-1]))
    chosen = np.split(np.arange(size) * int(ends[-1]) // size, -((-ends[:-1] * size) // ends[-1]))
    recordings = [track.features for track in X._tracks] if isinstance(X, Frames) else [X]
    return np.concatenate(
        [
            part
            for i, rows in enumerate(chosen)
            if len(rows)
            for part in _rows(recordings[i], rows - (ends[i] - lengths[i]))
        ]
    )


def _rows(features: Stored, rows: NDArray[np.intp]) -> Iterator[Features]:
    for stretch in stretches(features):
        yield stretch[rows[(rows >= 0) & (rows < len(stretch))]]
        rows = rows - len(stretch)
