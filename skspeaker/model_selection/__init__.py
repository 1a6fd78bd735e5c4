"""Splitting by speaker, and scorers that make their own trials."""

from skspeaker.model_selection._scorers import (
    cross_session_trials,
    eer_scorer,
    make_verification_scorer,
    min_dcf_scorer,
)
from skspeaker.model_selection._splitting import SpeakerKFold
