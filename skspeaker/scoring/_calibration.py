"""What held-out trials teach, as a value; and the choice of a threshold from it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skspeaker.scoring._regression import hard_trials, likelihood_ratio_weights
from skspeaker.verifier import HeldOutTrials, Scores

_MIN_EXPECTED_ACCEPTS = 2  # a rate can be set only if this many of the pairs of speakers would be accepted at it
REMEDY = "Add background speech from more speakers, or more sessions of the speakers that you have"


@dataclass(frozen=True, eq=False)
class Calibration:
    """The map from a score and two durations to a natural-log likelihood ratio, and what impostors reached.

    Attributes
    ----------
    weights : ndarray of shape (3,)
        Of the score, and of the log seconds of the enrolment and of the test.
    offset : float
    duration_range : ndarray of shape (2, 2)
        The least, then the most, of those two durations in the trials.
    impostor_scores : ndarray of shape (n_impostor_trials,)
    n_pairs : int
        The number of pairs of speakers that gave them.
    """

    weights: NDArray[np.float64]
    offset: float
    duration_range: NDArray[np.float64]
    impostor_scores: NDArray[np.float64]
    n_pairs: int

    def ratios(self, scores: Scores, enrolment_seconds: Scores, test_seconds: Scores) -> Scores:
        """Turn scores into likelihood ratios, in place."""
        scores *= self.weights[0]
        durations = (enrolment_seconds, test_seconds)
        for weight, seconds, limits in zip(self.weights[1:], durations, self.duration_range.T, strict=True):
            scores += weight * np.log(np.clip(seconds, *limits))  # never beyond what the trials showed
        scores += self.offset
        return scores


def calibrate(trials: HeldOutTrials, scores: Scores, knows_durations: tuple[bool, bool]) -> Calibration:
    """Regress on the trials. The classes weigh equally, so that the ratios are good at every operating point."""
    hard, target = hard_trials(trials, scores), trials.target
    durations = np.log(np.where(knows_durations, np.c_[trials.enrolment_seconds, trials.test_seconds], 1))
    columns = np.c_[scores, durations]
    weights, offset = likelihood_ratio_weights(columns, target, 0.5)
    limits = np.exp([durations.min(axis=0), durations.max(axis=0)])
    impostors = np.sort(columns[hard & ~target] @ weights + offset)
    return Calibration(weights, offset, limits, impostors, len(np.unique(trials.speaker_pairs[~target])))


class OperatingPoint(NamedTuple):
    """A false-accept rate; or, if that is None, the prior of a true claim and the costs of the two errors."""

    false_accept_rate: float | None
    p_target: float = 0.5
    c_miss: float = 1
    c_fa: float = 1

    def threshold(self, calibration: Calibration) -> float:
        odds = self.p_target * self.c_miss / ((1 - self.p_target) * self.c_fa)
        rate = self.false_accept_rate or min(odds, 1) / 2  # true likelihood ratios let in fewer impostors than the odds
        if calibration.n_pairs * rate < _MIN_EXPECTED_ACCEPTS:
            raise ValueError(
                f"There was too little data to set a threshold for {rate:.2%} false accepts: {calibration.n_pairs} "
                f"held-out pairs of speakers support no rate under {_MIN_EXPECTED_ACCEPTS / calibration.n_pairs:.2%}. "
                f"{REMEDY}, or choose a looser false_accept_rate."
            )
        if self.false_accept_rate is None:
            return -math.log(odds)
        return float(np.quantile(calibration.impostor_scores, 1 - rate, method="higher"))
