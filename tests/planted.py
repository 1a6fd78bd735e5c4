"""Data drawn from known models."""

import numpy as np


def speaker_vectors(n_speakers, n_each, size=20, noise=0.7, seed=0, prefix="s"):
    rng = np.random.default_rng(seed)
    numbers = np.repeat(np.arange(n_speakers), n_each)
    vectors = rng.normal(size=(n_speakers, size))[numbers] + noise * rng.normal(size=(len(numbers), size))
    return vectors, np.array([f"{prefix}{number:04d}" for number in numbers])
