from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from planted import speaker_vectors
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info

import skspeaker as sk
from skspeaker import (
    NAP,
    CalibratedVerifier,
    CosineScorer,
    PLDAScorer,
    Recording,
    RecordingError,
    enroll,
    identify,
    load_audio,
    make_verifier,
    unenroll,
    verify,
)
from skspeaker.metrics import cllr, min_cllr


def calibrated(estimator=None, n_speakers=300, n_each=4, **options):
    model = CalibratedVerifier(estimator or make_pipeline(NAP(2), CosineScorer()), random_state=0, **options)
    return model.fit(*speaker_vectors(n_speakers, n_each))


@pytest.fixture(scope="module")
def office(voices, staff):
    return enroll(make_verifier(0.1, random_state=0).fit(voices.data, voices.target), staff.data, staff.target)


def new_trials(model):
    X, y = speaker_vectors(200, 3, seed=1, prefix="new")
    scores = enroll(model, X[::3], y[::3]).transform(X[1::3])
    return np.eye(200, dtype=bool), scores


def test_scores_become_likelihood_ratios_and_thresholds_hold():
    model = calibrated(false_accept_rate=0.01)
    target, scores = new_trials(model)
    assert cllr(target.ravel(), scores.ravel()) < min_cllr(target.ravel(), scores.ravel()) + 0.06
    assert model.threshold_ == model.threshold_for(false_accept_rate=0.01)
    for rate in (0.01, 0.05):
        assert rate / 4 < np.mean(scores[~target] >= model.threshold_for(false_accept_rate=rate)) < rate


def test_the_bayes_threshold_follows_the_costs():
    assert calibrated(p_target=0.2, c_miss=1, c_fa=5).threshold_ == pytest.approx(np.log(20))


class Spy(TransformerMixin, BaseEstimator):
    seen: list = []  # noqa: RUF012

    def fit(self, X, y):
        self.rows_ = {row.tobytes() for row in X}
        return self

    def transform(self, X):
        self.seen.append(np.mean([row.tobytes() in self.rows_ for row in X]))
        return X


def test_calibration_scores_only_speakers_that_the_steps_did_not_train_on():
    calibrated(make_pipeline(Spy(), CosineScorer()))
    assert Spy.seen == [1, 0] * 5 + [1]


def test_recalibration_keeps_the_speakers_and_replaces_the_calibration():
    X, y = speaker_vectors(3, 2, seed=2, prefix="staff")
    old = enroll(calibrated(false_accept_rate=0.01), X, y)
    local = speaker_vectors(40, 4, noise=1.2, seed=3, prefix="local")
    new = CalibratedVerifier(FrozenEstimator(old), false_accept_rate=0.01, random_state=0).fit(*local)
    again = CalibratedVerifier(FrozenEstimator(new), false_accept_rate=0.01, random_state=0).fit(*local)
    assert new.classes_.tolist() == old.classes_.tolist()
    for before, after in zip(old.transform(X).T, new.transform(X).T, strict=True):  # each person has their own offset
        assert np.corrcoef(before, after)[0, 1] == pytest.approx(1)
    assert new.transform(X).std() < old.transform(X).std()
    np.testing.assert_allclose(again.transform(X), new.transform(X))
    heard = CalibratedVerifier(FrozenEstimator(old)).fit(*speaker_vectors(300, 4))
    with pytest.raises(ValueError, match="did not train on"):
        verify(heard, X, y)


@pytest.mark.parametrize(
    ("n_speakers", "n_each", "message"), [(2, 3, "more speakers"), (8, 3, "looser"), (50, 1, "two sessions")]
)
def test_too_little_data_gives_no_threshold(n_speakers, n_each, message):
    model, (X, y) = (
        calibrated(CosineScorer(), n_speakers, n_each, false_accept_rate=0.01),
        speaker_vectors(n_speakers, n_each),
    )
    assert model.threshold_ is None
    assert model.score(X, y) == 1
    for decide in (lambda: verify(model, X, y), lambda: identify(model, X)):
        with pytest.raises(ValueError, match=message):
            decide()


def test_calibration_after_a_step_that_learns_from_y_is_refused():
    X, y = speaker_vectors(99, 3)
    with pytest.raises(ValueError, match="around the whole Pipeline"):
        verify(make_pipeline(NAP(2), CalibratedVerifier(CosineScorer())).fit(X, y), X, y)


def test_no_threshold_is_built_in_and_a_given_one_flips_the_decision():
    X, y = speaker_vectors(3, 2)
    model = CosineScorer().fit(X.astype(np.float32), y)
    with pytest.raises(ValueError, match="CalibratedVerifier"):
        verify(model, X, y)
    _, (score,) = verify(model, X[:1], y[:1], threshold=0, return_scores=True)
    assert [verify(model, X[:1], y[:1], threshold=t)[0] for t in (score, np.nextafter(score, 9))] == [
        True,
        False,
    ]


def test_accepted_strangers_do_not_climb_with_the_number_enrolled():
    model, strangers = calibrated(PLDAScorer(), false_accept_rate=0.01), speaker_vectors(3000, 1, seed=4)[0]
    for count in (3, 30, 1000):
        office = enroll(model, *speaker_vectors(count, 3, seed=5, prefix="staff"))
        assert np.mean(identify(office, strangers, unknown="nobody") != "nobody") < 0.02


def test_names_are_checked():
    X, y = speaker_vectors(3, 2)
    model = CosineScorer().fit(X, y)
    for call, message in [
        (lambda: verify(model, X[:1], ["eve"], threshold=0), "not enrolled"),
        (lambda: verify(model, X[:1], "s0000", threshold=0), "not one name"),
        (lambda: unenroll(model, ["eve"]), "not enrolled"),
        (lambda: enroll(model, X, y[:2]), "6 recordings but y has 2"),
        (lambda: enroll(model, X[:2], ["ann", float("nan")]), "missing names"),
        (lambda: enroll(model, X[:1], [7], append=True), "one kind"),
        (lambda: unenroll(model, y).predict(X), "Nobody is enrolled"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


TIME = np.arange(24000) / 8000
STEADY = {
    "silence": 0 * TIME,
    "noise": np.random.default_rng(0).normal(size=24000),
    "rumble": np.random.default_rng(0).normal(size=24000).cumsum(),
    "hum": sum(np.sin(2 * np.pi * 50 * k * TIME) / k for k in range(1, 9)),
    "tone": np.sin(2 * np.pi * 443 * TIME),
    "dial tone": np.sin(2 * np.pi * 350 * TIME) + np.sin(2 * np.pi * 440 * TIME),
}


@pytest.mark.parametrize("name", STEADY)
def test_steady_sounds_are_refused_at_enrolment_and_in_decisions(office, speech, name):
    X, claims = [speech, (STEADY[name], 8000)], office.classes_[:2]
    for call in (
        lambda: enroll(office, X, claims),
        lambda: verify(office, X, claims),
        lambda: identify(office, X),
    ):
        with pytest.raises(RecordingError, match="recording 1: no speech"):
            call()
    with pytest.raises(RecordingError, match="no speech"):
        enroll(office, [(clip, 8000) for clip in np.split(STEADY[name], 6)], ["x"] * 6)


def test_short_clips_are_scored_and_enrolled_but_decide_nothing(office, staff):
    clips = [Recording(staff.data[0].path, start=0.3 * i, end=0.3 * i + 0.3) for i in range(6)]
    digits = enroll(office, clips, ["digits"] * 6, append=True)
    assert np.isfinite(digits.transform(clips)).all()
    assert digits.transform(staff.data)[:, digits.classes_ == "digits"].argmax() == 0
    assert len(verify(digits, staff.data[:1], ["digits"])) == 1
    padded = (np.pad(load_audio(clips[0])[0], 16000), 8000)
    for clip in (clips[0], padded):
        with pytest.raises(RecordingError, match="min_seconds"):
            verify(digits, [clip], ["digits"])
    with pytest.raises(ValueError, match="less than min_seconds"):
        verify(enroll(office, clips[:1], ["x"]), staff.data[:1], ["x"])
    assert len(verify(digits, [Recording(staff.data[0].path, end=1)], ["digits"])) == 1


def test_threads_that_share_a_model_get_the_same_scores(office, staff):
    def score(row):
        return verify(office, staff.data[[row]], staff.target[[row]], return_scores=True)[1][0]

    settings = threadpool_info()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(score, range(12))) == list(map(score, range(12)))
        assert threadpool_info() == settings


def test_more_speakers_than_max_recordings_still_calibrate():
    model = calibrated(false_accept_rate=0.01, max_recordings=200)
    assert (len(model.classes_), model.threshold_ is None) == (300, False)


def test_speech_under_a_buzz_is_not_refused(office, staff):
    samples = load_audio(staff.data[0])[0]
    buzz = sum(np.sin(2 * np.pi * 120 * k * TIME[:16000]) for k in range(1, 32))
    assert verify(office, [(samples + buzz * samples.std() / buzz.std() / 2, 8000)], staff.target[:1]).all()


def pooled():
    return make_pipeline(sk.MFCCTransformer(), sk.FramePooler())


def in_table(X):
    return pd.DataFrame({"age": 30.0, "call": list(X)})


def deviations(X):
    return np.array([np.abs(np.fft.rfft(load_audio(x)[0][:16000].reshape(-1, 32))).std(axis=0) for x in X])


def calibrating(*steps):
    return CalibratedVerifier(make_pipeline(*steps, CosineScorer()))


@pytest.mark.parametrize(
    ("system", "form"),
    [
        (calibrating(make_column_transformer((pooled(), "call"), remainder="passthrough")), in_table),
        (calibrating(FunctionTransformer(deviations)), list),
        (make_pipeline(pooled(), calibrating()), list),
    ],
    ids=["a column of a table", "a step of the user's", "calibration as the last step"],
)
def test_any_composition_refuses_what_is_not_speech(system, form, voices, speech):
    model = system.fit(form(voices.data), voices.target)
    assert verify(model, form([speech]), voices.target[:1], threshold=-99).all()
    with pytest.raises(RecordingError, match="recording 1: no speech"):
        verify(model, form([speech, (STEADY["noise"], 8000)]), voices.target[:2], threshold=-99)
