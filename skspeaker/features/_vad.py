"""Voice activity detection by frame energy."""

import numpy as np
from numpy.typing import NDArray

from skspeaker._runtime.parameters import check_number
from skspeaker.audio import RecordingError
from skspeaker.features._base import FrameTransformer
from skspeaker.features._frames import Track
from skspeaker.features._framing import DIGITAL_SILENCE, NO_SPEECH
from skspeaker.features._long import Features

_LOUD_PERCENTILE = 95  # not the maximum: one click must not silence a file
_NEPERS_PER_DECIBEL = np.log(10) / 10


def loud_frames(energy: Features, percentile: float, range_db: float) -> NDArray[np.bool_]:
    """Which frames are above a percentile of the sounding frames, and within `range_db` of the loud ones."""
    sounding = np.sort(energy[energy >= DIGITAL_SILENCE])
    if not len(sounding):
        raise RecordingError(NO_SPEECH)
    quiet, loud = (sounding[int(len(sounding) * p / 100)] for p in (percentile, _LOUD_PERCENTILE))
    return energy >= max(quiet, loud - range_db * _NEPERS_PER_DECIBEL)


class VADTransformer(FrameTransformer):
    """Drop the quietest frames of each recording.

    Digital silence goes first and does not count towards the percentile.

    Parameters
    ----------
    percentile : float, default=30
        The percentage of frames to drop.
    range_db : float, default=50
        Frames this far below the 95th percentile go too, however many they are.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Examples
    --------
    >>> import numpy as np
    >>> from skspeaker import Frames
    >>> frames = Frames([np.ones((10, 2))], log_energy=[np.arange(10.0)])
    >>> VADTransformer().fit_transform(frames)[0].shape
    (7, 2)
    """

    _drops_frames = True

    def __init__(
        self, percentile: float = 30, *, range_db: float = 50, n_jobs: int | None = None, verbose: bool = False
    ) -> None:
        self.percentile = percentile
        self.range_db = range_db
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_number(self, "percentile", 0, 100)
        check_number(self, "range_db", strict=True)

    def _transform_track(self, track: Track, frame_rate: float) -> Track:
        if track.energy is None:
            raise ValueError(
                "VADTransformer needs each frame's energy. Use the output of MFCCTransformer, or "
                "Frames(arrays, log_energy=...), or leave this step out."
            )
        return track.only(loud_frames(np.asarray(track.energy), self.percentile, self.range_db))
