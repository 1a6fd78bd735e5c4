"""Models that need no data, on real speech."""

import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soxr
from sklearn.pipeline import make_pipeline

import skspeaker as sk
from skspeaker.datasets import load_manifest, load_voices, make_voices, read_trials
from skspeaker.metrics import equal_error_rate
from skspeaker.systems import _pretrained


@pytest.fixture(scope="module")
def model():
    return sk.load_pretrained()


@pytest.fixture(scope="module")
def guests():
    return load_voices("guests")


def parts(shared, name):
    corpus = load_manifest(shared / "corpus" / name / "manifest.tsv")
    return corpus, *(corpus.meta["part"] == part for part in ("enroll", "test"))


def test_the_voices_are_small_and_the_guests_unheard(model, guests):
    voices = load_voices()
    assert sum(Path(recording.file).stat().st_size for recording in voices.data) < 8e6
    assert len(set(voices.target)) == len(model.training_names_) + 4
    assert not {name.removeprefix("librispeech-") for name in model.training_names_} & set(guests.target)
    assert not len(model.classes_)


def test_each_guest_is_verified_alone_on_either_band(model, guests):
    for first in range(0, 24, 6):
        office = sk.enroll(model, guests.data[first : first + 2], ["ann"] * 2)
        assert np.flatnonzero(sk.verify(office, guests.data[2::6], ["ann"] * 4)).tolist() == [first // 6]
    calls = [(soxr.resample(sk.load_audio(clip)[0], 16000, 8000), 8000) for clip in guests.data]
    office = sk.enroll(model, calls[::6] + calls[1::6], np.tile(guests.target[::6], 2))
    assert office.predict(calls[2::6] + list(guests.data[2::6])).tolist() == guests.target[::6].tolist() * 2


def test_accuracy_at_home(model, shared):
    corpus, enrols, tests = parts(shared, "wideband")
    calls, trials = corpus.data[tests][::4], read_trials(shared / "corpus/wideband/trials")
    trials = trials[np.isin(trials.test, [recording.id for recording in calls])]
    scores = sk.score_trials(sk.enroll(model, corpus.data[enrols], corpus.target[enrols]), calls, trials)
    assert equal_error_rate(trials.target, scores) < 0.05
    assert np.mean(scores[~trials.target] >= model.threshold_) < 0.02
    assert np.mean(scores[trials.target] < model.threshold_) < 0.15


@pytest.mark.parametrize(("size", "most"), [(1, 0.05), (10, 0.025)])
def test_the_rate_holds_among_people_who_share_a_microphone(model, shared, size, most):
    corpus, enrols, tests = parts(shared, "learners")
    men = corpus.meta["sex"] == "m"
    vectors, people, accepted = (
        sk.verifier.Chain(model).represent(corpus.data[tests & men]),
        np.unique(corpus.target[men]),
        [],
    )
    for group in people[:20].reshape(-1, size):
        rows = enrols & np.isin(corpus.target, group)
        office = sk.enroll(model, corpus.data[rows], corpus.target[rows])
        scores = office._score(vectors, office._enrolled_models())
        accepted += list(scores[corpus.target[tests & men, None] != office.classes_] >= office.threshold_)
    assert np.mean(accepted) < most


def test_people_on_ordinary_lines_say_nothing_of_a_newcomer_on_a_telephone(model, shared):
    corpus, enrols, _ = parts(shared, "wideband")
    *staff, newcomer = np.unique(corpus.target[enrols])[:11]
    rows = enrols & np.isin(corpus.target, staff)
    office, clips = sk.enroll(model, corpus.data[rows], corpus.target[rows]), corpus.data[corpus.target == newcomer][:3]
    calls = [sk.load_audio(clip, sample_rate=8000) for clip in clips]
    near, far = (sk.enroll(office, X, ["new"] * 3, append=True).speakers_["new"].n_peers for X in (clips, calls))
    assert far < 3
    assert near > 9


def test_three_real_places_share_a_model(model, shared):
    X, y = [], []
    for name in ("wideband", "learners", "office"):
        corpus, enrols, tests = parts(shared, name)
        rows = enrols & np.isin(corpus.target, np.unique(corpus.target[enrols])[::12])
        X, y = [*X, *corpus.data[rows]], [*y, *np.strings.add(name, corpus.target[rows])]
    office, names = sk.enroll(model, X, y), np.strings.add("office", corpus.target)
    sex = dict(zip(names, corpus.meta["sex"], strict=True))
    impostors = (corpus.meta["sex"][tests, None] == list(map(sex.get, office.classes_))) & (
        names[tests, None] != office.classes_
    )
    assert np.mean(office.transform(corpus.data[tests])[impostors] >= office.threshold_) < 0.05


def test_adapting_to_a_real_place_gives_the_rate_and_a_lower_equal_error_rate(model, shared):
    corpus, enrols, tests = parts(shared, "office")
    pile, staff = (np.isin(corpus.target, np.unique(corpus.target)[half::2]) for half in (0, 1))
    office = sk.enroll(model, corpus.data[enrols & staff], corpus.target[enrols & staff])
    local, rows = sk.adapt(office, corpus.data[enrols & pile]), tests & staff
    sexes = dict(zip(corpus.target, corpus.meta["sex"], strict=True))
    same_sex = corpus.meta["sex"][rows, None] == [sexes[name] for name in office.classes_]
    target = (corpus.target[rows, None] == office.classes_)[same_sex]
    before, after = (each.transform(corpus.data[rows])[same_sex] for each in (office, local))
    assert 0.003 <= np.mean(after[~target] >= local.threshold_) <= 0.02
    assert equal_error_rate(target, after) < equal_error_rate(target, before) < 0.07


def test_pauses_and_hold_music_hardly_move_a_score_and_music_alone_is_refused(model, guests, shared):
    conditions, rng = runpy.run_path(shared / "conditions.py"), np.random.default_rng(0)
    clips, tune = [sk.load_audio(clip)[0] for clip in guests.data[::3]], conditions["tune"](16000, 8).astype(np.float32)
    plain = sk.compare(model, *[[(x, 16000) for x in side] for side in (clips[:4], clips[4:])])
    for change in (
        lambda x: conditions["pauses"](x, 16000, rng, 0.8, 50),
        lambda x: np.r_[tune * x.std() / tune.std(), x],
    ):
        changed = sk.compare(model, *[[(change(x), 16000) for x in side] for side in (clips[:4], clips[4:])])
        np.testing.assert_allclose(changed, plain, atol=model.calibration_.home.spread)
    with pytest.raises(sk.RecordingError, match="no speech"):
        sk.enroll(model, [(tune, 16000)], ["band"])


def test_a_word_in_faint_noise_is_too_short(model, guests):
    samples = sk.load_audio(guests.data[0])[0]
    start = round(sk.detect_speech(guests.data[0])[0, 0] * 16000) + 1600
    padded = (
        np.pad(samples[start : start + 4800], 24000) + np.random.default_rng(0).normal(size=52800) * samples.std() / 100
    )
    with pytest.raises(sk.RecordingError, match=r"min_seconds|no speech"):
        sk.verify(sk.enroll(model, guests.data[:1], ["ann"]), [(padded, 16000)], ["ann"])


def test_the_detector_gives_the_same_frames_in_one_pass_or_two(speech):
    X = [sk.Recording((np.pad(speech[0], 16000) + np.random.default_rng(0).normal(size=48000) * 2e-3, 8000), start=1)]
    once, twice, papers = (
        make_pipeline(sk.MFCCTransformer(detect_speech=early), sk.VADTransformer(method=method)).fit_transform(X)
        for early, method in ((True, "speech"), (False, "speech"), (False, "energy"))
    )
    np.testing.assert_array_equal(once[0], twice[0])
    assert 1.7 < once.times[0][0] < 2.1 < 3.9 < once.times[0][-1] < 4.3
    assert papers.times[0][-1] > 4.5  # a fixed share of the frames, pauses or not


def test_vectors_tell_speakers_apart_and_a_model_without_any_says_so(model, guests, frames, voices):
    vectors = sk.embed(model, guests.data)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-3)
    nearest = (vectors @ vectors.T - 2 * np.eye(24)).argmax(axis=1)
    assert (guests.target[nearest] == guests.target).all()
    with pytest.raises(TypeError, match="UBMAdapter has no one vector"):
        sk.embed(sk.TNormScorer(sk.UBMAdapter(2)).fit(frames, voices.target), frames)


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """Counts the fits, which are on a few synthetic voices, in a data home of its own."""
    count = []
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "home"))
    monkeypatch.setattr(
        _pretrained, "load_voices", lambda part: count.append(part) or make_voices(9, seconds=1.5, random_state=0)
    )
    return count


def test_the_cache_is_keyed_by_weights_and_rebuilt_when_damaged(builds, encoder, staff, tmp_path, capsys):
    scores = sk.compare(sk.load_pretrained(encoder, false_accept_rate=0.2), staff.data[:2], staff.data[2:4])
    assert "Preparing the model" in capsys.readouterr().err
    moved = sk.load_pretrained(encoder.rename(tmp_path / "moved.onnx"), false_accept_rate=0.3)
    assert (len(builds), capsys.readouterr().err, moved.threshold_) == (1, "", moved.threshold_for(0.3))
    np.testing.assert_array_equal(sk.compare(moved, staff.data[:2], staff.data[2:4]), scores)
    (file,) = (tmp_path / "home").rglob("*.skspeaker")
    file.write_bytes(file.read_bytes()[:-99])
    with ThreadPoolExecutor(2) as pool:
        for twin in pool.map(sk.load_pretrained, [tmp_path / "moved.onnx"] * 2):
            np.testing.assert_array_equal(sk.compare(twin, staff.data[:2], staff.data[2:4]), scores)
    assert list(file.parent.iterdir()) == [file]
    (tmp_path / "other.onnx").write_bytes((tmp_path / "moved.onnx").read_bytes().replace(b"ReduceMax", b"ReduceMin"))
    sk.load_pretrained(tmp_path / "other.onnx")
    assert len(list(file.parent.iterdir())) == 2


def test_a_bad_rate_is_refused_before_any_work(builds):
    with pytest.raises(ValueError, match="false_accept_rate"):
        sk.load_pretrained(false_accept_rate=1.5)
    assert not builds
