import json

import numpy as np
import pandas as pd
import pytest

from skspeaker.metrics import actual_dcf, cllr, equal_error_rate, min_cllr, min_dcf, verification_report

Y = np.arange(300) % 5 == 0
SCORES = np.random.default_rng(0).normal(4 * Y - 2, 2)
SEX = np.tile(["m", "f"], 150)


def by_condition(conditions):
    return verification_report(Y, SCORES, conditions=conditions, output_dict=True)["conditions"]


def test_rows_equal_the_metrics():
    costs = {"operating_point": "voxsrc", "normalize": False}
    report = verification_report(Y, SCORES, conditions={"sex": SEX}, convex_hull=True, output_dict=True, **costs)
    for row, keep in [(report["overall"], slice(None)), (report["conditions"]["sex"]["f"], SEX == "f")]:
        y, s = Y[keep], SCORES[keep]
        assert row == pytest.approx(
            {
                "n_targets": y.sum(),
                "n_nontargets": (~y).sum(),
                "eer": equal_error_rate(y, s, convex_hull=True),
                "min_dcf": min_dcf(y, s, **costs),
                "actual_dcf": actual_dcf(y, s, **costs),
                "cllr": cllr(y, s),
                "min_cllr": min_cllr(y, s),
            }
        )
    settings = {"p_target": 0.05, "c_miss": 1, "c_fa": 1, "convex_hull": True, "threshold": np.log(19)}
    assert report["settings"] == pytest.approx(costs | settings)


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({}, "DCF: p_target=0.01, c_miss=10, c_fa=1; normalised (divided by 0.1)"),
        ({"operating_point": "nist2010"}, "DCF (nist2010): p_target=0.001, c_miss=1, c_fa=1; normalised"),
        ({"c_fa": 2, "normalize": False}, "c_fa=2; not normalised"),
        ({"convex_hull": True}, "convex hull"),
    ],
)
def test_text_states_the_settings(options, text):
    assert text in verification_report(Y, SCORES, **options)


def test_conditions_with_one_class_are_shown():
    text = verification_report(Y, SCORES, conditions={"same": Y})
    assert "one class only: no target trials" in text
    assert "one class only: no non-target trials" in text
    assert "nan" not in text
    row = json.loads(json.dumps(by_condition({"same": Y}), allow_nan=False))["same"]["True"]
    assert (row["n_targets"], row["n_nontargets"], row["eer"]) == (60, 0, None)


def test_forms_of_conditions():
    expected = by_condition({"sex": SEX})
    assert by_condition(pd.DataFrame({"sex": SEX})) == by_condition(pd.Series(SEX, name="sex")) == expected
    assert by_condition(list(SEX)) == {"condition": expected["sex"]}
    assert by_condition({}) == by_condition(None) == {}


def test_numbers_keep_their_order_and_missing_values_get_a_row():
    rows = by_condition({"seconds": np.tile([10, 3, 120], 100), "handset": ["carbon", None] * 150})
    assert list(rows["seconds"]) == ["3", "10", "120"]
    assert list(rows["handset"]) == ["None", "carbon"]


@pytest.mark.parametrize("conditions", [{"sex": SEX[1:]}, "sex", ["sex", "handset"]])
def test_bad_conditions(conditions):
    with pytest.raises(ValueError, match="one value for each trial"):
        by_condition(conditions)
