from itertools import product

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

import skspeaker as sk
from skspeaker.audio import _blocks
from skspeaker.datasets import load_voices
from skspeaker.diarization._voices import Voices, best_path
from skspeaker.diarization._windows import windows
from skspeaker.metrics import diarization_error_rate
from skspeaker.plot import TimelineDisplay


def error(truth, turns):
    return diarization_error_rate(truth, turns, collar=0.5)


@pytest.mark.parametrize("gap", [0, 2])
def test_diarize_finds_the_people_in_order(model, talk, gap):
    audio, truth = talk("bob", "ann", "cy", "ann", "bob", "cy", gap=gap)
    turns = sk.diarize(model, audio)
    assert turns.speaker.tolist() == [0, 1, 2, 1, 0, 2]
    assert error(truth, turns) < 0.05


def test_one_speaker_gives_one_speaker(model, people):
    for samples in people.values():
        assert sk.diarize(model, (samples, 8000)).speaker.tolist() == [0]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_known_number_is_kept(model, talk, count):
    assert set(sk.diarize(model, talk("bob", "ann", "cy", "ann")[0], n_speakers=count).speaker) == set(range(count))


@pytest.mark.parametrize("find", [sk.diarize, sk.track])
def test_no_speech_gives_no_turns(office, find, rng):
    for samples in (np.zeros(1), np.zeros(24_000), rng.normal(size=24_000), np.sin(np.arange(24_000))):
        assert len(find(office, (samples, 8000))) == 0


@given(st.integers(1, 20_000), st.integers(0, 12_000), st.integers(0, 40_000), st.sampled_from([1, 1e-4, 1e-9]))
def test_any_scrap_gives_ordered_turns_inside_it(office, people, length, gap, start, level):
    parts = people["ann"][start:][:length], np.zeros(gap), people["bob"][: length // 3]
    samples = level * np.concatenate(parts)
    turns = sk.track(office, (samples, 8000))
    assert (np.diff([0, *np.c_[turns.start, turns.end].ravel(), len(samples) / 8000]) >= 0).all()
    assert np.isfinite(turns.score).all()


@pytest.mark.parametrize("find", [sk.diarize, sk.track])
def test_times_are_the_files_for_a_part_of_a_channel(office, talk, find, tmp_path, monkeypatch):
    (samples, rate), _ = talk("cy", "ann", "bob", "ann")
    soundfile.write(tmp_path / "call.wav", np.c_[samples[::-1], samples], rate, subtype="FLOAT")
    alone = find(office, (samples[4 * rate :], rate))
    monkeypatch.setattr("skspeaker.audio._detected._HELD_SAMPLES", 100)  # as a long file is read
    monkeypatch.setattr(_blocks, "BLOCK_VALUES", 5000)
    part = find(office, sk.Recording(tmp_path / "call.wav", channel="B", start=4))
    assert part.speaker.tolist() == alone.speaker.tolist()
    np.testing.assert_allclose([part.start, part.end], [alone.start + 4, alone.end + 4], atol=1e-3)


def test_track_names_the_enrolled_and_nobody_else(office, talk):
    audio, truth = talk("bob", "cy", "ann", "bob")
    turns = sk.track(office, audio)
    assert turns.speaker.tolist() == ["bob", None, "ann", "bob"]
    assert error(truth, turns) < 0.05


def test_mistakes_are_explained(model, office, talk):
    audio, _ = talk("ann")
    with pytest.raises(sk.RecordingError, match=r"^gone\.wav: no such file"):
        sk.diarize(model, "gone.wav")
    with pytest.raises(ValueError, match="n_speakers must be an integer"):
        sk.diarize(model, audio, n_speakers=0)
    with pytest.raises(ValueError, match="Nobody is enrolled"):
        sk.track(sk.unenroll(office, ["ann", "bob"]), audio)
    plain = make_pipeline(sk.MFCCTransformer(4), sk.UBMAdapter(2)).fit([audio, audio], [0, 1])
    with pytest.raises(TypeError, match="no one vector"):
        sk.diarize(plain, audio)
    with pytest.raises(ValueError, match="no threshold"):
        sk.track(plain, audio)


def test_check_recordings_finds_two_voices(model, talk):
    X = [talk("ann", "ann")[0], talk("ann", "bob")[0], "gone.wav"]
    assert [problem.index for problem in sk.check_recordings(X)] == [2]
    two, gone = sk.check_recordings(X, model=model)
    assert (two.index, gone.index) == (1, 2)
    assert "2 voices" in two.reason


def test_the_timeline_from_a_model(office, talk):
    audio, _ = talk("bob", "cy")
    for enrolled, lanes in ((False, ["Speaker 0", "Speaker 1"]), (True, ["bob", "(unknown)"])):
        display = TimelineDisplay.from_estimator(office, audio, enrolled=enrolled, ax=Figure().subplots())
        assert [label.get_text() for label in display.ax_.get_yticklabels()] == lanes


@given(st.integers(0, 1000), st.floats(0, 2))
def test_the_path_is_the_best_of_all(seed, switch):
    scores = np.random.default_rng(seed).normal(size=(5, 3))

    def total(path):
        return scores[range(5), path].sum() - switch * np.count_nonzero(np.diff(path))

    assert total(best_path(scores, switch)) == pytest.approx(max(map(total, product(range(3), repeat=5))))


@pytest.mark.parametrize("shared_line", [0, 1])
def test_a_long_recording_keeps_its_speakers_across_its_halves(rng, shared_line):
    spans = windows(np.array([[0, 1500]]))
    truth = rng.integers(5, size=len(spans) // 10).repeat(10)
    voices = rng.normal(size=(5, 64)) + shared_line * rng.normal(size=64)
    labels = Voices(spans, normalize(voices[truth] + rng.normal(size=(len(spans), 64))).astype(np.float32)).labels()
    assert len(set(labels)) == 5
    assert np.mean(labels == np.array([np.bincount(labels[truth == each]).argmax() for each in range(5)])[truth]) > 0.99


def test_real_voices_on_one_telephone_line(shared):
    guests = load_voices("guests")
    model = make_pipeline(sk.EmbeddingTransformer(shared / "models/campplus.onnx"), sk.CosineScorer())
    model.fit(guests.data[:1], [0])
    clips = [sk.load_audio(guests.data[row], sample_rate=8000)[0] for row in (0, 1, 12, 13)]
    women = np.concatenate(clips[:2]), np.concatenate(clips[2:])
    samples = np.concatenate([voice[start : start + 24_000] for start in range(0, 120_000, 24_000) for voice in women])
    turns, starts = sk.diarize(model, (samples, 8000)), 3 * np.arange(10)
    assert set(turns.speaker) == {0, 1}
    assert error(sk.Turns(starts, starts + 3, [0, 1] * 5), turns) < 0.2  # the truth counts pauses as speech
    assert set(sk.diarize(model, (women[0], 8000)).speaker) == {0}
