"""A recording whose speech has been found, so that every step shares one decoding and one detection."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from skspeaker.audio._blocks import Samples
from skspeaker.audio._copies import DegradedCopy
from skspeaker.audio._errors import RecordingError
from skspeaker.audio._loading import open_audio
from skspeaker.audio._recording import Recording
from skspeaker.audio._speech import SpeechDetector

type Regions = NDArray[np.float64]  # starts and ends in seconds, of shape (n_regions, 2)

NO_SPEECH = "no speech found (it holds silence, noise, tones or music). Record again, or check the channel."
JUDGED_FROM_SECONDS = 1  # in less, the detector may miss a word
_HELD_SAMPLES = 2**20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Detected(Recording):
    """A recording with its length and its speech, in seconds from its own start."""

    seconds: float
    speech: Regions

    def scored_regions(self) -> Regions:
        """What a score is made from: the speech, or all of a clip that is too short to judge."""
        if not len(self.speech) and self.seconds >= JUDGED_FROM_SECONDS:
            raise RecordingError(NO_SPEECH)
        return self.speech if len(self.speech) else np.array([[0, self.seconds]])

    def part(self, start: float, end: float) -> Detected:
        """A stretch, in seconds from this recording's start."""
        offset, speech = self.start or 0, np.clip(self.speech, start, end) - start
        return replace(
            self,
            start=offset + start,
            end=offset + end,
            seconds=end - start,
            speech=speech[speech[:, 0] < speech[:, 1]],
        )


def detected(recording: Recording, rate: int | None = None) -> Detected:
    """Find the speech. The samples stay in memory at `rate`, unless they are many: those are decoded for each use."""
    if isinstance(recording, Detected):
        return recording
    with open_audio(recording, rate) as (stream, rate):
        detector, blocks, count, is_copy = SpeechDetector(rate), [], 0, isinstance(recording, DegradedCopy)
        for block in stream:
            detector.feed(block)
            count += len(block)
            blocks.append(block)
            if count > _HELD_SAMPLES and not is_copy:
                blocks.clear()
    speech = detector.finish()
    if is_copy and not len(speech):  # it was made from speech, however little of that is left
        speech = np.array([[0, count / rate]])
    fields = (
        {"path": (np.concatenate(blocks), rate), "id": recording.name, "meta": recording.meta}
        if blocks
        else vars(recording)
    )
    return Detected(**fields, seconds=count / rate, speech=speech)


def speech_times(regions: Regions, amounts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The times by which these amounts of speech have passed."""
    passed = np.cumsum(np.diff(regions))
    return np.interp(amounts, np.column_stack([passed - np.diff(regions)[:, 0], passed]).ravel(), regions.ravel())


def within(regions: Regions, times: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which times lie in a region."""
    return np.searchsorted(regions.ravel(), times, "right") % 2 == 1


def widened(regions: Regions, seconds: float) -> Regions:
    """The regions with more on each side, joined where they then touch."""
    apart = np.flatnonzero(regions[1:, 0] - regions[:-1, 1] > 2 * seconds)
    starts, ends = (
        np.concatenate([regions[:1, 0], regions[apart + 1, 0]]),
        np.concatenate([regions[apart, 1], regions[-1:, 1]]),
    )
    return np.column_stack([np.maximum(starts - seconds, 0), ends + seconds])


def _marked(regions: Regions, blocks: Iterable[Samples], rate: int) -> Iterator[tuple[Samples, list[slice]]]:
    """Each block of a stream, and the parts of it that lie in the regions."""
    edges, start = np.round(regions * rate).astype(int), 0
    for block in blocks:
        inside = np.clip(edges - start, 0, len(block))
        yield block, [slice(*pair) for pair in inside[inside[:, 0] < inside[:, 1]].tolist()]
        start += len(block)


def samples_within(regions: Regions, blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    """The parts of a stream that lie in the regions."""
    return (block[part] for block, parts in _marked(regions, blocks, rate) for part in parts)


def silent_outside(regions: Regions, blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    """A stream with zeros in place of all but the regions."""
    for block, parts in _marked(regions, blocks, rate):
        kept = np.zeros_like(block)
        for part in parts:
            kept[part] = block[part]
        yield kept
