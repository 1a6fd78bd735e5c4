import numpy as np
import pytest
from planted import speaker_vectors
from scipy import linalg, stats
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from skspeaker import (
    NAP,
    UBM,
    WCCN,
    CosineScorer,
    IVectorTransformer,
    PLDAScorer,
    SupervectorTransformer,
    compare,
    enroll,
)
from skspeaker.vectors import _compensation


def centred_statistics(ubm, frames):
    posteriors = ubm.predict_proba(frames)
    counts = posteriors.sum(axis=0)[:, None]
    return counts, (posteriors.T @ frames - counts * ubm.means_) / np.sqrt(ubm.variances_)


def test_supervectors_equal_the_formula(frames):
    step = SupervectorTransformer(8, random_state=0).fit(frames)
    counts, offsets = centred_statistics(step.ubm_, frames[3])
    expected = (np.sqrt(step.ubm_.weights_)[:, None] * offsets / (counts + 4)).ravel()
    np.testing.assert_allclose(step.transform(frames)[3], expected / np.linalg.norm(expected), atol=1e-5)


def test_ivectors_recover_a_planted_model(rng):
    means, loadings = 30 * rng.normal(size=(4, 1, 5)), 0.5 * rng.normal(size=(4, 5, 3))
    factors = rng.normal(size=(300, 3))
    recordings = [(means + (loadings @ w)[:, None] + rng.normal(size=(4, 40, 5))).reshape(-1, 5) for w in factors]
    ubm = UBM(4).fit(recordings[:1])
    ubm.means_, ubm.variances_ = means[:, 0], np.ones((4, 5))
    step = IVectorTransformer(ubm=ubm, n_factors=3, n_iter=10, random_state=0).fit(recordings)
    found, planted = step.components_.reshape(20, 3), loadings.reshape(20, 3)
    np.testing.assert_allclose(found @ found.T, planted @ (factors.T @ factors / 300) @ planted.T, atol=0.08)
    counts, offsets = centred_statistics(ubm, recordings[0])
    precision = np.eye(3) + found.T @ (np.repeat(counts, 5, axis=0) * found)
    expected = np.linalg.solve(precision, found.T @ offsets.ravel())
    np.testing.assert_allclose(step.transform(recordings[:1])[0], expected, atol=1e-3)


@pytest.mark.parametrize("limits", [{}, {"_EXACT_SVD_SIZE": 5, "_NAP_MAX_VALUES": 2000}])
def test_nap_removes_a_planted_nuisance(rng, monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(_compensation, name, value)
    X, y = speaker_vectors(50, 4, noise=0.01)
    nuisance = linalg.orth(rng.normal(size=(20, 2))).T
    cleaned = NAP(2).fit_transform(X + 9 * rng.normal(size=(200, 2)) @ nuisance, y)
    np.testing.assert_allclose(cleaned, (X - X.mean(axis=0)) @ (np.eye(20) - nuisance.T @ nuisance), atol=0.02)


def test_selective_nap_weakens_the_nuisance_of_the_worst_vectors_and_leaves_the_rest(rng):
    X, y = speaker_vectors(50, 4, noise=0.01)
    nuisance, worst = linalg.orth(rng.normal(size=(20, 2))).T, np.arange(200) % 4 == 0
    X += 1 + 30 * worst[:, None] * rng.normal(size=(200, 2)) @ nuisance
    step, far = NAP(0.1, selective=True, with_mean=False).fit(X, y), X[~worst] + 300 * nuisance[0]
    np.testing.assert_allclose(step.transform(far), far @ (np.eye(20) - 0.6 * nuisance.T @ nuisance), atol=0.1)
    assert np.mean((step.transform(X) == X).all(axis=1)) == pytest.approx(0.7, abs=0.01)
    assert (step.transform(X) != X)[worst].mean() > 0.95


def test_wccn_whitens_within_speakers(rng):
    X, y = speaker_vectors(50, 4, size=5)
    whitened = WCCN(shrinkage=0).fit_transform(X @ rng.normal(size=(5, 5)), y).reshape(50, 4, 5)
    residuals = (whitened - whitened.mean(axis=1, keepdims=True)).reshape(200, 5)
    np.testing.assert_allclose(residuals.T @ residuals / 150, np.eye(5), atol=1e-6)


def test_cosine_scores_against_the_mean_unit_vector():
    X, y = speaker_vectors(5, 3)
    expected = cosine_similarity(X, normalize(X).reshape(5, 3, -1).mean(axis=1))
    np.testing.assert_allclose(CosineScorer().fit_transform(X, y), expected)


def test_plda_equals_the_two_covariance_likelihood_ratio(rng):
    model = PLDAScorer().fit(*speaker_vectors(30, 3, size=4))

    def log_likelihood(vectors):
        n = len(vectors)
        covariance = np.kron(np.ones((n, n)), model.between_covariance_) + np.kron(np.eye(n), model.within_covariance_)
        return stats.multivariate_normal(np.tile(model.mean_, n), covariance).logpdf(vectors.ravel())

    for n in (1, 3):
        vectors = rng.normal(size=(n + 1, 4))
        expected = log_likelihood(vectors) - log_likelihood(vectors[:n]) - log_likelihood(vectors[n:])
        assert enroll(model, vectors[:n], ["x"] * n).transform(vectors[n:]).item() == pytest.approx(expected)


def test_plda_recovers_planted_covariances(rng):
    between, within = np.array([[2, 0.8], [0.8, 1]]), np.array([[1, -0.5], [-0.5, 3]])
    y = np.repeat(np.arange(4000), rng.integers(1, 6, 4000))
    X = rng.multivariate_normal([5, -5], between, 4000)[y] + rng.multivariate_normal([0, 0], within, len(y))
    model = PLDAScorer().fit(X, y)
    np.testing.assert_allclose(model.between_covariance_, between, atol=0.15)
    np.testing.assert_allclose(model.within_covariance_, within, atol=0.1)


def test_plda_on_fewer_vectors_than_dimensions_is_finite_and_symmetric():
    model = PLDAScorer().fit(*speaker_vectors(10, 3, size=100))
    X, _ = speaker_vectors(9, 2, size=100, seed=1)
    np.testing.assert_allclose(compare(model, X[::2], X[1::2]), compare(model, X[1::2], X[::2]))
    assert compare(model, X[::2], X[1::2]).min() > compare(model, X[:-2:2], X[3::2]).max()


@pytest.mark.parametrize("estimator", [NAP(), WCCN(), PLDAScorer()])
def test_one_recording_each_is_a_clear_error(estimator):
    with pytest.raises(ValueError, match="each speaker has one recording"):
        estimator.fit(*speaker_vectors(10, 1))


@pytest.mark.parametrize("step", [NAP(1), WCCN()])
def test_a_refit_that_fails_leaves_the_old_map(rng, step):
    X = rng.normal(size=(20, 4))
    before = step.fit(X, np.arange(20) // 4).transform(X)
    with pytest.raises(ValueError, match="speaker"):
        step.fit(X + 5, np.arange(20))
    np.testing.assert_array_equal(step.transform(X), before)


def test_stock_steps_fit_in_between():
    model = make_pipeline(PCA(15), LinearDiscriminantAnalysis(), WCCN(), PLDAScorer()).fit(*speaker_vectors(60, 4))
    X, y = speaker_vectors(10, 4, seed=1, prefix="new")
    assert enroll(model, X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.8
