import io
import runpy
import tracemalloc

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from skspeaker import Recording, RecordingError, SpeechDetector, detect_speech, load_audio
from skspeaker.audio._speech_network import trailing_max

RATE = 8000
TIME = np.arange(6 * RATE) / RATE
NOISE = np.random.default_rng(0).normal(size=len(TIME))
TRUTH = np.array([[1, 3], [5, 7]])


def seconds(samples, rate=RATE):
    return np.diff(detect_speech((samples, rate))).sum()


def sines(*pitches):
    return sum(np.sin(2 * np.pi * pitch * TIME) for pitch in pitches)


def melody(*notes):
    pitch = 220 * 2 ** (np.resize(notes, 20).repeat(len(TIME) // 20) / 12)
    return sum(sines(k * pitch) / k for k in range(1, 6)) * np.exp(-5 * (TIME % 0.3))


OTHER_SOUNDS = {
    "silence": 0 * TIME,
    "offset": 0 * TIME + 0.3,
    "one sample": np.ones(1),
    "tone": sines(1000),
    "beeps": sines(200) * (TIME % 0.5 < 0.25),
    "ring tone": sines(440, 480) * (TIME % 3 < 1),
    "DTMF": sines(np.resize([697, 852, 770], 30).repeat(1600), 1336) * (TIME % 0.2 < 0.1),
    "chirps": signal.chirp(TIME % 0.4, 200, 0.4, 2500),
    "sweep": signal.chirp(TIME, 50, 6, 3900),
    "siren": np.sin(2 * np.pi * 900 * TIME + 200 * sines(2)),
    "clicks": NOISE * (NOISE > 3.5),
    "hum": signal.sawtooth(2 * np.pi * 120 * TIME),
    "white noise": NOISE,
    "rumble": signal.lfilter([1], [1, -0.98], NOISE),
    "modulated noise": NOISE * (1 + sines(4)),
    "melody": melody(0, 4, 7, 5, 2, 9, 7),
    "chords": melody(0, 5, 7) + melody(4, 9, 11) + melody(-5, 0, 2),
}


@pytest.fixture(scope="module")
def call(voices):
    """Eight seconds with speech where `TRUTH` says, over faint noise."""
    first, second = (load_audio(voice)[0] for voice in voices.data[[0, 3]])
    samples = np.concatenate([np.pad(voice / voice.std(), RATE) for voice in (first, second)]) / 20
    return (samples + np.random.default_rng(0).normal(0, 0.001, len(samples))).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 96000])
def test_regions_are_tight_at_any_rate(call, rate):
    assert_allclose(detect_speech((soxr.resample(call, RATE, rate), rate)), TRUTH, atol=0.08)


@pytest.mark.parametrize(("gain", "offset"), [(1e-3, 0), (1e-9, 0), (3e4, 0), (-1, 0), (1, 0.5), (0.01, -0.2)])
def test_gain_and_offset_change_nothing(call, gain, offset):
    assert_array_equal(detect_speech((call * gain + offset, RATE)), detect_speech((call, RATE)))


def test_digital_silence_only_shifts_the_regions(call):
    assert_allclose(detect_speech((np.pad(call, 5 * RATE), RATE)) - 5, detect_speech((call, RATE)), atol=0.021)


def test_sound_above_the_telephone_band_is_not_heard(call):
    wide = soxr.resample(call, RATE, 16000)
    whistle = 0.2 * np.sin(2 * np.pi * 6000 / 16000 * np.arange(len(wide)))
    assert_allclose(detect_speech((wide + whistle, 16000)), detect_speech((call, RATE)), atol=0.021)


def test_times_are_those_of_the_file(call, tmp_path):
    file = tmp_path / "call.wav"
    soundfile.write(file, np.c_[0 * call, call], RATE)
    assert_allclose(detect_speech(Recording(file, channel=1, start=4, end=6.5)), [[5, 6.5]], atol=0.08)
    assert detect_speech(Recording(file, channel=0, start=4)).shape == (0, 2)
    for form in (file, str(file), file.read_bytes(), io.BytesIO(file.read_bytes())):
        assert_allclose(detect_speech(form), TRUTH, atol=0.08)


@pytest.mark.parametrize("name", OTHER_SOUNDS)
def test_other_sounds_hold_no_speech(name):
    assert detect_speech((OTHER_SOUNDS[name], RATE)).shape == (0, 2)


def test_hold_music_is_cut_away(speech):
    music = OTHER_SOUNDS["chords"] * speech[0].std()
    assert_allclose(detect_speech((np.r_[music, speech[0], music], RATE)), [[6, 8]], atol=0.15)


def test_synthetic_voices_are_speech_nearly_throughout(voices):
    shares = [seconds(*load_audio(voice)) / 2 for voice in voices.data]
    assert min(shares) > 0.9
    assert np.mean(shares) > 0.99


@settings(max_examples=15)
@given(st.sampled_from([8000, 16000, 22050]), st.lists(st.floats(0, 1), max_size=30))
def test_blocks_do_not_matter_and_what_is_settled_stays(call, rate, cuts):
    samples = soxr.resample(np.tile(call, 2), RATE, rate)
    expected, detector, fed = detect_speech((samples, rate)), SpeechDetector(rate), 0
    for block in np.split(samples, (np.sort(cuts) * len(samples)).astype(int)):
        detector.feed(block)
        fed += len(block) / rate
        block[:] = 1  # the caller's buffer is used again
        assert fed - 0.6 < detector.settled <= fed
        assert_array_equal(detector.regions, np.minimum(expected[expected[:, 0] < detector.settled], detector.settled))
    assert_array_equal(detector.finish(), expected)
    assert detector.settled == pytest.approx(16)


def test_a_stream_ends_once():
    detector = SpeechDetector(16000)
    assert detector.regions.shape == detector.finish().shape == detector.finish().shape == (0, 2)
    with pytest.raises(ValueError, match="finished"):
        detector.feed(NOISE)


def test_bad_input_is_explained(tmp_path):
    with pytest.raises(ValueError, match="mono"):
        SpeechDetector(RATE).feed(np.zeros((100, 2)))
    with pytest.raises(RecordingError, match="NaN"):
        SpeechDetector(RATE).feed([0, np.nan])
    with pytest.raises(RecordingError, match="sample rate"):
        SpeechDetector(16)
    with pytest.raises(RecordingError, match=r"absent\.wav"):
        detect_speech(tmp_path / "absent.wav")


def test_memory_is_flat(call, tmp_path):
    peaks = []
    for repeats in (70, 200):
        soundfile.write(tmp_path / "long.wav", np.tile(call, repeats), RATE)
        tracemalloc.start()
        regions = detect_speech(tmp_path / "long.wav")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert len(regions) == 2 * repeats
    assert peaks[1] < 1.1 * peaks[0]


@given(st.lists(st.integers(-9, 9), min_size=20, max_size=40), st.integers(1, 20))
def test_trailing_max(values, width):
    expected = [max(values[i : i + width]) for i in range(len(values) - width + 1)]
    assert trailing_max(np.array(values), width).tolist() == expected


@pytest.mark.parametrize("corpus", ["learners", "office", "telephone", "wideband"])
def test_real_speech_is_found_in_every_condition(shared, corpus, rng):
    conditions = runpy.run_path(str(shared / "conditions.py"))["CONDITIONS"]
    for file in sorted((shared / "corpus" / corpus / "test").rglob("*.*"))[::150]:
        samples, rate = load_audio(file, sample_rate=16000)
        samples = samples[: 6 * rate]
        clean = seconds(samples, rate)
        assert clean > 0.25 * len(samples) / rate
        for name, condition in conditions.items():
            assert seconds(condition(samples, rate, rng), rate) > 0.7 * clean, (file, name)
        assert seconds(conditions["pauses"](samples, rate, rng, share=0.8), rate) < clean + 0.4


def test_a_padded_word_measures_its_own_length(shared, rng):
    for file in sorted((shared / "corpus/wideband/test").rglob("*.opus"))[::100]:
        samples = load_audio(file, sample_rate=RATE)[0]
        word = max(np.lib.stride_tricks.sliding_window_view(samples, 2400)[::400], key=np.std)
        padded = np.pad(word, 2 * RATE) + rng.normal(0, word.std() / 100, 2400 + 4 * RATE)
        assert seconds(padded) == pytest.approx(0.32, abs=0.1), file


def test_real_music_holds_no_speech(shared):
    for name in ("gs-16b-1c-44100hz.aac", "gs-16b-1c-8000hz.amr"):
        assert detect_speech(shared / "inputs/audio/other" / name).shape == (0, 2)
