"""Speaker verification as scikit-learn estimators."""

from skspeaker import datasets, metrics, plot
from skspeaker.audio import Recording, RecordingError, load_audio
from skspeaker.features import CMVNTransformer, DeltaTransformer, FramePooler, Frames, FrontEndUnion, HEQTransformer, MACVTransformer, MFCCTransformer, RASTATransformer, VADTransformer, check_recordings
from skspeaker.mixture import Statistics, UBM, UBMAdapter
from skspeaker.persistence import load, save
from skspeaker.scoring import Augmenter, CalibratedVerifier, ConditionalAdapter, FusedVerifier, ScoreNormalizer, SpeakerKFold, TNormScorer, VerifierPipeline, compare, eer_scorer, enroll, identify, make_verification_scorer, min_dcf_scorer, score_trials, unenroll, verify
from skspeaker.systems import make_heq_system, make_msheq_system, make_verifier
from skspeaker.vectors import CosineScorer, EmbeddingTransformer, IVectorTransformer, NAP, PLDAScorer, SupervectorTransformer, WCCN

__version__ = '0.1.0'

__all__ = ['datasets', 'metrics', 'plot', 'Augmenter', 'CMVNTransformer', 'CalibratedVerifier', 'ConditionalAdapter', 'CosineScorer', 'DeltaTransformer', 'EmbeddingTransformer', 'FramePooler', 'Frames', 'FrontEndUnion', 'FusedVerifier', 'HEQTransformer', 'IVectorTransformer', 'MACVTransformer', 'MFCCTransformer', 'NAP', 'PLDAScorer', 'RASTATransformer', 'Recording', 'RecordingError', 'ScoreNormalizer', 'SpeakerKFold', 'Statistics', 'SupervectorTransformer', 'TNormScorer', 'UBM', 'UBMAdapter', 'VADTransformer', 'VerifierPipeline', 'WCCN', 'check_recordings', 'compare', 'eer_scorer', 'enroll', 'identify', 'load', 'load_audio', 'make_heq_system', 'make_msheq_system', 'make_verification_scorer', 'make_verifier', 'min_dcf_scorer', 'save', 'score_trials', 'unenroll', 'verify']
