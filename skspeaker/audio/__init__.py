"""Recordings and their decoding."""

from skspeaker.audio._loading import load_audio
from skspeaker.audio._parts import PART_ROLES, UnclearColumnsError, find_parts, part_of
from skspeaker.audio._recording import Recording, RecordingError, channel_index

__all__ = [
    "PART_ROLES",
    "Recording",
    "RecordingError",
    "UnclearColumnsError",
    "channel_index",
    "find_parts",
    "load_audio",
    "part_of",
]
