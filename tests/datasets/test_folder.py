import pytest

from skspeaker.audio import Recording
from skspeaker.datasets import load_folder


def test_speakers_sessions_and_clutter(write, tmp_path):
    audio = ["007/a.WAV", "Jose\u0301 M/mon/b 1.v2.flac", "ann/tue/deep/c.sph"]
    clutter = ["README", "007/notes.txt", "007/._a.WAV", "007/.x.wav", ".git/x/y.wav", "__MACOSX/007/a.wav"]
    for name in audio + clutter:
        write(name=name)
    calls = load_folder(tmp_path)
    assert calls.target.tolist() == ["007", "José M", "ann"]
    assert calls.meta["session"].tolist() == ["", "mon", "tue"]
    assert calls.data.tolist() == [
        Recording(tmp_path / audio[0], id="a"),
        Recording(tmp_path / audio[1], id="b 1.v2", meta={"session": "mon"}),
        Recording(tmp_path / audio[2], id="c", meta={"session": "tue"}),
    ]
    assert len(calls.data[calls.target == "ann"]) == 1
    assert load_folder(tmp_path, suffixes=["wav"]).meta == {}


def test_repeated_file_names_get_their_paths_as_ids(write, tmp_path):
    names = ["id1/x/00001.m4a", "id1/x/00001.wav", "id2/y/00001.wav"]
    for name in names:
        write(name=name)
    assert [recording.id for recording in load_folder(tmp_path).data] == names


def test_links(write, tmp_path):
    write(name="store/bob/b.wav")
    ann = write(name="set/ann/a.wav").parent
    (ann / "linked.wav").symlink_to(tmp_path / "store/bob/b.wav")
    (ann / "broken.wav").symlink_to("nowhere")
    (ann / "loop").symlink_to(ann.parent)
    (ann / "up").symlink_to(tmp_path)
    (ann / "self").symlink_to("self")
    (ann.parent / "bob").symlink_to(tmp_path / "store/bob")
    calls = load_folder(ann.parent)
    assert [recording.id for recording in calls.data] == ["a", "broken", "linked", "b"]
    assert calls.data[-1].file == str(ann.parent / "bob/b.wav")


def test_faults(write, tmp_path):
    with pytest.raises(FileNotFoundError):
        load_folder(tmp_path / "missing")
    with pytest.raises(ValueError, match="no audio files"):
        load_folder(tmp_path)
    write(name="ann/a.wav")
    write(name="loose.wav")
    with pytest.raises(ValueError, match=r"loose\.wav is in no speaker's folder"):
        load_folder(tmp_path)


@pytest.mark.parametrize(
    "tops", ["male female", "F M", "train test noise", "dev-clean train-other-500", "vox1_dev_wav"]
)
def test_sexes_and_splits_are_not_taken_for_speakers(write, tmp_path, tops):
    tops = sorted(tops.split())
    for i, top in enumerate(tops):
        write(name=f"{top}/s{i}/monday/a.wav")
    with pytest.raises(ValueError, match=r"named like sexes or splits.*layout="):
        load_folder(tmp_path)
    calls = load_folder(tmp_path, layout="group/speaker/session")
    assert calls.target.tolist() == [f"s{i}" for i in range(len(tops))]
    assert calls.data[0].meta == {"group": tops[0], "session": "monday"}
    assert load_folder(tmp_path, layout="*/<speaker>/<file>").meta == {}
    assert load_folder(tmp_path, layout="speaker").target.tolist() == tops


@pytest.mark.parametrize("names", ["Ann Bob Dev", "F01 M01", "female_1 male_1", "d e f l m"])
def test_speakers_may_resemble_them(write, tmp_path, names):
    for name in names.split():
        write(name=f"{name}/a.wav")
    assert load_folder(tmp_path).target.tolist() == names.split()


def test_several_folders(write, tmp_path):
    files = [str(write(name=name)) for name in ("train/ann/a.wav", "train/bob/b.wav", "test/ann/a.wav")]
    calls = load_folder([tmp_path / "train", str(tmp_path / "test")])
    assert calls.target.tolist() == ["ann", "bob", "ann"]
    assert [each.file for each in calls.data] == [each.id for each in calls.data] == files
    for folders in ([], [tmp_path / "test"] * 2):
        with pytest.raises(ValueError, match="one or more folders, each once"):
            load_folder(folders)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("sex/session", "layout must"),
        ("speaker/speaker", "layout must"),
        (["speaker"], "layout must"),
        ("sex/speaker", "no speaker's folder"),
    ],
)
def test_bad_layouts(write, tmp_path, layout, message):
    write(name="ann/a.wav")
    with pytest.raises(ValueError, match=message):
        load_folder(tmp_path, layout=layout)


def test_corpus(shared):
    calls = load_folder(shared / "corpus/telephone/test")
    assert (len(calls.data), len(set(calls.target))) == (692, 60)
    assert (calls.data[0].id, calls.data[0].meta) == ("1272-128104-0000", {"session": "128104"})
