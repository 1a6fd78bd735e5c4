"""Random music, played by FluidSynth's General MIDI instruments or by a small synthesiser."""

import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import signal

from skspeaker import load_audio

RATE = 8000
SECONDS = 8  # of one piece
SCALES = [[0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 2, 4, 7, 9], [0, 3, 5, 6, 7, 10], list(range(12))]
DRUMS = 9  # General MIDI's percussion channel


def compose(rng):
    """A piece, as {channel: [(start, length, pitch, loudness), ...]}."""
    beat, scale, key = 60 / rng.uniform(55, 190), SCALES[rng.integers(len(SCALES))], rng.integers(12)
    roles = rng.choice(
        ["melody", "chords", "bass", "arpeggio"], rng.choice([1, 1, 2, 2, 3, 4]), p=[0.5, 0.2, 0.15, 0.15]
    )
    parts = {}
    for channel, role in enumerate(roles):
        centre = int((rng.uniform(2.2, 3.5) if role == "bass" else rng.uniform(3.3, 6.3)) * len(scale))
        lengths = {"chords": [0.5, 1, 2, 4], "arpeggio": [0.25, 0.5]}.get(role, [0.25, 1 / 3, 0.5, 0.5, 1, 1, 2])
        lengths, legato, rests = rng.choice(lengths, 3), rng.uniform(0.3, 1.3), rng.uniform(0, 0.6) ** 2
        notes, time, step = [], 0.0, 0
        while time < SECONDS - 0.1:
            length = beat * rng.choice(lengths)
            step = int(np.clip(step + rng.integers(-3, 4), -6, 6))
            if not notes or rng.random() > rests:
                for interval in (0, 2, 4, 6)[: rng.integers(2, 5) if role == "chords" else 1]:
                    octave, degree = divmod(centre + step + interval, len(scale))
                    pitch = 12 * octave + scale[degree] + key
                    notes.append((time + rng.uniform(0, 0.02), length * legato, pitch, rng.uniform(0.5, 1)))
            time += length
        parts[channel] = notes
    if rng.random() < 0.45:
        kit = [36, 38, 42, *rng.integers(35, 82, 3)]
        bar = rng.random((16, len(kit))) < rng.uniform(0, 0.4, len(kit))
        hits = [(i * beat / 4, drum) for i in range(int(SECONDS / beat * 4)) for drum in np.compress(bar[i % 16], kit)]
        parts = {} if rng.random() < 0.15 else parts
        parts[DRUMS] = [(time, 0.1, drum, rng.uniform(0.5, 1)) for time, drum in hits]
    return parts


def _midi_events(parts, rng):
    """(seconds, message) for one piece, with random instruments, vibrato and bends."""
    for channel, notes in parts.items():
        program = rng.choice([0, 8, 16, 24, 25, 32, 40, 48]) if channel == DRUMS else rng.integers(120)
        yield 0, [0xC0 + channel, program]
        yield 0, [0xB0 + channel, 7, rng.integers(70, 128)]
        yield 0, [0xB0 + channel, 1, rng.integers(128) * (rng.random() < 0.3)]
        tuning, slides = rng.integers(52, 77), rng.random() < 0.2
        yield 0, [0xE0 + channel, 0, tuning]
        for start, length, pitch, loudness in notes:
            yield start, [0x90 + channel, pitch, int(127 * loudness)]
            yield min(start + length, SECONDS - 0.02), [0x80 + channel, pitch, 0]
            if slides and rng.random() < 0.5:
                for time, bend in np.linspace((0, rng.integers(128)), (rng.uniform(0.05, 0.25), tuning), 16):
                    yield start + time, [0xE0 + channel, 0, int(bend)]


def general_midi(count, sound_font, rng):
    """`count` pieces, played as one MIDI file so that the sound font is loaded once."""
    track, last = bytearray(), 0
    for number in range(count + 1):
        events = [event for event in _midi_events(compose(rng), rng) if event[0] < SECONDS - 0.01]
        events += [(SECONDS - 0.005, [0xB0 + channel, 120, 0]) for channel in range(10)]  # all sound off
        for time, message in sorted(events, key=lambda event: event[0]):
            tick = round((number * SECONDS + time) * 1000)
            track += bytes([0x80 | (tick - last) >> 7, (tick - last) & 0x7F, *message])
            last = tick
    track += b"\x00\xff\x2f\x00"
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "music.mid"), Path(folder, "music.wav")
        score.write_bytes(struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 500, b"MTrk", len(track)) + track)
        options = ["-niq", "-R0", "-C0", "-r16000", "-Ofloat", "-z1024", "-osynth.polyphony=40"]
        subprocess.run(["fluidsynth", *options, "-F", sound, sound_font, score], check=True)
        samples = load_audio(sound, sample_rate=RATE)[0]
    return samples[: count * SECONDS * RATE].reshape(count, -1)


def waveform(hertz, strengths):
    """A tone that follows the pitch curve `hertz`, with those of its partials that fit below 4 kHz."""
    strengths = strengths[: max(1, int(RATE / 2 / hertz.max()))]
    table = np.fft.irfft(np.r_[0, strengths], 2048) * 1024
    return table[(np.cumsum(hertz) * (2048 / RATE)).astype(int) % 2048]


def timbre(rng):
    """The strengths of up to 40 partials."""
    orders = np.arange(1, int(2 ** rng.uniform(0, 5.4)) + 1)
    strengths = orders ** -rng.uniform(0, 2.2) * rng.lognormal(0, rng.uniform(0, 1), len(orders))
    strengths[1::2] *= rng.random() < 0.8
    return strengths * np.exp(2j * np.pi * rng.random(len(orders)) * rng.integers(2))


def _instrument(rng):
    """A function from a pitch and a length to a note."""
    first, second, attack = timbre(rng), timbre(rng), 10 ** rng.uniform(-3, -0.8)
    decay, release, tuning = rng.uniform(0, 3.5) ** 2, 10 ** rng.uniform(-2.5, -0.7), rng.uniform(-0.5, 0.5)
    vibrato, speed = rng.uniform(0, 0.035) * (rng.random() < 0.4), rng.uniform(3.5, 8)
    scoop, detuning = rng.normal(0, 0.08) * (rng.random() < 0.15), rng.choice([1, 1, 1.005, 1.01, 2, 1.41, 2.76])
    morph, breath = rng.uniform(0, 20) * rng.integers(2), rng.uniform(0, 0.2) * (rng.random() < 0.2)

    def play(pitch, length):
        t = np.arange(int((length + 3 * release) * RATE)) / RATE
        hertz = 440 * 2 ** ((pitch + tuning - 69) / 12)
        hertz = hertz * (1 + vibrato * np.sin(2 * np.pi * speed * t) + scoop * np.exp(-20 * t))
        tone = waveform(hertz, first) + breath * rng.normal(size=len(t))
        if morph:
            tone += waveform(hertz * detuning, second) * np.exp(-morph * t)
        return tone * np.minimum(t / attack, 1) * np.exp(-decay * t - np.maximum(t - length, 0) / release)

    return play


def thump(rng):
    """A drum, a knock or a key: a falling tone and coloured noise that die away."""
    t = np.arange(int(10 ** rng.uniform(-2, -0.3) * RATE)) / RATE
    tone = np.sin(2 * np.pi * np.cumsum(10 ** rng.uniform(1.7, 3.3) * (1 + rng.random() * np.exp(-30 * t))) / RATE)
    radius, angle = rng.uniform(0.3, 0.98), rng.uniform(0.05, 3)
    noise = signal.lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], rng.normal(size=len(t)))
    return (tone * rng.exponential() * rng.integers(2) + noise / noise.std()) * np.exp(-6 * t / t[-1])


def add(samples, sound, seconds):
    part = samples[int(seconds * RATE) :][: len(sound)]
    part += sound[: len(part)]


def synthesized(rng):
    """One piece on random electronic instruments."""
    samples = np.zeros(SECONDS * RATE, np.float32)
    for channel, notes in compose(rng).items():
        play, gain, sounds = _instrument(rng), rng.uniform(0.3, 1), {}
        for start, length, pitch, loudness in notes:
            if (pitch, length) not in sounds:
                sounds[pitch, length] = thump(rng) if channel == DRUMS else play(pitch, length)
            add(samples, gain * loudness * sounds[pitch, length], start)
    return samples
