"""From a recording to mono samples at the wanted rate."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from skspeaker.audio._blocks import EVERYTHING, Samples, Source, resampled
from skspeaker.audio._errors import RecordingError, naming
from skspeaker.audio._inputs import as_recording
from skspeaker.audio._limits import END_TOLERANCE_SECONDS, check_limits
from skspeaker.audio._recording import Recording
from skspeaker.audio._segments import seekable
from skspeaker.audio._sources import open_source

_MAX_AMPLITUDE = 2.0**32  # of the RMS: unscaled 32-bit samples still pass, and every power spectrum fits float32


def native_rate(recording: Recording) -> int:
    """The rate at which a recording is stored. Only its header is read."""
    with open_source(recording.path) as source:
        return source.rate


def _mono_blocks(recording: Recording, source: Source) -> Iterator[Samples]:
    channel, rate = recording.channel, source.rate
    if channel is not None and channel >= source.channels:
        raise RecordingError(f"channel {channel} was asked for, but it has {source.channels}. Channels count from 0.")
    first = round((recording.start or 0) * rate)
    last = EVERYTHING if recording.end is None else round(recording.end * rate)
    if source.frames is not None:
        check_limits(rate, source.channels, min(last, source.frames) - first)
    if (recording.start is not None or recording.end is not None) and not source.seeks:
        source = seekable(recording.path, source)
    count = 0
    for block in source.read(first, last):
        if not len(block):
            continue
        count += len(block)
        check_limits(rate, source.channels, count)
        if channel is not None:
            block = block[:, channel : channel + 1]
        with np.errstate(all="ignore"):
            mean_square = np.vdot(block, block) / block.size  # the quickest pass that a NaN cannot hide from
        if not mean_square < _MAX_AMPLITUDE**2:
            raise RecordingError("it holds NaN, infinite or huge samples. Check the step that wrote it.")
        width = block.shape[1]
        yield (np.ascontiguousarray(block[:, 0]) if width == 1 else block @ np.full(width, 1 / width, np.float32))
    if not count and first:
        raise RecordingError(f"start={recording.start} s lies past its end. Times are in seconds.")
    if not count:
        raise RecordingError("it is empty: it holds no samples. Copy it again, or leave it out.")
    if recording.end is not None and last - first - count > END_TOLERANCE_SECONDS * rate:
        raise RecordingError(
            f"end={recording.end} s lies past its end at {(first + count) / rate:.2f} s. "
            "Times are in seconds; end=None reads to the end."
        )


def check_band(stored_rate: int, rate: int, band: float) -> None:
    """Refuse a recording that lacks frequencies which a model at `rate` uses."""
    if stored_rate < 2 * band:
        raise RecordingError(
            f"its rate is {stored_rate} Hz, but the model works at {rate} Hz and uses frequencies up to "
            f"{band:g} Hz: that upper band is missing. Fit with sample_rate={min(stored_rate, 8000)}."
        )


@contextmanager
def open_audio(
    recording: Recording, rate: int | None = None, band: float = 0
) -> Iterator[tuple[Iterator[Samples], int]]:
    """Mono blocks and their rate, by default the stored one. The recording must hold the frequencies up to `band`."""
    with open_source(recording.path) as source:
        check_band(source.rate, rate := source.rate if rate is None else rate, band)
        check_limits(rate, 1, 0)
        yield recording._alter(resampled(_mono_blocks(recording, source), source.rate, rate), rate), rate


def stream_audio(recording: Recording, rate: int, *, band: float = 0) -> Iterator[Samples]:
    """The blocks of `open_audio`."""
    with open_audio(recording, rate, band) as (blocks, _):
        yield from blocks


def load_audio(source: Any, *, sample_rate: int | None = None) -> tuple[Samples, int]:
    """Decode one recording.

    Parameters
    ----------
    source : path, bytes, open binary file, (samples, rate), dict, cut or Recording
        The recording. Channels are averaged unless a `Recording` chooses one.
    sample_rate : int, optional
        The rate to resample to. It is also taken as the rate of a bare array.

    Returns
    -------
    samples : float32 array of shape (n_samples,)
    rate : int

    Examples
    --------
    >>> import numpy as np
    >>> load_audio((np.array([0, 16384, -32768], dtype=np.int16), 8000))
    (array([ 0. ,  0.5, -1. ], dtype=float32), 8000)
    """
    recording = as_recording(source, sample_rate)
    with naming(recording), open_audio(recording, sample_rate) as (blocks, rate):
        return np.concatenate(list(blocks)), rate
