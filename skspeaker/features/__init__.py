"""From recordings to frames of features."""

from skspeaker.features._base import FrameTransformer
from skspeaker.features._cmvn import CMVNTransformer, normalize
from skspeaker.features._filters import DeltaTransformer, RASTATransformer
from skspeaker.features._frames import Frames, as_frames, is_frames
from skspeaker.features._framing import Framing, analyze, power_spectrum
from skspeaker.features._front_end import AudioTransformer, PlaceMargin, map_recordings, reading_order
from skspeaker.features._heq import HEQTransformer
from skspeaker.features._long import (
    LONG_FRAMES,
    Features,
    Loaded,
    LongFeatures,
    Stored,
    loaded,
    map_columns,
    stretches,
    take_columns,
)
from skspeaker.features._macv import MACVTransformer
from skspeaker.features._mfcc import MFCCTransformer
from skspeaker.features._pooling import FramePooler, Pooler
from skspeaker.features._sampling import sample_frames
from skspeaker.features._screening import falls_short, find_problems, too_short
from skspeaker.features._sound import EMPTY_BAND_DB, Sound, measure, narrowness
from skspeaker.features._tracks import Track
from skspeaker.features._union import FrontEndUnion
from skspeaker.features._vad import VADTransformer
from skspeaker.features._validation import (
    INPUT_STATE,
    Columns,
    check_frames,
    chosen_columns,
    first_row,
    holds_frames,
    refuse_audio,
)
