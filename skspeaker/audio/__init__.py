"""Recordings and their decoding."""

from skspeaker.audio._blocks import Samples, scaled
from skspeaker.audio._copies import DegradedCopy, check_recipe
from skspeaker.audio._degradation import band_limit, clipping, equalizer
from skspeaker.audio._detected import (
    JUDGED_FROM_SECONDS,
    NO_SPEECH,
    Detected,
    Regions,
    detected,
    samples_within,
    speech_times,
    widened,
    within,
)
from skspeaker.audio._errors import RecordingError, naming
from skspeaker.audio._forms import plain
from skspeaker.audio._hum import remove_hum, remove_hum_near
from skspeaker.audio._inputs import as_recording, as_recordings, is_column_of_recordings, is_one_recording, only_column
from skspeaker.audio._limits import MAX_RATE, MIN_RATE
from skspeaker.audio._loading import check_band, load_audio, native_rate, open_audio, stream_audio
from skspeaker.audio._parts import PART_ROLES, UnclearColumnsError, find_parts, part_of
from skspeaker.audio._recording import Recording, channel_index
from skspeaker.audio._segments import as_segment
from skspeaker.audio._speech import SpeechDetector, detect_speech
from skspeaker.audio._tables import column_names
from skspeaker.audio._turns import Turns
