"""Simulated channels: what a room, a microphone and a codec do to speech."""

import io

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from skspeaker.audio._blocks import Samples

# name -> soundfile's format and subtype, and the range of its compression level
CODECS = {
    "gsm": ("WAV", "GSM610", None),
    "ulaw": ("WAV", "ULAW", None),
    "adpcm": ("WAV", "IMA_ADPCM", None),
    "nms": ("WAV", "NMS_ADPCM_16", None),
    "g723": ("AU", "G723_24", None),
    "vorbis": ("OGG", "VORBIS", (0.7, 1.0)),
    "mp3": ("MP3", "MPEG_LAYER_III", (0.7, 0.99)),
    "opus": ("OGG", "OPUS", (0.94, 0.99)),
}
_CODEC_RATES = (8000, 16000, 24000, 48000)  # the rates that all of them take
_CODEC_BLOCK = 2**16  # libsndfile's Vorbis encoder puts what one call writes on the stack


def _power(samples: Samples) -> float:
    return float(np.vecdot(samples, samples)) / len(samples) + 1e-30


def _filtered(samples: Samples, rate: int, hertz: NDArray[np.floating], decibels: NDArray[np.floating]) -> Samples:
    size = fft.next_fast_len(len(samples) + rate // 20, real=True)
    gains = np.interp(fft.rfftfreq(size, 1 / rate), hertz, 10 ** (decibels / 20)).astype(np.float32)
    return fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)]


def _random_curve(rate: int, rng: Generator, depth_db: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A smooth frequency response, with its detail where hearing has it."""
    position = np.linspace(0, 1, 200)
    orders = np.arange(1, 13)
    decibels = np.cos(np.pi * np.outer(position, orders)) @ (rng.normal(size=len(orders)) / orders**0.7)
    return 700 * ((1 + rate / 1400) ** position - 1), depth_db * decibels


def equalizer(samples: Samples, rate: int, rng: Generator) -> Samples:
    """Another microphone."""
    return _filtered(samples, rate, *_random_curve(rate, rng, rng.uniform(1, 5)))


def band_limit(samples: Samples, rate: int, rng: Generator) -> Samples:
    """A line that loses the lowest and the highest frequencies."""
    hertz = np.linspace(1, rate / 2, 1000)
    low, high = rng.uniform(50, 400), rng.uniform(0.35, 0.5) * rate
    return _filtered(samples, rate, hertz, -10 * np.log10((1 + (low / hertz) ** 6) * (1 + (hertz / high) ** 16)))


def reverberation(samples: Samples, rate: int, rng: Generator) -> Samples:
    """A room: the direct sound, then noise that dies away."""
    length = int(rng.uniform(0.1, 0.6) * rate)
    response = (rng.normal(size=length) * np.logspace(0, -3, length)).astype(np.float32)
    response *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = fft.next_fast_len(len(samples) + length, real=True)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[: len(samples)]


def _mixed(samples: Samples, sound: Samples, snr_db: float) -> Samples:
    return samples + sound * np.float32(np.sqrt(_power(samples) / _power(sound)) * 10 ** (-snr_db / 20))


def noise(samples: Samples, rate: int, rng: Generator) -> Samples:
    """Steady noise, from white to a rumble."""
    hertz, decibels = _random_curve(rate, rng, rng.uniform(0, 4))
    decibels -= max(0, rng.uniform(-5, 20)) * np.log10(hertz + 50)
    sound = _filtered(rng.standard_normal(len(samples), np.float32), rate, hertz, decibels)
    return _mixed(samples, sound, rng.uniform(5, 25))


def hiss(samples: Samples, rate: int, rng: Generator) -> Samples:
    """Loud white or pink noise."""
    sound = rng.standard_normal(len(samples), np.float32)
    if rng.random() < 0.5:
        hertz = np.geomspace(20, rate / 2, 50)
        sound = _filtered(sound, rate, hertz, -10 * np.log10(hertz))
    return _mixed(samples, sound, rng.uniform(6, 16))


def hum(samples: Samples, rate: int, rng: Generator) -> Samples:
    """Mains hum or a motor: the harmonics of a low tone."""
    pitch = rng.choice([50, 60, 100, 120, rng.uniform(40, 250)])
    orders = np.arange(1, min(int(2 ** rng.uniform(1, 6)), int(rate / 2 / pitch) - 1) + 1)
    spectrum = np.zeros(rate // 2 + 1, complex)
    amplitudes = orders ** -rng.uniform(0, 1.5) * rng.uniform(0.3, 1, len(orders))
    spectrum[orders * int(pitch)] = amplitudes * np.exp(2j * np.pi * rng.random(len(orders)))
    return _mixed(samples, np.resize(fft.irfft(spectrum, rate).astype(np.float32), len(samples)), rng.uniform(5, 20))


def clipping(samples: Samples, rate: int, rng: Generator) -> Samples:
    """An overdriven microphone or amplifier."""
    limit = np.float32(np.sqrt(_power(samples)) * rng.uniform(1, 4))
    return np.clip(samples, -limit, limit) if rng.random() < 0.5 else limit * np.tanh(samples / limit)


def transcode(samples: Samples, rate: int, codec: str, rng: Generator) -> Samples:
    """Encode and decode with a real codec."""
    container, subtype, levels = CODECS[codec]
    codec_rate = min(_CODEC_RATES, key=lambda candidate: (candidate < rate, abs(candidate - rate)))
    codec_rate = 8000 if codec == "gsm" else codec_rate  # it exists only on telephones
    gain = np.float32(rng.uniform(0.2, 0.9) / (np.abs(samples).max() + 1e-30))
    signal = samples * gain if rate == codec_rate else soxr.resample(samples * gain, rate, codec_rate)
    buffer = io.BytesIO()
    level = rng.uniform(*levels) if levels else None
    with soundfile.SoundFile(buffer, "w", codec_rate, 1, subtype, format=container, compression_level=level) as file:
        for start in range(0, len(signal), _CODEC_BLOCK):
            file.write(signal[start : start + _CODEC_BLOCK])
    buffer.seek(0)
    signal = soundfile.read(buffer, dtype="float32")[0][: len(signal)]
    return (signal if rate == codec_rate else soxr.resample(signal, codec_rate, rate)) / gain


EFFECTS = {  # in the order in which sound meets them
    "reverberation": reverberation,
    "noise": noise,
    "hiss": hiss,
    "hum": hum,
    "equalizer": equalizer,
    "clipping": clipping,
    "band_limit": band_limit,
}
