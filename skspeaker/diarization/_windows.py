"""Short stretches of one recording, as recordings of their own."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from skspeaker.audio import Detected, Recording, RecordingError, Regions, Samples, open_audio

WINDOW_SECONDS = 1.5
_SPEECH_SECONDS, _HOP_SECONDS = (1800, 3000), (0.6, 0.75)  # hours take a fifth less time, for slightly rougher edges
_FAINT = 1e-5


def windows(regions: Regions) -> Regions:
    """Overlapping windows that cover the regions. None crosses a pause, where the speaker is likeliest to change."""
    spans, hop = [np.empty((0, 2))], np.interp(np.diff(regions).sum(), _SPEECH_SECONDS, _HOP_SECONDS)
    for start, end in regions:
        count = max(1, round((end - start) / hop))
        middles = start + (np.arange(count) + 0.5) * (end - start) / count
        spans.append(np.clip(middles[:, None] + [-WINDOW_SECONDS / 2, WINDOW_SECONDS / 2], start, end))
    return np.unique(np.concatenate(spans), axis=0)


def excerpt(samples: Samples, rate: int, speech: Regions) -> Detected:
    """Samples with the part of `speech` that lies in them, so that no step looks for it again."""
    seconds = len(samples) / rate
    inside = np.clip(speech[(speech[:, 1] > 0) & (speech[:, 0] < seconds)], 0, seconds)
    return Detected((samples, rate), seconds=seconds, speech=inside if len(inside) else np.array([[0, seconds]]))


def joined(parts: Sequence[Detected]) -> Detected:
    """Excerpts of one recording, end to end."""
    starts = np.cumsum([0] + [part.seconds for part in parts[:-1]])
    speech = np.concatenate([part.speech + start for part, start in zip(parts, starts, strict=True)])
    return excerpt(np.concatenate([part.path[0] for part in parts]), parts[0].path[1], speech)


def excerpts(recording: Detected, spans: Regions) -> Iterator[Detected]:
    """The audio of spans that are in order, from one decoding."""
    edges, held, offset = recording.speech.ravel(), np.empty(0, np.float32), 0
    with open_audio(recording) as (blocks, rate):
        for first, last in np.round(spans * rate).astype(int):
            while offset + len(held) < last and (block := next(blocks, None)) is not None:
                done = min(first - offset, len(held))
                held, offset = np.concatenate([held[done:], block]), offset + done
            samples = held[first - offset : last - offset]
            # The detector hears speech at any level, but front ends refuse the very faintest as silent.
            gain = max(1, _FAINT / (samples.std(dtype=np.float64) + 1e-30))
            low, high = np.searchsorted(edges, [first / rate, last / rate]) // 2
            yield excerpt(samples * np.float32(gain), rate, recording.speech[low : high + 1] - first / rate)


@contextmanager
def blaming(recording: Recording | None) -> Iterator[None]:
    """Make an error about an excerpt name the recording that it is from."""
    try:
        yield
    except RecordingError as error:
        error.name, error.index = recording.name if recording else None, None
        raise
