"""What the metrics accept, and what they say about the rest."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from skspeaker import metrics

SCORES = [0.5, 1.5, 2.5, 3.5, 2.0]
TARGET = np.array([False, False, True, True, True])
FUNCTIONS = {name: getattr(metrics, name) for name in metrics.__all__ if name != "diarization_error_rate"}
FUNCTIONS["confidence_interval"] = partial(metrics.confidence_interval, speakers=list("ababa"))


@pytest.mark.parametrize(
    "pair",
    [
        (True, False),
        (1, 0),
        (1, -1),
        (1.0, 0.0),
        ("1", "0"),
        ("target", "nontarget"),
        ("tgt", "imp"),
        ("TRUE", "FALSE"),
        ("Genuine", "Impostor"),
        (b"target", b"nontarget"),
    ],
)
@pytest.mark.parametrize(
    "container", [np.ndarray.tolist, pd.Series, pd.Categorical, pd.DataFrame, lambda y: y.astype(object)]
)
def test_labels(pair, container):
    assert metrics.equal_error_rate(container(np.where(TARGET, *pair)), SCORES) == 0


@pytest.mark.parametrize(
    ("y_true", "y_score", "message"),
    [
        ([1, 1, 2, 2, 2], SCORES, r"Cannot tell.*\(1, 2\).*Pass booleans"),
        (list("aabbb"), SCORES, "Cannot tell"),
        ([-1, 0, 1, 1, 1], SCORES, "Cannot tell"),
        (["target", "nontarget", "spoof", "target", "target"], SCORES, "Cannot tell"),
        ([1] * 5, SCORES, "one class only: there are no non-target"),
        (["imp"] * 5, SCORES, "one class only: there are no target"),
        (None, SCORES, "no labels"),
        ([None] * 5, SCORES, "no label"),
        ([0, np.nan, 1, 1, 1], SCORES, "no label"),
        (pd.array([False, None, True, True, True]), SCORES, "no label"),
        (SCORES, TARGET, "swapped"),
        (SCORES, ["tgt", "imp", "tgt", "imp", "imp"], "swapped"),
        (TARGET, [0, 1, np.nan, 2, 3], "NaN for 1 of 5 trials, first at index 2"),
        (TARGET, [0, 1, None, 2, 3], "only numbers"),
        (TARGET, TARGET, "not names, decisions"),
        (TARGET, pd.Series(list("12345")), "not names"),
        (list("abcab"), np.ones((5, 3)), "matrix.*ravel"),
        (np.eye(3), np.eye(3), "matrix.*ravel"),
        (TARGET, SCORES[:4], "4 values and y_true has 5"),
        (TARGET, None, "one value for each trial"),
        ([], [], "empty"),
    ],
)
def test_bad_trials(y_true, y_score, message):
    for function in FUNCTIONS.values():
        with pytest.raises(ValueError, match=message):
            function(y_true, y_score)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"p_target": 1}, "p_target must be"),
        ({"p_target": "nist2008"}, "p_target must be"),
        ({"c_miss": 0}, "c_miss must be"),
        ({"c_fa": np.nan}, "c_fa must be"),
        ({"operating_point": "sre"}, "Choose from 'nist2008'"),
        ({"operating_point": "voxsrc", "p_target": 0.01}, "means p_target=0.05"),
    ],
)
def test_bad_operating_points(options, message):
    for function in (metrics.min_dcf, metrics.actual_dcf, metrics.verification_report):
        with pytest.raises(ValueError, match=message):
            function(TARGET, SCORES, **options)


def test_bad_threshold():
    with pytest.raises(ValueError, match="threshold must be one number"):
        metrics.actual_dcf(TARGET, SCORES, threshold=np.nan)
