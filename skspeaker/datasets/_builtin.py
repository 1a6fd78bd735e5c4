"""The real speech that comes with the package."""

from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from skspeaker.datasets._bunch import make_bunch
from skspeaker.datasets._manifest import load_manifest


def load_voices(part: str = "all") -> Bunch:
    """About an hour of read English from 276 people, at 16 kHz. It is inside the package, so it needs no network.

    The speech is LibriSpeech's (Panayotov, Chen, Povey and Khudanpur, 2015; CC BY 4.0), cut to at most 9 s a clip
    and encoded again. Most people have one clip; 35 have two or more sessions.

    Parameters
    ----------
    part : {"all", "background", "guests"}, default="all"
        `load_pretrained` is fitted on the background. The four guests, two women and two men with two sessions
        each, are people whom it never heard.

    Returns
    -------
    Bunch
        As from `load_manifest`, with ``session`` (the chapter), ``sex`` and ``part`` in ``meta``.

    Examples
    --------
    >>> guests = load_voices("guests")
    >>> len(guests.data), len(set(guests.target))
    (24, 4)
    """
    if part not in ("all", "background", "guests"):
        raise ValueError(f'load_voices: part must be "all", "background" or "guests"; got {part!r}.')
    voices = load_manifest(Path(__file__).with_name("voices") / "manifest.tsv")
    rows = np.flatnonzero((voices.meta["part"] == part) | (part == "all"))
    return make_bunch(voices.data[rows].tolist(), voices.target[rows])
