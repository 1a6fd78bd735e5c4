"""From recordings to frames of features."""

from skspeaker.features._cmvn import CMVNTransformer
from skspeaker.features._filters import DeltaTransformer, RASTATransformer
from skspeaker.features._frames import Frames
from skspeaker.features._heq import HEQTransformer
from skspeaker.features._macv import MACVTransformer
from skspeaker.features._mfcc import MFCCTransformer
from skspeaker.features._pooling import FramePooler
from skspeaker.features._screening import check_recordings
from skspeaker.features._union import FrontEndUnion
from skspeaker.features._vad import VADTransformer

__all__ = [
    "CMVNTransformer",
    "DeltaTransformer",
    "FramePooler",
    "Frames",
    "FrontEndUnion",
    "HEQTransformer",
    "MACVTransformer",
    "MFCCTransformer",
    "RASTATransformer",
    "VADTransformer",
    "check_recordings",
]
