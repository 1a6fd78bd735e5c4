"""Synthetic speakers."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft
from sklearn.utils import Bunch, check_random_state

from skspeaker._runtime.parameters import Seed, check_number
from skspeaker.audio import Recording, Samples, band_limit, clipping, equalizer
from skspeaker.datasets._bunch import make_bunch

# Typical first four formants of six vowels, in Hz
_VOWELS = np.array(
    [
        [280, 2250, 2900, 3500],
        [420, 2000, 2600, 3500],
        [650, 1700, 2450, 3400],
        [720, 1100, 2450, 3400],
        [520, 850, 2400, 3300],
        [310, 900, 2250, 3300],
    ]
)


class _Voice(NamedTuple):
    pitch: float
    formants: np.ndarray
    bandwidth: float
    breathiness: float


def _draw_voice(sex: str, rng: Generator) -> _Voice:
    pitch, tract = (205, 1.1) if sex == "f" else (115, 0.97)
    formants = _VOWELS * tract * rng.lognormal(0, 0.04) * rng.lognormal(0, 0.06, _VOWELS.shape)
    return _Voice(pitch * rng.lognormal(0, 0.13), formants, rng.uniform(60, 130), rng.uniform(0.05, 0.3))


def _syllable(voice: _Voice, rate: int, rng: Generator) -> NDArray[np.float64]:
    """Glottal pulses and breath through the resonances of one vowel."""
    length = fft.next_fast_len(int(rng.uniform(0.1, 0.22) * rate), real=True)
    first, last = voice.pitch * rng.lognormal(0, 0.06, 2)
    cycles = np.cumsum(np.geomspace(first, last, length)) / rate
    pulses = np.diff(np.floor(cycles), prepend=0)
    source = pulses + voice.breathiness * np.sqrt(voice.pitch / rate) * rng.normal(size=length)
    formants = voice.formants[rng.integers(len(voice.formants)), :, None] * rng.lognormal(0, 0.025, (4, 1))
    hertz = fft.rfftfreq(length, 1 / rate)
    response = np.prod(formants**2 / (formants**2 - hertz**2 + 1j * voice.bandwidth * hertz), axis=0)
    sound = fft.irfft(fft.rfft(source) * response * hertz / (hertz + 100) / (1 + hertz / 1000), length)
    return sound / sound.std() * rng.lognormal(0, 0.25) * np.sin(np.linspace(0, np.pi, length)) ** 0.5


def _utterance(voice: _Voice, length: int, rate: int, rng: Generator) -> Samples:
    sounds, count = [], 0
    while count < length:
        sounds += [_syllable(voice, rate, rng), np.zeros(int(rng.exponential(0.03) * rate))]
        count += len(sounds[-2]) + len(sounds[-1])
    return (np.concatenate(sounds)[:length] + 0.01 * rng.normal(size=length)).astype(np.float32)


def _through_handset(samples: Samples, rate: int, handset: str, seed: int) -> Samples:
    rng = np.random.default_rng(seed)
    samples = clipping(samples, rate, rng) if handset == "carbon" else samples
    samples = band_limit(equalizer(equalizer(samples, rate, rng), rate, rng), rate, rng)
    return samples * np.float32(rng.uniform(0.1, 0.9) / np.abs(samples).max())


def make_voices(
    n_speakers: int = 20,
    *,
    n_sessions: int = 3,
    n_recordings: int = 1,
    seconds: float = 4,
    sample_rate: int = 8000,
    random_state: Seed = None,
) -> Bunch:
    """Make synthetic speakers, each with a pitch and formants of their own.

    Every session has its own channel (a frequency response, a band, a level, and for "carbon" handsets a
    distortion), strong enough that a system without normalisation does badly. They are for trying things
    out and for tests: figures on them say nothing about real speech.

    Parameters
    ----------
    n_speakers : int, default=20
    n_sessions : int, default=3
        Sessions for each speaker.
    n_recordings : int, default=1
        Recordings in each session.
    seconds : float, default=4
        The length of a recording.
    sample_rate : int, default=8000
    random_state : int, RandomState or None

    Returns
    -------
    voices : Bunch
        ``data`` (an object array of `Recording`), ``target`` (the speakers) and ``meta`` (the columns
        ``session``, ``sex`` and ``handset``). Different seeds give different people, under different names.

    Examples
    --------
    >>> voices = make_voices(n_speakers=2, n_sessions=2, random_state=0)
    >>> voices.meta["sex"].tolist(), voices.meta["session"].tolist()
    (['f', 'f', 'm', 'm'], ['0', '1', '0', '1'])
    """
    given = SimpleNamespace(**locals(), title="make_voices")
    for name in ("n_speakers", "n_sessions", "n_recordings"):
        check_number(given, name, 1, integer=True)
    check_number(given, "seconds", 0.1)
    check_number(given, "sample_rate", 8000, integer=True)
    seed = check_random_state(random_state).randint(2**31 - 1)
    recordings, speakers = [], []
    for number in range(n_speakers):
        rng = np.random.default_rng([seed, number])
        # One name means one person, so the voices of two seeds must not share names.
        speaker, sex = f"{seed % 16**4:04x}-{number:03d}", "fm"[number % 2]
        voice = _draw_voice(sex, rng)
        for session in range(n_sessions):
            meta = {"session": str(session), "sex": sex, "handset": ("electret", "carbon")[(number // 2 + session) % 2]}
            channel = int(rng.integers(2**31))
            for take in range(n_recordings):
                samples = _utterance(voice, round(seconds * sample_rate), sample_rate, rng)
                samples = _through_handset(samples, sample_rate, meta["handset"], channel)
                recordings.append(Recording((samples, sample_rate), id=f"{speaker}-{session}-{take}", meta=meta))
                speakers.append(speaker)
    return make_bunch(recordings, speakers)
