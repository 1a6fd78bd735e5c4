"""Speed and memory of the metrics or, with --coverage, how often their intervals hold the truth."""

import argparse
import time
import tracemalloc
from functools import partial

import numpy as np
from scipy.special import ndtr
from sklearn.metrics import roc_curve

from skspeaker import metrics


def make_trials(n_trials, target_share=0.05, n_speakers=100):
    rng = np.random.default_rng(0)
    target = rng.random(n_trials) < target_share
    claimed = rng.integers(n_speakers, size=n_trials)
    heard = np.where(target, claimed, (claimed + rng.integers(1, n_speakers, size=n_trials)) % n_speakers)
    return target, rng.normal(8 * target - 4, 8**0.5), claimed, heard


def eer_by_roc_curve(y_true, y_score):
    false_accept, hit, _ = roc_curve(y_true, y_score)
    return np.interp(1, false_accept + hit, false_accept)


def best_seconds(calls, repeats=3):
    """Each call's best time. The calls take turns, so that a busy machine slows them alike."""
    times = np.empty((repeats, len(calls)))
    for repeat, index in np.ndindex(times.shape):
        start = time.perf_counter()
        calls[index]()
        times[repeat, index] = time.perf_counter() - start
    return times.min(axis=0)


def value_and_peak_megabytes(call):
    tracemalloc.start()
    value, (_, peak) = call(), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return value, peak / 1e6


def compare_with_roc_curve(n_trials, target_share):
    y, scores, *_ = make_trials(n_trials, target_share)
    calls = [partial(f, y, scores) for f in (metrics.equal_error_rate, eer_by_roc_curve)]
    values, peaks = zip(*map(value_and_peak_megabytes, calls), strict=True)
    np.testing.assert_allclose(*values, rtol=0, atol=1e-9)
    ours, theirs = best_seconds(calls)
    print(
        f"EER of {n_trials:,} trials, {target_share:.0%} targets: {ours:.3f} s and {peaks[0]:.0f} MB; "
        f"roc_curve {theirs:.3f} s and {peaks[1]:.0f} MB; {theirs / ours:.1f} times as fast"
    )


def time_everything(n_trials):
    y, scores, claimed, heard = make_trials(n_trials)
    interval = partial(metrics.confidence_interval, speakers=claimed, random_state=0)
    on_scores = [name for name in metrics.__all__ if name != "diarization_error_rate"]
    functions = {name: getattr(metrics, name) for name in on_scores} | {
        "equal_error_rate, convex hull": partial(metrics.equal_error_rate, convex_hull=True),
        "verification_report, 4 conditions": partial(metrics.verification_report, conditions=claimed % 4),
        "confidence_interval": interval,
        "confidence_interval, paired, both sides": partial(interval, baseline=scores - y, test_speakers=heard),
    }
    return dict(zip(functions, best_seconds([partial(f, y, scores) for f in functions.values()]), strict=True))


def simulate_coverage(n_speakers, n_runs=400):
    """Two systems with scores of unit variance, half of it due to the speakers, so their EERs are known."""
    rng = np.random.default_rng(0)
    claimed, heard, take = np.indices((n_speakers, n_speakers, 10)).reshape(3, -1)
    claimed, heard = (side[(claimed == heard) | (take < 2)] for side in (claimed, heard))
    y, eer, baseline_eer = claimed == heard, ndtr(-2.5 / 2), ndtr(-2 / 2)

    def noise():
        own, as_claimed, as_impostor = rng.normal(size=(3, n_speakers))
        voices = np.where(y, own[claimed], (as_claimed[claimed] + as_impostor[heard]) / 2**0.5)
        return (voices + rng.normal(size=len(y))) / 2**0.5

    held = []
    for run in range(n_runs):
        common = noise()
        interval = partial(metrics.confidence_interval, y, common + 2.5 * y, n_resamples=200, random_state=run)
        baseline = 0.8 * common + 0.6 * noise() + 2 * y
        results = {
            "single trials": (eer, interval(np.arange(len(y)))),
            "claimed speakers": (eer, interval(claimed)),
            "both sides": (eer, interval(claimed, test_speakers=heard)),
            "both sides, paired": (eer - baseline_eer, interval(claimed, test_speakers=heard, baseline=baseline)),
        }
        held.append([low <= truth <= high for truth, (low, high) in results.values()])
    for name, share in zip(results, np.mean(held, axis=0), strict=True):
        print(f"{n_speakers} speakers, resampling {name}: {share:.1%} of 95% intervals hold the truth")


def measure_speed():
    for n_trials, target_share in [(1_000_000, 0.05), (10_000_000, 0.05), (10_000_000, 0.5)]:
        compare_with_roc_curve(n_trials, target_share)
    usual, large = time_everything(20_000), time_everything(200_000)
    print(f"\n{'milliseconds for trials:':40}{20_000:10,}{200_000:10,}")
    for name in sorted(usual):
        print(f"{name:40}{1000 * usual[name]:10.1f}{1000 * large[name]:10.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coverage", action="store_true", help="simulate intervals (several minutes)")
    if parser.parse_args().coverage:
        simulate_coverage(10)
        simulate_coverage(40)
    else:
        measure_speed()
