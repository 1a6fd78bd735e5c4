"""Where each stream lies in a file that was joined from several, or never finished.

libsndfile trusts a file's first header and stops where that says. Only the framing is read here, not the audio.
"""

import io
import os
import re
from collections.abc import Buffer, Iterator
from functools import lru_cache
from typing import BinaryIO, NamedTuple, override

from skspeaker.audio._errors import RecordingError

ONE_PART_SIGNATURES = (b"FORM", b".snd", b"RF64", b"caff")
_SEARCH_BYTES = 2**16
_OGG_START = re.compile(b"OggS\0\2\0{8}")
_OGG_AUDIO = re.compile(b"OggS\0[\0-\5](?!\0{8}|\xff{8})")
_FLAC_START = re.compile(b"fLaC[\0\x80]\0\0\x22")
_MPEG_START = re.compile(b"\xff[\xe2-\xfd]|ID3")
_MPEG_SUMMARY = re.compile(b"\0(Xing|Info)\0\0\0|\0VBRI")
_MPEG_1_KILOBITS = {
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}
_MPEG_2_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_MPEG_LEAST_RUN = 4  # fewer frames in a row can be chance, in a picture or other junk
_MPEG_PADDING = 4 * 1152  # the most that a summary frame tells a decoder to leave out
_WAV_JUNK_BYTES = 512
_WAV_UNKNOWN_SIZE = 2**32 - 1


class Part(NamedTuple):
    """The bytes of one stream, the frames that it holds at least, and the offset of a size that is too small."""

    start: int
    stop: int
    frames: int = 0
    stale_size: int | None = None


class PartFile(io.RawIOBase):
    """A part as a file of its own."""

    def __init__(self, file: BinaryIO, part: Part) -> None:
        self._file, self._part, self._position = file, part, 0

    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True

    @override
    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._part.stop - self._part.start)[whence])
        return self._position

    @override
    def readinto(self, buffer: Buffer) -> int:
        view, start = memoryview(buffer), self._part.start + self._position
        data = _read(self._file, start, max(0, min(len(view), self._part.stop - start)))
        view[: len(data)] = data
        if (size := self._part.stale_size) is not None:
            for offset in range(max(size - start, 0), min(size + 4 - start, len(data))):
                view[offset] = 0xFF
        self._position += len(data)
        return len(data)


def _read(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _find(file: BinaryIO, mark: re.Pattern[bytes], start: int, size: int) -> int:
    """The offset of the next `mark`, or `size`."""
    for offset in range(start, size, _SEARCH_BYTES):
        if match := mark.search(_read(file, offset, _SEARCH_BYTES + 16)):
            return offset + match.start()
    return size


def id3_bytes(head: bytes) -> int:
    """The size of the ID3 tag that begins so, or 0."""
    is_tag = re.match(b"ID3[\2-\4]\0.[\0-\x7f]{4}", head, re.DOTALL)
    return 10 + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1])) if is_tag else 0


def ogg_parts(file: BinaryIO, size: int) -> Iterator[Part]:
    """The links of a chain. Streams that play together have their first pages together."""
    start = page = 0
    while start < size:
        while _OGG_START.match(head := _read(file, page, 27 + 255)) and len(head) > 27:
            page += 27 + head[26] + sum(head[27 : 27 + head[26]])
        page = _find(file, _OGG_START, page + 1, size)
        if _find(file, _OGG_AUDIO, start, size) < page:  # a capture may end inside a link's headers
            yield Part(start, page)
        start = page


def flac_parts(file: BinaryIO, size: int) -> Iterator[Part]:
    start = _find(file, _FLAC_START, 0, size)
    while start < size:
        yield Part(start, start := _find(file, _FLAC_START, start + 1, size))


def wav_parts(file: BinaryIO, size: int) -> Iterator[Part]:
    """What follows the samples is a chunk, a tag, padding or another file. Anything else is more samples."""
    start, chunk = 0, 12
    while chunk + 8 <= size:
        head = _read(file, chunk, 8)
        length = int.from_bytes(head[4:], "little")
        end = chunk + 8 + length
        if head.startswith(b"RIFF"):
            yield Part(start, chunk)
            start, end, length = chunk, chunk + 12, 0
        elif head.startswith(b"data") and _are_samples(_read(file, end, _SEARCH_BYTES), size - end, length):
            # Past 4 GiB no size is large enough, so that libsndfile cannot be used.
            yield Part(start, size, size * (size - start > _WAV_UNKNOWN_SIZE), stale_size=chunk + 4)
            return
        elif not head[:4].isascii() or head[0] < 32:
            break
        chunk = end + (length % 2 and _read(file, end, 1) == b"\0")
    yield Part(start, size)


def checked_whole(file: BinaryIO, size: int, *, by_ffmpeg: bool) -> Iterator[Part]:
    """AIFF, AU, RF64 and CAF must end where their header says, unless that is empty and FFmpeg reads on."""
    head = _read(file, 0, 32)
    match signature := head[:4]:
        case b"FORM":
            end = 8 + int.from_bytes(head[4:8])
        case b".snd":
            end = int.from_bytes(head[4:8]) + int.from_bytes(head[8:12])
        case b"RF64":
            end = 8 + int.from_bytes(head[20:28], "little")
        case _:
            end, chunk = 8, b""
            while end < size and not chunk.startswith(b"data"):
                end += 12 + int.from_bytes((chunk := _read(file, end, 12))[4:])
    tail = _read(file, min(end, size), _SEARCH_BYTES)
    if tail.startswith(signature) or (not by_ffmpeg and _are_samples(tail, size - end, end)):
        raise RecordingError(
            f"its header accounts for {end:,} of its {size:,} bytes: it was joined or never finished. "
            "Import it as raw audio in an editor and save it again, or pass its parts one by one."
        )
    yield Part(0, size)


def _are_samples(tail: bytes, left: int, declared: int) -> bool:
    chunk = re.match(rb"(?s).?(?:ID3[\2-\4]\0|APETAGEX|RIFF)|\0?[\w ]{4}(.{4})", tail)
    if chunk and int.from_bytes(chunk[1] or b"", "little") <= left:
        return False
    return len(tail.strip(b"\0")) > _WAV_JUNK_BYTES if declared else left > 0


@lru_cache(maxsize=1024)
def _mpeg_frame(head: bytes) -> tuple[int, int, tuple[int, int, bool] | None]:
    """The bytes, the samples and the (rate, layer, mono) of a frame of layer II or III. Anything else has none."""
    bits = int.from_bytes(head)
    version, layer, bitrate, rate = bits >> 19 & 3, 4 - (bits >> 17 & 3), bits >> 12 & 15, bits >> 10 & 3
    if bits >> 21 != 0x7FF or version == 1 or layer not in (2, 3) or bitrate in (0, 15) or rate == 3:
        return 0, 0, None
    rate = (44100, 48000, 32000)[rate] // (4, 0, 2, 1)[version]
    samples = 1152 if version == 3 or layer == 2 else 576
    kilobits = (_MPEG_1_KILOBITS[layer] if version == 3 else _MPEG_2_KILOBITS)[bitrate - 1]
    return 125 * samples * kilobits // rate + (bits >> 9 & 1), samples, (rate, layer, bits >> 6 & 3 == 3)


def mpeg_parts(file: BinaryIO, size: int) -> Iterator[Part]:
    """Unbroken runs of frames of one kind. Without a summary frame, libsndfile guesses their length from the first."""
    stop = 0
    while (start := _find(file, _MPEG_START, stop, size)) < size:
        if tag := id3_bytes(head := _read(file, start, 48)):
            stop = start + tag
            continue
        stop, count, padding = start, 0, _MPEG_PADDING if _MPEG_SUMMARY.search(head) else 0
        length, samples, kind = frame = _mpeg_frame(head[:4])
        while length and frame[2] == kind and stop + length <= size:
            stop, count = stop + length, count + 1
            if _MPEG_SUMMARY.search(head := _read(file, stop, 48)):
                break
            length = (frame := _mpeg_frame(head[:4]))[0]
        if count >= _MPEG_LEAST_RUN:
            yield Part(start, stop, (count - 1) * samples - padding)
        else:
            stop = start + 1
