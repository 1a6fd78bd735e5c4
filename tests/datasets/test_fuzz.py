"""Any file gives a result or an error of ours, which names the file."""

import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skspeaker.datasets import load_kaldi, load_manifest, read_scores, read_trials

CELLS = "a b f 0 1 -1 2.5 1,5 nan inf 1e999 ² ١ é target x.sph:A \" ' # \\ 99999999999999999999999".split()  # noqa: SIM905, RUF001
CELL = st.sampled_from([*CELLS, "", " "]) | st.text(max_size=3)
NAME = st.sampled_from(["score", "target", "side", "channel", "id", "start", "end", "duration", "sex", ""])
WORDS = "sox ffmpeg sph2pipe flac cat - | -c 1 2 -r 8k -t wav -i -ar -af remix rate /a.wav a.wav"
WORD = st.sampled_from(WORDS.split()) | CELL


@st.composite
def tables(draw):
    names = draw(st.lists(NAME, max_size=3, unique=True))
    header = draw(st.sampled_from([[], [["enroll", "test", *names]], [["path", "speaker", *names]]]))
    row = st.lists(CELL, min_size=len(names) + 2, max_size=len(names) + 2)
    rows = header + draw(st.lists(row, max_size=3)) + draw(st.lists(st.lists(CELL, max_size=5), max_size=1))
    return "\n".join(map(draw(st.sampled_from(",;\t |")).join, rows)).encode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def survive(read, path, **options):
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*is kept apart from")
            read(path, **options)
    except ValueError as error:
        assert type(error) is ValueError
        assert str(path) in str(error)


@settings(max_examples=300)
@given(tables() | st.binary(max_size=40), st.sampled_from(["list", "list", "list", "list.gz"]))
def test_tables(folder, content, name):
    (folder / name).write_bytes(content)
    for read in (read_trials, read_scores, load_manifest):
        survive(read, folder / name)


@settings(max_examples=200)
@given(st.sampled_from(WORDS.split()[:5]), st.lists(WORD, max_size=8), st.lists(CELL, min_size=2, max_size=3))
def test_kaldi(folder, program, words, times):
    (folder / "utt2spk").write_text("u ann")
    for wav, segment in ((" ".join([program, *words, "|"]), "0 1"), (" ".join(words), " ".join(times))):
        (folder / "wav.scp").write_bytes(f"r {wav}".encode())
        (folder / "segments").write_bytes(f"u r {segment}".encode())
        survive(load_kaldi, folder)
        survive(load_kaldi, folder, root=folder)
