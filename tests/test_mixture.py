import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.mixture import GaussianMixture

from skspeaker import UBM, UBMAdapter


@pytest.fixture
def data(rng):
    # Far from zero, where float32 arithmetic on raw squares would fail.
    return 1000 + 2 * rng.normal(size=(6, 4))[rng.integers(6, size=3000)] + rng.normal(size=(3000, 4))


def joint(frames, weights, means, variances):
    return np.log(weights) + stats.norm.logpdf(frames[:, None], means, np.sqrt(variances)).sum(axis=2)


def parameters(ubm):
    return ubm.weights_, ubm.means_, ubm.variances_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_em_step_agrees_with_gaussian_mixture(data):
    ubm = UBM(8, max_iter=0, random_state=0).fit(data)
    start = {"weights_init": ubm.weights_, "means_init": ubm.means_, "precisions_init": 1 / ubm.variances_}
    peer = GaussianMixture(8, covariance_type="diag", max_iter=1, reg_covar=0, **start).fit(data)
    ubm.set_params(max_iter=1, warm_start=True).fit(data)
    for ours, theirs in zip(parameters(ubm), (peer.weights_, peer.means_, peer.covariances_), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    np.testing.assert_allclose(ubm.score_samples(data), peer.score_samples(data), atol=1e-3)
    np.testing.assert_allclose(ubm.predict_proba(data), peer.predict_proba(data), atol=1e-3)


def test_kmeans_alone_gives_each_clusters_share_mean_and_variance(rng):
    left, right = rng.normal(-20, 1, (300, 2)), rng.normal(20, 2, (100, 2))
    weights, means, variances = parameters(UBM(2, max_iter=0, random_state=0).fit([left, right]))
    order = np.argsort(means[:, 0])
    np.testing.assert_allclose(weights[order], [0.75, 0.25])
    np.testing.assert_allclose(means[order], [left.mean(axis=0), right.mean(axis=0)], atol=1e-4)
    np.testing.assert_allclose(variances[order], [left.var(axis=0), right.var(axis=0)], atol=1e-2)


def test_statistics_add(data):
    ubm = UBM(4, random_state=0).fit(data)
    parts, whole = ubm.statistics(data[:700]) + ubm.statistics(data[700:]), ubm.statistics(data)
    for name in ("counts", "sums", "squares", "log_likelihood"):
        np.testing.assert_allclose(getattr(parts, name), getattr(whole, name), rtol=1e-5)


def test_partial_fit_nears_the_batch_likelihood(data):
    online = UBM(6, random_state=0)
    for batch in np.split(data, 10) * 2:
        online.partial_fit(batch)
    assert online.score(data) > UBM(6, random_state=0).fit(data).score(data) - 0.02


def test_repeated_rows_and_starved_components_stay_finite(rng):
    X = np.r_[rng.normal(size=100), [10.0] * 10][:, None]
    ubm = UBM(2, random_state=0).fit(X)
    np.testing.assert_allclose(np.sort(ubm.weights_), [1 / 11, 10 / 11], atol=1e-3)
    ubm.means_ = np.array([[0.0], [1e4]])
    ubm.set_params(warm_start=True).fit(X)
    assert ubm.means_[1, 0] == 1e4
    assert np.isfinite(ubm.score_samples(X)).all()
    assert np.isfinite(UBM(4).fit(np.ones((9, 2))).score(np.ones((1, 2))))


@pytest.mark.parametrize("top", [1, 5, None])
@pytest.mark.parametrize("everything", [False, True])
def test_scores_equal_the_textbook(data, rng, top, everything):
    ubm = UBM(8, random_state=0).fit(data)
    enrolments = [data[:200] + 0.4, data[200:220] * 1.0002]
    test = np.vstack([data[500:900], data[:1] + 40]).astype(np.float32)
    adapter = UBMAdapter(ubm=ubm, n_top=top, adapt_weights=everything, adapt_variances=everything)
    ours = adapter.fit(enrolments, ["a", "b"]).transform([test])[0]
    w, m, v = parameters(ubm)
    background = joint(test, w, m, v)
    best = np.argsort(-background, axis=1)[:, :top]
    for score, frames in zip(ours, enrolments, strict=True):
        frames = frames.astype(np.float32).astype(float)
        posteriors = softmax(joint(frames, w, m, v), axis=1)
        n = posteriors.sum(axis=0)[:, None]
        alpha = n / (n + 16)
        means = alpha * (posteriors.T @ frames) / n + (1 - alpha) * m
        variances = alpha * (posteriors.T @ frames**2) / n + (1 - alpha) * (v + m**2) - means**2
        weights = (alpha * n / len(frames)).ravel() + (1 - alpha.ravel()) * w
        speaker = joint(test, weights / weights.sum(), means, variances) if everything else joint(test, w, means, v)
        numerator, denominator = (logsumexp(np.take_along_axis(j, best, 1), axis=1) for j in (speaker, background))
        assert score == pytest.approx(np.mean(numerator - denominator), abs=1e-3)


def test_a_speaker_equal_to_the_background_scores_zero_at_any_length(data):
    model = UBMAdapter(8, relevance=1e15, random_state=0).fit([data], ["a"])
    np.testing.assert_allclose(model.transform([data[:160], data[:1600]]), 0, atol=1e-6)


@pytest.mark.parametrize("wrap", [lambda ubm: ubm, FrozenEstimator])
def test_a_fitted_background_survives_clone(data, wrap):
    ubm = UBM(4, random_state=0).fit(data)
    model = clone(UBMAdapter(ubm=wrap(ubm))).fit([data[:20] + 1, data[20:40]], ["a", "b"])
    np.testing.assert_array_equal(model.ubm_.means_, ubm.means_)
