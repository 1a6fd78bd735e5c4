"""What counts as audio of a plausible size."""

from skspeaker.audio._errors import RecordingError

MAX_HOURS = 24
MIN_RATE = 1000
MAX_RATE = 768_000
MAX_CHANNELS = 64
MAX_UPLOAD_BYTES = 2**31
END_TOLERANCE_SECONDS = 0.5  # segment lists round their times, and decoders pad differently


def check_limits(rate: float, channels: int, frames: int) -> None:
    """Refuse audio past the limits, from what its header says."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise RecordingError(
            f"its sample rate, {rate} Hz, is outside the limits of {MIN_RATE} to {MAX_RATE} Hz. "
            "Check the rate, or resample the audio."
        )
    if channels > MAX_CHANNELS:
        raise RecordingError(
            f"it has {channels} channels and the limit is {MAX_CHANNELS}. Pass audio samples, not features, "
            "or extract the channel that you need."
        )
    if frames > MAX_HOURS * 3600 * rate:
        raise RecordingError(
            f"it lasts longer than the limit of {MAX_HOURS} hours. Cut it, or choose a part with "
            "Recording(path, start=..., end=...)."
        )
