"""Maximum autocorrelation values."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from skspeaker._runtime.parameters import check_number
from skspeaker.audio import Samples
from skspeaker.features._framing import POWER_FLOOR, Framing, Kernel, power_spectrum
from skspeaker.features._front_end import FrontEnd
from skspeaker.features._long import Features


def macv(framing: Framing, edges: NDArray[np.intp], stretch: Samples) -> Features:
    """The largest normalised autocorrelation between each pair of lag `edges`."""
    frames = framing.frames(stretch[1:])
    # Padded just enough that the longest lag does not wrap around.
    half = fft.next_fast_len((framing.length + int(edges[-1])) // 2, real=True)
    padded = np.zeros((len(frames), 2 * half), np.float32)
    padded[:, : framing.length] = frames
    # The power spectrum is real and even, so its inverse FFT is a DCT of type 1.
    correlation = fft.dct(power_spectrum(padded), type=1, overwrite_x=True)
    peaks = np.maximum.reduceat(correlation[:, : edges[-1]], edges[:-1], axis=1)
    return peaks / (correlation[:, :1] + POWER_FLOOR)


class MACVTransformer(FrontEnd):
    """Maximum autocorrelation values: how periodic each frame is, in several ranges of pitch.

    With R(k) = sum of s(n) s(n + k) over the frame, the lags are cut into equal parts and the largest
    R(k) / R(0) of each part is kept. The frame is neither pre-emphasised nor windowed.

    Parameters
    ----------
    n_parts : int, default=5
        The number of parts, and so of features.
    min_lag_seconds, max_lag_seconds : float, default=0.002 and 0.016
        The range of lags, both ends included.
    frame_seconds, hop_seconds, remove_hum, detect_speech, upsample, sample_rate, n_jobs, verbose
        As in `MFCCTransformer`.

    Examples
    --------
    A 125 Hz tone repeats every 8 ms, which lies in the third part.

    >>> import numpy as np
    >>> tone = (np.sin(2 * np.pi * 125 * np.arange(8000) / 8000), 8000)
    >>> int(MACVTransformer().fit_transform([tone])[0].mean(axis=0).argmax())
    2
    """

    def __init__(
        self,
        n_parts: int = 5,
        *,
        min_lag_seconds: float = 0.002,
        max_lag_seconds: float = 0.016,
        frame_seconds: float = 0.025,
        hop_seconds: float = 0.0125,
        remove_hum: bool | str = False,
        detect_speech: bool = False,
        upsample: bool = False,
        sample_rate: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_parts = n_parts
        self.min_lag_seconds = min_lag_seconds
        self.max_lag_seconds = max_lag_seconds
        self.frame_seconds = frame_seconds
        self.hop_seconds = hop_seconds
        self.remove_hum = remove_hum
        self.detect_speech = detect_speech
        self.upsample = upsample
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _names(self) -> list[str]:
        return [f"macv{part + 1}" for part in range(self.n_parts)]

    def _kernel(self, framing: Framing) -> Kernel:
        check_number(self, "min_lag_seconds", strict=True)
        check_number(self, "max_lag_seconds", self.min_lag_seconds, self.frame_seconds, strict=True)
        first = max(1, round(self.min_lag_seconds * framing.rate))
        n_lags = round(self.max_lag_seconds * framing.rate) + 1 - first
        check_number(self, "n_parts", 1, n_lags + 1, integer=True)
        return partial(macv, framing, first + np.arange(self.n_parts + 1) * n_lags // self.n_parts)
