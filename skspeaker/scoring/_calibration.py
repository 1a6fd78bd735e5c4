"""What held-out trials teach, as a value; and the choice of a threshold from it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skspeaker.features import Features, PlaceMargin
from skspeaker.scoring._place import Home
from skspeaker.scoring._regression import hard_trials, likelihood_ratio_weights
from skspeaker.verifier import HeldOutTrials, Scores

_MIN_CLAIMED = 3  # speakers who give target trials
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
    home : Home or None
        What that speech was like. Without it, durations count all sound and no place is corrected for.
    """

    weights: NDArray[np.float64]
    offset: float
    duration_range: NDArray[np.float64]
    impostor_scores: NDArray[np.float64]
    n_pairs: int
    home: Home | None = None

    def ratios(self, scores: Scores, enrolment_seconds: Scores, test_seconds: Scores) -> Scores:
        """Turn scores into likelihood ratios, in place."""
        scores *= self.weights[0]
        durations = (enrolment_seconds, test_seconds)
        for weight, seconds, limits in zip(self.weights[1:], durations, self.duration_range.T, strict=True):
            scores += weight * np.log(np.clip(seconds, *limits))  # never beyond what the trials showed
        scores += self.offset
        return scores


def shortfall(trials: HeldOutTrials | None) -> str | None:
    """Why these trials are too few to regress on."""
    if trials is None:
        return "there are too few speakers"
    enough = len(np.unique(trials.claimed[trials.target])) >= _MIN_CLAIMED
    return None if enough else f"fewer than {_MIN_CLAIMED} held-out speakers have two sessions"


def calibrate(
    trials: HeldOutTrials, scores: Scores, timed: tuple[bool, bool], margin: PlaceMargin, profiles: Features
) -> Calibration:
    """Regress on the score and on the durations that are `timed`.

    The classes weigh equally, so that the ratios are good at every operating point.
    """
    durations = np.log(np.where(timed, np.c_[trials.enrolment_seconds, trials.test_seconds], 1))
    columns, limits, target = (
        np.c_[scores, durations],
        np.exp([durations.min(axis=0), durations.max(axis=0)]),
        trials.target,
    )
    weights, offset = likelihood_ratio_weights(columns, target, 0.5)
    ratios = columns @ weights + offset
    impostors = np.sort(ratios[hard_trials(trials, scores) & ~target])
    level = float(np.quantile(impostors, 0.99, method="higher"))
    home = Home.of(level, float(ratios[~target].mean()), float(ratios[~target].std()), margin, profiles)
    return Calibration(weights, offset, limits, impostors, len(np.unique(trials.speaker_pairs[~target])), home)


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
