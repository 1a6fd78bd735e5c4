"""Sounds that are neither speech nor music. Each generator takes `rng` and gives `SECONDS` of samples."""

import numpy as np
from music import RATE, SECONDS, add, thump, timbre, waveform
from scipy import signal

from skspeaker.audio._degradation import equalizer, hum

LENGTH = SECONDS * RATE
TIME = np.arange(LENGTH) / RATE


def wander(rng, per_second, length=LENGTH):
    """A random curve of about unit deviation."""
    knots = rng.normal(size=int(per_second * length / RATE) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def steady_noise(rng):
    """From blue to brown, or one band."""
    hertz = np.fft.rfftfreq(LENGTH, 1 / RATE).astype(np.float32) + 20
    gains = hertz ** rng.choice([0, -0.5, -1, rng.uniform(-1.5, 0.7)])
    if rng.random() < 0.2:
        gains = gains / (1 + (np.log(hertz / rng.uniform(150, 3000)) / rng.uniform(0.03, 0.8)) ** 4)
    samples = np.fft.irfft(gains * rng.standard_normal(2 * len(hertz), np.float32).view(np.complex64))
    return equalizer(samples, RATE, rng) if rng.random() < 0.5 else samples


def _gate(rng):
    """On and off, in a rhythm or at random."""
    spans = 10 ** rng.uniform(-1.4, 0.2, 2) * rng.lognormal(0, rng.choice([0, 0.5]), (150, 2))
    gate = np.searchsorted(np.cumsum(spans), TIME[::8]) % 2 == 0
    return np.convolve(gate, np.hanning(rng.choice([3, 8, 40])), "same").repeat(8)


def _envelope(rng):
    speed = 10 ** rng.uniform(-0.5, 1.2)
    match rng.integers(4):
        case 0:
            return _gate(rng)
        case 1:
            return np.exp(wander(rng, speed) * rng.uniform(0.3, 1.5))
        case 2:
            return np.abs(np.sin(np.pi * speed * TIME)) ** rng.uniform(0.5, 4)
    return 1 + rng.uniform(0.4, 1) * np.sin(2 * np.pi * speed * TIME)


def modulated_noise(rng):
    sounds = [steady_noise(rng) for _ in range(rng.choice([1, 1, 2]))]
    return sum(sound / sound.std() * _envelope(rng) for sound in sounds)


def sweeps(rng):
    """Chirps, sweeps and sirens."""
    phase = TIME / 10 ** rng.uniform(-1.1, 0.9) + rng.random()
    shapes = [phase % 1, 1 - phase % 1, np.abs(phase % 1 * 2 - 1), np.sin(np.pi * phase) ** 2, np.round(phase % 1)]
    shape, low = shapes[rng.integers(len(shapes))], 10 ** rng.uniform(1.7, 3.2)
    high = min(low * 2 ** rng.uniform(0.3, 6), rng.choice([3950, 7900]))
    hertz = low + (high - low) * shape if rng.random() < 0.5 else low * (high / low) ** shape
    strengths = timbre(rng)[:10] if rng.random() < 0.45 else [1]
    samples = sum(waveform(k * hertz, [a]) * (k * hertz < RATE / 2) for k, a in enumerate(strengths, 1))
    return samples * (_envelope(rng) if rng.random() < 0.4 else 1)


def birds(rng):
    """Short whistles, each with a glide of its own."""
    samples, time, pace, low = np.zeros(LENGTH), 0, 10 ** rng.uniform(-1.2, -0.2), rng.uniform(200, 2000)
    while time < SECONDS:
        length = int(pace * rng.uniform(0.5, 1.5) * RATE)
        whistle = waveform(np.geomspace(*rng.uniform(low, 3800, 2), length), [1])
        add(samples, whistle * signal.windows.tukey(length, rng.random()), time)
        time += length / RATE + rng.exponential(pace)
    return samples


def tones(rng):
    """Beeps, and dial, busy and ring tones."""
    pitches = [
        [350, 440],
        [440, 480],
        [480, 620],
        [400, 450],
        [425],
        *[10 ** rng.uniform(1.9, 3.5, n) for n in (1, 1, 1, 2)],
    ]
    strengths = timbre(rng) if rng.random() < 0.5 else [1]
    samples = sum(waveform(np.full(LENGTH, hertz), strengths) for hertz in pitches[rng.integers(len(pitches))])
    return samples * (_envelope(rng) if rng.random() < 0.3 else 1) * (_gate(rng) if rng.random() < 0.7 else 1)


def dialling(rng):
    samples, time, length = np.zeros(LENGTH), 0, int(rng.uniform(0.04, 0.35) * RATE)
    gap, jitter = rng.uniform(0.02, 0.3), rng.choice([0, 0.6])
    while time < SECONDS:
        pair = rng.choice([697, 770, 852, 941]), rng.choice([1209, 1336, 1477, 1633])
        add(samples, np.sin(2 * np.pi * np.outer(pair, TIME[:length])).sum(axis=0), time)
        time += length / RATE + gap * rng.lognormal(0, jitter)
    return samples


def knocks(rng):
    """Clicks, typing, steps and rattles."""
    sounds = [thump(rng) for _ in range(rng.integers(1, 8))]
    sounds = [sound[: rng.integers(1, 40)] for sound in sounds] if rng.random() < 0.3 else sounds
    samples, time, gap, jitter = np.zeros(LENGTH), 0, 10 ** rng.uniform(-1.5, 0.1), rng.choice([0, 0.3, 0.8])
    while time < SECONDS:
        add(samples, sounds[rng.integers(len(sounds))] * rng.lognormal(0, jitter), time)
        time += gap * rng.lognormal(0, jitter)
    return samples


def buzz(rng):
    """Mains hum, or a motor whose speed drifts."""
    if rng.random() < 0.6:
        carrier = np.full(LENGTH, 1e-3, np.float32)
        return hum(carrier, RATE, rng) - carrier
    return waveform(rng.uniform(30, 250) * np.exp(wander(rng, 1) * rng.uniform(0, 0.03)), timbre(rng))


EVENTS = [modulated_noise, modulated_noise, sweeps, sweeps, sweeps, birds, tones, tones, dialling, knocks, knocks, buzz]
