"""Whole systems, on synthetic voices and on real speech."""

import numpy as np
import pytest
import soundfile
import soxr
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.pipeline import FeatureUnion, Pipeline

import skspeaker as sk
from skspeaker.audio._hum import remove_hum
from skspeaker.datasets import Trials, load_folder, load_manifest, load_voices, make_voices, read_trials
from skspeaker.metrics import equal_error_rate
from skspeaker.plot import DetCurveDisplay, ScoreDistributionDisplay


def test_normalisation_matters_on_synthetic_voices():
    train, test = make_voices(16, random_state=0), make_voices(16, random_state=1)
    system = sk.make_msheq_system(random_state=0).set_params(ubm__n_components=32)
    with_heq = -sk.eer_scorer(system.fit(train.data, train.target), test.data, test.target)
    system.set_params(heq="passthrough")
    assert with_heq < 0.6 * -sk.eer_scorer(system.fit(train.data, train.target), test.data, test.target)


@pytest.mark.parametrize("make", [sk.make_msheq_system, sk.make_verifier])
def test_one_recording_in_many_forms_gives_nearly_one_score(make, voices, speech, tmp_path):
    samples, rate = speech
    soundfile.write(tmp_path / "a.wav", samples, rate)
    forms = [speech, tmp_path / "a.wav", ((samples * 32767).astype(np.int16), rate), (samples / 10, rate)]
    forms += [(np.c_[samples, samples], rate), (soxr.resample(samples, rate, 44100), 44100)]
    scores = make(random_state=0).fit(voices.data[1:], voices.target[1:]).transform(forms)
    assert abs(scores - scores[0]).max() < 0.1 * scores[0].std()


@pytest.mark.parametrize(("n_speakers", "step"), [(1, 1), (2, 1), (5, 3)])
def test_make_verifier_copes_with_very_little(voices, n_speakers, step):
    X, y = voices.data[: 3 * n_speakers : step], voices.target[: 3 * n_speakers : step]
    model = sk.make_verifier(random_state=0).fit(X, y)
    unheard = [sk.Recording(recording.path, start=0.4) for recording in X]
    scores, strangers = model.transform(unheard), model.transform(voices.data[-9:])
    assert model.predict(unheard).tolist() == y.tolist()
    assert scores.max(axis=1).min() > np.median(strangers)


def test_the_ending_of_a_key_is_enough_and_columns_follow_their_names(voices):
    system = sk.make_verifier(random_state=0).estimator.set_params(n_mfcc=12, nap__n_components=3, recipes=[])
    equalized, aligned, _ = system.fit(voices.data, voices.target).estimator_["fusion"].estimators_
    assert [len(view["nap"].components_) for view in (equalized, aligned)] == [3, 3]
    names = aligned["normalize"].frame_names_in_
    assert names[aligned["normalize"].columns_].tolist() == [f"mfcc__mfcc{k}" for k in range(12)]
    low = [f"{delta}mfcc__mfcc{k}" for delta in ("", "delta_") for k in range(8)]
    assert names[aligned["supervector"].columns_].tolist() == low
    for key, message in (("n_components", "ambiguous"), ("n_mfcs", "Invalid parameter")):
        with pytest.raises(ValueError, match=message):
            system.set_params(**{key: 4})


def test_a_large_corpus_is_trained_on_a_sample_and_enrolled_whole(voices, monkeypatch):
    model = sk.make_verifier(random_state=0).set_params(max_recordings=8)
    monkeypatch.setattr(sk.verifier._chain, "_ENROLLED_AT_ONCE", 10)
    batched = model.fit(voices.data, voices.target).transform(voices.data[:2])
    monkeypatch.undo()
    np.testing.assert_allclose(
        batched, clone(model).fit(voices.data, voices.target).transform(voices.data[:2]), atol=1e-3
    )
    assert batched.shape == (2, 12)
    with pytest.raises(sk.RecordingError, match=r"recording 36\)"):
        model.fit([*voices.data, "gone.wav"], [*voices.target, "z"])


@pytest.mark.parametrize("pitch", [50, 59.93, 440])
def test_hum_is_removed_and_speech_is_kept(pitch):
    speech, time = sk.load_audio(make_voices(1, seconds=21, random_state=0).data[0])[0], np.arange(21 * 8000) / 8000
    hum = sum(np.sin(2 * np.pi * pitch * k * time + k) / k for k in range(1, 8))
    noisy = (speech + hum * speech.std() / hum.std() / 3).astype(np.float32)
    cleaned = np.concatenate(list(remove_hum([noisy], 8000)))
    assert np.var(cleaned - speech) < np.var(noisy - speech) / 30
    np.testing.assert_array_equal(np.concatenate(list(remove_hum(np.split(noisy, 7), 8000))), cleaned)


def test_music_before_the_speech_is_not_taken_for_hum():
    speech, time = sk.load_audio(load_voices("guests").data[0])[0][:48_000], np.arange(5 * 16000) / 16000
    music = sum(np.sin(2 * np.pi * pitch * k * time) / k for pitch in (220, 277, 330) for k in range(1, 6))
    on_hold = np.concatenate([music * speech.std() / music.std(), np.zeros(4000), speech])
    plain, after = sk.embed(sk.load_pretrained(), [(np.pad(speech, (4000, 0)), 16000), (on_hold, 16000)])
    assert plain @ after > 0.95


def test_a_plot_of_labelled_recordings_shows_the_scorers_trials(frames, voices):
    model = sk.UBMAdapter(4, random_state=0).fit(frames[:12], voices.target[:12])
    display = DetCurveDisplay.from_estimator(model, frames[12:], voices.target[12:], ax=Figure().subplots())
    crossing = np.maximum(display.miss_rate, display.false_accept_rate).min()
    assert crossing == pytest.approx(-sk.eer_scorer(model, frames[12:], voices.target[12:]), abs=1 / 16)  # one target


def test_people_whom_fit_heard_are_recognised_under_any_name(voices):
    model = sk.make_verifier(0.1, random_state=0).fit(voices.data, voices.target)
    first, second, names = voices.data[::3], voices.data[1::3], [f"alias{k}" for k in range(12)]
    assert sk.verify(sk.enroll(model, first, names), second, names).all()
    assert sk.compare(model, first, second).min() > sk.compare(model, first, np.roll(second, 2)).max()


@pytest.mark.parametrize("display", [DetCurveDisplay, ScoreDistributionDisplay])
def test_plots_score_a_trial_list(display, voices):
    model = sk.make_heq_system(random_state=0).set_params(ubm__n_components=4).fit(voices.data, voices.target)
    claims = voices.target[::-1].copy()
    claims[::2] = voices.target[::2]
    trials = Trials(claims, [recording.id for recording in voices.data], claims == voices.target)
    axes = Figure().subplots(2)
    display.from_estimator(model, voices.data, trials, name="x", ax=axes[0])
    display.from_predictions(trials.target, sk.score_trials(model, voices.data, trials), name="x", ax=axes[1])
    assert axes[0].has_data()
    assert axes[0].dataLim.bounds == axes[1].dataLim.bounds


def test_the_papers_system_on_real_telephone_speech(shared):
    background, staff, calls = (
        load_folder(shared / "corpus/telephone" / part) for part in ("background", "enroll", "test")
    )
    system = Pipeline(
        [
            (
                "features",
                FeatureUnion([("mfcc", sk.MFCCTransformer(n_jobs=-1)), ("macv", sk.MACVTransformer(n_jobs=-1))]),
            ),
            ("vad", sk.VADTransformer(method="energy")),
            ("heq", sk.HEQTransformer(mode="modified_segmental", segment_seconds=10)),
            ("ubm", sk.UBMAdapter(n_components=128, random_state=0)),
            ("tnorm", sk.TNormScorer()),
        ]
    )
    office = sk.enroll(system.fit(background.data[::3], background.target[::3]), staff.data, staff.target)
    trials = read_trials(shared / "corpus/telephone/trials")
    trials = trials[np.isin(trials.test, [recording.id for recording in calls.data[::3]])]
    assert equal_error_rate(trials.target, sk.score_trials(office, calls.data, trials)) < 0.21
    assert np.mean(office.predict(calls.data[::20]) == calls.target[::20]) > 0.3


@pytest.mark.parametrize("corpus", ["telephone", "wideband", "office", "learners"])
def test_real_speech_is_never_refused(shared, corpus):
    assert sk.check_recordings(load_manifest(shared / "corpus" / corpus / "manifest.tsv").data[::20]) == []
