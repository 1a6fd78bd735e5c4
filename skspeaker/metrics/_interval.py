"""Confidence intervals by resampling speakers."""

from collections.abc import Callable, Iterator
from itertools import islice, starmap
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, stdtrit
from sklearn.utils import check_random_state

from skspeaker.metrics._roc import equal_error_rate
from skspeaker.metrics._validation import check_groups, check_scores, check_trials


class Interval(NamedTuple):
    """The two ends of a confidence interval."""

    low: float
    high: float


def confidence_interval(
    y_true: ArrayLike,
    y_score: ArrayLike,
    speakers: ArrayLike,
    *,
    metric: Callable[[NDArray[np.bool_], NDArray[np.float64]], float] = equal_error_rate,
    baseline: ArrayLike | None = None,
    test_speakers: ArrayLike | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 1000,
    random_state: int | np.random.RandomState | None = None,
) -> Interval:
    """Bootstrap interval of a metric, or of the difference between two systems, over speakers.

    One speaker's trials are alike, so resampling single trials gives intervals that are too narrow. Here
    the speakers are drawn with replacement, and each brings all their trials. With n speakers, the interval
    leaves ``Phi(sqrt(n / (n - 1)) * t_{n-1}^-1((1 - confidence_level) / 2))`` of the resamples in each tail
    (the expanded percentile interval), which makes up for the bootstrap's narrowness when n is small.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n_trials,)
        Labels and scores, as for :func:`equal_error_rate`.
    speakers : array-like of shape (n_trials,)
        The claimed speaker of each trial: the person, not the enrolment file.
    metric : callable, default=equal_error_rate
        Any ``metric(y_true, y_score)``. Set its options with :func:`functools.partial`.
    baseline : array-like of shape (n_trials,), optional
        Another system's scores for the same trials. The interval is then that of
        ``metric(y_true, y_score) - metric(y_true, baseline)``, both on the same resamples.
    test_speakers : array-like of shape (n_trials,), optional
        Who really speaks in each trial, named as in `speakers`. Give it when known: otherwise the interval
        ignores the choice of impostors. A non-target trial then counts once for each pair of draws of
        its two speakers.
    confidence_level : float, default=0.95
        The share of such intervals that should hold the true value.
    n_resamples : int, default=1000
        Number of resamples. One that lacks a class is drawn again.
    random_state : int or RandomState, optional
        Seed of the resampling.

    Returns
    -------
    low, high : float
        The ends of the interval, as a named tuple.

    Examples
    --------
    >>> speakers, target = np.arange(4000) // 100, np.arange(4000) % 10 == 0
    >>> old = np.random.RandomState(0).normal(size=4000) + 2 * target
    >>> low, high = confidence_interval(target, old, speakers, random_state=0)
    >>> low < equal_error_rate(target, old) < high
    True
    >>> confidence_interval(target, old + target, speakers, baseline=old, random_state=0).high < 0
    True
    """
    if not callable(metric):
        raise TypeError(f"metric must be a function of (y_true, y_score), such as min_dcf; got {metric!r}.")
    if not (isinstance(confidence_level, Real) and 0 < confidence_level < 1):
        raise ValueError(f"confidence_level must be a fraction, such as 0.95; got {confidence_level!r}.")
    if not isinstance(n_resamples, Integral) or n_resamples < 2:
        raise ValueError(f"n_resamples must be an integer above 1, such as 1000; got {n_resamples!r}.")
    target, scores = check_trials(y_true, y_score)
    systems = [scores] if baseline is None else [scores, check_scores(baseline, "baseline", len(target))]
    claimed, heard = _number_speakers(target, speakers, test_speakers)

    # One seed gives every system the same speakers, which pairs them.
    seed = check_random_state(random_state).randint(2**31 - 1)
    values = [
        list(starmap(metric, islice(_resample(target, system, claimed, heard, seed), n_resamples)))
        for system in systems
    ]
    if not np.isfinite(values).all():
        raise ValueError("The metric is not finite on some resamples. Clip or leave out infinite scores.")

    # Speakers who are only impostors say nothing about misses, so they do not count here.
    n = len(np.unique(claimed[target]))
    tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - confidence_level) / 2))
    estimates = values[0] if baseline is None else np.subtract(*values)
    return Interval(*np.quantile(estimates, [tail, 1 - tail]).tolist())


def _number_speakers(
    target: NDArray[np.bool_], speakers: ArrayLike, test_speakers: ArrayLike | None
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Number the speakers on the two sides of each trial. An unknown test side repeats the claimed one."""
    sides = [check_groups(speakers, "speakers", len(target))]
    if test_speakers is not None:
        sides.append(check_groups(test_speakers, "test_speakers", len(target)))
        if (wrong := (sides[0] == sides[1]) != target).any():
            at = wrong.argmax()
            raise ValueError(
                f"Trial {at} is a {'target' if target[at] else 'non-target'} trial, but its speakers are "
                f"'{sides[0][at]}' and '{sides[1][at]}'. Name people, not files, and in the same way in "
                "speakers and test_speakers."
            )
    names, numbers = np.unique(np.concatenate(sides), return_inverse=True)
    if np.isin(names, ["None", "nan", "<NA>"]).any():
        raise ValueError("Some trials have no speaker. Name the speakers, or leave those trials out.")
    claimed, heard = numbers[: len(target)], numbers[-len(target) :]
    if np.ptp(claimed[target]) == 0:
        raise ValueError("All target trials are of one speaker. An interval over speakers needs several.")
    return claimed, heard


def _resample(
    target: NDArray[np.bool_], scores: NDArray[np.float64], claimed: NDArray, heard: NDArray, seed: int
) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.float64]]]:
    """Yield the labels and scores of resampled trials, without end."""
    rng, n_speakers = np.random.default_rng(seed), max(claimed.max(), heard.max()) + 1
    # Sorted once, the scores stay sorted in every resample, so that no metric has to sort them again.
    order = np.lexsort((scores, target))
    scores, n_nontargets = scores[order], int(np.count_nonzero(~target))
    pairs, pair_of_trial = np.unique((claimed * n_speakers + heard)[order], return_inverse=True)
    first, second = np.divmod(pairs, n_speakers)
    while True:
        draws = np.bincount(rng.integers(n_speakers, size=n_speakers), minlength=n_speakers)
        copies = (draws[first] * np.where(first == second, 1, draws[second])).take(pair_of_trial)
        sizes = np.add.reduceat(copies, [0, n_nontargets])
        if sizes.all():
            yield np.repeat([False, True], sizes), scores.repeat(copies)
