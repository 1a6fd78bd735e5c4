"""Recordings and their decoding."""

from skspeaker.audio._recording import Recording, RecordingError

__all__ = ["Recording", "RecordingError"]
