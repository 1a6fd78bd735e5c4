"""Thresholds in a new place, on planted vectors: a place is an offset that all its people share."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import speaker_vectors
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import skspeaker as sk
from skspeaker.metrics import equal_error_rate
from skspeaker.scoring import _circles, _evidence, _peers, _place

SIZE = 100


@pytest.fixture(scope="module")
def model():
    system = sk.CalibratedVerifier(sk.CosineScorer(), false_accept_rate=0.01, random_state=0)
    return system.fit(*speaker_vectors(300, 4, SIZE, noise=1))


def people(count, place, seed, each=4):
    X, y = speaker_vectors(count, each, SIZE, noise=1, seed=100 + seed, prefix=f"{place}-{seed}-")
    return X + np.random.default_rng(place).normal(size=SIZE) * (place > 0), y


def rates(office, X, y, place):
    """False accepts of strangers from the place on those of `y`, and misses of their last recordings."""
    columns = np.searchsorted(office.classes_, y[3::4])
    accepted = office.transform(people(300, place, 99, each=1)[0])[:, columns] >= office.threshold_
    return accepted.mean(), 1 - sk.verify(office, X[3::4], y[3::4]).mean()


def enrolled(model, X, y, **options):
    first = np.arange(len(y)) % 4 < 3
    return sk.enroll(model, X[first], y[first], **options)


@pytest.mark.parametrize("count", [5, 10, 70])
def test_enrolling_learns_the_place(model, count):
    groups = [people(count, 1, seed) for seed in range(8)]
    false_accepts, misses = np.mean([rates(enrolled(model, X, y), X, y, 1) for X, y in groups], axis=0)
    assert false_accepts < 0.02
    assert misses < 0.15
    assert rates(enrolled(model, *people(1, 1, 0)), *people(1, 1, 0), 1)[0] > 0.5  # what there was to learn


def test_short_enrolments_are_no_excuse_for_long_impostors(model, monkeypatch):
    def heard(count, seed, seconds, each):
        X, y = speaker_vectors(count, each, SIZE, noise=np.sqrt(4 / seconds), seed=seed, prefix=f"{seed}-")
        items = model._represent(X + 2 * np.random.default_rng(1).normal(size=SIZE))
        return replace(items, speech=np.full(len(y), seconds)), y

    def false_accepts(seconds):
        speakers = list(model._joined({}, *heard(30, 2, 2.5, 3)).values())
        return np.mean(model._score(heard(300, 3, seconds, 1)[0], speakers) >= model.threshold_)

    assert false_accepts(2.5) < 0.02
    assert false_accepts(30) < 0.002
    monkeypatch.setattr(_place, "_HALF_CHANCE_SECONDS", 1e-6)
    assert false_accepts(30) > 0.01  # what there was to correct


@given(st.integers(0, 1000), st.integers(2, 30))
def test_a_circle_is_the_person_and_the_nearest_sixth(seed, count):
    scores = np.random.default_rng(seed).normal(size=(count, count, 3))
    scores, tried = np.concatenate([scores, scores.swapaxes(0, 1)], axis=2), 1 - np.eye(count)
    means, squares = scores.mean(axis=2) * tried, np.square(scores).mean(axis=2) * tried
    found = _evidence.PeerTrials(np.arange(count), tried, tried, means, squares, tried).circle_moments()
    nearest = sorted(range(1, count), key=lambda peer: -scores[0, peer].mean())[: max(1, round((count - 1) / 6))]
    within = [scores[a, b] for a, b in combinations([0, *nearest], 2)]
    np.testing.assert_allclose([found[0][0], found[1][0]], [np.mean(within), np.std(within)], atol=1e-9)


@given(st.integers(0, 1000), st.integers(2, 12))
def test_the_pooled_deviation_is_that_of_the_higher_half_of_the_pairs(seed, count):
    rng, names = np.random.default_rng(seed), list("abcdefghijkl"[:count])
    scores = {pair: rng.normal(size=6) for pair in combinations(names, 2)}

    def evidence(name):  # each remembers only those who come later
        theirs = {b: [1, s.mean(), np.mean(s**2), 1] for (a, b), s in scores.items() if a == name}
        return _evidence.Evidence(np.array(list(theirs), str), np.reshape(list(theirs.values()), (-1, 4)))

    trials = _evidence.PeerTrials.around({name: evidence(name) for name in names}, names)
    higher = sorted(scores.values(), key=np.mean)[len(scores) // 2 :]
    assert trials.upper_deviation() == pytest.approx(np.std(higher))


def test_a_person_whom_no_peer_comes_near_is_treated_as_alone(model):
    office = enrolled(model, *people(12, 0, 0))
    name, speakers = office.classes_[0], office.speakers_
    assert speakers[name].n_peers == 11
    drowned = speakers | {name: speakers[name]._replace(own_score=office._home.level + 14 * office._home.spread)}
    assert _peers._corrected(office._home, drowned, [name])[name].n_peers == 0


@pytest.mark.parametrize("count", [5, 20])
def test_people_from_other_places_are_no_evidence(model, count):
    groups = [people(count, place, place) for place in range(3)]
    office = enrolled(model, *map(np.concatenate, zip(*groups, strict=True)))
    results = np.array([rates(office, X, y, place) for place, (X, y) in enumerate(groups)])
    assert (results[:, 0] < 0.03).all()
    assert results[0, 1] <= 0.2


@settings(max_examples=15)
@given(st.permutations(range(6)), st.integers(1, 5))
def test_order_and_leavers_leave_no_mark(model, order, leaving):
    X, y = people(6, 1, 0)
    names, office = np.unique(y)[list(order)], sk.unenroll(model, model.classes_)
    for name in names:
        office = enrolled(office, X[y == name], y[y == name], append=True)
    np.testing.assert_allclose(office.transform(X), enrolled(model, X, y).transform(X), atol=1e-9)
    stay = np.isin(y, names[leaving:])
    never = enrolled(model, X[stay], y[stay])
    np.testing.assert_allclose(sk.unenroll(office, names[:leaving]).transform(X), never.transform(X), atol=1e-9)


def test_only_the_latest_people_keep_recordings_and_a_second_site_is_learned(model):
    X, y = people(12, 2, 1)
    office = enrolled(enrolled(model, *people(100, 0, 0)), X, y, append=True)
    assert sum(speaker.probes is not None for speaker in office.speakers_.values()) == _peers._WITNESSES
    assert rates(office, X, y, 2)[0] < 0.02


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("holds_the_enrolled", [False, True])
def test_adapting_sets_the_rate_for_one_person(model, labelled, holds_the_enrolled):
    pile, results = people(25, 1, 50), []
    for X, y in (people(1, 1, seed) for seed in range(12)):
        local, names = (np.concatenate([a, b[: 3 * holds_the_enrolled]]) for a, b in zip(pile, (X, y), strict=True))
        office = sk.adapt(enrolled(model, X, y), local, names if labelled else None)
        assert office.classes_.tolist() == [y[0]]
        results.append([*rates(office, X, y, 1), rates(office.set_params(false_accept_rate=0.1), X, y, 1)[0]])
    false_accepts, misses, lenient = np.mean(results, axis=0)
    assert false_accepts < 0.02
    assert 0.015 < lenient < 0.1  # a rate is for the same sex, and these have none
    assert misses < 0.1


def test_adapting_lowers_the_equal_error_rate_in_either_order_and_replaces_itself(model, tmp_path):
    X, y = people(30, 1, 0)
    pile = people(40, 1, 50)[0]
    before = enrolled(model, X, y)
    after = sk.adapt(sk.adapt(before, people(9, 2, 3)[0]), pile)
    sk.save(after, tmp_path / "model")
    for twin in (enrolled(sk.adapt(model, pile), X, y), sk.load(tmp_path / "model")):
        np.testing.assert_allclose(twin.transform(X), after.transform(X), atol=1e-6)
    tests = np.repeat(X[3::4], 50, axis=0) + np.random.default_rng(0).normal(size=(1500, SIZE)) * 1.5
    target = (np.repeat(y[3::4], 50)[:, None] == before.classes_).ravel()
    assert equal_error_rate(target, after.transform(tests).ravel()) < equal_error_rate(
        target, before.transform(tests).ravel()
    )
    assert np.mean(sk.identify(after, people(500, 1, 98, each=1)[0], unknown="") != "") < 0.05


def test_people_from_elsewhere_do_not_lower_the_bar_for_those_of_the_pile():
    local, n_peers = np.linspace(-1, -0.5, 10), np.full(30, 29)
    alone, mixed = (_circles._rise_beside_pile(np.r_[local, rest], n_peers) for rest in ([*local] * 2, [4] * 20))
    np.testing.assert_allclose(mixed[:10], alone[:10], atol=0.05)
    assert (np.diff(alone[:10]) > 0).all()
    assert (mixed[10:] > 3.5).all()


def test_a_pile_of_one_voice_or_from_elsewhere_lets_no_impostor_in(model):
    X, y = people(1, 1, 0)
    for pile in (people(1, 1, 7, each=30)[0], people(25, 2, 7)[0]):
        assert rates(sk.adapt(enrolled(model, X, y), pile), X, y, 1)[0] < 0.03
    with pytest.raises(ValueError, match="at least 10 recordings"):
        sk.adapt(model, X)
    with pytest.raises(ValueError, match="under 5 people"):
        sk.adapt(model, *people(4, 1, 0))


def test_unenroll_takes_a_person_out_of_an_unlabelled_pile(model):
    (X, y), pile = people(2, 1, 0), people(25, 1, 50)[0]
    office = sk.unenroll(sk.adapt(enrolled(model, X, y), np.vstack([X, pile])), y[:1])
    nearest = (Normalizer().transform(X) @ office.estimator_.cohort_.z_items[:, :-1].T).max(axis=1)
    assert (nearest > 0.999).tolist() == [False] * 4 + [True] * 4


def test_steps_in_front_stay_in_front(model):
    X, y = people(1, 1, 0)
    office = sk.adapt(enrolled(make_pipeline(Normalizer().fit(X), model), X, y), people(25, 1, 50)[0])
    false_accepts, misses = rates(office, X, y, 1)
    assert (false_accepts < 0.03, misses) == (True, 0)


def test_eight_people_recalibrate(model):
    X, y = people(1, 1, 0)
    again = sk.CalibratedVerifier(FrozenEstimator(enrolled(model, X, y)), false_accept_rate=0.01, random_state=0)
    false_accepts, misses = np.mean([rates(again.fit(*people(8, 1, seed)), X, y, 1) for seed in range(1, 9)], axis=0)
    assert false_accepts < 0.03
    assert misses < 0.2


def test_the_explanation_names_the_evidence_and_the_remedies(model):
    office = enrolled(model, *people(3, 1, 0))
    text = office.explain_threshold()
    (row,) = (line.split() for line in text.splitlines() if line.startswith(office.classes_[0]))
    assert float(row[1]) > 1
    assert row[2] == "2"
    assert "Enrol more people" in text
    assert "adapt." in text
    assert "adapt." not in sk.adapt(office, people(25, 1, 50)[0]).explain_threshold()


def test_similar_voices_at_home_are_not_taken_for_a_place():
    def voices(count, seed):
        X, y = speaker_vectors(count, 4, SIZE, noise=1.5, seed=seed, prefix=f"{seed}-")
        return X + np.outer(np.arange(len(y)) // 4 % 2 - 0.5, np.ones(SIZE)) * 1.2, y  # two sexes

    model = sk.CalibratedVerifier(sk.CosineScorer(), false_accept_rate=0.01, random_state=0).fit(*voices(300, 0))
    X, y = voices(60, 1)
    office, target = enrolled(model, X, y), np.eye(60, dtype=bool).ravel()
    plain = enrolled(sk.CosineScorer().fit(X, y), X, y).transform(X[3::4])
    assert equal_error_rate(target, office.transform(X[3::4]).ravel()) <= equal_error_rate(target, plain.ravel()) + 0.01
