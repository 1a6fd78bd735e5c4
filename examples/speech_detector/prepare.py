"""Mix labelled scenes of speech, music and noise, and save the detector's cues for them.

    python prepare.py CORPORA WORK

CORPORA holds `wideband/background` and `telephone/background`. It needs the `fluidsynth` program.
WORK keeps the raw sounds between runs (2 GB) and receives `scenes.npz`, which `train.py` reads.

The speech is from LibriSpeech (V. Panayotov, G. Chen, D. Povey and S. Khudanpur, 2015; CC BY 4.0). The instruments
are Frank Wen's FluidR3 sound font (MIT licence; Debian's `fluid-soundfont-gm`).
"""

import argparse
from functools import cache
from pathlib import Path

import music
import noises
import numpy as np
import soxr
import voices
from music import RATE
from noises import LENGTH
from scipy import signal
from threadpoolctl import threadpool_limits
from tqdm import trange

from skspeaker.audio import _degradation as effects
from skspeaker.audio._speech_network import DELAY, HOP, Cues


def pick(options, rng):
    return options[rng.integers(len(options))]


def decibels(low, high, rng):
    return 10 ** (rng.uniform(low, high) / 20)


def unit(samples):
    return (samples / (samples.std() + 1e-12)).astype(np.float32)


def cached(file, make):
    """A list of arrays that is slow to make."""
    if not file.exists():
        np.savez(file, *make())
    with np.load(file) as arrays:
        return list(arrays.values())


def hall(samples, rng):
    """Up to a longer and wetter reverberation than a room's."""
    length = int(rng.uniform(0.15, 1.2) * RATE)
    response = rng.standard_normal(length, np.float32) * np.logspace(0, -3, length, dtype=np.float32)
    response *= decibels(-10, 8, rng) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples, response)[: len(samples)] / np.linalg.norm(response)


class Studio:
    """The raw sounds, and the ways to mix them."""

    def __init__(self, corpora, work, sound_font):
        def speech(name, make):
            pairs = cached(work / f"{name}.npz", lambda: [array for pair in make() for array in pair])
            return [(unit(x), y) for x, y in zip(pairs[::2], pairs[1::2], strict=True) if y.any()]

        seeded, read = np.random.default_rng, cache(lambda name: voices.read_background(corpora / name))
        self.clean = speech("clean", lambda: voices.clean_voices(read("wideband"), seeded(2)))
        self.calls = speech("calls", lambda: voices.calls(read("telephone"), read("wideband")))
        self.synthetic = speech("synthetic", lambda: voices.synthetic_voices(seeded(3)))
        self.played = cached(work / "played.npz", lambda: music.general_midi(1600, sound_font, seeded(1)))
        self.electronic = cached(
            work / "electronic.npz", lambda: [music.synthesized(seeded([4, i])) for i in range(1200)]
        )

    def music(self, rng):
        """A piece or two, at another pitch and speed."""
        samples = np.zeros(LENGTH, np.float32)
        for _ in range(rng.choice([1, 1, 2])):
            piece = pick(self.played if rng.random() < 0.7 else self.electronic, rng)
            piece = soxr.resample(piece, rng.integers(28, 58), 40, "LQ")
            samples += unit(np.resize(np.roll(piece, rng.integers(len(piece))), LENGTH)) * decibels(-10, 0, rng)
        if rng.random() < 0.15:  # a filter that opens and closes, as in a wah pedal
            blend = (1 + np.tanh(2 * noises.wander(rng, rng.uniform(1, 10)))) / 2
            one, other = (unit(effects.equalizer(effects.equalizer(samples, RATE, rng), RATE, rng)) for _ in range(2))
            samples = blend * one + (1 - blend) * other
        return unit(samples)

    def other_sound(self, rng):
        return self.music(rng) if rng.random() < 0.7 else unit(pick(noises.EVENTS, rng)(rng))

    def babble(self, rng):
        talkers = [pick(self.clean, rng)[0] for _ in range(rng.integers(5, 10))]
        return unit(sum(np.resize(talker[rng.integers(len(talker) // 2) :], LENGTH) for talker in talkers))

    def talk(self, rng):
        """Sentences or single words, with pauses."""
        pool = [self.clean, self.calls, self.synthetic][rng.choice(3, p=[0.83, 0.1, 0.07])]
        source, truth = pick(pool, rng)
        samples, labels = np.zeros(LENGTH, np.float32), np.zeros(LENGTH, bool)
        words, pause = rng.random() < 0.45, 10 ** rng.uniform(-0.7, 0.4) * RATE
        pause = LENGTH if words and rng.random() < 0.45 else pause  # a lone word is the hardest case
        softest = -14 if rng.random() < 0.15 else -3  # as when a call's far side is quieter
        position = int(rng.uniform(0, 1.4) ** 2 * RATE) * (rng.random() < 0.8)
        while position < LENGTH - RATE // 4:
            length = int(RATE * (rng.uniform(0.25, 0.7) if words else rng.uniform(1, 8)))
            length = min(length, LENGTH - position, len(source))
            starts = rng.integers(len(source) - length + 1, size=4)
            start = max(starts, key=lambda start: source[start : start + length].std()) if words else starts[0]
            fade = signal.windows.tukey(length, min(1, rng.choice([1, 200, 800]) / length))
            samples[position : position + length] = source[start : start + length] * fade * decibels(softest, 3, rng)
            labels[position : position + length] = truth[start : start + length]
            position += length + int(pause * rng.uniform(0.5, 2) + 0.2 * RATE)
        return samples, labels

    def scene(self, rng):
        """Samples and their labels."""
        kind = rng.choice(["talk", "hold", "other"], p=[0.47, 0.15, 0.38])
        if kind == "other":
            samples, labels = self.other_sound(rng), np.zeros(LENGTH, bool)
            if rng.random() < 0.3:
                start = rng.integers(LENGTH // 2)
                samples[:start] = samples[start + rng.integers(RATE // 4, LENGTH) :] = 0
        else:
            samples, labels = self.talk(rng)
        if kind == "hold":
            cut, gap = rng.integers(RATE, LENGTH - RATE), int(rng.uniform(0, 0.5) * RATE) * rng.integers(2)
            held, mute = pick([(slice(cut), slice(cut + gap)), (slice(cut, None), slice(cut - gap, None))], rng)
            samples[mute], labels[mute] = 0, False
            samples[held] = self.other_sound(rng)[held] * decibels(-12, 10, rng)
        if rng.random() < 0.3:
            samples = hall(samples, rng)
        if kind != "other" and rng.random() < 0.35:
            sound, loudest = pick([(self.other_sound, -9), (self.music, -9), (self.babble, -11)], rng)
            samples = samples + sound(rng) * decibels(-28, loudest, rng)
        if rng.random() < 0.15:
            samples = samples + unit(noises.buzz(rng)) * decibels(-30, -2, rng)
        if rng.random() < 0.7:
            drift = np.exp(noises.wander(rng, 1) * rng.choice([0, 0, 0.4]))
            samples = samples + unit(noises.steady_noise(rng) * drift) * decibels(
                *pick([(-55, -20), (-25, -1)], rng), rng
            )
        return channel(samples.astype(np.float32), rng), labels


def channel(samples, rng):
    for effect, chance in ((effects.equalizer, 0.6), (effects.clipping, 0.1), (effects.band_limit, 0.4)):
        samples = effect(samples, RATE, rng) if rng.random() < chance else samples
    if rng.random() < 0.08:
        limit = samples.std() * rng.uniform(0.4, 2)
        samples = np.clip(samples, -limit, limit)
    if rng.random() < 0.15:
        codec = rng.choice(["gsm", "ulaw", "mp3", "opus"], p=[0.5, 0.25, 0.2, 0.05])
        samples = np.resize(effects.transcode(samples, RATE, codec, rng), LENGTH)
    if rng.random() < 0.3:  # the recording ends
        samples[-rng.integers(RATE // 4, RATE) :] = 0
    return samples.astype(np.float32)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sound-font", default="/usr/share/sounds/sf2/FluidR3_GM.sf2")
    parser.add_argument("--scenes", type=int, default=16000)
    arguments = parser.parse_args()
    arguments.work.mkdir(exist_ok=True)
    studio, cues, targets = Studio(arguments.corpora, arguments.work, arguments.sound_font), [], []
    for number in trange(arguments.scenes, mininterval=10):
        samples, labels = studio.scene(np.random.default_rng([5, number]))
        labels[len(np.trim_zeros(samples, "b")) :] = False
        cues.append(Cues()(samples).astype(np.float16))
        targets.append(np.r_[np.zeros(DELAY, bool), labels[::HOP][:-DELAY]])
    silence = Cues()(np.zeros(HOP, np.float32))[0]
    np.savez(arguments.work / "scenes.npz", cues=cues, targets=targets, silence=silence)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
