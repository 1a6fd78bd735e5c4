"""The verifier interface, its wrappers, and the functions that use and select models."""

from skspeaker.scoring._augmenter import Augmenter
from skspeaker.scoring._calibration import CalibratedVerifier
from skspeaker.scoring._conditional import ConditionalAdapter
from skspeaker.scoring._decisions import identify, verify
from skspeaker.scoring._enrolment import enroll, unenroll
from skspeaker.scoring._fusion import FusedVerifier
from skspeaker.scoring._normalization import ScoreNormalizer
from skspeaker.scoring._scorers import eer_scorer, make_verification_scorer, min_dcf_scorer
from skspeaker.scoring._splitting import SpeakerKFold
from skspeaker.scoring._tnorm import TNormScorer, VerifierPipeline
from skspeaker.scoring._trials import compare, score_trials

__all__ = [
    "Augmenter",
    "CalibratedVerifier",
    "ConditionalAdapter",
    "FusedVerifier",
    "ScoreNormalizer",
    "SpeakerKFold",
    "TNormScorer",
    "VerifierPipeline",
    "compare",
    "eer_scorer",
    "enroll",
    "identify",
    "make_verification_scorer",
    "min_dcf_scorer",
    "score_trials",
    "unenroll",
    "verify",
]
