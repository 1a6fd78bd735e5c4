import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import speaker_vectors
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize

from skspeaker import CosineScorer, ScoreNormalizer, TNormScorer, UBMAdapter, compare, enroll, unenroll
from skspeaker.scoring import _normalization
from skspeaker.scoring._cohort import cohort_moments


@given(
    st.lists(st.integers(0, 4), max_size=25),
    st.lists(st.integers(0, 6), max_size=8),
    st.none() | st.integers(2, 30),
    st.booleans(),
    st.integers(0, 9),
)
def test_cohort_moments_leave_each_owner_out(owners, left_out, top, or_nearest, seed):
    owners = np.array([0, 1, 2, *owners])
    scores = np.random.default_rng(seed).normal(size=(3, len(owners))).round(1)
    means, deviations = cohort_moments(scores, owners, top, slice(None), np.array(left_out, dtype=int), or_nearest)
    for row, column in np.ndindex(3, len(left_out)):
        owner = owners[scores[row].argmax()] if or_nearest and left_out[column] not in owners else left_out[column]
        closest = np.sort(scores[row, owners != owner])[::-1][:top]
        assert means[row, column] == pytest.approx(closest.mean(), abs=1e-9)
        assert deviations[row, column] == pytest.approx(closest.std(), abs=2e-6)


def textbook(method, model, test, cohort, speakers):
    def standard(score, others, top=None):
        others = np.sort(others)[::-1][:top]
        return (score - others.mean()) / others.std()

    raw = model @ test
    pooled = normalize([cohort[speakers == name].sum(axis=0) for name in np.unique(speakers)])
    if method in ("s", "as"):
        top = 7 if method == "as" else None
        return (standard(raw, cohort @ model, top) + standard(raw, cohort @ test, top)) / 2
    return {
        "z": standard(raw, cohort @ model),
        "t": standard(raw, pooled @ test),
    }[method]


@pytest.mark.parametrize("method", ["z", "t", "s", "as"])
def test_each_method_equals_its_definition_without_the_claimed_speaker(method, monkeypatch):
    monkeypatch.setattr(_normalization, "_SCORES_AT_ONCE", 40)
    X, y = speaker_vectors(6, 3)
    tests, unit = normalize(speaker_vectors(5, 1, seed=1)[0]), normalize(X)
    scores = ScoreNormalizer(CosineScorer(), method, n_top=7).fit(X, y).transform(tests)
    for column, name in enumerate(np.unique(y)):
        model = normalize([unit[y == name].sum(axis=0)])[0]
        expected = [textbook(method, model, test, unit[y != name], y[y != name]) for test in tests]
        np.testing.assert_allclose(scores[:, column], expected)


def test_zt_is_t_norm_of_z_norm():
    X, y = speaker_vectors(6, 3)
    both = TNormScorer(ScoreNormalizer(CosineScorer(), "z")).fit(X, y)
    np.testing.assert_allclose(ScoreNormalizer(CosineScorer(), "zt").fit(X, y).transform(X + 1), both.transform(X + 1))


def test_excluding_the_nearest_makes_the_name_of_a_cohort_speaker_irrelevant():
    X, y = speaker_vectors(6, 3)
    model = ScoreNormalizer(CosineScorer(), n_top=7, exclude_nearest=True).fit(X, y)
    named = enroll(model, X[:1], y[:1]).transform(X[1:2])[0]
    np.testing.assert_allclose(enroll(model, X[:1], ["alias"]).transform(X[1:2])[0], named)
    np.testing.assert_allclose(compare(model, X[:1], X[1:2]), named)


@pytest.mark.parametrize("exclude_nearest", [False, True])
def test_s_norm_is_symmetric(exclude_nearest):
    model = ScoreNormalizer(CosineScorer(), exclude_nearest=exclude_nearest).fit(*speaker_vectors(6, 3))
    X = speaker_vectors(8, 1, seed=1)[0]
    np.testing.assert_allclose(compare(model, X[:4], X[4:]), compare(model, X[4:], X[:4]))


def test_both_spellings_of_t_norm_agree(frames, voices):
    adapter, y = UBMAdapter(8, random_state=0), voices.target
    wrapped = TNormScorer(adapter).fit(frames[:24], y[:24])
    steps = Pipeline([("ubm", adapter), ("tnorm", TNormScorer())]).fit(frames[:24], y[:24])
    raw = steps[0].transform(frames)
    np.testing.assert_allclose(steps.transform(frames)[:, 0], (raw[:, 0] - raw[:, 1:].mean(1)) / raw[:, 1:].std(1))
    np.testing.assert_allclose(steps.transform(frames), wrapped.transform(frames))
    folded, other = (enroll(model, frames[21:], y[21:]) for model in (steps, wrapped))
    assert list(folded.named_steps) == ["tnorm"]
    np.testing.assert_allclose(folded.transform(frames), other.transform(frames))
    with pytest.raises(ValueError, match="whole Pipeline"):
        enroll(steps[-1], raw, y)


def test_unenroll_equals_a_cohort_that_never_had_them():
    X, y = speaker_vectors(6, 3)
    never = TNormScorer(CosineScorer()).fit(X[3:], y[3:])
    np.testing.assert_allclose(unenroll(TNormScorer(CosineScorer()).fit(X, y), y[:1]).transform(X), never.transform(X))


def test_a_cohort_takes_three_speakers():
    X, y = speaker_vectors(3, 2)
    with pytest.raises(ValueError, match="three speakers"):
        TNormScorer(CosineScorer()).fit(X[:4], y[:4])
    with pytest.raises(ValueError, match="three speakers"):
        unenroll(TNormScorer(CosineScorer()).fit(X, y), y[:1])
    with pytest.raises(ValueError, match="straight after"):
        TNormScorer().fit(X, y)
