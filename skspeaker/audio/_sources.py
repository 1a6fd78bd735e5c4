"""Arrays, files and uploads behind one interface."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray

from skspeaker._extras import import_extra
from skspeaker.audio._limits import check_limits
from skspeaker.audio._recording import RecordingError

Samples = NDArray[np.float32]
BLOCK_VALUES = 2**21  # most recordings are one block, and a long one never stands whole in memory
_SPHERE_HEADER_BYTES = 2**16
# Lossy decoders carry state, so that a seek gives slightly other samples than a straight read.
_SEEKS_EXACTLY = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")


class Source(NamedTuple):
    """Open audio. `read(first, last)` yields `(frames, channels)` blocks, from 0 unless it `seeks`."""

    rate: int
    channels: int
    frames: int | None
    seeks: bool
    read: Callable[[int, int], Iterator[Samples]]


def scaled(samples: NDArray[Any]) -> Samples:
    """Samples as float32, with integers scaled to [-1, 1)."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return samples.astype(np.float32, copy=False)
    bits = 8 * samples.dtype.itemsize
    if bits == 64:  # no audio has 64 bits: these are 16 or 32-bit samples that were once a Python list
        bits = 16 if np.abs(samples).max(initial=0) <= 2**15 else 32
    result = samples.astype(np.float32)
    result *= 2.0 ** (1 - bits)
    return result - 1 if samples.dtype.kind == "u" else result


def _array_source(samples: Any, rate: Any) -> Source:
    samples = np.asarray(samples)
    if not (isinstance(rate, Real) and float(rate).is_integer()):
        raise RecordingError("its rate is not a whole number of hertz. Pass (samples, rate), in that order.")
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise RecordingError("its samples are not a 1-D or 2-D array of real numbers. Pass (samples, rate).")
    if samples.ndim == 1 or not samples.size:
        samples = samples.reshape(-1, 1)
    elif samples.shape[0] < samples.shape[1]:
        samples = samples.T
    if samples.dtype.itemsize == 8 and samples.dtype.kind != "f":
        samples = scaled(samples)  # their width is judged on the whole recording

    def read(first: int, last: int) -> Iterator[Samples]:
        step = BLOCK_VALUES // samples.shape[1]
        for start in range(first, min(last, len(samples)), step):
            yield scaled(samples[start : min(start + step, last)])

    return Source(int(float(rate)), samples.shape[1], len(samples), True, read)


class _SoundFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        # soundfile seeks after every read of a seekable file, which makes MP3 click between blocks.
        return self.subtype.startswith(_SEEKS_EXACTLY) and super().seekable()


def _soundfile_source(sound: _SoundFile) -> Source:
    def read(first: int, last: int) -> Iterator[Samples]:
        if first:
            sound.seek(first)
        left = min(last, sound.frames) - first
        while left > 0:
            block = sound.read(min(left, BLOCK_VALUES // sound.channels), "float32", always_2d=True)
            if not len(block):
                return
            left -= len(block)
            yield block

    unknown_length = sound.frames == np.iinfo(np.int64).max
    frames = None if unknown_length else sound.frames
    return Source(sound.samplerate, sound.channels, frames, sound.seekable(), read)


def _shorten_source(file: BinaryIO, stack: ExitStack) -> Source:
    """Shorten SPHERE: FFmpeg is the faster, but decodes only the PCM kind."""
    desphere = import_extra("desphere", "formats", "Reading shorten-compressed SPHERE")
    header = desphere.SphereHeader.parse(file.read(_SPHERE_HEADER_BYTES))
    file.seek(0)
    if header.sample_coding.lower().startswith("pcm"):
        return _av_source(file, stack)._replace(frames=header.sample_count)

    def read(first: int, last: int) -> Iterator[Samples]:
        with _SoundFile(io.BytesIO(desphere.transcode_bytes(file.read()))) as sound:
            yield from _soundfile_source(sound).read(first, last)

    return Source(header.sample_rate, header.channel_count, header.sample_count, False, read)


def _av_source(file: BinaryIO, stack: ExitStack) -> Source:
    av = import_extra("av", "formats", "Reading formats that libsndfile does not know (M4A, AAC, AMR, WebM)")
    # With no protocol allowed, a playlist in place of audio cannot make FFmpeg open other files or URLs.
    options = {"protocol_whitelist": "none"}
    container = stack.enter_context(av.open(file, "r", options=options))
    if not container.streams.audio:
        raise RecordingError("the file holds no audio stream. Remove it.")
    decoded = container.decode(container.streams.audio[0])
    # Headers can be wrong about the rate and the channels (HE-AAC); the first decoded frame is not.
    head = next(decoded, None)
    if head is None:
        raise RecordingError("the file is empty: it holds no samples. Remove it.")
    rate, channels = head.sample_rate, len(head.layout.channels)

    def read(first: int, last: int) -> Iterator[Samples]:
        convert = av.AudioResampler("flt", head.layout, rate, frame_size=BLOCK_VALUES // 8 // channels)
        for frames in ([head], decoded, [None]):  # None flushes
            for frame in frames:
                for block in convert.resample(frame):
                    yield block.to_ndarray().reshape(-1, channels)

    return Source(rate, channels, None, False, read)


def _file_source(place: Any, stack: ExitStack) -> Source:
    in_memory = isinstance(place, bytes)
    if not in_memory and not Path(place).is_file():
        cause = "this is a folder; load_folder lists one" if Path(place).is_dir() else "no such file"
        raise RecordingError(f"{cause}. Check the path.")
    if not (len(place) if in_memory else Path(place).stat().st_size):
        raise RecordingError("the file is empty (0 bytes). Remove it.")
    file: Any = stack.enter_context(io.BytesIO(place) if in_memory else Path(place).open("rb"))  # noqa: SIM115
    try:
        name = os.fspath(place) if os.name == "nt" else os.fsencode(place)
        return _soundfile_source(stack.enter_context(_SoundFile(file if in_memory else name)))
    except soundfile.LibsndfileError:
        file.seek(0)
        is_sphere = file.read(7) == b"NIST_1A"
        file.seek(0)
        return (_shorten_source if is_sphere else _av_source)(file, stack)


@contextmanager
def open_source(place: Any) -> Iterator[Source]:
    """Open a path, bytes or `(samples, rate)`. Any failure to decode becomes a `RecordingError`."""
    try:
        with ExitStack() as stack:
            source = _array_source(*place) if isinstance(place, tuple) else _file_source(place, stack)
            check_limits(source.rate, source.channels, 0)
            yield source
    except RecordingError, MemoryError:
        raise
    except ImportError as error:
        raise RecordingError(f"cannot be read: it is damaged, or not plain audio. {error}") from error
    except Exception as error:  # each decoder has errors of its own, with no common base
        raise RecordingError(f"cannot be read as audio ({error}). Remove it, or convert it to WAV or FLAC.") from error
