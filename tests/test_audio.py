import io
import pickle

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

from skspeaker import MFCCTransformer, Recording, RecordingError, check_recordings, load_audio
from skspeaker.audio import _blocks, _segments


def mfcc(X, **options):
    return MFCCTransformer(include_c0=True, **options).fit_transform(X)


def test_every_form_of_a_recording_gives_the_same_features(speech, tmp_path):
    integers = (speech[0] * 32767).astype(np.int16)
    floats, rate, path = integers / 32768, speech[1], tmp_path / "a é.wav"
    soundfile.write(path, integers, rate)
    stereo = np.c_[floats, floats]
    forms = [
        path,
        str(path),
        path.read_bytes(),
        io.BytesIO(path.read_bytes()),
        (integers, rate),
        (integers.astype(np.int32) << 16, rate),
        (integers.tolist(), rate),
        (rate, integers),
        (stereo, rate),
        (stereo.T, rate),
        {"array": floats, "sampling_rate": rate},
        Recording((np.c_[floats * 0, floats], rate), channel="B"),
    ]
    expected = mfcc([(floats, rate)])[0]
    table = pd.DataFrame({"path": [path], "start": [np.nan], "channel": [0], "sex": ["f"]})
    for X in (forms, pd.Series(forms), pd.DataFrame({"audio": forms}), iter(forms), table):
        for features in mfcc(X):
            np.testing.assert_array_equal(features, expected)
    assert mfcc(table).meta == [{"sex": "f"}]
    np.testing.assert_array_equal(mfcc(floats[None], sample_rate=rate)[0], expected)


def test_unsigned_samples_are_centred():
    np.testing.assert_array_equal(load_audio((np.array([0, 128, 192], np.uint8), 8000))[0], [-1, 0, 0.5])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("a.wav", r"Wrap it in a list"),
        ((np.ones(900), 8000), r"Wrap it in a list"),
        (np.ones(900), r"\[\(samples, rate\)\]"),
        ([np.ones(900)], "no sample rate"),
        ([(np.ones(900), 8000.5)], "whole number"),
        ([], "no recordings"),
        ({"a.wav"}, "ordered sequence"),
        ([None], "not a recording"),
        (pd.DataFrame({"a": [1], "b": [2]}), '"path"'),
    ],
)
def test_a_wrong_x_shows_the_fix(X, message):
    with pytest.raises(ValueError, match=message):
        mfcc(X)


@pytest.fixture
def bad(tmp_path, speech):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("these are notes, not audio\n" * 9)
    return [
        (tmp_path / "gone.wav", r"gone\.wav.*no such file"),
        (tmp_path, "folder"),
        (tmp_path / "empty.wav", "empty"),
        (tmp_path / "text.wav", "cannot be read"),
        ((np.zeros(16000), 8000), "no speech"),
        ((np.full(16000, 0.3), 8000), "no speech"),
        ((np.zeros(0), 8000), "empty"),
        ((speech[0][:100], 8000), "too short.*25 ms"),
        ((np.r_[speech[0], np.nan], 8000), "NaN"),
        ((np.r_[speech[0], -np.inf], 8000), "infinite"),
        ((speech[0], 8), "limits"),
        ((np.ones((300, 100)), 8000), "100 channels"),
        ((np.broadcast_to(np.int8(1), 8000 * 3600 * 25), 8000), "24 hours"),
        (Recording(speech, channel=1), "count from 0"),
        (Recording(speech, start=9), "past its end"),
        (Recording(speech, end=1500), "past its end"),
    ]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_bad_recording_is_named_with_its_cause(bad, speech, n_jobs):
    for recording, message in bad:
        with pytest.raises(RecordingError, match=message) as caught:
            mfcc([speech, speech, recording, speech], n_jobs=n_jobs)
        copy = pickle.loads(pickle.dumps(caught.value))
        assert (copy.index, copy.reason) == (2, caught.value.reason)


def test_check_recordings_lists_every_bad_one(bad, speech, rng):
    X = [speech, *(recording for recording, _ in bad), None, (rng.normal(size=16000), 8000), speech]
    assert [problem.index for problem in check_recordings(X)] == list(range(1, len(X) - 1))
    assert "too short" in check_recordings([speech], min_seconds=3)[0].reason
    assert "sample_rate=8000" in check_recordings([speech], sample_rate=16000)[0].reason


def test_the_learned_rate_is_the_lowest_and_at_most_16_khz(rng):
    def learned(*rates):
        return MFCCTransformer().fit([(rng.normal(size=rate), rate) for rate in rates]).sample_rate_

    assert (learned(44100, 8000), learned(44100, 48000), learned(11025)) == (8000, 16000, 11025)


def test_telephone_audio_is_refused_by_a_wide_band_model(speech, rng):
    model = MFCCTransformer().fit([(rng.normal(size=16000), 16000)])
    with pytest.raises(RecordingError, match=r"8000 Hz.*16000 Hz.*sample_rate=8000"):
        model.transform([speech])


def test_streaming_in_blocks_equals_reading_at_once(speech, tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.mp3", soxr.resample(speech[0], 8000, 44100), 44100)
    whole = mfcc([tmp_path / "a.mp3"], sample_rate=8000)[0]
    monkeypatch.setattr(_blocks, "BLOCK_VALUES", 5000)
    np.testing.assert_allclose(mfcc([tmp_path / "a.mp3"], sample_rate=8000)[0], whole, atol=2e-3)


def test_segments_of_files_that_cannot_seek_are_decoded_once(speech, tmp_path, monkeypatch):
    paths = [tmp_path / f"{number}.wav" for number in range(20)]
    for number, path in enumerate(paths):
        soundfile.write(path, np.roll(speech[0], 99 * number), 8000, "GSM610")
    decoded, decode = [], _segments._decode
    monkeypatch.setattr(_segments, "_decode", lambda place: decoded.append(place) or decode(place))
    segments = [Recording(path, start=start, end=start + 0.5) for start in (1, 0, 0.5) for path in paths]
    features = mfcc(segments, n_jobs=2)
    assert sorted(decoded) == sorted(paths)
    np.testing.assert_array_equal(features[23], mfcc([(load_audio(paths[3])[0][:4000], 8000)])[0])


def test_a_rewritten_file_is_decoded_afresh(speech, tmp_path):
    segment = Recording(tmp_path / "a.wav", start=0.5, end=1)
    for samples in (speech[0], speech[0][::-1][:12000]):
        soundfile.write(segment.path, samples, 8000, "GSM610")
        np.testing.assert_array_equal(load_audio(segment)[0], load_audio(segment.path)[0][4000:8000])


def test_an_upload_cannot_name_other_files(speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("private.wav", *speech)
    with pytest.raises(RecordingError):
        load_audio(b"ffconcat version 1.0\nfile private.wav\n")


@pytest.mark.parametrize("options", [{"start": -1}, {"start": 2, "end": 1}, {"channel": "left"}, {"meta": "f"}])
def test_a_recording_checks_its_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Recording("a.wav", **options)


def test_features_are_not_taken_for_channels(rng):
    with pytest.raises(RecordingError, match="looks like features"):
        mfcc([rng.normal(size=(3000, 18))], sample_rate=8000)
