"""Manifests and DataFrames choose the same part of a file, or have the same doubt."""

import io

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skspeaker.audio import Recording, RecordingError
from skspeaker.audio._inputs import as_recordings
from skspeaker.datasets import load_manifest

WHOLE = (None, None, None)
CUT = [(0, 2.5, None), (3, 6, None)]


def parts(recordings):
    return [(each.start, each.end, each.channel) for each in recordings]


@pytest.fixture(params=["manifest", "pandas", "polars"])
def read(request, write):
    return {
        "manifest": lambda text: load_manifest(write(text)).data,
        "pandas": lambda text: as_recordings(pd.read_csv(io.StringIO(text))),
        "polars": lambda text: as_recordings(pl.read_csv(io.StringIO(text))),
    }[request.param]


@pytest.mark.parametrize(
    ("names", "rows", "expected"),
    [
        ("begin_time,end_time", "a,x,0,2.5 a,y,3,6", CUT),
        ("Start Time (s),End Time (s)", "a,x,0,2.5 a,y,3,6", CUT),
        ("segStart,stop", "a,x,0,2.5 a,y,3,6", CUT),
        ("offset,duration", "a,x,0,2.5 a,y,3,3", CUT),
        ("tbeg,tdur", "a,x,0,2.5 a,y,3,3", CUT),
        ("start,end,duration", "a,x,0,2.5,60 a,y,3,6,60", CUT),
        ("start,end,age", "a,x,1,-1,30 b,y,,,40", [(1, None, None), WHOLE]),
        ("channel", "a,x,L a,y,right", [(None, None, 0), (None, None, 1)]),
        ("Side", "a,x,A a,y,B", [(None, None, 0), (None, None, 1)]),
        ("channel", "a,x,phone b,y,studio", [WHOLE] * 2),
        ("duration,age", "a,x,9.5,30 b,y,8,40 a,x,9.5,30", [WHOLE] * 3),
        ("id", "a,x,1 a,x,2", [WHOLE] * 2),
        ("start_time,duration", "a,x,2024-01-02,60", [WHOLE]),
        ("start,session", "a,1,2,7", [(2, None, None)]),
        ("end,seconds", "a,x,3,9.5 b,y,3,2", [(None, 3, None)] * 2),
    ],
)
def test_parts(read, names, rows, expected):
    assert parts(read("\n".join([f"path,speaker,{names}", *rows.split()]))) == expected


@pytest.mark.parametrize(
    ("names", "rows", "problem", "columns", "expected"),
    [
        ("t0,t1", "a,x,0,2.5 a,x,3,6", "tells them apart", {"start": "t0", "end": "t1"}, CUT),
        ("mic", "a,x,0 a,y,1", "tells them apart", {"channel": "mic"}, [(None, None, 0), (None, None, 1)]),
        ("note", "a,x,hi a,y,hi", "tells them apart", {"start": None}, [WHOLE] * 2),
        ("t0,duration", "a,x,0,2.5 a,y,3,3", "tells them apart", {"start": "t0"}, CUT),
        ("start,length", "a,x,0,2.5 b,y,3,3", "no end.*'length'", {"duration": "length"}, CUT),
        ("start,age", "a,x,1,30", "no end.*'age'", {"end": None}, [(1, None, None)]),
        ("t0,end", "a,x,0,2.5 b,y,3,6", "no start.*'t0'", {"start": "t0"}, CUT),
        ("onset,offset", "a,x,0,2.5 b,y,3,6", "could both be", {"start": "onset", "end": "offset"}, CUT),
    ],
)
def test_doubts_and_their_remedies(read, write, names, rows, problem, columns, expected):
    text = "\n".join([f"path,speaker,{names}", *rows.split()])
    with pytest.raises(ValueError, match=f"{problem}.*columns="):
        read(text)
    assert parts(load_manifest(write(text), columns=columns).data) == expected


@pytest.mark.parametrize("names", ["start_ms,end_ms", "start,Stop (samples)"])
def test_other_units_are_refused(read, names):
    with pytest.raises(ValueError, match="not in seconds"):
        read(f"path,speaker,{names}\na,x,1,2000")


def test_row_numbers_tell_nothing(read):
    assert parts(read(",path,speaker,start\n0,a,x,1\n1,a,x,1")) == [(1, None, None)] * 2


def test_cells_of_a_dataframe():
    table = pd.DataFrame({"path": "a", "start": pd.to_timedelta([1, 2], unit="s"), "dur": [0.5, -1], "age": 40})
    errors = []
    assert as_recordings(table, errors=errors)[0] == Recording("a", start=1, end=1.5, meta={"dur": 0.5, "age": 40})
    assert [(type(error), error.index) for error in errors] == [(RecordingError, 1)]
    assert len(as_recordings(pd.DataFrame({"path": [Recording("a")] * 2, "fold": [1, 2]}))) == 2


@settings(max_examples=50)
@given(st.lists(st.text("abcdenorst_", min_size=1, max_size=6), min_size=2, max_size=2, unique=True))
def test_no_names_make_two_segments_one(names):
    try:
        first, second = as_recordings(pd.DataFrame({"path": "a", names[0]: [1, 3], names[1]: [2, 6]}))
    except ValueError:
        return
    assert parts([first]) != parts([second])
