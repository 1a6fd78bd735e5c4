"""libsndfile, FFmpeg and desphere, each as a `Source`."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import batched, chain, groupby
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from skspeaker._runtime.extras import import_extra
from skspeaker._runtime.forks import in_forked_child
from skspeaker.audio import _blocks
from skspeaker.audio._blocks import EVERYTHING, Samples, Source, conformed, scaled, skipping
from skspeaker.audio._errors import RecordingError

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

_SPHERE_HEADER_BYTES = 2**16
# Lossy decoders carry state, so that a seek gives slightly other samples than a straight read.
_SEEKS_EXACTLY = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_FFMPEG_READS = "Reading M4A, AAC, AMR, WebM, a variable-rate MP3 without a header, or a file that breaks off"
_BAD_PACKETS, _BAD_SHARE = 4, 0.01  # a cut or a join spoils a packet or two; more than these together is damage
_shorten_lock = threading.Lock()
in_forked_child(lambda: globals().update(_shorten_lock=threading.Lock()))


class Sound(soundfile.SoundFile):
    def seekable(self) -> bool:
        # soundfile seeks after every read of a seekable file, which makes MP3 click between blocks.
        return False


def soundfile_source(sound: Sound, file: BinaryIO, stack: ExitStack) -> Source:
    frames = sound.frames if sound.frames < EVERYTHING else None
    seeks = frames is not None and sound.subtype.startswith(_SEEKS_EXACTLY) and soundfile.SoundFile.seekable(sound)

    def read(first: int, last: int) -> Iterator[Samples]:
        last, usual = min(last, sound.frames), _blocks.BLOCK_VALUES // sound.channels
        step = usual if seeks else usual // 12 + 1  # a codec is slow, and the beginning may be all that is wanted
        try:
            if 0 < first < last:
                sound.seek(first)
            while first < last and len(block := sound.read(min(last - first, step), "float32", always_2d=True)):
                first, step = first + len(block), usual
                yield block
        except soundfile.LibsndfileError:
            if sound.format != "FLAC":
                raise
            # FLAC that breaks off. It is lossless, so FFmpeg can go on from the very same sample.
            for block in skipping(ffmpeg_source(file, stack).read(0, EVERYTHING), first):
                if first >= last:
                    break
                yield block[: last - first]
                first += len(block)

    return Source(sound.samplerate, sound.channels, frames, seeks, read)


def _frames(container: InputContainer, stream: AudioStream) -> Iterator[AudioFrame]:
    """Decode a stream. Silence stands in for a bad packet between good ones, so that later times stay right."""
    import av

    good = bad = 0
    gap = 0.0
    for packet in container.demux(stream):
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            bad += 1
            gap += float((packet.duration or 0) * (packet.time_base or 0)) if good else 0
            continue
        good += 1
        for frame in frames:
            if count := round(min(gap, 60) * frame.sample_rate):
                silence = av.AudioFrame.from_ndarray(np.zeros((1, count), np.float32), "flt", "mono")
                silence.sample_rate, gap = frame.sample_rate, 0
                yield silence
            yield frame
    if bad > (_BAD_PACKETS + _BAD_SHARE * good if good else 0):
        raise RecordingError(f"it is damaged: {bad} of {good + bad} packets cannot be decoded. Copy it again.")


def _samples(frame: AudioFrame) -> NDArray[np.number]:
    # Not through av.AudioResampler: it owns threads, and a forked child that frees it waits for them for ever.
    array = frame.to_ndarray()
    return array.T if frame.format.is_planar else array.reshape(-1, frame.layout.nb_channels)


def ffmpeg_source(file: BinaryIO, stack: ExitStack, *, to_the_end: bool = False) -> Source:
    av = import_extra("av", "formats", _FFMPEG_READS)
    file.seek(0)
    # With no protocol allowed, a playlist in place of audio cannot make FFmpeg open other files or URLs.
    options = {"protocol_whitelist": "none", "ignore_length": str(int(to_the_end))}
    container = stack.enter_context(av.open(file, "r", options=options))
    if not container.streams.audio:
        raise RecordingError("the file holds no audio stream. Check the path, or leave it out.")
    flags = av.stream.Disposition
    aside = flags.comment | flags.visual_impaired
    stream = max(container.streams.audio, key=lambda s: (flags.default in s.disposition, not s.disposition & aside))
    stream.codec_context.thread_count = 1  # recordings are what runs in parallel
    decoded = _frames(container, stream)
    # Headers can be wrong about the rate and the channels (HE-AAC); the first decoded frame is not.
    if (head := next(decoded, None)) is None:
        raise RecordingError("the file is empty: it holds no samples. Copy it again, or leave it out.")
    rate, channels = head.sample_rate, head.layout.nb_channels

    def read(first: int, last: int) -> Iterator[Samples]:
        stretches = groupby(chain([head], decoded), lambda f: (f.sample_rate, f.layout.nb_channels, f.format.name))
        for (own_rate, _, _), frames in stretches:
            blocks = (scaled(np.concatenate(some)) for some in batched(map(_samples, frames), 64, strict=False))
            yield from conformed(blocks, own_rate, rate, channels)

    return Source(rate, channels, None, False, read)


def shorten_source(file: BinaryIO, stack: ExitStack) -> Source:
    """Shorten SPHERE: FFmpeg is the faster, but decodes only the PCM kind."""
    desphere = import_extra("desphere", "formats", "Reading shorten-compressed SPHERE")
    file.seek(0)
    header = desphere.SphereHeader.parse(file.read(_SPHERE_HEADER_BYTES))
    if header.sample_coding.lower().startswith("pcm"):
        return ffmpeg_source(file, stack)._replace(frames=header.sample_count)

    def read(first: int, last: int) -> Iterator[Samples]:
        with tempfile.TemporaryFile() as wav:
            with _shorten_lock:  # desphere cannot stream, so only one file at a time stands in memory
                file.seek(0)
                wav.write(desphere.transcode_bytes(file.read()))
            wav.seek(0)
            with Sound(wav) as sound:
                yield from soundfile_source(sound, wav, stack).read(first, last)

    return Source(header.sample_rate, header.channel_count, header.sample_count, False, read)
