"""Dropping the frames that hold no speech."""

import numpy as np
from numpy.typing import NDArray

from skspeaker._runtime.parameters import check_choice, check_number
from skspeaker.audio import Recording, RecordingError, detected, widened, within
from skspeaker.features._base import FrameTransformer
from skspeaker.features._framing import DIGITAL_SILENCE, SILENT
from skspeaker.features._long import Features
from skspeaker.features._tracks import Track

_LOUD_PERCENTILE = 95  # not the maximum: one click must not silence a file
_MARGIN_DB = 10  # under the speech
_NEPERS_PER_DECIBEL = np.log(10) / 10


def loud_frames(energy: Features, percentile: float, range_db: float) -> NDArray[np.bool_]:
    """Which frames are above a percentile of the sounding frames, and within `range_db` of the loud ones."""
    sounding = np.sort(energy[energy >= DIGITAL_SILENCE])
    if not len(sounding):
        raise RecordingError(SILENT)
    quiet, loud = (sounding[int(len(sounding) * p / 100)] for p in (percentile, _LOUD_PERCENTILE))
    return energy >= max(quiet, loud - range_db * _NEPERS_PER_DECIBEL)


class VADTransformer(FrameTransformer):
    """Keep the frames of speech. The frames that stay keep their times.

    Digital silence goes first, then whatever `detect_speech` does not take for speech, then the quietest of the rest.
    A second or more without any speech is a `RecordingError`.

    Parameters
    ----------
    percentile : float, optional
        The percentage of the rest to drop: by default 20 after the detector, and 30 without it.
    method : {"speech", "energy"}, default="speech"
        "energy" is the papers' rule, which has no detector. Features made elsewhere have no audio, and get that rule.
    margin_seconds : float, default=0.2
        Keep the quiet frames this near to speech: breaths and the ends of words tell something of the speaker.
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
        self,
        percentile: float | None = None,
        *,
        method: str = "speech",
        margin_seconds: float = 0.2,
        range_db: float = 50,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.percentile = percentile
        self.method = method
        self.margin_seconds = margin_seconds
        self.range_db = range_db
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_parameters(self) -> None:
        check_number(self, "percentile", 0, 100, also=(None,))
        check_choice(self, "method", ("speech", "energy"))
        check_number(self, "margin_seconds")
        check_number(self, "range_db", strict=True)

    def _transform_track(self, track: Track, frame_rate: float) -> Track:
        if track.energy is None:
            raise ValueError(
                "VADTransformer needs each frame's energy. Use the output of MFCCTransformer, or "
                "Frames(arrays, log_energy=...), or leave this step out."
            )
        energy, speech, percentile = np.asarray(track.energy), track.speech, 30
        if self.method == "speech" and speech is not None:
            if isinstance(speech, Recording):
                speech = detected(speech).scored_regions() + (speech.start or 0)
            times, sounding = track.times(frame_rate), energy >= DIGITAL_SILENCE
            if (found := sounding & within(speech, times)).any():  # a loud margin is not a breath, but music or noise
                quiet = energy < np.median(energy[found]) - _MARGIN_DB * _NEPERS_PER_DECIBEL
                found |= within(widened(speech, self.margin_seconds), times) & quiet
            energy, percentile = np.where(found, energy, -np.inf) if found.any() else energy, 20
        keep = loud_frames(energy, percentile if self.percentile is None else self.percentile, self.range_db)
        return track._replace(speech=speech).only(keep)
