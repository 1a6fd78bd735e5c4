"""The covariance view, and the fusion that weighs it by duration."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg
from sklearn.pipeline import make_pipeline

import skspeaker as sk
from skspeaker.features import _long


def recordings(seed, lengths=(30, 200, 75), width=4):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(n, width)) @ rng.normal(size=(width, width)) + rng.normal(size=width) for n in lengths]


@given(st.integers(0, 1000), st.floats(1, 200))
def test_distances_are_those_of_the_formula(seed, relevance):
    X = recordings(seed)
    vectors = sk.CovarianceTransformer(relevance=relevance, mean_weight=0.3).fit_transform(X)
    root = linalg.inv(linalg.sqrtm(np.mean([np.cov(x.T, bias=True) for x in X], axis=0)))
    logs = [
        linalg.logm((len(x) * root @ np.cov(x.T, bias=True) @ root + relevance * np.eye(4)) / (len(x) + relevance))
        for x in X
    ]
    expected = np.sum((logs[0] - logs[1]) ** 2) + np.sum((0.3 * root @ (X[0].mean(0) - X[1].mean(0))) ** 2)
    assert np.sum((vectors[0] - vectors[1]) ** 2) == pytest.approx(expected, rel=1e-3)


def test_a_microphone_moves_only_the_mean_and_a_constant_feature_is_harmless():
    X = [np.c_[x, np.ones(len(x))] for x in recordings(0)]
    plain, shifted, single = sk.CovarianceTransformer().fit(X).transform([X[0], X[0] + [3, 1, -2, 5, 0], X[0][:1]])
    np.testing.assert_allclose(plain[:-5], shifted[:-5], atol=1e-4)
    assert np.abs(plain[-5:] - shifted[-5:]).max() > 0.5
    np.testing.assert_allclose(single[:-5][single[:-5] != 0], np.log(70 / 71), atol=1e-6)


def test_a_recording_on_disk_gives_the_same_vector(voices, monkeypatch):
    system = make_pipeline(sk.MFCCTransformer(6), sk.CovarianceTransformer("mfcc[1-4]")).fit(voices.data)
    expected = system.transform(voices.data[:2])
    monkeypatch.setattr(_long, "LONG_FRAMES", 40)
    monkeypatch.setattr(sk.audio._blocks, "BLOCK_VALUES", 4000)
    assert isinstance(system[0].transform(voices.data[:1])._tracks[0].features, _long.LongFeatures)
    np.testing.assert_allclose(system.transform(voices.data[:2]), expected, atol=1e-4)


def test_weights_follow_the_speech_on_both_sides_also_when_it_is_added_later():
    views = [make_pipeline(sk.FramePooler([name]), sk.CosineScorer()) for name in ("mean", "std")]
    X, tests = recordings(0, (1000, 3000, 500)), recordings(1, (10, 900, 40_000))
    y = ["ann", "ann", "bob"]
    model = sk.DurationFusedVerifier(views, [1, 3], exponents=[0, -1]).fit(X, y)
    first, second = (view.fit(X, y).transform(tests) for view in views)
    weight = 3 * 10 / np.sqrt(np.outer([0.1, 9, 400], [40, 5])).clip(4, 80)
    expected = 4 * (first + weight * second) / (1 + weight)
    later = sk.enroll(sk.enroll(model, X[::2], y[::2]), X[1:2], y[1:2], append=True)
    for each in (model, later):
        np.testing.assert_allclose(each.transform(tests), expected, atol=1e-5)
    np.testing.assert_allclose(sk.compare(model, [X[2]] * 3, tests), expected[:, 1], atol=1e-5)


@pytest.mark.parametrize("exponents", [[0], [0, np.nan], "short"])
def test_bad_exponents_are_explained(exponents):
    views = [make_pipeline(sk.FramePooler(), sk.CosineScorer())] * 2
    with pytest.raises(ValueError, match="exponents must be"):
        sk.DurationFusedVerifier(views, [1, 1], exponents=exponents).fit(recordings(0), ["a", "b", "c"])
