import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skspeaker.datasets import Trials, read_scores, read_trials, write_scores

NAMES = st.sampled_from(["007", "1", "0", "a", "f", "2.5", "target", "enroll", "test", "Ann Lee", "# 1", '"x"'])
NAMES |= st.from_regex(r"'{0,2}[-=+@]?[a1]", fullmatch=True)
NAMES |= st.from_regex(r"[a-zé,;|][a-z0-9/.,; ]{0,5}[a-z]", fullmatch=True)
TRIALS = Trials(["ann", "007"], ["x.wav", "y.wav"], [1, 0])


def lists(trials):
    columns = (trials.enroll, trials.test, trials.target, trials.channel, *trials.conditions.values())
    return [None if column is None else column.tolist() for column in columns]


@given(
    st.lists(st.tuples(NAMES, NAMES, st.floats(allow_nan=False), st.booleans()), min_size=1, max_size=4),
    st.booleans(),
    st.booleans(),
    st.sampled_from(["scores", "scores.csv", "scores.tsv.gz"]),
)
def test_round_trip(tmp_path_factory, rows, labelled, sided, name):
    enroll, test, scores, bits = zip(*rows, strict=True)
    trials = Trials(enroll, test, bits if labelled else None, channel=list(map(int, bits)) if sided else None)
    path = tmp_path_factory.mktemp("scores") / name
    write_scores(path, trials, scores)
    read = read_scores(path)
    assert lists(read) == lists(trials)
    assert read.score.tobytes() == np.array(scores).tobytes()


@pytest.mark.parametrize("name", ["lists/sre08_trials.ndx", "lists/sre18_trial_key.tsv", "scores/ru.2009.table.gz"])
def test_sides_and_conditions_survive(shared, tmp_path, name):
    trials = read_trials(shared / "inputs" / name)
    scores = np.random.default_rng(0).normal(size=len(trials)).astype(np.float32)
    write_scores(tmp_path / "scores", trials, scores)
    read = read_scores(tmp_path / "scores")
    assert lists(read) == lists(trials)
    np.testing.assert_array_equal(read.score, scores)


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("auto", "ann x.wav 0.5 target\n007 y.wav -2.0 nontarget\n"),
        ("kaldi", "ann x.wav 0.5\n007 y.wav -2.0\n"),
        ("voxsrc", "0.5 ann x.wav\n-2.0 007 y.wav\n"),
        ("table", "enroll\ttest\tscore\ttarget\nann\tx.wav\t0.5\ttarget\n007\ty.wav\t-2.0\tnontarget\n"),
    ],
)
def test_layouts(tmp_path, layout, text):
    write_scores(tmp_path / "scores", TRIALS, [0.5, -2], layout=layout)
    assert (tmp_path / "scores").read_text() == text


@pytest.mark.parametrize(
    ("trials", "scores", "layout", "message"),
    [
        (TRIALS, [1], "auto", "one score for each"),
        (TRIALS, None, "auto", "one score for each"),
        (TRIALS, [1, np.nan], "auto", "trial 1 is NaN"),
        (TRIALS, [1, 2], "nist", "layout must"),
        ([("a", "b")], [1], "auto", "must be Trials"),
        (Trials(["a"], ["b"]), [1], "wespeaker", "needs labels"),
        (Trials(["a"], ["b"], channel=["B"]), [1], "kaldi", "no place for the channel"),
        (Trials(["Ann Lee"], ["b"]), [1], "kaldi", 'layout="table"'),
        (Trials([" a"], ["b"]), [1], "auto", "would change"),
        (Trials(["a"], ["b"], conditions={"score": [1]}), [1], "auto", "Rename it"),
        (Trials(["a"], ["b"], conditions={"label": [1]}), [1], "auto", "Rename it"),
    ],
)
def test_a_failure_leaves_the_old_file(write, tmp_path, trials, scores, layout, message):
    path = write("old")
    with pytest.raises(ValueError, match=message):
        write_scores(path, trials, scores, layout=layout)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "sep"), [("scores.csv", ","), ("scores.tsv", "\t")])
def test_no_cell_is_a_formula(tmp_path, name, sep):
    names = ["=1+1", "+a", "-b", "@c", "'=d", "'e"]
    trials = Trials(names, names[::-1], conditions={"=room": names})
    write_scores(tmp_path / name, trials, [-1.5] * 6)
    header, *rows = csv.reader((tmp_path / name).read_text().splitlines(), delimiter=sep)
    assert header[3] == "'=room"
    assert [row[0] for row in rows] == [row[3] for row in rows] == ["'=1+1", "'+a", "'-b", "'@c", "''=d", "'e"]
    assert rows[-1][1:3] == ["'=1+1", "-1.5"]
    read = read_scores(tmp_path / name)
    assert (lists(read), list(read.conditions)) == (lists(trials), ["=room"])
    with pytest.raises(ValueError, match="as a formula"):
        write_scores(tmp_path / name, trials, [-1.5] * 6, layout="kaldi")


def test_a_private_file_stays_private(write):
    path = write("old")
    path.chmod(0o600)
    write_scores(path, TRIALS, [1, 2])
    assert path.stat().st_mode & 0o777 == 0o600
