"""Test channels that share no filter, noise or codec with `Augmenter`."""

import av
import numpy as np
from scipy import signal

# FFmpeg encoder, bits a second, for each sample rate
CODECS = {
    8000: [("adpcm_g726", 24000), ("g723_1", 6300), ("nellymoser", 16000)],
    16000: [("g722", 64000), ("mp2", 32000), ("nellymoser", 32000)],
}


def mixed(samples, sound, snr_db):
    return (samples + sound * samples.std() / sound.std() * 10 ** (-snr_db / 20)).astype(np.float32)


def in_pink_noise(samples, rate, rng):
    spectrum = np.fft.rfft(rng.normal(size=2**16)) / np.sqrt(np.arange(2**15 + 1) + 100)
    return mixed(samples, np.resize(np.fft.irfft(spectrum), len(samples)), 10)


def in_buzz(samples, rate, rng):
    """A 120 Hz sawtooth, as from a rectifier."""
    return mixed(samples, signal.sawtooth(2 * np.pi * 120 * np.arange(len(samples)) / rate + rng.random()), 10)


def through_codec(samples, rate, name, bit_rate):
    encoder, decoder = av.CodecContext.create(name, "w"), av.CodecContext.create(name, "r")
    encoder.format, encoder.bit_rate = encoder.codec.audio_formats[0], bit_rate
    for codec in (encoder, decoder):
        codec.sample_rate, codec.layout = rate, "mono"
    if name == "adpcm_g726":
        decoder.options = {"bits_per_coded_sample": str(bit_rate // rate)}
    scaled = (0.5 * samples / np.abs(samples).max()).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(scaled[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = rate, 0
    packets = encoder.encode(frame) + encoder.encode(None)
    decoded = np.concatenate([part.to_ndarray().ravel() for packet in packets for part in decoder.decode(packet)])
    return (0.5 * decoded / np.abs(decoded.astype(np.float32)).max()).astype(np.float32)


def through_new_channel(samples, rate, rng):
    """Three resonances, a tilt, an echo, noise that swells and fades at 15-30 dB, and another codec."""
    for _ in range(3):
        peak = signal.iirpeak(rng.uniform(300, 0.4 * rate), rng.uniform(1, 4), fs=rate)
        samples = samples + (10 ** (rng.uniform(-8, 8) / 20) - 1) * signal.lfilter(*peak, samples)
    samples = signal.lfilter([1, rng.uniform(-0.6, 0.6)], 1, samples)
    delay = int(rng.uniform(0.003, 0.03) * rate)
    samples[delay:] += rng.uniform(0, 0.3) * samples[:-delay]
    swell = 1 + 0.7 * np.sin(2 * np.pi * rng.uniform(0.1, 1) * np.arange(len(samples)) / rate)
    sound = signal.lfilter([1], [1, -rng.uniform(0, 0.95)], rng.normal(size=len(samples))) * swell
    samples = mixed(samples, sound, rng.uniform(15, 30))
    return through_codec(samples, rate, *CODECS[rate][rng.integers(len(CODECS[rate]))])
