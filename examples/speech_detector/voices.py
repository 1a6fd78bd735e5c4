"""Speech to train on, as (samples, labels). The labels are model-labelled, from the clean speech's energy."""

from pathlib import Path

import numpy as np
import soxr
from music import RATE
from scipy import ndimage, signal

from skspeaker import load_audio
from skspeaker.datasets import make_voices

STEP = RATE // 100


def label(samples):
    """For each sample: is it speech? Gaps under 0.2 s are, and so are 20 ms at either end."""
    band = signal.sosfilt(signal.butter(2, [150, 3600], "bandpass", fs=RATE, output="sos"), samples)
    power = np.resize(band**2, (len(band) // STEP + 1, STEP)).mean(axis=1)
    level = 10 * np.log10(np.convolve(power, [0.25, 0.5, 0.25], "same") + 1e-12)
    quiet, loud = np.percentile(level, [3, 95])
    audible = level > np.clip(quiet + 8, loud - 32, loud - 18)
    speech = ndimage.binary_propagation(level > loud - 17, mask=audible)  # a breath is never this loud
    speech = ndimage.binary_closing(np.pad(speech, 20), np.ones(20))[20:-20]
    return ndimage.binary_dilation(speech, iterations=2).repeat(STEP)[: len(samples)]


def slowed(samples, factor):
    """Longer at the same pitch, by overlapping pieces where their waveforms agree (WSOLA)."""
    hop, slack = 128, 56
    window = signal.get_window("hann", 2 * hop).astype(np.float32)
    count = int((len(samples) - 4 * hop - 2 * slack) * factor / hop)
    result, position = np.zeros((count + 1) * hop, np.float32), 0
    for i in range(count):
        first, follower = int(i * hop / factor), samples[position + hop : position + 3 * hop]
        position = first + np.correlate(samples[first : first + 2 * hop + 2 * slack], follower).argmax()
        result[i * hop : (i + 2) * hop] += samples[position : position + 2 * hop] * window
    return result


def read_background(corpus):
    """{id: samples} for a corpus's background part. No other part is ever read."""
    files = sorted(Path(corpus, "background").glob("*/*/*"))
    return {file.stem: load_audio(file, sample_rate=RATE)[0] for file in files}


def clean_voices(background, rng):
    """Each recording as it is, and again as a child, a giant or a slow talker might say it."""
    for samples in background.values():
        yield samples, label(samples)
        pitch = rng.choice([rng.uniform(0.8, 1.2), rng.uniform(1.2, 1.8)])
        other = slowed(soxr.resample(samples, RATE * pitch, RATE), pitch * rng.uniform(0.9, 1.8))
        yield other, label(other)


def calls(telephone, background):
    """The calls whose clean original is known, with its labels."""
    for name, samples in telephone.items():
        if name in background and 0 <= len(samples) - len(background[name]) < RATE // 10:
            yield samples[: len(background[name])], label(background[name])


def synthetic_voices(rng):
    for recording in make_voices(250, n_sessions=2, seconds=5, random_state=rng.integers(10**6, 10**7)).data:
        samples = load_audio(recording)[0]
        yield samples, np.ones(len(samples), bool)
