"""Measures of performance. Those of verification take ``(y_true, y_score)``, one value for each trial."""

from skspeaker.metrics._cllr import cllr, min_cllr
from skspeaker.metrics._cost import actual_dcf, check_operating_point, check_threshold, min_dcf
from skspeaker.metrics._diarization import diarization_error_rate
from skspeaker.metrics._interval import confidence_interval
from skspeaker.metrics._report import verification_report
from skspeaker.metrics._roc import det_curve, equal_error_rate
from skspeaker.metrics._validation import check_trials, split_scores

__all__ = [
    "actual_dcf",
    "cllr",
    "confidence_interval",
    "det_curve",
    "diarization_error_rate",
    "equal_error_rate",
    "min_cllr",
    "min_dcf",
    "verification_report",
]
