import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.preprocessing import QuantileTransformer, StandardScaler

from skspeaker import CMVNTransformer, Frames, HEQTransformer
from skspeaker.features import _heq, _ranks

values = st.sampled_from([0.0, -0.0, 1.0, -1.0]) | st.floats(-1e6, 1e6, width=32)
recordings = arrays(np.float32, st.tuples(st.integers(1, 150), st.integers(1, 3)), elements=values, fill=st.nothing())


def textbook_heq(features, reference=stats.norm):
    return reference.ppf((stats.rankdata(features.astype(np.float64), axis=0) - 0.5) / len(features))


def sliding(function, features, window):
    starts = np.clip(np.arange(len(features)) - window // 2, 0, max(len(features) - window, 0))
    return [function(features[start : start + window])[t - start] for t, start in enumerate(starts)]


def equalized(features, *args, **options):
    return HEQTransformer(*args, **options).fit_transform(Frames([features], frame_rate=1))[0]


@given(recordings)
def test_heq_equals_the_textbook(features):
    np.testing.assert_allclose(equalized(features, "non_segmental"), textbook_heq(features), atol=1e-6)


@given(recordings, st.integers(2, 140))
def test_sliding_heq_equals_the_textbook(features, window):
    expected = sliding(textbook_heq, features, window)
    np.testing.assert_allclose(equalized(features, "segmental", window), expected, atol=1e-6)


@pytest.mark.parametrize("window", [301, 400])
@pytest.mark.parametrize("reference", ["normal", "learned"])
def test_long_recordings_are_equalised_in_pieces(rng, monkeypatch, window, reference):
    features = np.c_[rng.normal(size=(2500, 2)).round(2), np.arange(2500), np.arange(2500) % 2].astype(np.float32)
    whole = equalized(features, "segmental", window, reference=reference)
    if reference == "normal":
        np.testing.assert_allclose(whole, sliding(textbook_heq, features, window), atol=1e-6)
    monkeypatch.setattr(_ranks, "_SLIDING_FRAMES", 1)
    monkeypatch.setattr(_heq, "_VALUES_AT_ONCE", 1)
    np.testing.assert_array_equal(equalized(features, "segmental", window, reference=reference), whole)


@pytest.mark.parametrize(("count", "edges"), [(7, []), (30, [10, 20]), (34, [10, 20]), (35, [10, 20, 30])])
def test_a_short_last_segment_joins_the_one_before(rng, count, edges):
    features = rng.normal(size=(count, 2))
    expected = np.vstack([textbook_heq(segment) for segment in np.split(features, edges)])
    np.testing.assert_allclose(equalized(features), expected, atol=1e-6)


def test_bins_give_the_cumulative_histogram(rng):
    features = rng.normal(size=(500, 1)).astype(np.float32)
    counts, edges = np.histogram(features, 20)
    table = stats.norm.ppf((counts.cumsum() - counts / 2) / 500)
    expected = table[np.digitize(features, edges[1:-1])]
    np.testing.assert_allclose(equalized(features, "non_segmental", n_bins=20), expected, atol=1e-6)


def test_other_references(rng):
    features, laplace = rng.normal(size=(300, 2)), stats.laplace(1, 2)
    ours = equalized(features, "non_segmental", reference=laplace)
    np.testing.assert_allclose(ours, textbook_heq(features, laplace), atol=1e-5)
    learned = HEQTransformer(reference="learned").fit(list(rng.uniform(0, [1, 9], (5, 9000, 2))))
    np.testing.assert_allclose(
        learned.transform([features])[0] / [1, 9], textbook_heq(features, stats.uniform), atol=0.02
    )


@pytest.mark.parametrize("window", [None, 7, 8, 500])
def test_cmvn_equals_the_textbook(rng, window):
    features = rng.normal(100, 3, (60, 2)).astype(np.float32).astype(float)
    for with_std, function in ((True, stats.zscore), (False, lambda part: part - part.mean(axis=0))):
        ours = CMVNTransformer(with_std, window).fit_transform(Frames([features], frame_rate=1))[0]
        np.testing.assert_allclose(ours, sliding(function, features, window or 60), atol=1e-5)


def test_constant_features_become_zero():
    for step in (CMVNTransformer(), CMVNTransformer(window_seconds=3), HEQTransformer("segmental", n_bins=9)):
        np.testing.assert_array_equal(step.fit_transform([np.full((3, 2), 0.1)])[0], 0)


def test_tables_are_normalised_by_what_fit_learned(rng):
    train, test = rng.exponential(size=(5000, 3)), rng.uniform(0.2, 2, (9, 3))
    np.testing.assert_allclose(
        CMVNTransformer().fit(train).transform(test), StandardScaler().fit(train).transform(test)
    )
    expected = QuantileTransformer(output_distribution="normal").fit(train).transform(test)
    np.testing.assert_allclose(HEQTransformer().fit(train).transform(test), expected, atol=0.01)
    assert list(HEQTransformer().set_output(transform="pandas").fit_transform(train)) == ["x0", "x1", "x2"]
