import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import speaker_vectors
from sklearn.base import clone
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    RandomizedSearchCV,
    cross_validate,
    validation_curve,
)
from sklearn.pipeline import make_pipeline

from skspeaker import (
    CosineScorer,
    FramePooler,
    Frames,
    Recording,
    SpeakerKFold,
    eer_scorer,
    enroll,
    load,
    make_msheq_system,
    make_verification_scorer,
    min_dcf_scorer,
    save,
)
from skspeaker.verifier._sessions import session_numbers


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 2))), st.booleans())
def test_no_speaker_or_session_crosses_a_split(rows, shuffle):
    rows = [(0, 0), (1, 0), (2, 0), *rows]
    X = [Recording(f"{speaker}/{session}/{i}.wav") for i, (speaker, session) in enumerate(rows)]
    y, tested = np.array([speaker for speaker, _ in rows]), []
    for train, test in SpeakerKFold(3, shuffle=shuffle, random_state=0).split(X, y):
        assert not set(y[train]) & set(y[test])
        assert sorted([*train, *test]) == list(range(len(y)))
        tested += test.tolist()
    assert sorted(tested) == list(range(len(y)))


def test_a_session_is_meta_else_the_folder_else_the_recording():
    X = [Recording(path, meta={"session": "x"}) for path in ("a/1/p", "a/2/q")]
    X += ["b/1/p", "b/2/q", "b/1/r", "c/p", "c/q"]
    assert session_numbers(X, np.array(list("aabbbcc"))).tolist() == [0, 0, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    "form", [np.array, lambda X: list(np.array(X)), np.vstack, pd.Series, lambda X: pd.DataFrame({"n": 0, " Path": X})]
)
def test_folders_are_sessions_however_the_paths_are_held(form):
    assert session_numbers(form(["b/1/p", "b/2/q", "b/1/r"]), np.array(list("bbb"))).tolist() == [0, 1, 0]


def test_a_scorer_never_tests_within_the_enrolment_session(rng):
    # Sessions are all that these recordings have in common, so honest trials are at chance.
    arrays = [vector + 0.01 * rng.normal(size=(2, 30)) for vector in np.repeat(rng.normal(size=(120, 30)), 2, axis=0)]
    frames, y = Frames(arrays, meta=[{"session": i // 2 % 2} for i in range(240)]), np.arange(240) // 4
    model = make_pipeline(FramePooler(["mean"]), CosineScorer()).fit(frames[:2], [-1, -2])
    assert eer_scorer(model, frames, y) == pytest.approx(-0.5, abs=0.1)


def test_a_speaker_with_one_session_is_an_impostor_only():
    model, (X, y) = CosineScorer().fit(*speaker_vectors(2, 1, prefix="old")), speaker_vectors(3, 2)
    counts = make_verification_scorer(lambda t, s: 10 * t.sum() + (~t).sum(), greater_is_better=True)
    assert counts(model, X[:5], y[:5]) == 10 * 2 + 4
    with pytest.raises(ValueError, match="no target trial"):
        eer_scorer(model, X[::2], y[::2])


def test_training_on_the_scored_speakers_warns():
    with pytest.warns(UserWarning, match="SpeakerKFold"):
        cross_validate(
            CosineScorer(),
            *speaker_vectors(4, 9),
            cv=KFold(2, shuffle=True, random_state=0),
            scoring=eer_scorer,
        )


def test_a_search_on_features_equals_one_on_audio(voices, staff, tmp_path):
    system = make_msheq_system(random_state=0)
    grid, options = (
        {"heq__segment_seconds": [0.1, 10], "ubm__n_components": [8]},
        {"cv": SpeakerKFold(3), "scoring": eer_scorer},
    )
    on_audio = GridSearchCV(system, grid, **options).fit(voices.data, voices.target)
    on_frames = RandomizedSearchCV(system[2:], grid, n_iter=2, **options).fit(
        system[:2].fit_transform(voices.data), voices.target
    )
    np.testing.assert_array_equal(on_audio.cv_results_["mean_test_score"], on_frames.cv_results_["mean_test_score"])
    save(on_audio, tmp_path / "model")
    best = clone(system).set_params(**on_audio.best_params_).fit(voices.data, voices.target)
    expected = enroll(best, staff.data[::3], staff.target[::3]).transform(staff.data)
    for model in (on_audio, load(tmp_path / "model")):
        np.testing.assert_array_equal(enroll(model, staff.data[::3], staff.target[::3]).transform(staff.data), expected)


def test_scorers_work_in_the_other_tools(frames, voices):
    tail, y = make_msheq_system(random_state=0)[3:].set_params(ubm__n_components=8), voices.target
    scoring = {"eer": eer_scorer, "dcf": min_dcf_scorer}
    results = cross_validate(tail, frames, y, groups=y, cv=GroupKFold(3), scoring=scoring, n_jobs=2)
    assert -0.35 < results["test_eer"].mean() <= 0
    assert (results["test_dcf"] >= -1).all()
    with pytest.warns(UserWarning, match="trained on"):  # it scores the training folds too
        _, curve = validation_curve(
            tail,
            frames,
            y,
            param_name="ubm__relevance",
            param_range=[16],
            groups=y,
            cv=GroupKFold(3),
            scoring=eer_scorer,
        )
    np.testing.assert_allclose(curve[0], results["test_eer"])


def test_segments_and_sides_of_one_file_are_one_session(speech):
    X = [Recording(f"calls/{call}.wav", start=start, end=start + 5) for call in "ab" for start in (0, 5)]
    X += [Recording(speech, end=1), Recording(speech, start=1), speech, speech]
    assert session_numbers(X, np.array(list("aaaabbcc"))).tolist() == [0, 0, 1, 1, 0, 0, 0, 1]
    frames = make_msheq_system()[0].fit_transform(X[4:])
    assert session_numbers(frames, np.array(list("bbcc"))).tolist() == [0, 0, 0, 1]


@pytest.mark.filterwarnings("ignore")  # as a user's program would not raise on warnings
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_search_without_a_scorer_stops_and_names_one(frames, voices, n_jobs):
    search = GridSearchCV(make_msheq_system()[3:], {"ubm__n_components": [2, 4]}, cv=SpeakerKFold(2), n_jobs=n_jobs)
    with pytest.raises(UserWarning, match="pass scoring=eer_scorer"):
        search.fit(frames, voices.target)
    assert not hasattr(search, "best_params_")
