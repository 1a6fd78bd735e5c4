import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from skspeaker import Turns
from skspeaker.metrics import diarization_error_rate

EVERYTHING = Timeline([Segment(0, 1000)])
TRUTH = Turns([0, 6], [6, 10], ["ann", "bob"])
SILENCE = Turns([], [], [])


@st.composite
def conversations(draw):
    """On a grid of tenths, so that edges and collars often meet. Speakers overlap each other, not themselves."""
    rows = []
    for speaker in draw(st.lists(st.sampled_from(["a", "b", 0, 1, None]), unique=True)):
        edges = sorted(draw(st.lists(st.integers(0, 100), max_size=6)))
        rows += [(start / 10, end / 10, speaker) for start, end in zip(edges[::2], edges[1::2], strict=False)]
    return Turns(*zip(*rows, strict=True)) if rows else SILENCE


def annotation(turns):
    result = Annotation()
    for track, turn in enumerate(turns):
        result[Segment(turn.start, turn.end), track] = repr(turn.speaker)
    return result


def assert_equal_to_pyannote(reference, hypothesis, **options):
    peer = DiarizationErrorRate(**options)(annotation(reference), annotation(hypothesis), uem=EVERYTHING, detailed=True)
    rate = diarization_error_rate(reference, hypothesis, **options)
    assert rate == pytest.approx(peer["diarization error rate"], abs=1e-9)
    if peer["total"]:
        parts = [peer[name] / peer["total"] for name in ("missed detection", "false alarm", "confusion")]
        assert diarization_error_rate(reference, hypothesis, parts=True, **options) == pytest.approx(parts, abs=1e-9)


@settings(max_examples=200)
@given(conversations(), conversations(), st.sampled_from([0, 0.2, 0.25, 0.5, 3]), st.booleans())
def test_equals_pyannote(reference, hypothesis, collar, skip_overlap):
    assert_equal_to_pyannote(reference, hypothesis, collar=collar, skip_overlap=skip_overlap)


@pytest.mark.parametrize("collar", [0, 0.5])
def test_speakers_who_overlap_themselves(collar):
    rng = np.random.default_rng(0)
    starts = rng.uniform(0, 60, (2, 40))
    reference, hypothesis = (Turns(s, s + rng.uniform(0, 6, 40), rng.integers(4, size=40)) for s in starts)
    assert_equal_to_pyannote(reference, hypothesis, collar=collar)


def test_the_collar_is_the_whole_width():
    late = Turns([0, 6.25], [6.25, 10], [0, 1])
    assert diarization_error_rate(TRUTH, late, collar=0.5) == 0
    assert diarization_error_rate(TRUTH, late, collar=0.25) == pytest.approx(0.125 / 9.5)


def test_recordings_are_pooled_by_time():
    reference = {"a": TRUTH, "b": Turns([0], [30], ["ann"]), "c": TRUTH}
    hypothesis = {"a": Turns([0], [10], [0]), "b": Turns([0], [35], [1])}
    assert diarization_error_rate(reference, hypothesis, parts=True) == pytest.approx((10 / 50, 5 / 50, 4 / 50))


def test_many_turns():
    start = np.arange(100_000) * 2.0
    speaker = np.arange(100_000) % 50
    shifted = Turns(start + 0.25, start + 1.25, speaker + 7)
    assert diarization_error_rate(Turns(start, start + 1, speaker), shifted, parts=True) == (0.25, 0.25, 0)


@pytest.mark.parametrize(
    ("reference", "hypothesis", "collar", "message"),
    [
        (TRUTH, TRUTH, -1, "collar must"),
        (TRUTH, TRUTH, np.nan, "collar must"),
        ("a.rttm", TRUTH, 0, "two Turns"),
        ({"a": TRUTH}, TRUTH, 0, "two Turns"),
        ({"a": TRUTH}, {"a.wav": TRUTH}, 0, "Name the recordings alike"),
    ],
)
def test_bad_input(reference, hypothesis, collar, message):
    with pytest.raises(ValueError, match=message):
        diarization_error_rate(reference, hypothesis, collar=collar)
