import numpy as np
import pytest

from skspeaker.audio import Recording
from skspeaker.datasets import load_manifest

CLEAN = "id,path,speaker,channel,start,end,session\n01,a b.sph,007,B,0.5,2,mon\n1,/c.wav,7,,,,\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", ",\r\n,,,\r\n"),
        CLEAN.replace(",", ";").replace("0.5", "0,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "Calls,,,,,,\nExported,2020,,,,,\n\n" + CLEAN,
        'ID,File Name,Speaker ID,Side,Start (s),End (s),Session\n"01","a b.sph",007,1.0,.5,2,mon\n1,/c.wav,7,,,-1,',
    ],
)
def test_one_manifest_in_many_spellings(write, tmp_path, text):
    calls = load_manifest(write(text))
    assert calls.target.tolist() == ["007", "7"]
    assert calls.data.tolist() == [
        Recording(tmp_path / "a b.sph", channel=1, start=0.5, end=2, id="01", meta={"session": "mon"}),
        Recording("/c.wav", id="1"),
    ]
    np.testing.assert_equal(calls.meta["end"], [2, np.nan])
    assert calls.meta["session"].tolist() == ["mon", ""]


def test_other_columns(write):
    text = ',wav,spk,gender,channel,offset,duration,note\n0,a.wav,ann,f,phone,1,2.5,"loud,\nthen ""soft"""\n'
    (recording,) = load_manifest(write(text), root="/audio").data
    assert (recording.file, recording.channel, recording.start, recording.end) == (
        "/audio/a.wav",
        None,
        1,
        3.5,
    )
    assert (recording.meta["sex"], recording.meta["channel"]) == ("f", "phone")
    assert recording.meta["note"] == 'loud,\nthen "soft"'


def test_columns_option(write):
    assert load_manifest(write("ann a.wav"), columns=["speaker", "path"]).target.tolist() == ["ann"]
    path = write("Clip,Who\na.wav,ann")
    assert load_manifest(path, columns={"path": "Clip", "speaker": "Who"}).target.tolist() == ["ann"]
    assert load_manifest(path, columns={"path": "Clip", "speaker": None}).target is None


def test_paths_written_on_another_system(write):
    files = [write(name="calls/é.wav"), write(name="calls/o\u0308.wav")]
    calls = load_manifest(write("path,speaker\ncalls\\e\u0301.wav,é\ncalls/ö.wav,e\u0301"))
    assert [recording.file for recording in calls.data] == list(map(str, files))
    assert calls.target.tolist() == ["é", "é"]


def test_a_slip_in_a_name_is_reported(write):
    with pytest.warns(UserWarning, match="line 3: .*'Ann' is kept apart from 'ann'"):
        assert load_manifest(write("path,speaker\na,ann\nb,Ann")).target.tolist() == ["ann", "Ann"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,who\na.wav,ann", "line 1: found no header.*'who'.*columns="),
        ("path,speaker\na.wav,ann\nb.wav,", "line 3: .*'speaker'.*empty"),
        ("path,speaker\na.wav,Lee, Ann", "line 2: found 3 columns"),
        ("id,path,speaker\n1,a,x\n1,b,x", "line 3: the id '1' is also on line 2"),
        ("path,speaker,start,end\na,x,3,2", "line 2: end .* must come after"),
        ("path,speaker,start\na,x,1:30", "line 2: .*'1:30' is not a number"),
        ('path\tspeaker\na\t"ann\nb\tbob', "line 2: .*a quote is not closed"),
        ("path,speaker,start_ms\na,x,1500", "'start_ms' is not in seconds"),
        ("path,speaker,channel\na,x,A\nb,x,C", "line 3: .*counts from 0"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(ValueError, match=rf"list\.txt.*{message}"):
        load_manifest(write(text))


@pytest.mark.parametrize(
    "name", ["begin_time.csv", "start_dur.csv", "units_in_header.csv", "nemo.json", "left_right.csv"]
)
def test_awkward_manifests(shared, name):
    calls = load_manifest(shared / "inputs/lists/awkward" / name)
    expected = [(None, None, 0), (None, None, 1)] if name == "left_right.csv" else [(0, 2.5, None), (3, 6, None)]
    assert [(each.start, each.end, each.channel) for each in calls.data] == expected
    assert calls.target.tolist() == ["ann", "bob"]


def test_json_lines(write):
    rows = '{"audio_filepath": "/a.wav", "label": 7, "duration": 9, "offset": null}\n\n'
    rows += '{"label": "007", "audio_filepath": "/b.wav", "offset": 1, "duration": 2, "text": "a, b"}'
    calls = load_manifest(write(rows))
    assert calls.target.tolist() == ["7", "007"]
    assert calls.data[1] == Recording("/b.wav", start=1, end=3, meta={"duration": 2, "text": "a, b"})
    with pytest.raises(ValueError, match="line 3: not a JSON object"):
        load_manifest(write(rows[:-5]))


@pytest.mark.parametrize("notes", [['"Open', "plain"], ["plain", '"Open'], ['"Open', 'shut"'], ['"Hi," she said', ""]])
def test_quotes_between_tabs_may_be_plain_text(write, notes):
    calls = load_manifest(write(f"client_id\tpath\tsentence\nann\ta\t{notes[0]}\nbob\tb\t{notes[1]}\n"))
    assert (calls.target.tolist(), calls.meta["sentence"].tolist()) == (["ann", "bob"], notes)


def test_common_voice(shared):
    assert load_manifest(shared / "inputs/lists/awkward/common_voice.tsv").meta["up_votes"].tolist() == ["2", "3"]


def test_corpus(shared):
    calls = load_manifest(shared / "corpus/telephone/manifest.tsv")
    assert (calls.meta["part"] == "background").sum() == 1044
    assert calls.data[0] == Recording(
        shared / "corpus/telephone/background/103/1240/103-1240-0000.wav",
        id="103-1240-0000",
        meta={"part": "background", "session": "1240", "sex": "f", "handset": "electret", "seconds": 14.09},
    )
    assert "handset" not in load_manifest(shared / "corpus/wideband/manifest.tsv").data[0].meta
