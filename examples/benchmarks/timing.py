"""Interleaved timing."""

import time


def best_times(functions, seconds=2.0, rounds=200):
    """Each function's best time. They take turns, so that a noisy machine slows them alike."""
    best, start = dict.fromkeys(functions, float("inf")), time.perf_counter()
    for _ in range(rounds):
        for name, function in functions.items():
            before = time.perf_counter()
            function()
            best[name] = min(best[name], time.perf_counter() - before)
        if time.perf_counter() - start > seconds:
            break
    return best


def show(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
