import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyannote.database.util import load_rttm

from skspeaker import Turns
from skspeaker.datasets import read_rttm, write_rttm

CLEAN = "SPEAKER call 1 0.1 0.2 <NA> <NA> 007 <NA> <NA>\nSPEAKER call 1 0.3 2 <NA> <NA> José <NA> <NA>\n"
TURNS = Turns([0.1, 0.3], [0.3, 2.3], ["007", "José"])
NAME = st.sampled_from(["Ann Lee", "Ann_Lee", "Ann%20Lee", "<NA>", "5%", "a\nb"]) | st.text(min_size=1, max_size=4)
NAME = NAME.map(lambda name: unicodedata.normalize("NFC", name))
MICROSECONDS = st.integers(0, 10**11)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n").replace("é", "e\u0301"),
        CLEAN.replace(" ", "\t").replace(".", ","),
        CLEAN.replace(" <NA>\n", "\n"),
        CLEAN.replace(" <NA> <NA>\n", "\n").replace("1 0.3", "2 0.3"),
        ";; made on Monday\nSPKR-INFO call 1 <NA> <NA> <NA> unknown 007 <NA> <NA>\n" + CLEAN,
    ],
)
def test_one_file_in_many_spellings(write, text):
    assert read_rttm(write(text)) == TURNS


@given(
    st.lists(st.tuples(MICROSECONDS, MICROSECONDS, NAME | st.none(), st.floats()), max_size=4),
    NAME,
    st.sampled_from(["a.rttm", "a.rttm.gz"]),
)
def test_round_trip(tmp_path_factory, rows, recording, name):
    start, length, speaker, score = zip(*rows, strict=True) if rows else [()] * 4
    turns = Turns(np.divide(start, 1e6), np.add(start, length) / 1e6, speaker, score)
    path = tmp_path_factory.mktemp("rttm") / name
    write_rttm(path, turns, recording=recording)
    assert read_rttm(path) == turns
    assert list(read_rttm(path, as_dict=True)) == [recording] * bool(rows)


def test_pyannote_reads_it(tmp_path):
    write_rttm(tmp_path / "my call.rttm", Turns([0, 1.25], [1.5, 3], ["Ann Lee", 1], [2.5, -1]))
    (annotation,) = load_rttm(tmp_path / "my call.rttm").values()
    read = [(*segment, label) for segment, _, label in annotation.itertracks(yield_label=True)]
    assert (annotation.uri, read) == ("my%20call", [(0, 1.5, "Ann%20Lee"), (1.25, 3, "1")])


def test_several_recordings(tmp_path):
    path, turns = tmp_path / "all.rttm", {"b": TURNS, "a": TURNS[:1]}
    write_rttm(path, turns)
    assert read_rttm(path, as_dict=True) == turns
    assert read_rttm(path, recording="a") == TURNS[:1]
    with pytest.raises(ValueError, match=r"2 recordings.*as_dict=True.*recording='b'"):
        read_rttm(path)
    with pytest.raises(ValueError, match="no turns of 'c'"):
        read_rttm(path, recording="c")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("José", "José M", "no spaces"),
        ("José <NA>", "José M", "'M' is not a number"),
        ("0.3 2", "0.3 -2", "0 or more"),
        ("0.3 2", "nan 2", "not a number"),
        ("\nSPEAKER", "\nSPEKER", "not a type"),
        (" José <NA> <NA>", "", "7 fields"),
    ],
)
def test_faults_are_named(write, old, new, message):
    with pytest.raises(ValueError, match=f"line 2: .*{message}"):
        read_rttm(write(CLEAN.replace(old, new)))


@pytest.mark.parametrize(
    "turns", [{"a": TURNS, "b": Turns([0, 1], [1, 2], [1, "1"])}, Turns([0], [1], [""]), [(0, 1, "a")]]
)
def test_a_failure_leaves_the_old_file(write, tmp_path, turns):
    path = write("old")
    with pytest.raises(ValueError, match=r"name of its own|dict of Turns"):
        write_rttm(path, turns)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
