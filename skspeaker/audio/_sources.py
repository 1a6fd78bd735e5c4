"""Arrays, files and uploads behind one interface."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from skspeaker.audio import _blocks
from skspeaker.audio._blocks import EVERYTHING, Samples, Source, conformed, scaled, skipping
from skspeaker.audio._decoders import Sound, ffmpeg_source, shorten_source, soundfile_source
from skspeaker.audio._errors import RecordingError
from skspeaker.audio._forms import Place
from skspeaker.audio._limits import check_limits
from skspeaker.audio._streams import (
    ONE_PART_SIGNATURES,
    Part,
    PartFile,
    checked_whole,
    flac_parts,
    id3_bytes,
    mpeg_parts,
    ogg_parts,
    wav_parts,
)

_TAG_BYTES = 128  # an ID3v1 tag; more than this after the audio can mislead libsndfile
_PARTS_BY_SIGNATURE = {b"OggS": ogg_parts, b"fLaC": flac_parts, b"RIFF": wav_parts}


def _array_source(samples: Any, rate: Any) -> Source:
    samples = np.asarray(samples)
    if not (isinstance(rate, Real) and float(rate).is_integer()):
        raise RecordingError("its rate is not a whole number of hertz. Pass (samples, rate).")
    if samples.dtype.kind not in "fiu" or samples.ndim not in (1, 2):
        raise RecordingError("its samples are not a 1-D or 2-D array of real numbers. Pass (samples, rate).")
    if samples.ndim == 1 or not samples.size:
        samples = samples.reshape(-1, 1)
    elif samples.shape[0] < samples.shape[1]:
        samples = samples.T
    if samples.dtype.itemsize == 8 and samples.dtype.kind != "f":
        samples = scaled(samples)  # their width is judged on the whole recording

    def read(first: int, last: int) -> Iterator[Samples]:
        step = _blocks.BLOCK_VALUES // samples.shape[1]
        for start in range(first, min(last, len(samples)), step):
            yield scaled(samples[start : min(start + step, last)])

    return Source(int(float(rate)), samples.shape[1], len(samples), True, read)


def _stream_source(
    file: BinaryIO, stack: ExitStack, *, name: str | bytes | None = None, least: int = 0
) -> tuple[Source, Sound | None]:
    """Open one stream: with libsndfile if that knows it and expects at least so many frames, else with FFmpeg."""
    file.seek(0)
    try:
        sound = stack.enter_context(Sound(name or file))
    except soundfile.LibsndfileError:
        file.seek(0)
        return (shorten_source if file.read(7) == b"NIST_1A" else ffmpeg_source)(file, stack), None
    # `wav_parts` mends the header of an unfinished WAV file, but no other.
    if sound.frames < least or not (sound.frames or sound.format.startswith("WAV")):
        return ffmpeg_source(file, stack, to_the_end=True), None
    return soundfile_source(sound, file, stack), sound


def _part_blocks(file: BinaryIO, parts: list[Part], whole: Source, first: int) -> Iterator[Samples]:
    """The parts end to end, from frame `first`, at the rate and with the channels of the whole."""
    for part in parts:
        with ExitStack() as stack:
            source, _ = _stream_source(io.BufferedReader(PartFile(file, part)), stack, least=part.frames)
            start = first if len(parts) == 1 and source.seeks else 0
            blocks = conformed(source.read(start, EVERYTHING), source.rate, whole.rate, whole.channels)
            first = yield from skipping(blocks, first - start)


def _with_every_part(source: Source, file: BinaryIO, find: Callable[[BinaryIO, int], Iterator[Part]]) -> Source:
    def read(first: int, last: int) -> Iterator[Samples]:
        promised = source.frames or 0
        if not (source.seeks and last <= promised):
            parts = list(find(file, size := file.seek(0, os.SEEK_END)))
            if len(parts) > 1 or any(p.stale_size or p.frames > promised or size - p.stop > _TAG_BYTES for p in parts):
                left = last - first
                for block in _part_blocks(file, parts, source, first):
                    yield block[:left]
                    if (left := left - len(block)) <= 0:
                        break
                return
        yield from source.read(first, last)

    return source._replace(read=read)


def _file_source(place: str | os.PathLike[str] | bytes, stack: ExitStack) -> Source:
    if isinstance(place, bytes):
        name, size = None, len(place)
    elif (path := Path(place)).is_file():
        name, size = os.fspath(place) if os.name == "nt" else os.fsencode(place), path.stat().st_size
    else:
        cause = "this is a folder; load_folder lists one" if path.is_dir() else "no such file"
        raise RecordingError(f"{cause}. Check the path.")
    if not size:
        raise RecordingError("the file is empty (0 bytes). Copy it again, or leave it out.")

    def opened() -> BinaryIO:
        return io.BytesIO(place) if isinstance(place, bytes) else stack.enter_context(path.open("rb"))

    file, other = opened(), opened()  # looking for parts must not move the decoder's handle
    other.seek(tag := id3_bytes(other.read(10)))
    if (
        find := _PARTS_BY_SIGNATURE.get(signature := other.read(4))
    ) and tag:  # libsndfile would miscount by the tag's size
        file, other = (io.BufferedReader(PartFile(handle, Part(tag, size))) for handle in (file, other))
        name = None
    source, sound = _stream_source(file, stack, name=name)
    find = mpeg_parts if sound and sound.format == "MP3" else find
    if signature in ONE_PART_SIGNATURES:
        find = partial(checked_whole, by_ffmpeg=sound is None)
    return _with_every_part(source, other, find) if find else source


@contextmanager
def open_source(place: Place) -> Iterator[Source]:
    """Open a path, bytes or `(samples, rate)`. Any failure to decode becomes a `RecordingError`."""
    try:
        with ExitStack() as stack:
            source = _array_source(*place) if isinstance(place, tuple) else _file_source(place, stack)
            check_limits(source.rate, source.channels, 0)
            yield source
    except RecordingError, MemoryError:
        raise
    except ImportError as error:
        raise RecordingError(f"cannot be read in full: it is damaged, or not plain audio. {error}") from error
    except Exception as error:  # each decoder has errors of its own, with no common base
        raise RecordingError(f"cannot be read as audio ({error}). If it plays, convert it to WAV or FLAC.") from error
