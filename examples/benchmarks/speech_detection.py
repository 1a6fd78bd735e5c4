"""`detect_speech` beside Silero VAD: speech kept, other sounds passed, and speed.

    pip install --no-deps --target silero silero-vad
    python speech_detection.py SHARED silero/silero_vad/data/silero_vad_16k_sequence.onnx --music FOLDER...

SHARED holds `corpus/` and `conditions.py`. The truth is model-labelled: speech is each 10 ms of the unaltered file
whose telephone band is within 15 dB of the file's 95th percentile, and 6 dB above its 5th.
"""

import argparse
import runpy
import time
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import soxr
from scipy import signal
from threadpoolctl import threadpool_limits

from skspeaker import detect_speech, load_audio
from skspeaker.audio._degradation import hum, transcode
from skspeaker.datasets import make_voices

RATE = 16000
STEP = RATE // 100
TIME = np.arange(10 * RATE) / RATE


def silero(file):
    """Silero's defaults: on at 0.5, off at 0.35 for 0.1 s, at least 0.25 s long, and padded by 30 ms."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, state = onnxruntime.InferenceSession(file, options), np.zeros((1, 1, 128), np.float32)

    def detect(recording):
        samples = np.pad(np.asarray(recording[0], np.float32), (64, 511))
        frames = np.lib.stride_tricks.sliding_window_view(samples, 576)[::512].copy()
        regions, start, end = [], None, None
        for i, chance in enumerate([*session.run(None, {"input": frames, "h": state, "c": state})[0], *[0] * 5]):
            if chance >= 0.5:
                start, end = i if start is None else start, None
            elif chance < 0.35 and start is not None:
                end = i if end is None else end
                if i - end >= 4:
                    regions += [(start, end)] * (end - start >= 8)
                    start = None
        return np.reshape(regions, (-1, 2)) * 0.032 + [-0.03, 0.03]

    return detect


def found(detect, samples):
    """For each 10 ms: is it in a region?"""
    edges = np.sort(detect((samples, RATE)), axis=None)
    return np.searchsorted(edges, (np.arange(len(samples) // STEP) + 0.5) / 100) % 2 == 1


def loud(samples):
    band = signal.sosfilt(signal.butter(4, [200, 3400], "bandpass", fs=RATE, output="sos"), samples)
    power = (band[: len(band) // STEP * STEP].reshape(-1, STEP) ** 2).mean(axis=1)
    return power > max(np.percentile(power, 95) / 10**1.5, np.percentile(power, 5) * 4)


def coloured(length, slope, rng):
    spectrum = np.fft.rfft(rng.normal(size=length))
    return np.fft.irfft(spectrum / (np.fft.rfftfreq(length, 1 / RATE) + 20) ** slope, length)


def alterations(shared):
    """The shared conditions that keep time, and some more."""
    conditions = runpy.run_path(str(shared / "conditions.py"))
    under = conditions["under"]
    return {name: f for name, f in conditions["CONDITIONS"].items() if name != "pauses"} | {
        "GSM": lambda x, rate, rng: transcode(x, rate, "gsm", rng),
        "white noise, 5 dB": lambda x, rate, rng: under(x, coloured(len(x), 0, rng), 5),
        "pink noise, 5 dB": lambda x, rate, rng: under(x, coloured(len(x), 0.5, rng), 5),
        "hum or buzz, 5-20 dB": hum,
    }


def other_sounds(rng):
    """One 10 s clip of each kind."""
    period, low, high = rng.uniform(0.15, 2), rng.uniform(100, 700), rng.uniform(900, 3800)
    keys = rng.choice([697, 770, 852, 941], 50), rng.choice([1209, 1336, 1477], 50)
    wail = 2 * np.pi * np.cumsum(900 + 350 * np.sin(2 * np.pi * TIME / period)) / RATE
    taps = rng.normal(size=len(TIME)) * (rng.random(len(TIME)) < 7 / RATE)
    noise = coloured(len(TIME), rng.uniform(0, 1), rng)
    return {
        "chirps": signal.chirp(TIME % period, low, period, high),
        "sweeps": signal.chirp(TIME, low, 10, 2 * high, "logarithmic"),
        "sirens": np.sin(wail) + rng.random() * np.sin(2 * wail) + rng.random() * np.sin(3 * wail),
        "beeps": np.sin(2 * np.pi * rng.choice([low, high]) * TIME) * (TIME % period < period / 2),
        "DTMF": sum(np.sin(2 * np.pi * key.repeat(RATE // 5) * TIME) for key in keys) * (TIME % 0.2 < 0.12),
        "ring tones": (np.sin(2 * np.pi * 440 * TIME) + np.sin(2 * np.pi * 480 * TIME))
        * (TIME % (3 * period) < period),
        "clicks": taps,
        "typing": signal.fftconvolve(taps, noise[:800] * np.logspace(0, -3, 800), "same"),
        "hum": signal.sawtooth(2 * np.pi * rng.choice([50, 60, 100, 120]) * TIME),
        "steady noise": noise,
        "modulated noise": noise * (1 + np.sin(2 * np.pi * rng.uniform(1, 8) * TIME)),
    }


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def speech_row(name, detectors, clips, truths):
    kept, empty = [], []
    for detect in detectors:
        masks = [found(detect, clip) for clip in clips]
        hits = [np.resize(mask, len(truth))[truth] for mask, truth in zip(masks, truths, strict=True)]
        kept.append(f"{100 * np.concatenate(hits).mean():.1f}")
        empty.append(sum(not mask.any() for mask in masks))
    row(name, len(clips), *kept, *empty)


def other_row(name, detectors, clips):
    seconds = np.array([[found(detect, clip).sum() / 100 for clip in clips] for detect in detectors])
    shares = 100 * seconds.sum(axis=1) / (sum(map(len, clips)) / RATE)
    row(name, len(clips), *[f"{share:.2f}" for share in shares], *(seconds >= 0.3).sum(axis=1))


def around(name, detectors, clips, surroundings, rng):
    """Put each clip in the middle of another sound, and count how much of that is taken for speech."""
    seconds, total = np.zeros((len(detectors), len(clips))), 0
    for i, clip in enumerate(clips):
        mixed = surroundings(np.pad(clip, 2 * len(clip)), clip.std(), rng)
        outside = np.abs(np.arange(len(mixed) // STEP) * STEP - len(mixed) / 2) > len(clip) / 2
        seconds[:, i] = [found(detect, mixed)[outside].sum() / 100 for detect in detectors]
        total += outside.sum() / 100
    row(name, len(clips), *[f"{100 * each.sum() / total:.2f}" for each in seconds], *(seconds >= 0.3).sum(axis=1))


def in_noise(decibels, padded, level, rng):
    noise = coloured(len(padded), rng.uniform(0, 1), rng)
    return padded + noise * (level / noise.std() * 10 ** (-decibels / 20))


def on_hold(pieces, padded, level, rng):
    piece = np.resize(pieces[rng.integers(len(pieces))], len(padded))
    piece[len(padded) * 2 // 5 : len(padded) * 3 // 5] = 0
    return padded + piece * (level / piece.std())


def music_clips(path):
    """10 s clips of a file, or of each file in a folder."""
    files = sorted(path.rglob("*.*")) if path.is_dir() else [path]
    pieces = [load_audio(file, sample_rate=RATE)[0] for file in files]
    return [clip for piece in pieces for clip in np.array_split(piece, max(1, len(piece) // len(TIME)))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("silero")
    parser.add_argument("--music", type=Path, nargs="+", required=True, help="files or folders")
    parser.add_argument("--files", type=int, default=200, help="test files from each corpus")
    arguments = parser.parse_args()
    detectors, rng = [detect_speech, silero(arguments.silero)], np.random.default_rng(0)

    header("speech", "files", "kept %", "Silero", "files left empty", "Silero")
    speech = {}
    for name in ("learners", "wideband", "telephone", "office"):
        files = rng.permutation(sorted((arguments.shared / "corpus" / name / "test").rglob("*.*")))[: arguments.files]
        speech[name] = [load_audio(file, sample_rate=RATE)[0] for file in files]
    speech["make_voices"] = [load_audio(voice, sample_rate=RATE)[0] for voice in make_voices(random_state=0).data]
    for name, clips in speech.items():
        speech_row(f"`{name}`", detectors, clips, list(map(loud, clips)))
    clips = speech["learners"][::2] + speech["wideband"][::2]
    truths = list(map(loud, clips))
    for name, alter in alterations(arguments.shared).items():
        speech_row(name, detectors, [alter(clip, RATE, rng) for clip in clips], truths)
    high = [soxr.resample(clip, 1.4 * RATE, RATE) for clip in clips]
    speech_row("pitch and formants 40% higher", detectors, high, list(map(loud, high)))

    header("not speech", "clips", "passed %", "Silero", "clips with 0.3 s or more", "Silero")
    music = {path.name: music_clips(path) for path in arguments.music}
    for name, pieces in music.items():
        other_row(f"music: {name}", detectors, pieces)
    draws = [other_sounds(rng) for _ in range(20)]
    for name in draws[0]:
        other_row(name, detectors, [0.5 * draw[name] / np.abs(draw[name]).max() for draw in draws])
    for decibels in (30, 10):
        around(f"80% pauses, noise {decibels} dB down", detectors, clips[::4], partial(in_noise, decibels), rng)
    around("hold music around speech", detectors, clips[::4], partial(on_hold, next(iter(music.values()))), rng)

    header("16 kHz clip, one core", "times real time", "Silero")
    for seconds, repeats in ((3, 40), (120, 1)):
        recording, best = (np.resize(np.concatenate(clips), seconds * RATE), RATE), [np.inf, np.inf]
        for _ in range(5):
            for i, detect in enumerate(detectors):
                start = time.process_time()
                for _ in range(repeats):
                    detect(recording)
                best[i] = min(best[i], (time.process_time() - start) / repeats)
        row(f"{seconds} s", *[f"{seconds / each:,.0f}" for each in best])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
