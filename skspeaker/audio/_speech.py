"""Where the speech is, in a recording or in a live stream."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from skspeaker._runtime.blas import one_blas_thread
from skspeaker.audio._blocks import Samples
from skspeaker.audio._errors import RecordingError, naming
from skspeaker.audio._inputs import as_recording
from skspeaker.audio._limits import check_limits
from skspeaker.audio._loading import open_audio
from skspeaker.audio._speech_network import DELAY, HOP, RATE, History, Network, trailing_max

_LIKELY = -0.5  # log-odds above which a frame is speech,
_SURE = 4.0  # provided that one near it is above these
_BEHIND = 60  # "near", in frames
_AHEAD = 8  # also the longest gap that is bridged
_LAG = DELAY + _AHEAD
_UNTHREADED_FRAMES = 16  # BLAS starts no threads for so few, so live calls skip the cost of forbidding them
_BATCH_SECONDS = 10  # long enough to hide NumPy's overheads, and short enough to stay in the cache


class SpeechDetector:
    """Find speech in audio that arrives block by block.

    The regions are those of `detect_speech`, however the stream is divided.

    Parameters
    ----------
    rate : int
        The stream's sample rate.

    Examples
    --------
    >>> from skspeaker import load_audio
    >>> from skspeaker.datasets import make_voices
    >>> samples, rate = load_audio(make_voices(1, random_state=0).data[0])
    >>> detector = SpeechDetector(rate)
    >>> detector.feed(samples[: 2 * rate])
    >>> detector.regions.round(1), round(detector.settled, 1)
    (array([[0. , 1.5]]), 1.5)
    >>> detector.feed(samples[2 * rate :])
    >>> detector.finish().round(1)
    array([[0., 4.]])
    """

    def __init__(self, rate: int) -> None:
        check_limits(rate, 1, 0)
        self.rate = rate
        self._resampler = None if rate == RATE else soxr.ResampleStream(rate, RATE, 1, quality="LQ")
        self._network = Network()
        self._log_odds = History(np.full(_BEHIND + _AHEAD, -np.inf, np.float32))
        self._waiting: list[Samples] = []  # fed, but not yet heard
        self._remainder = np.empty(0, np.float32)  # resampled, but less than a hop
        self._first = self._last = np.float32(0)
        self._n_fed = self._n_heard = 0
        self._n_decided = -_LAG
        self._edges: list[int] = []  # the frames at which speech starts, ends, starts...
        self._finished = False

    def feed(self, samples: Any) -> None:
        """Add mono samples, of shape (n_samples,). The work waits until there is a batch, or a result is read."""
        if self._finished:
            raise ValueError("This stream is finished. Make a new SpeechDetector for the next one.")
        samples = np.asarray(samples, np.float32)
        if samples.ndim != 1:
            raise ValueError(f"samples must be mono, of shape (n_samples,); got {samples.shape}. Choose a channel.")
        if not np.isfinite(samples).all():
            raise RecordingError("it holds NaN or infinite samples. Repair the audio or leave this block out.")
        batch = int(_BATCH_SECONDS * self.rate)
        for start in range(0, len(samples), batch):
            block = samples[start : start + batch]
            if not self._n_fed:
                self._first = block[0]
            # From zero, so that an offset makes no click. This also copies: sound cards reuse their buffers.
            self._waiting.append(block - self._first)
            self._last = self._waiting[-1][-1]
            self._n_fed += len(block)
            if self._n_fed - self._n_heard >= batch:
                self._catch_up()

    def finish(self) -> NDArray[np.float64]:
        """End the stream, and return all of its regions."""
        if not self._finished:
            self._finished = True
            self._waiting.append(np.full(int((_LAG + 2) * HOP / RATE * self.rate), self._last))
        return self.regions

    @property
    def settled(self) -> float:
        """The time in seconds before which nothing will change: about half a second behind the stream."""
        self._catch_up()
        return float(self._seconds(self._n_decided))

    @property
    def regions(self) -> NDArray[np.float64]:
        """Starts and ends in seconds, of shape (n_regions, 2). Speech that goes on is cut off at `settled`."""
        self._catch_up()
        edges = self._edges + [self._n_decided] * (len(self._edges) % 2)
        regions = self._seconds(np.array(edges)).reshape(-1, 2)
        return regions[regions[:, 0] < regions[:, 1]]

    def _seconds(self, frames: int | NDArray[np.intp]) -> NDArray[np.float64]:
        return np.minimum(np.maximum((frames - 0.5) * HOP / RATE, 0), self._n_fed / self.rate)

    def _catch_up(self) -> None:
        if not self._waiting:
            return
        samples = np.concatenate(self._waiting)
        self._waiting, self._n_heard = [], self._n_fed
        if self._resampler:
            samples = self._resampler.resample_chunk(samples, last=self._finished)
        samples = np.concatenate([self._remainder, samples])
        whole = len(samples) // HOP * HOP
        self._remainder = samples[whole:]
        if whole:
            with one_blas_thread() if whole > _UNTHREADED_FRAMES * HOP else nullcontext():
                self._decide(self._network(samples[:whole]))

    def _decide(self, new: Samples) -> None:
        log_odds = self._log_odds(new)
        widened = trailing_max(log_odds[_BEHIND - _AHEAD :] > _LIKELY, _AHEAD + 1)
        bridged = ~trailing_max(~widened, _AHEAD + 1)
        speech = bridged & trailing_max(log_odds > _SURE, _BEHIND + _AHEAD + 1)
        changes = np.flatnonzero(speech != np.append(len(self._edges) % 2, speech[:-1]))
        self._edges += (changes + self._n_decided).tolist()
        self._n_decided += len(new)


def detect_speech(recording: Any) -> NDArray[np.float64]:
    """Find the speech in a recording, and leave out its pauses, music, tones and noise.

    A small neural network listens to the telephone band, so the sample rate and the level do not matter.
    It was trained on LibriSpeech (Panayotov and others, 2015; CC BY 4.0) and on synthetic sounds.
    Singing, and voices in the background, may count as speech.

    Parameters
    ----------
    recording : path, bytes, open binary file, (samples, rate), dict or Recording

    Returns
    -------
    regions : array of shape (n_regions, 2)
        Starts and ends, in seconds from the start of the file, even for a `Recording` that is a part of one.
        Without speech it has no rows.

    Examples
    --------
    >>> from skspeaker import load_audio
    >>> from skspeaker.datasets import make_voices
    >>> samples, rate = load_audio(make_voices(1, random_state=0).data[0])
    >>> detect_speech((np.pad(samples, 2 * rate), rate)).round(1)
    array([[2., 6.]])
    """
    recording = as_recording(recording)
    with naming(recording), open_audio(recording) as (blocks, rate):
        detector = SpeechDetector(rate)
        for block in blocks:
            detector.feed(block)
    return detector.finish() + (recording.start or 0)
