"""The metrics against published values, llreval, scikit-learn and direct counts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.quick_eval import scoreslabels_2_eer_cllr_mincllr
from numpy.testing import assert_allclose
from scipy.spatial import ConvexHull
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_curve
from sklearn.utils.class_weight import compute_sample_weight

from skspeaker.metrics import actual_dcf, cllr, det_curve, equal_error_rate, min_cllr, min_dcf

METRICS = [equal_error_rate, min_dcf, actual_dcf, cllr, min_cllr]


@st.composite
def trials(draw):
    """A few trials of each class in any order, with many ties."""
    scores = st.lists(st.integers(-6, 6), min_size=1, max_size=20)
    pairs = [(1, s) for s in draw(scores)] + [(0, s) for s in draw(scores)]
    y, s = np.array(draw(st.permutations(pairs))).T
    return y == 1, s / 2


def counted(y, s, thresholds):
    return np.array([[np.mean(s[~y] >= t), np.mean(s[y] < t)] for t in thresholds]).T


def test_published_values(shared):
    table = pd.read_csv(shared / "inputs/scores/ru.2009.table.gz", sep="\t")
    y, s = table["target"], table["score"]
    measured = [equal_error_rate(y, s, convex_hull=True), cllr(y, s), min_cllr(y, s), equal_error_rate(y, s)]
    expected = [0.07738509032988074, 0.2898528544679431, 0.271322920644628, 746 / 9600]
    for p_target in (0.01, 0.5):
        for normalize in (False, True):
            measured += [f(y, s, p_target=p_target, normalize=normalize) for f in (actual_dcf, min_dcf)]
    expected += [0.035877871754524, 0.034593062385261, 0.35877871754524, 0.34593062385261]
    expected += [0.230949424665618, 0.218430246852872, 0.46189884933124, 0.43686049370574]
    assert_allclose(measured, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("share", [0.05, 0.5, 0.9])
@pytest.mark.parametrize("decimals", [1, 12])
def test_llreval_agrees(share, decimals):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < share
    s = np.round(rng.normal(2 * y - 1, 1 + y), decimals)
    measured = equal_error_rate(y, s, convex_hull=True), cllr(y, s), min_cllr(y, s)
    assert_allclose(measured, scoreslabels_2_eer_cllr_mincllr(s, y.astype(int)), rtol=0, atol=1e-8)


@given(trials())
def test_eer_is_where_the_roc_crosses(data):
    false_accept, hit, _ = roc_curve(*data)
    assert equal_error_rate(*data) == pytest.approx(np.interp(1, false_accept + hit, false_accept))


@given(trials())
def test_hull_eer_is_where_the_diagonal_enters_the_hull(data):
    false_accept, hit, _ = roc_curve(*data)
    a, b, c = ConvexHull(np.c_[np.r_[false_accept, 2], np.r_[1 - hit, 2]]).equations.T
    facing = a + b < -1e-9
    assert equal_error_rate(*data, convex_hull=True) == pytest.approx(max(-c[facing] / (a + b)[facing]))


@given(trials())
def test_det_curve_equals_counts(data):
    *rates, thresholds = det_curve(*data)
    assert thresholds.tolist() == [*sorted(set(data[1])), np.inf]
    assert_allclose(rates, counted(*data, thresholds))


@given(trials(), st.floats(0.001, 0.999), st.floats(0.1, 10), st.floats(0.1, 10))
def test_costs_equal_counts(data, p_target, c_miss, c_fa):
    options = {"p_target": p_target, "c_miss": c_miss, "c_fa": c_fa}
    weights = np.array([c_fa * (1 - p_target), c_miss * p_target])
    costs = weights @ counted(*data, [np.log(weights[0] / weights[1]), 0.5, *data[1], np.inf])
    assert min_dcf(*data, **options, normalize=False) == pytest.approx(costs.min())
    assert min_dcf(*data, **options) == pytest.approx(costs.min() / weights.min())
    assert actual_dcf(*data, **options) == pytest.approx(costs[0] / weights.min())
    assert actual_dcf(*data, **options, threshold=0.5, normalize=False) == pytest.approx(costs[1])


@given(trials())
def test_min_cllr_is_the_log_loss_of_an_isotonic_fit(data):
    y, s = data
    weights = compute_sample_weight("balanced", y)
    posterior = IsotonicRegression().fit(s, y, weights).predict(s)
    assert min_cllr(y, s) == pytest.approx(log_loss(y, posterior, sample_weight=weights) / np.log(2), abs=1e-9)
    assert min_cllr(y, s) <= cllr(y, s) + 1e-12


@pytest.mark.parametrize(
    ("name", "p_target", "c_miss"), [("nist2008", 0.01, 10), ("nist2010", 0.001, 1), ("voxsrc", 0.05, 1)]
)
@pytest.mark.parametrize("metric", [min_dcf, actual_dcf])
def test_named_operating_points(metric, name, p_target, c_miss):
    y = np.arange(5000) % 5 == 0
    s = np.random.default_rng(0).normal(8 * y - 4, 3)
    expected = metric(y, s, p_target=p_target, c_miss=c_miss, c_fa=1)
    assert metric(y, s, operating_point=name) == expected
    assert metric(y, s, operating_point=name, p_target=p_target) == expected


@pytest.mark.parametrize(
    ("y", "s", "plain", "hull"),
    [
        ([0, 1, 0, 0], [7, 7, 7, 7], 0.5, 0.5),
        ([1, 1, 0, 0], [1, 2, 0, 1], 0.25, 0.25),
        ([0, 1], [0, 1], 0, 0),
        ([0, 1], [1, 0], 1, 0.5),
        ([0, 0, 1, 1], [-np.inf, np.inf, np.inf, np.inf], 1 / 3, 1 / 3),
    ],
)
def test_known_equal_error_rates(y, s, plain, hull):
    assert equal_error_rate(y, s) == pytest.approx(plain)
    assert equal_error_rate(y, s, convex_hull=True) == pytest.approx(hull)


def test_extreme_likelihood_ratios():
    assert cllr([0, 1], [0, 0]) == 1
    assert cllr([0, 1], [1e4, -1e4]) == pytest.approx(1e4 / np.log(2))
    assert [str(metric([0, 1], [-np.inf, np.inf])) for metric in METRICS] == ["0.0"] * 5


@pytest.mark.parametrize("metric", METRICS)
def test_scores_are_left_alone_and_their_type_does_not_matter(metric):
    y, s = [1, 0, 1, 0, 1], np.array([5.0, 3, 2, 1, 4])
    values = {metric(y, s.astype(dtype, copy=False)) for dtype in (float, np.float32, np.uint8, object)}
    assert len(values) == 1
    assert type(values.pop()) is float
    assert s.tolist() == [5, 3, 2, 1, 4]


@pytest.mark.parametrize("share", [0.001, 0.5, 0.99])
@pytest.mark.parametrize("decimals", [0, 12])
def test_eer_of_many_trials_in_any_order(share, decimals):
    rng = np.random.default_rng(0)
    y = rng.random(20_000) < share
    s = np.round(rng.normal(2 * y), decimals)
    false_accept, hit, _ = roc_curve(y, s)
    expected = pytest.approx(np.interp(1, false_accept + hit, false_accept), abs=1e-12)
    for order in (slice(None), s.argsort(), s.argsort()[::-1]):
        assert equal_error_rate(y[order], s[order]) == expected
