from functools import partial

import numpy as np
import pytest
from scipy import stats

from skspeaker.metrics import cllr, confidence_interval, equal_error_rate, min_dcf


def simulate(seed, n_speakers=20):
    """Scores of unit variance, half of it due to the speakers, whose classes lie 2 apart."""
    rng = np.random.default_rng(seed)
    claimed, heard, take = np.indices((n_speakers, n_speakers, 8)).reshape(3, -1)
    claimed, heard = (side[(claimed == heard) | (take == 0)] for side in (claimed, heard))
    y = claimed == heard
    own, as_claimed, as_impostor = rng.normal(size=(3, n_speakers))
    voices = np.where(y, own[claimed], (as_claimed[claimed] + as_impostor[heard]) / 2**0.5)
    return y, 2 * y + (voices + rng.normal(size=len(y))) / 2**0.5, claimed, heard


Y, SCORES, CLAIMED, HEARD = simulate(0)
interval = partial(confidence_interval, n_resamples=100, random_state=0)


def test_coverage():
    held = 0
    for seed in range(60):
        y, scores, claimed, heard = simulate(seed)
        low, high = interval(y, scores, claimed, test_speakers=heard, confidence_level=0.8, random_state=seed)
        held += low <= stats.norm.cdf(-1) <= high
    assert stats.binomtest(held, 60, 0.8).pvalue > 0.01


def test_interval_of_a_mean_is_students():
    means = SCORES[Y].reshape(20, -1).mean(axis=1)
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    measured = interval(Y, SCORES, CLAIMED, metric=lambda y, s: s[y].mean(), n_resamples=4000)
    assert measured == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("both_sides", [False, True])
def test_trials_come_as_often_as_their_speakers_are_drawn(both_sides):
    def check(y, trial_numbers):
        copies = np.bincount(trial_numbers.astype(int), minlength=len(Y))
        draws = copies[Y][::8]
        assert draws.sum() == 20
        assert (copies == draws[CLAIMED] * np.where(~Y & both_sides, draws[HEARD], 1)).all()
        assert (y == Y[trial_numbers.astype(int)]).all()
        return 0

    interval(Y, np.arange(len(Y)), CLAIMED, test_speakers=HEARD if both_sides else None, metric=check)


def test_differences_are_paired():
    assert interval(Y, SCORES, CLAIMED, baseline=3 * SCORES + 1, random_state=None) == (0, 0)
    better = SCORES + 0.4 * Y
    assert interval(Y, better, CLAIMED).high > interval(Y, SCORES, CLAIMED).low
    low, high = interval(Y, better, CLAIMED, baseline=SCORES)
    assert low < equal_error_rate(Y, better) - equal_error_rate(Y, SCORES) < high < 0
    assert interval(Y, SCORES, CLAIMED, baseline=better) == pytest.approx((-high, -low))


def test_repeating_or_shuffling_trials_changes_nothing():
    order = np.random.default_rng(0).permutation(3 * len(Y)) % len(Y)
    assert interval(Y[order], SCORES[order], CLAIMED[order]) == pytest.approx(interval(Y, SCORES, CLAIMED))
    assert interval(Y, SCORES, CLAIMED, random_state=1) != interval(Y, SCORES, CLAIMED)


def test_other_metrics():
    metric = partial(min_dcf, operating_point="voxsrc")
    low, high = interval(Y, SCORES, CLAIMED, metric=metric)
    assert low < metric(Y, SCORES) < high


def test_resamples_without_a_class_are_drawn_again():
    assert interval([1, 1, 0, 0], [2, 3, 0, 1], list("abcd")) == (0, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speakers": CLAIMED[1:]}, "speakers has 539 values"),
        ({"speakers": "ann"}, "one value for each trial"),
        ({"speakers": ["ann"] * len(Y)}, "one speaker"),
        ({"speakers": np.where(CLAIMED, CLAIMED, np.nan)}, "no speaker"),
        ({"test_speakers": HEARD + 100}, "Trial 0 is a target trial.*Name people"),
        ({"baseline": SCORES[1:]}, "baseline has 539 values"),
        ({"baseline": SCORES * np.nan}, "baseline is NaN"),
        ({"baseline": SCORES * np.inf, "metric": cllr}, "not finite"),
        ({"confidence_level": 95}, "such as 0.95"),
        ({"n_resamples": 0}, "n_resamples"),
        ({"metric": "eer"}, "must be a function"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        interval(Y, SCORES, **{"speakers": CLAIMED} | options)
