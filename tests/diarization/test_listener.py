import tracemalloc
from copy import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import skspeaker as sk


def outcome(model, chunks, claim="ann"):
    listener = sk.Listener(model, claim, 8000)
    for chunk in chunks:
        listener.feed(chunk)
    return listener.decision, listener.score, listener.seconds


def test_a_true_claim_is_accepted_early_and_a_false_one_rejected(office, people):
    listener = sk.Listener(office, "ann", 8000)
    assert (listener.feed(people["ann"][:4000]), listener.score) == (None, None)
    assert listener.feed(people["ann"][4000:24_000]) is True
    assert listener.feed(people["cy"]) is True  # a decision stays
    assert outcome(office, [people["cy"]])[0] is False


@settings(max_examples=15)
@given(st.lists(st.integers(0, 60_000), max_size=30), st.sampled_from(["ann", "bob"]))
def test_chunks_change_nothing(office, people, cuts, name):
    samples = np.pad(people[name], (9000, 0))
    assert outcome(office, np.split(samples, sorted(cuts))) == outcome(office, [samples])


def test_integers_and_a_reused_buffer_are_the_same_audio(office, people):
    integers, buffer = (people["ann"] * 2**15).astype(np.int16), np.empty((160, 1), np.int16)

    def sound_card():
        for buffer[:, 0] in integers.reshape(-1, 160):
            yield buffer

    assert outcome(office, sound_card()) == outcome(office, [integers / 2**15])


def test_waiting_costs_no_memory_and_does_not_spoil_the_score(office, people):
    listener, second = sk.Listener(office, "ann", 8000), np.zeros(8000)
    listener.feed(people["ann"][:6000])
    tracemalloc.start()
    waited = [listener.feed(second) for _ in range(40)]
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 10 * 4 * 8000
    assert set(waited) == {None}
    assert listener.feed(people["ann"][6000:]) is True


@pytest.mark.parametrize("rate", [0.2, 0.05, 0.015])
def test_the_looks_share_the_false_accept_rate(office, rate):
    model = copy(office).set_params(false_accept_rate=rate)
    listener = sk.Listener(model, "ann", 8000)
    assert listener._threshold == model.threshold_for(rate / len(listener._looks))


def test_mistakes_are_explained(office):
    with pytest.raises(ValueError, match="not enrolled"):
        sk.Listener(office, ["ann"], 8000)
    with pytest.raises(ValueError, match="sample rate"):
        sk.Listener(office, "ann", 16)
    for samples, cause in ((np.zeros((100, 2)), "mono"), (b"\0\0", "frombuffer"), ([0, np.nan], "NaN")):
        with pytest.raises(ValueError, match=cause):
            sk.Listener(office, "ann", 8000).feed(samples)
