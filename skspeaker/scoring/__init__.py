"""The wrappers: normalisation, conditions, augmentation, fusion and calibration."""

from skspeaker.scoring._adaptation import adapt
from skspeaker.scoring._augmenter import DEFAULT_RECIPES, Augmenter
from skspeaker.scoring._calibrated import CalibratedVerifier
from skspeaker.scoring._calibration import Calibration
from skspeaker.scoring._cohort import Cohort
from skspeaker.scoring._conditional import ConditionalAdapter, ConditionalSpeaker, Conditioned
from skspeaker.scoring._duration_fusion import DurationFusedVerifier, TimedModels, TimedViews
from skspeaker.scoring._evidence import Evidence
from skspeaker.scoring._fusion import FusedVerifier, Views
from skspeaker.scoring._hearing import Heard
from skspeaker.scoring._local_cohort import LocalNormalizer
from skspeaker.scoring._normalization import NormalizedSpeaker, ScoreNormalizer
from skspeaker.scoring._peers import CalibratedSpeaker
from skspeaker.scoring._place import Home
from skspeaker.scoring._tnorm import ScoreColumns, TNormScorer, VerifierPipeline
