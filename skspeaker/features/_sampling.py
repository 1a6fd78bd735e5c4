"""An even sample of a corpus's frames."""

from typing import Any

import numpy as np

from skspeaker.features._frames import Frames


def sample_frames(X: Any, limit: int) -> Any:
    """At most `limit` evenly spaced frames of `Frames`, or rows of a table, as one array."""
    lengths = X.n_frames if isinstance(X, Frames) else np.array([len(X)])
    ends = np.cumsum(lengths)
    size = min(limit, int(ends[-1]))
    chosen = np.split(np.arange(size) * int(ends[-1]) // size, -((-ends[:-1] * size) // ends[-1]))
    recordings = X if isinstance(X, Frames) else [X]
    return np.concatenate([recordings[i][rows - (ends[i] - lengths[i])] for i, rows in enumerate(chosen) if len(rows)])
