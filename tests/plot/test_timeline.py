import io

import pytest
from matplotlib.figure import Figure

from skspeaker import Turns
from skspeaker.plot import TimelineDisplay


def test_lanes_hold_the_turns():
    turns, reference = Turns([5, 0, 8], [7, 4, 9], [None, 0, 0]), Turns([0], [9], ["$a^$"])
    display = TimelineDisplay.from_predictions(turns, reference, name="Call", ax=Figure().subplots())
    assert [label.get_text() for label in display.ax_.get_yticklabels()] == [
        "$a^$ (reference)",
        "Speaker 0",
        "(unknown)",
    ]
    boxes = [[path.get_extents() for path in bars.get_paths()] for bars in display.bars_]
    assert [[(box.x0, box.x1) for box in lane] for lane in boxes] == [[(0, 9)], [(0, 4), (8, 9)], [(5, 7)]]
    assert [lane[0].intervaly.mean() for lane in boxes] == pytest.approx(display.ax_.get_yticks())
    assert display.ax_.get_title() == "Call"
    display.figure_.savefig(io.BytesIO())


def test_silence_and_bad_input():
    assert TimelineDisplay.from_predictions(Turns([], [], []), ax=Figure().subplots()).bars_ == []
    with pytest.raises(TypeError, match="read_rttm"):
        TimelineDisplay.from_predictions("call.rttm")
