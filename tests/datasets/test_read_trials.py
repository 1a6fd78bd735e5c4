import gzip
import tracemalloc

import numpy as np
import pytest

from skspeaker.datasets import read_scores, read_trials
from skspeaker.datasets._tables import _lines

LABELS = [1, 0, 1, 0, 0, 1, 0, 1]
SCORES = np.array([2, -1.5, 1, 0, -2, -0.5, -3, 3])
PATHS = ("id90002/-k9_LmN0pQr/00004.wav", "id90002/J7k8L9m0N1o/00003.wav")
IDS = ("id90002--k9_LmN0pQr-00004", "id90002-J7k8L9m0N1o-00003")
SAVED = {
    "as is": lambda text: text,
    "crlf and blank lines": lambda text: "\r\n" + text.replace("\n", "\r\n \r\n"),
    "bom and cr": lambda text: "\ufeff" + text.replace("\n", "\r").strip(),
    "commas": lambda text: text.replace(" ", ",").replace("\t", ","),
    "semicolons": lambda text: text.replace(" ", ";").replace("\t", ";").replace("\n", ";\n") + ";;;\n",
    "tabs": lambda text: text.replace(" ", "\t"),
    "aligned": lambda text: text.replace("\t", " ").replace(" ", "   "),
    "tabs and spaces": lambda text: text.replace(" ", "\t", 3),
    "remarks": lambda text: f"# made on Monday\n```text\n{text}```\n",
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("name", "last", "labels", "scores", "channel"),
    [
        ("voxceleb_trials.txt", PATHS, LABELS, None, None),
        ("kaldi_trials", IDS, LABELS, None, None),
        ("sitw_key.lst", ("99002", "audio/zqdde.flac"), LABELS, None, None),
        ("sre08_trials.ndx", ("99002", "zqbbc.sph"), None, None, [0, 1] * 4),
        ("sre16_trial_key.tsv", ("9002", "zqddexy_sre16"), LABELS, None, [0] * 8),
        ("sre18_trial_key.tsv", ("9002_sre18", "zqddexyz_sre18.sph"), LABELS, None, [0] * 8),
        ("kaldi_scores", IDS, None, SCORES, None),
        ("wespeaker_scores", PATHS, LABELS, SCORES, None),
        ("voxsrc_scores.txt", PATHS, None, 1 / (1 + np.exp(-SCORES)), None),
    ],
)
def test_published_layouts(shared, write, saved, name, last, labels, scores, channel):
    path = write(saved((shared / "inputs/lists" / name).read_text()))
    for read in [read_trials] if scores is None else [read_trials, read_scores]:
        trials = read(path)
        assert (len(trials), trials.enroll[-1], trials.test[-1]) == (8, *last)
        np.testing.assert_equal(trials.target, labels)
        np.testing.assert_equal(trials.channel, channel)
        assert trials.score == (None if scores is None else pytest.approx(scores, abs=1e-6))


def test_conditions(shared):
    assert read_trials(shared / "inputs/lists/sre08_trials.ndx").conditions["sex"].tolist() == ["f"] * 8
    conditions = read_trials(shared / "inputs/lists/sre18_trial_key.tsv").conditions
    assert list(conditions) == ["num_enroll_segs", "phone_num_match", "gender", "source_type", "data_source"]
    assert conditions["source_type"].tolist() == ["pstn", "pstn", "pstn", "voip"] * 2


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(
    ("name", "test", "n_conditions", "channel"),
    [
        ("sre10_trialkey.csv", "seg8", 10, [0, 1] * 4),
        ("kaldi_sre08_trials", "seg8_B", 8, None),
        ("wespeaker_normalised_scores", PATHS[1], 4, None),
    ],
)
def test_columns_after_the_label_are_conditions(shared, write, saved, name, test, n_conditions, channel):
    trials = read_trials(write(saved((shared / "inputs/lists/awkward" / name).read_text().replace(",", " "))))
    assert (trials.target.tolist(), trials.test[-1], len(trials.conditions)) == (LABELS, test, n_conditions)
    np.testing.assert_equal(trials.channel, channel)
    np.testing.assert_equal(trials.score, SCORES if "scores" in name else None)


@pytest.mark.parametrize("n", [1, 2, 9])
@pytest.mark.parametrize("start", ["9 x target", "9 x b target", "9 x 2.5 target"])
def test_any_number_of_flags(write, start, n):
    trials = read_trials(write(start + " Y" * n))
    assert (trials.test[0], trials.target[0], [flags[0] for flags in trials.conditions.values()]) == ("x", 1, ["Y"] * n)


def test_table_from_r(shared):
    trials = read_scores(shared / "inputs/scores/ru.2009.table.gz")
    assert (len(trials), trials.target.sum(), len(set(trials.score))) == (24852, 15252, 24839)
    assert (trials.score.min(), trials.score.max()) == (-51.264914, 89.885992)
    assert (trials.enroll[0], trials.test[0], trials.channel) == ("AR", "aefea", None)
    assert set(trials.conditions["channel"]) == {"G", "P"}


def test_corpus_trials(shared):
    trials = read_trials(shared / "corpus/telephone/trials")
    assert (trials.target.sum(), (~trials.target).sum(), trials.enroll[0]) == (692, 20072, "1272")


@pytest.mark.parametrize(
    "text",
    [
        "007 José 1.5 target\n7 b -0.25 nontarget",
        "007 Jose\u0301 1,5 TGT\n7 b \u22120,25 Imp.",
        "007\tJosé\t1\t15e-1\n7\tb\t0\t-.25",
        "1.5 1 007 José\n-0.25 0 7 b",
        "My scores;;;\n;;;\nScore ;Model ID;Segment;Label;\n1,5;007;José;TRUE;\n;;;;\n-0,25;7;b;false;",
        'sep=,\n"enroll", "test", "llr", "key"\n"007", "José", "1.5", 1\n 7 ,b,-0.25,-1',
        "Scores of model and test\nenroll test score target\n007 José 1.5 1.0\n7 b -0.25 0.0",
        "enroll,test,score,target\n007,José,1.5,y\n\ufeffenroll,test,score,target\n7,b,-0.25,n",
    ],
)
def test_one_file_in_many_spellings(write, text):
    trials = read_scores(write(text))
    assert (trials.enroll.tolist(), trials.test.tolist()) == (["007", "7"], ["José", "b"])
    assert (trials.score.tolist(), trials.target.tolist()) == ([1.5, -0.25], [True, False])


@pytest.mark.parametrize(
    ("read", "text", "first"),
    [
        (read_trials, "1 2 0\n0 3 1\n" * 3000 + "1 2 5", ("1", "2", "0")),
        (read_trials, "1 2 0\n0 3 1\n" * 3000 + "5 2 1", ("0", "1", "2")),
        (read_trials, "1 0 target\n0 1 nontarget", ("1", "1", "0")),
        (read_trials, "1 x a\n0 x b", ("1", "x", "a")),
        (read_trials, "Ann Lee,call 1.wav", (None, "Ann Lee", "call 1.wav")),
        (read_trials, "Ann Lee\tcall 1.wav\t1", ("1", "Ann Lee", "call 1.wav")),
        (read_trials, "a,b c target", ("1", "a,b", "c")),
        (read_trials, "#1 c target", ("1", "#1", "c")),
        (read_trials, "utt1 utt2 target\nutt3 utt4 nontarget", ("1", "utt1", "utt2")),
        (read_trials, "utt1 utt2 target\nann bob nontarget", ("0", "ann", "bob")),
        (read_trials, "model test nontarget\nann bob target", ("0", "model", "test")),
        (read_scores, "12 34 0.5\n12 35 1", (None, "12", "34")),
        (read_scores, "0.5 12 34\n1 12 35", (None, "12", "34")),
        (read_scores, "a b 1.0\na c 0.0", (None, "a", "b")),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else None,
)
def test_the_whole_file_decides_the_layout(write, read, text, first):
    trials = read(write(text))
    label = None if trials.target is None else str(int(trials.target[0]))
    assert (label, trials.enroll[0], trials.test[0]) == first


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_trials, "1 2 0\n0 3 1", "line 1: .*could be.*columns="),
        (read_scores, "12 34 5\n12 35 7", "could be.*columns="),
        (read_scores, "12 a 5\n12 b oops", "could be.*columns="),
        (read_scores, "a,b,0,88\na,c,0,12", "no known layout"),
        (read_scores, "1 a b\n0 a c", "no score column"),
        (read_scores, "12 a target", "no score column"),
        (read_trials, "9,,a,target,Y\n9,,b,target,N", "line 1: .*empty"),
        (read_trials, "a b target A\na c target B", "no known layout"),
        (read_trials, "a b 2\na c 3", "no known layout"),
        (read_trials, "a target\nb nontarget", "no known layout"),
        (read_trials, "a b target\n\na c\na d target", "line 3: found 2 columns and expected 3"),
        (read_trials, "a b\na c target\na d target", "line 1: found 2 columns"),
        (read_trials, "a b 1\na c 0 x", "line 2: found 4 columns"),
        (read_trials, "1 a b\n0.5 a c", "line 2: .*'0.5' is not a label"),
        (read_trials, "1 a b\n0 a c\n-1 a d", "line 3: .*both -1 and 0"),
        (read_trials, "a b target\n" * 9000 + "a b maybe", "line 9001: .*'maybe' is not a label"),
        (read_trials, "9 f a.sph:A\n9 f a.sph:C", "line 2: .*names no side"),
        (read_trials, "enroll,test,side\na,b,left", "line 2: .*counts from 0"),
        (read_trials, "enroll,test,label,key\na,b,1,0", "'label' and 'key' could both be the target"),
        (read_trials, "enroll,test,Test\na,b,c", "two columns named 'test'"),
        (read_trials, "a,b,1\nenroll,test,label\na,c,0", "line 1: this looks like a row"),
        (read_trials, 'enroll,test,note\na,b,"x\na,c,y"\na,d,z', "line 2: a quote is not closed"),
        (read_trials, "enroll,test\n", "no rows"),
        (read_trials, "", "no rows"),
        (read_scores, "12 a 2.5\n12 b nan\n12 c 1.5", "line 2: .*'nan' is not a number"),
        (read_scores, "a b 2.5\na c 1_0", "line 2: .*not a number"),
        (read_scores, "enroll,test,score\na,b,1\nTotal,,1", "line 3: .*empty.*totals"),
        (read_scores, "a;b;1,234\na;c;7", "line 1: .*decimals or thousands"),
        (read_scores, "a;b;1.234\na;c;7,5", "line 2: .*decimals or thousands"),
        (read_trials, "a b 1\na\0 c 0", "line 2: byte 0x00"),
        (read_trials, "a b 1\né c 0".encode("cp1252"), "line 2: .*encoding="),
        (read_trials, "a b 1\n" + "x" * 70_000, "line 2: longer than the limit"),
        (read_trials, "x," * 2000, "limit of 1000 columns"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else None,
)
def test_faults_are_named(write, read, text, message):
    with pytest.raises(ValueError, match=rf"list\.txt.*{message}"):
        read(write(text))


def test_options_settle_a_doubt(write):
    trials = read_trials(write("1 2 0 f\n0 3 1 m"), columns=["target", "enroll", "test", "sex"])
    assert (trials.test.tolist(), trials.conditions["sex"].tolist()) == (["0", "1"], ["f", "m"])
    path = write("Left|Right|Key\né|b|7".encode("utf-16"))
    names = {"enroll": "Right", "test": "left", "target": None}
    trials = read_trials(path, columns=names, sep="|", encoding="utf-16")
    assert (trials.test.tolist(), trials.target, list(trials.conditions)) == (["é"], None, ["key"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "enroll test"}, "columns must"),
        ({"columns": {"who": "a"}}, "columns must"),
        ({"columns": {"target": "truth"}}, "no column 'truth'"),
        ({"sep": "::"}, "sep must"),
    ],
)
def test_bad_options(write, options, message):
    with pytest.raises(ValueError, match=message):
        read_trials(write("enroll,test\na,b"), **options)


def test_slips_in_conditions(write):
    trials = read_trials(write("enroll,test,sex\na,b,Male.\na,c,male\na,d,male"))
    assert trials.conditions["sex"].tolist() == ["male"] * 3
    with pytest.warns(UserWarning, match="line 2: .*'Hall' is kept apart from 'hall'"):
        read_trials(write("enroll,test,room\na,b,Hall\na,c,hall\na,d,hall"))


def test_many_different_names_keep_their_order(write):
    n = 20_000
    trials = read_scores(write("".join(f"m{i % 7} t{i % 9001} {i}.5\n" for i in range(n))))
    assert trials.test.tolist() == [f"t{i % 9001}" for i in range(n)]
    np.testing.assert_array_equal(trials.score, np.arange(n) + 0.5)


def test_damaged_gzip_and_folders(write, tmp_path):
    for content in (b"a b 1", gzip.compress(b"a b 1\n" * 99)[:-9]):
        with pytest.raises(ValueError, match="not a whole gzip file"):
            read_trials(write(content, "list.GZ"))
    with pytest.raises(ValueError, match="not a regular file"):
        read_trials(tmp_path)


@pytest.mark.parametrize(("limit", "row"), [("MAX_BYTES", b"a b 1\n"), ("MAX_LINES", b"\n"), (None, b"x")])
def test_limits_come_before_memory_is_spent(write, monkeypatch, limit, row):
    path = write(gzip.compress(row * (30_000_000 // len(row)), 1), "list.gz")
    if limit:
        monkeypatch.setattr(_lines, limit, 100_000)
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="the limit of"):
            read_trials(path)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
