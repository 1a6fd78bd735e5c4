"""What every estimator promises."""

import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import skspeaker as sk
from skspeaker.datasets import Trials

SMALL = {"n_components": 4, "random_state": 0}


def spectrum(samples):
    return np.log(np.abs(np.fft.rfft(samples[:16000].reshape(-1, 32))).mean(axis=0))


def on_frames(*steps):
    return make_pipeline(sk.MFCCTransformer(8), *steps)


def on_vectors(*steps):
    return on_frames(sk.SupervectorTransformer(**SMALL), *steps)


SYSTEMS = {
    "msheq": sk.make_msheq_system(random_state=0).set_params(ubm__n_components=8),
    "heq": sk.make_heq_system(random_state=0).set_params(ubm__n_components=4),
    "verifier": sk.make_verifier(0.2, random_state=0),
    "conditional": on_frames(sk.ConditionalAdapter(sk.TNormScorer(sk.UBMAdapter(**SMALL)))),
    "stock union": make_pipeline(
        make_union(sk.MFCCTransformer(4), sk.MACVTransformer()),
        sk.RASTATransformer(),
        ColumnTransformer([("some", sk.CMVNTransformer(), [0, 1])], remainder="passthrough"),
        sk.ScoreNormalizer(sk.UBMAdapter(ubm=sk.UBM(**SMALL)), "zt"),
    ),
    "ivector": on_frames(sk.IVectorTransformer(n_factors=6, **SMALL), sk.WCCN(), Normalizer(), sk.PLDAScorer()),
    "pooled": on_frames(sk.FramePooler(), StandardScaler(), PCA(9), LinearDiscriminantAnalysis(), sk.CosineScorer()),
    "fused": on_vectors(sk.FusedVerifier([("a", sk.PLDAScorer()), ("b", make_pipeline(sk.NAP(), sk.CosineScorer()))])),
    "embedding": make_pipeline(sk.EmbeddingTransformer(spectrum), sk.ScoreNormalizer(sk.CosineScorer())),
}


@pytest.fixture(scope="module", params=SYSTEMS)
def model(request, voices):
    return clone(SYSTEMS[request.param]).fit(voices.data, voices.target)


def close(a, b, model=None):
    """`make_verifier` rounds its vectors to 16 bits."""
    np.testing.assert_allclose(a, b, rtol=1e-4, atol=5e-3 if isinstance(model, sk.CalibratedVerifier) else 1e-4)


def test_the_systems_cover_every_estimator():
    used = {type(part) for system in SYSTEMS.values() for part in (system, *system.get_params().values())}
    public = {value for value in vars(sk).values() if isinstance(value, type) and issubclass(value, BaseEstimator)}
    assert public - used == {sk.SpeakerClustering}  # no verifier: tests/diarization has its contract


def test_a_clone_is_unfitted_and_refits_alike_for_any_n_jobs(model, voices, staff):
    twin = clone(model)
    with pytest.raises(NotFittedError):
        twin.transform(staff.data)
    with pytest.raises(NotFittedError):
        sk.enroll(twin, staff.data, staff.target)
    jobs = {key: 1 if value else 2 for key, value in twin.get_params().items() if key.endswith("n_jobs")}
    jobs = {
        key: value for key, value in jobs.items() if key.count("__") > 1 or ("union" not in key and "column" not in key)
    }
    twin.set_params(**jobs)
    assert jobs.items() <= {key: twin.get_params()[key] for key in jobs}.items()
    np.testing.assert_array_equal(
        twin.fit(voices.data, voices.target).transform(staff.data), model.transform(staff.data)
    )


def test_scoring_changes_no_state_and_survives_pickle(model, staff):
    twin = pickle.loads(pickle.dumps(model))
    scores = model.transform(staff.data)
    close(twin.transform(staff.data), scores)
    np.testing.assert_array_equal(model.transform(staff.data), scores)


def attributes(value):
    """The names of the attributes of every one of our estimators inside."""
    if isinstance(value, BaseEstimator):
        names = sorted(vars(value).keys() - {"training_names_"})  # that one has a default
        yield names if type(value).__module__.startswith("skspeaker") else None
        value = [getattr(value, name) for name in names]
    for part in value if type(value) in (list, tuple) else ():
        yield from attributes(part)


def test_a_saved_model_gives_identical_scores(model, staff, tmp_path):
    if "EmbeddingTransformer" in repr(model):
        with pytest.raises(TypeError, match=r"EmbeddingTransformer\.encoder cannot be saved"):
            sk.save(model, tmp_path / "model")
        assert not list(tmp_path.iterdir())
        return
    for original in (model, sk.enroll(model, staff.data, staff.target)):
        sk.save(original, tmp_path / "model")
        assert list(attributes(sk.load(tmp_path / "model"))) == list(attributes(original))  # all state is declared
        np.testing.assert_array_equal(sk.load(tmp_path / "model").transform(staff.data), original.transform(staff.data))


def test_a_score_depends_on_no_batch_and_on_nobody_else(model, staff):
    office = sk.enroll(model, staff.data[::3], staff.target[::3])
    scores = office.transform(staff.data)
    assert scores.shape == (12, 4)
    close(office.transform(staff.data[::-1]), scores[::-1], model)
    # A calibrated model learns the place from the others.
    alone = sk.unenroll(office, staff.target[[0, 6, 9]]) if isinstance(model, sk.CalibratedVerifier) else office
    expected = alone.transform(staff.data[5:6])[:, alone.classes_ == staff.target[3]]
    close(sk.enroll(model, staff.data[3:4], staff.target[3:4]).transform(staff.data[5:6]), expected, model)
    np.testing.assert_array_equal(office.predict(staff.data), office.classes_[scores.argmax(axis=1)])


def test_every_way_to_score_a_pair_agrees(model, staff):
    office = sk.enroll(FrozenEstimator(model), staff.data[::3], staff.target[::3])
    rows, columns = np.array([7, 1, 7, 11, 2]), np.array([3, 0, 1, 3, 2])
    expected, names = office.transform(staff.data)[rows, columns], office.classes_[columns]
    ids = np.array([recording.id for recording in staff.data])
    close(sk.score_trials(office, staff.data, Trials(names, ids[rows])), expected, model)
    close(sk.verify(office, staff.data[rows], names, threshold=0, return_scores=True)[1], expected, model)
    alone = np.hstack([sk.enroll(model, [first], ["x"]).transform(staff.data) for first in staff.data[::3]])
    close(sk.score_trials(model, staff.data, Trials(ids[3 * columns], ids[rows])), alone[rows, columns], model)
    close(sk.compare(model, staff.data[3 * columns], staff.data[rows]), alone[rows, columns], model)


def test_appending_equals_enrolling_at_once(model, staff):
    first = np.arange(12) % 3 != 1
    first[9:] = False
    grown = sk.enroll(model, staff.data[first], staff.target[first])
    grown = sk.enroll(grown, staff.data[~first], staff.target[~first], append=True)
    close(grown.transform(staff.data), sk.enroll(model, staff.data, staff.target).transform(staff.data), model)


def test_an_enrolled_copy_is_independent_of_the_original(model, voices, staff):
    original = pickle.loads(pickle.dumps(model))
    office = sk.enroll(original, staff.data, staff.target)
    scores = office.transform(staff.data)
    assert original.classes_.tolist() == np.unique(voices.target).tolist()
    original.fit(voices.data[9:], voices.target[9:])
    np.testing.assert_array_equal(office.transform(staff.data), scores)


def test_accuracy_on_strangers_is_refused(model, staff):
    with pytest.raises(ValueError, match="eer_scorer"):
        model.score(staff.data, staff.target)


FITS_ON_TWO_CLASSES = """estimators_dtypes pipeline_consistency estimators_nan_inf estimators_pickle
    classifier_data_not_an_array classifiers_classes classifiers_train transformer_data_not_an_array
    transformer_general transformer_preserve_dtypes fit2d_1feature fit_idempotent fit_check_is_fitted n_features_in
    n_features_in_after_fitting"""


def expected_failures(estimator):
    if isinstance(estimator, sk.UBM):
        return {"check_methods_sample_order_invariance": "it asks for 1e-9, and the arithmetic is float32"}
    if not isinstance(estimator, sk.TNormScorer):
        return {}
    return {f"check_{name}": "it fits on two classes, and a cohort takes three" for name in FITS_ON_TWO_CLASSES.split()}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@parametrize_with_checks(
    [
        sk.CMVNTransformer(),
        sk.HEQTransformer(),
        sk.UBM(2),
        sk.UBMAdapter(2),
        sk.SupervectorTransformer(2),
        sk.IVectorTransformer(2, n_factors=2),
        sk.NAP(),
        sk.WCCN(),
        sk.CosineScorer(),
        sk.PLDAScorer(),
        sk.ScoreNormalizer(sk.PLDAScorer(), "auto"),
        sk.ScoreNormalizer(sk.CosineScorer()),
        sk.TNormScorer(sk.PLDAScorer()),
        sk.FusedVerifier([("a", sk.CosineScorer()), ("b", sk.PLDAScorer())]),
        sk.CalibratedVerifier(sk.PLDAScorer()),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
