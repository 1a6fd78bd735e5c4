"""The ways to give one recording. Other libraries' objects are known by their attributes, and never imported."""

import os
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from skspeaker.audio._errors import RecordingError
from skspeaker.audio._limits import MAX_UPLOAD_BYTES

type Place = str | os.PathLike[str] | bytes | tuple[object, object]  # samples and rate are checked when read
_streamed: WeakKeyDictionary[object, bytes] = WeakKeyDictionary()  # a stream gives its content only once


class Given(NamedTuple):
    """Where the audio is, and what else the object says of it. `span` is in seconds."""

    place: Place
    id: str | None = None
    channel: int | None = None
    span: tuple[float, float] | None = None
    meta: Mapping[str, str] | None = None


def plain(value: Any) -> Any:
    """An Arrow scalar as a Python object. Anything else stays as it is."""
    return value.as_py() if hasattr(value, "as_py") else value


def is_audio_object(value: Any) -> bool:
    """Whether this is an open file, a decoder from `datasets` or torchcodec, or a Lhotse cut or recording."""
    is_cut = hasattr(value, "load_audio") and hasattr(value, "id")
    return is_cut or hasattr(value, "read") or hasattr(value, "get_all_samples")


def _read_upload(file: Any) -> bytes:
    """An open file's content. It is read at once, because several steps and threads will want it."""
    with suppress(KeyError, TypeError):
        return _streamed[file]
    if hasattr(file, "encoding") or getattr(file, "closed", False):
        raise RecordingError('the file is closed or open as text. Pass open(path, "rb") or the path.')
    position, chunks, size = None, [], 0
    with suppress(AttributeError):  # a member of a streamed tar file has `seekable`, but its stream has not
        position = file.tell() if file.seekable() else None
    try:
        if position is not None:
            file.seek(0, os.SEEK_END)
            size = file.tell() if file.tell() > MAX_UPLOAD_BYTES else 0
            file.seek(0)
        while size <= MAX_UPLOAD_BYTES and (chunk := file.read(2**20)):
            chunks.append(chunk)
            size += len(chunk)
    except (OSError, ValueError, tarfile.TarError) as error:
        raise RecordingError(
            f"the open file cannot be read ({error}). Wrap each member of an archive in Recording(...) as it comes."
        ) from error
    if size > MAX_UPLOAD_BYTES:
        raise RecordingError("the open file is larger than the limit of 2 GiB. Pass its path instead.")
    content = b"".join(chunks)
    if position is not None:
        file.seek(position)
    else:
        with suppress(TypeError):  # not every object can be weakly referenced
            _streamed[file] = content
    return content


def _from_cut(cut: Any) -> Given:
    """A plain part of a file is left for later. Lhotse itself must load what is mixed, altered or remote."""
    recording = None if hasattr(cut, "tracks") else getattr(cut, "recording", cut)
    if hasattr(recording, "sources") and not getattr(recording, "transforms", None):
        start = getattr(cut, "start", 0)
        wanted = np.ravel(cut.channel if hasattr(cut, "channel") else cut.channel_ids).tolist()
        for source in recording.sources:  # type: ignore[union-attr]
            held = list(source.channels)
            if source.type in ("file", "memory") and (wanted == held or (len(wanted) == 1 and wanted[0] in held)):
                channel = held.index(wanted[0]) if len(wanted) == 1 else None
                return Given(source.source, cut.id, channel, (start, start + cut.duration))
    if (samples := cut.load_audio()) is None:
        raise RecordingError("the cut has no audio. Attach its recording.", name=cut.id)
    session = getattr(recording, "id", None)  # with no path, nothing else shows that two cuts share a recording
    return Given((samples, cut.sampling_rate), cut.id, meta={"session": session} if session else None)


def unpack(source: Any) -> Given:
    """Reduce the ways to give audio to three: a path, bytes and `(samples, rate)`."""
    match source := plain(source):
        case str() | os.PathLike() | bytes():
            return Given(source)
        case bytearray() | memoryview():
            return Given(bytes(source))
        case {"array": samples, "sampling_rate": rate}:
            return Given((samples, rate), source.get("path"))
        case {"bytes": bytes() | bytearray() | memoryview() as content} if content or not source.get("path"):
            return Given(bytes(content), source.get("path"))
        case {"path": str() | os.PathLike() as path} if source.keys() <= {"bytes", "path"}:
            return Given(path)
        case [Real() as rate, samples] | [samples, rate]:
            return Given((samples, rate))
    if hasattr(source, "read"):
        return Given(_read_upload(source))
    if hasattr(source, "get_all_samples"):
        decoded, name = source.get_all_samples(), getattr(getattr(source, "metadata", None), "path", None)
        return Given((np.asarray(decoded.data), decoded.sample_rate), name)
    if is_audio_object(source):
        return _from_cut(source)
    raise RecordingError(
        f"a {type(source).__name__} like this is not a recording. Give a path, bytes, an open file, "
        '(samples, rate), {"array": samples, "sampling_rate": rate} or {"bytes": ..., "path": ...}.'
    )
