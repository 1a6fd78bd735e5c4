import pickle

import numpy as np
import pandas as pd
import pytest

from skspeaker.datasets import Trials


@pytest.fixture
def trials():
    return Trials(
        ["007", 7, "ann"],
        ["a", "b", "c"],
        ["Target", "imp", "tgt"],
        channel=["A", "b", "1"],
        conditions={"sex": ["m", "m", "f"]},
        score=[1, -2, 0.5],
    )


def test_plain_lists_become_arrays(trials):
    assert len(trials) == 3
    assert trials.enroll.tolist() == ["007", "7", "ann"]
    assert trials.target.dtype == bool
    assert trials.target.tolist() == [True, False, True]
    assert trials.channel.tolist() == [0, 1, 1]
    assert trials.score.tolist() == [1.0, -2.0, 0.5]
    assert repr(pickle.loads(pickle.dumps(trials))) == "<Trials: 3 trials, 2 targets, scored>"


def test_optional_columns_and_series():
    trials = Trials(pd.Series(["a", "b"], index=[5, 3]), ("x", "y"))
    assert trials.enroll.tolist() == ["a", "b"]
    assert (trials.target, trials.channel, trials.score, trials.conditions) == (None, None, None, {})


@pytest.mark.parametrize("rows", [[True, False, True], slice(None, None, 2), [0, -1], np.array([0, 2])])
def test_selection_takes_every_column(trials, rows):
    part = trials[rows]
    assert part.test.tolist() == ["a", "c"]
    assert part.channel.tolist() == [0, 1]
    assert part.conditions["sex"].tolist() == ["m", "f"]
    assert part.score.tolist() == [1, 0.5]


def test_one_and_no_trial(trials):
    assert trials[1].test.tolist() == ["b"]
    assert len(trials[[]]) == len(Trials([], [], [])) == 0
    assert [each.test[0] for each in trials] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"enroll": "ab"}, "enroll must be a list"),
        ({"test": ["x"]}, "each of the 2 trials"),
        ({"test": ["x", None]}, r"test\[1\] is None"),
        ({"target": [1, 2]}, "'2' is not a label"),
        ({"target": [1.0, np.nan]}, "'nan' is not a label"),
        ({"target": [0, -1]}, "both 0 and -1"),
        ({"channel": [0, -1]}, "counts from 0"),
        ({"channel": [0, None]}, "every trial a channel"),
        ({"conditions": {"sex": ["f"]}}, "condition 'sex'"),
    ],
)
def test_bad_columns(arguments, message):
    with pytest.raises(ValueError, match=message):
        Trials(**{"enroll": ["a", "b"], "test": ["x", "y"]} | arguments)
