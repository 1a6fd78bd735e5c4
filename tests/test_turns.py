import pickle

import numpy as np
import pytest

from skspeaker import Turns


@pytest.mark.parametrize(
    ("speakers", "kind"),
    [(["a", "b", "a"], "U"), (np.array([0, 1, 0]), "i"), (["a", None, "a"], "O"), ([1, "1", np.int64(1)], "O")],
)
def test_selection_and_iteration(speakers, kind):
    turns = Turns([0, 2, 5], [3, 4, 6], speakers, [0.5, 1, 2])
    assert (len(turns), turns.speaker.dtype.kind) == (3, kind)
    assert list(turns[turns.speaker == speakers[0]]) == [(0, 3, speakers[0], 0.5), (5, 6, speakers[0], 2)]
    assert turns[-2] == turns[np.int64(1)] == (2, 4, speakers[1], 1)
    assert turns[[1, 2]] == turns[1:] != turns[:2]
    assert turns[[]] == turns[turns.end > 9] == Turns([], [], [])
    assert pickle.loads(pickle.dumps(turns)) == turns


def test_repr():
    assert repr(Turns([], [], [])) == "<Turns: 0 turns, 0.00 s>"
    assert repr(Turns([1], [12], [0], [-2])).splitlines()[1:] == [
        "start    end  speaker  score",
        " 1.00  12.00        0  -2.00",
    ]
    lines = repr(Turns(np.arange(2000), np.arange(2000) + 1, [0] * 2000)).splitlines()
    assert (lines[0], len(lines), lines[-1]) == ("<Turns: 2,000 turns, 2000.00 s>", 13, "...")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0], [1, 2], ["a"]), "one length"),
        (([0], [1], "a"), "one length"),
        ((0, 1, "a"), "one length"),
        (([0, 5], [1, 2], ["a", "b"]), "Turn 1 .*not its duration"),
        (([-1], [1], ["a"]), "Turn 0"),
        (([np.nan], [1], ["a"]), "Turn 0"),
        (([0], [np.inf], ["a"]), "Turn 0"),
        (([0], np.array([1], "m8[ms]"), ["a"]), "plain numbers"),
        (([0], [1], [np.nan]), "None for someone unknown"),
    ],
)
def test_bad_turns(arguments, message):
    with pytest.raises(ValueError, match=message):
        Turns(*arguments)
