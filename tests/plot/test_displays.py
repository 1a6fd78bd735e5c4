import io
import subprocess
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm
from sklearn.preprocessing import FunctionTransformer

from skspeaker.metrics import equal_error_rate, min_dcf
from skspeaker.plot import DetCurveDisplay, EqualizationDisplay, ScoreDistributionDisplay

RNG = np.random.default_rng(0)
Y = np.arange(4000) % 4 == 0
SCORES = RNG.normal(3 * Y)
FRAMES = [RNG.normal(mean, 2, size=(200 + mean, 3)) for mean in range(7)]


@pytest.fixture(autouse=True)
def rendered():
    """Every figure must also render without a warning."""
    plt.switch_backend("agg")
    yield
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO(), dpi=30)
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_import_leaves_matplotlib_alone():
    code = "import sys, skspeaker.plot; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_missing_matplotlib_names_the_extra(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib.pyplot", None)
        with pytest.raises(ImportError, match=r"skspeaker\[plot\]"):
            DetCurveDisplay.from_predictions(Y, SCORES)


def test_det_axes_are_probit():
    ax = DetCurveDisplay.from_predictions(Y, SCORES).ax_
    for axis in (ax.xaxis, ax.yaxis):
        assert_allclose(axis.get_transform().transform(np.array([0.01, 0.3])), norm.ppf([0.01, 0.3]))
        assert [float(label.get_text()) / 100 for label in axis.get_ticklabels()] == pytest.approx(axis.get_ticklocs())


@pytest.mark.parametrize("scores", [SCORES, SCORES.round()])
def test_det_line_passes_through_the_counted_rates(scores):
    x, y = DetCurveDisplay.from_predictions(Y, scores).line_.get_data()
    thresholds = scores[:300, None]
    false_accept, miss = (scores[~Y] >= thresholds).mean(axis=1), (scores[Y] < thresholds).mean(axis=1)
    assert_allclose(np.interp(miss - false_accept, y - x, y), miss, atol=1e-12)
    assert np.minimum(-np.diff(x), np.diff(y)).max() < 0.002  # slanted steps are finely divided


@pytest.mark.parametrize("point", ["voxsrc", (0.05, 1, 1)])
def test_det_marks(point):
    display = DetCurveDisplay.from_predictions(Y, SCORES, operating_point=point, threshold=SCORES[1])
    eer, best, chosen = (line.get_xydata()[0] for line in display.markers_.values())
    assert_allclose(eer, equal_error_rate(Y, SCORES))
    assert best @ [19, 1] == pytest.approx(min_dcf(Y, SCORES, operating_point="voxsrc"))
    assert_allclose(chosen, [np.mean(SCORES[~Y] >= SCORES[1]), np.mean(SCORES[Y] < SCORES[1])])


def test_several_systems_share_axes_and_legend():
    ax = plt.subplots()[1]
    systems = {"poor": SCORES - 2 * Y, "perfect": 1.0 * Y, "constant": 0.0 * Y, "good": SCORES}
    displays = [DetCurveDisplay.from_predictions(Y, s, name=name, ax=ax) for name, s in systems.items()]
    assert [text.split(":")[0] for text in legend(ax)] == [*systems, "EER", "minDCF (nist2008)"]
    assert f"EER {equal_error_rate(Y, SCORES):.2%}, minDCF {min_dcf(Y, SCORES):.3f}" in legend(ax)[3]
    assert [display.line_.get_color() for display in displays] == [
        style["color"] for style in plt.rcParams["axes.prop_cycle"][:4]
    ]
    for display in displays:
        assert (display.ax_, display.figure_) == (ax, ax.figure)
        for mark in display.markers_.values():
            assert ax.bbox.padded(0.01).contains(*mark.get_transform().transform(mark.get_xydata())[0])


def test_det_can_be_drawn_again():
    display = DetCurveDisplay.from_predictions(Y, SCORES, name="old")
    first = display.ax_
    assert display.plot(name="new", operating_point=None, color="red") is display
    assert display.ax_ is not first
    assert display.line_.get_color() == "red"
    assert legend(display.ax_) == [f"new: EER {equal_error_rate(Y, SCORES):.2%}", "EER"]


def test_score_histograms():
    y, scores = [1, 1, 0, 0, 0, 0], [1.5, np.inf, -np.inf, 0, 0.5, 2]
    display = ScoreDistributionDisplay.from_predictions(y, scores, bins=2, threshold=1.5, name="GMM")
    assert_allclose([patch.get_data().values for patch in display.histograms_], [[0, 1], [0.75, 0.25]])
    assert legend(display.ax_)[2] == "Threshold 1.5: 0.00% missed,\n25.00% falsely accepted"
    assert display.ax_.get_title() == "GMM"


@pytest.mark.parametrize("display", [DetCurveDisplay, ScoreDistributionDisplay])
def test_bad_trials_are_refused_before_scoring_or_drawing(display):
    with pytest.raises(ValueError, match="no labels"):
        display.from_estimator(None, [], SimpleNamespace(target=None))
    with pytest.raises(TypeError, match="read_trials"):
        display.from_estimator(None, [], "trials.txt")
    with pytest.raises(ValueError, match="swapped"):
        display.from_predictions(SCORES, Y)
    with pytest.raises(ValueError, match="threshold"):
        display.from_predictions(Y, SCORES, threshold=np.nan)
    assert not plt.get_fignums()


@pytest.mark.parametrize("n_axes", [0, 1, 2])
def test_equalization_curves_are_densities(n_axes):
    center = FunctionTransformer(lambda frames: [x - x.mean(axis=0) for x in frames])
    ax = plt.subplots(1, n_axes)[1] if n_axes else None
    display = EqualizationDisplay.from_estimator(center, FRAMES, feature=1, n_recordings=3, names="abc", ax=ax)
    assert legend(display.ax_[0]) == ["a", "b", "c"]
    for lines, means in zip(display.lines_, ([x[:, 1].mean() for x in FRAMES[:3]], [0] * 3), strict=True):
        curves = [line.get_data() for line in lines]
        assert_allclose([np.trapezoid(y, x) for x, y in curves], 1)
        assert_allclose([np.trapezoid(x * y, x) for x, y in curves], means, atol=0.03)


def test_constant_features_can_be_drawn():
    EqualizationDisplay.from_predictions([np.ones((9, 1))], [np.zeros((1, 1))], show_normal=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"before": FRAMES[0]}, "single array in a list"),
        ({"before": ["a.wav"]}, "feature transformer first"),
        ({"before": []}, "Expected Frames"),
        ({"after": FRAMES[:2]}, "7 recordings and after 2"),
        ({"after": [x * np.nan for x in FRAMES]}, "NaN"),
        ({"feature": 3}, "from 0 to 2"),
        ({"n_recordings": 0}, "positive integer"),
        ({"names": ["a"]}, "one for each"),
        ({"ax": [None] * 3}, "one or two axes"),
    ],
)
def test_bad_features(options, message):
    with pytest.raises(ValueError, match=message):
        EqualizationDisplay.from_predictions(**{"before": FRAMES, "after": FRAMES} | options)
