"""Recordings and their decoding."""

from skspeaker.audio._loading import load_audio
from skspeaker.audio._recording import Recording, RecordingError

__all__ = ["Recording", "RecordingError", "load_audio"]
