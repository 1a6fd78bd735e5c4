"""Joined, unfinished and cut-off files give all their audio, or an error: never a part in silence."""

import io
import sys
from itertools import pairwise

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate

from skspeaker import Recording, RecordingError, load_audio
from skspeaker.audio._blocks import BLOCK_VALUES
from skspeaker.audio._loading import stream_audio

ID3 = b"ID3\3\0\0\0\0\x40\0" + np.random.default_rng(0).bytes(0x40 << 7)  # as with a cover picture


def tone(hertz, rate, seconds=1.0):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)).astype(np.float32)


def written(samples, rate, format, subtype=None, **options):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=format, **options)
    return file.getvalue()


def encoded(tracks, rate, format, codec, default=None, **options):
    with av.open(file := io.BytesIO(), "w", format, options=options) as container:
        streams = [container.add_stream(codec, rate, layout="mono") for _ in tracks]
        for number, stream in enumerate(streams):
            stream.disposition = av.stream.Disposition(int(number == default))
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = rate, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


WRITERS = {
    "mp3": lambda x, rate: written(x, rate, "MP3"),
    "tagged mp3": lambda x, rate: ID3 + written(x, rate, "MP3") + b"TAG" + bytes(125),
    "bare mp3": lambda x, rate: encoded([x if x.ndim == 1 else x[:, 0].copy()], rate, "mp3", "mp3", write_xing="0"),
    "opus": lambda x, rate: written(x, rate, "OGG", "OPUS"),
    "vorbis": lambda x, rate: written(x, rate, "OGG", "VORBIS"),
    "flac": lambda x, rate: written(x, rate, "FLAC"),
    "tagged flac": lambda x, rate: ID3 + written(x, rate, "FLAC"),
    "wav": lambda x, rate: written(x, rate, "WAV"),
    "aac": lambda x, rate: encoded([x if x.ndim == 1 else x[:, 0].copy()], rate, "adts", "aac"),
    "tagged aac": lambda x, rate: ID3 + WRITERS["aac"](x, rate),
}


def assert_tones(source, pitches, seconds=1.0):
    samples, rate = load_audio(source)
    assert -0.02 < len(samples) / rate / len(pitches) - seconds < 0.2
    for part, hertz in zip(np.array_split(samples, len(pitches)), pitches, strict=True):
        assert np.abs(np.fft.rfft(part)).argmax() * rate / len(part) == pytest.approx(hertz, abs=5)


@pytest.fixture
def core(monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)


@pytest.mark.parametrize(
    "name",
    [
        "vbr_no_header.mp3",
        "joined.mp3",
        "chained.opus",
        "second_track_is_default.mka",
        "unfinished.wav",
        "piped.flac",
        "cut_mid_frame.aac",
        "rate_changes.aac",
    ],
)
def test_awkward_files_hold_the_reference(shared, name):
    path = shared / "inputs/audio/awkward" / name
    reference = soundfile.read(path.with_name("reference.flac"))[0]
    samples, _ = load_audio(path, sample_rate=16000)
    assert 6 <= len(samples) / 16000 < 6.2
    for half in np.split(reference, 2):
        assert correlate(samples, half).max() / (half @ half) > 0.85
    whole, rate = load_audio(path)
    part, _ = load_audio(Recording(path.read_bytes(), start=2, end=5))
    np.testing.assert_array_equal(part, whole[2 * rate : 5 * rate])


@pytest.mark.parametrize("rates", [(16000, 16000, 16000), (16000, 48000, 24000), (48000, 16000, 16000)])
@pytest.mark.parametrize("kind", WRITERS)
def test_joined_files_give_every_part(kind, rates):
    parts = [tone(hertz, rate) for hertz, rate in zip((300, 500, 700), rates, strict=True)]
    if rates[0] == 48000:
        parts[1] = np.c_[parts[1], parts[1]]
    joined = b"".join(map(WRITERS[kind], parts, rates, strict=True))
    assert_tones(joined, [300, 500, 700])
    whole, rate = load_audio(joined)
    for first, last in pairwise([0, rate // 2, 3 * rate // 2, 5 * rate // 2]):
        part, _ = load_audio(Recording(joined, start=first / rate, end=last / rate))
        np.testing.assert_array_equal(part, whole[first:last])


@pytest.mark.parametrize("kind", ["mp3", "tagged mp3", "bare mp3", "opus", "vorbis", "flac"])
def test_the_core_reads_plain_and_joined_files_as_libsndfile_reads_each(kind, monkeypatch):
    files = [WRITERS[kind](tone(hertz, 16000), 16000) for hertz in (300, 500)]
    expected = [soundfile.read(io.BytesIO(file), dtype="float32")[0] for file in files]
    monkeypatch.setitem(sys.modules, "av", None)
    np.testing.assert_allclose(load_audio(files[0])[0], expected[0], atol=1e-6)
    np.testing.assert_allclose(load_audio(b"".join(files))[0], np.concatenate(expected), atol=1e-6)


def test_the_core_refuses_what_it_would_cut_short(shared, core):
    with pytest.raises(RecordingError, match=r"variable-rate MP3.*skspeaker\[formats\]"):
        load_audio(shared / "inputs/audio/awkward/vbr_no_header.mp3")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    size=st.sampled_from([0, 2**31 - 1, 2**32 - 1]) | st.integers(1, 14000),
    riff=st.sampled_from([0, 36, None, 2**32 - 1]),
    silent=st.sampled_from([0, 500]),
)
def test_a_wav_file_with_wrong_sizes_gives_every_sample(size, riff, silent):
    whole = written(np.r_[np.zeros(silent), tone(300, 8000)], 8000, "WAV")
    sizes = [value.to_bytes(4, "little") for value in (min(size + 36, 2**32 - 1) if riff is None else riff, size)]
    unfinished = whole[:4] + sizes[0] + whole[8:40] + sizes[1] + whole[44:]
    np.testing.assert_array_equal(load_audio(unfinished)[0], load_audio(whole)[0])


@pytest.mark.parametrize("tail", [ID3, b"TAG" + b"x" * 125, bytes(5000), b"LIST\xe8\3\0\0INFO" + b"x" * 996], ids=len)
def test_what_follows_a_finished_wav_file_is_not_audio(tail, core):
    assert len(load_audio(written(tone(300, 8000), 8000, "WAV") + tail)[0]) == 8000


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_that_breaks_off_gives_what_it_holds(kind, rng):
    file = WRITERS[kind](rng.normal(0, 0.1, 160_000).astype(np.float32), 16000)
    whole, part = load_audio(file)[0], load_audio(file[: -len(file) // 4])[0]
    assert 0.6 < len(part) / len(whole) < 0.8
    np.testing.assert_allclose(part[:90_000], whole[:90_000], atol=1e-4)
    np.testing.assert_array_equal(load_audio(Recording(file[: -len(file) // 4], start=5))[0], part[80_000:])


@pytest.mark.parametrize("kind", ["mp3", "opus", "vorbis", "flac", "aac"])
def test_audio_after_a_damaged_spot_is_read(kind, rng):
    file = bytearray(WRITERS[kind](rng.normal(0, 0.1, 320_000).astype(np.float32), 16000))
    file[len(file) // 2 : len(file) // 2 + 300] = bytes(300)
    assert 18.5 < len(load_audio(file)[0]) / 16000 < 20.2


@pytest.mark.parametrize(("format", "codec"), [("matroska", "flac"), ("mp4", "aac")])
@pytest.mark.parametrize("default", [None, 0, 1])
def test_the_default_track_is_read(format, codec, default):
    file = encoded([tone(300, 16000), tone(500, 16000)], 16000, format, codec, default)
    assert_tones(file, [500 if default else 300])


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [("wav", ID3, b""), ("bare mp3", b"", b"APETAGEX" + ID3[10:]), ("vorbis", b"", None)],
    ids=["tag first", "picture last", "vorbis headers last"],
)
def test_what_surrounds_the_audio_costs_none_of_it(kind, before, after):
    file = WRITERS[kind](tone(300, 16000), 16000)
    np.testing.assert_allclose(
        load_audio(before + file + (file[:800] if after is None else after))[0], load_audio(file)[0], atol=1e-6
    )


def test_upsampling_keeps_blocks_small():
    blocks = stream_audio(Recording((tone(300, 1000, 100), 1000)), 48000)
    sizes = list(map(len, blocks))
    assert sum(sizes) == 4_800_000
    assert max(sizes) < 1.2 * BLOCK_VALUES


@pytest.mark.parametrize("container", ["AIFF", "AU", "RF64", "CAF"])
def test_audio_past_the_end_that_a_header_gives_is_not_lost_in_silence(container, rng):
    samples, files = rng.uniform(-0.5, 0.5, 32_000), [io.BytesIO(), io.BytesIO()]
    for file, count in zip(files, (8000, 32_000), strict=True):
        soundfile.write(file, samples[:count], 16000, "PCM_16", format=container)
    short, whole = (file.getvalue() for file in files)
    header = len(short) - 16_000
    for content in (short[:header] + whole[header:], short + whole):
        with pytest.raises(RecordingError, match="joined or never finished"):
            load_audio(content)
    for tail in (b"", bytes(5000), b"TAG" + b"x" * 125):
        np.testing.assert_allclose(load_audio(whole + tail)[0][:32_000], samples, atol=1e-4)
