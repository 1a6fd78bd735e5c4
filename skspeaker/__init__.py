"""Speaker verification as scikit-learn estimators."""

from skspeaker import base, datasets, metrics, plot
from skspeaker._runtime.version import __version__
from skspeaker.audio import Recording, RecordingError, SpeechDetector, Turns, detect_speech, load_audio
from skspeaker.diarization import Listener, SpeakerClustering, check_recordings, diarize, track
from skspeaker.features import (
    CMVNTransformer,
    DeltaTransformer,
    FramePooler,
    Frames,
    FrontEndUnion,
    HEQTransformer,
    MACVTransformer,
    MFCCTransformer,
    RASTATransformer,
    VADTransformer,
)
from skspeaker.mixture import UBM, Statistics, UBMAdapter
from skspeaker.model_selection import SpeakerKFold, eer_scorer, make_verification_scorer, min_dcf_scorer
from skspeaker.persistence import load, save
from skspeaker.scoring import (
    Augmenter,
    CalibratedVerifier,
    ConditionalAdapter,
    FusedVerifier,
    ScoreNormalizer,
    TNormScorer,
    VerifierPipeline,
)
from skspeaker.systems import make_heq_system, make_msheq_system, make_verifier
from skspeaker.vectors import (
    NAP,
    WCCN,
    CosineScorer,
    EmbeddingTransformer,
    IVectorTransformer,
    PLDAScorer,
    SupervectorTransformer,
)
from skspeaker.verifier import compare, embed, enroll, identify, score_trials, unenroll, verify

__all__ = [
    "NAP",
    "UBM",
    "WCCN",
    "Augmenter",
    "CMVNTransformer",
    "CalibratedVerifier",
    "ConditionalAdapter",
    "CosineScorer",
    "DeltaTransformer",
    "EmbeddingTransformer",
    "FramePooler",
    "Frames",
    "FrontEndUnion",
    "FusedVerifier",
    "HEQTransformer",
    "IVectorTransformer",
    "Listener",
    "MACVTransformer",
    "MFCCTransformer",
    "PLDAScorer",
    "RASTATransformer",
    "Recording",
    "RecordingError",
    "ScoreNormalizer",
    "SpeakerClustering",
    "SpeakerKFold",
    "SpeechDetector",
    "Statistics",
    "SupervectorTransformer",
    "TNormScorer",
    "Turns",
    "UBMAdapter",
    "VADTransformer",
    "VerifierPipeline",
    "__version__",
    "base",
    "check_recordings",
    "compare",
    "datasets",
    "detect_speech",
    "diarize",
    "eer_scorer",
    "embed",
    "enroll",
    "identify",
    "load",
    "load_audio",
    "make_heq_system",
    "make_msheq_system",
    "make_verification_scorer",
    "make_verifier",
    "metrics",
    "min_dcf_scorer",
    "plot",
    "save",
    "score_trials",
    "track",
    "unenroll",
    "verify",
]
