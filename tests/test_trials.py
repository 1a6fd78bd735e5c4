import numpy as np
import pandas as pd
import pytest
import soundfile
from planted import speaker_vectors
from sklearn.pipeline import make_pipeline

from skspeaker import (
    CosineScorer,
    FramePooler,
    MFCCTransformer,
    Recording,
    RecordingError,
    compare,
    enroll,
    load_audio,
    make_msheq_system,
    score_trials,
)
from skspeaker.datasets import Trials, load_folder, read_trials


@pytest.fixture(scope="module")
def model(voices):
    return make_msheq_system(random_state=0).set_params(ubm__n_components=16).fit(voices.data, voices.target)


@pytest.fixture
def folder(tmp_path, staff):
    for number, recording in enumerate(staff.data[:6]):
        path = tmp_path / f"wav/id{number // 3}/video{number}/00001.wav"
        path.parent.mkdir(parents=True)
        soundfile.write(path, *load_audio(recording))
    return load_folder(tmp_path / "wav").data


def test_a_voxceleb_list_has_recordings_on_both_sides(model, folder, tmp_path):
    (tmp_path / "list").write_text("1 id0/video0/00001.wav id0/video1/00001.wav\n0 id0/video0/00001.wav video4/00001\n")
    scores = score_trials(model, folder, read_trials(tmp_path / "list"))
    np.testing.assert_allclose(scores, compare(model, folder[[0, 0]], folder[[1, 4]]), atol=1e-4)


def test_a_nist_list_picks_the_sides_of_a_call(model, staff, tmp_path):
    call = tmp_path / "call.sph"
    soundfile.write(call, np.c_[load_audio(staff.data[0])[0], load_audio(staff.data[3])[0]], 8000, format="NIST")
    (tmp_path / "list").write_text("".join(f"{name} f call.sph:{side}\n" for name in (7, 8) for side in "AB"))
    office, trials = enroll(model, staff.data[:6], [7, 7, 7, 8, 8, 8]), read_trials(tmp_path / "list")
    sides = [Recording(call, channel=side) for side in "BA"]
    for X in ([call], sides):
        scores = score_trials(office, X, trials)
        np.testing.assert_allclose(scores, office.transform(sides[::-1]).T.ravel(), atol=1e-4)
    assert min(scores[0], scores[3]) > max(scores[1], scores[2])
    with pytest.raises(ValueError, match="sides of calls"):
        score_trials(office[3:], office[:3].transform([call]), trials)


@pytest.mark.parametrize(("name", "message"), [("00001", "ambiguous"), ("eo1/00001.wav", "is not in X")])
def test_a_missing_or_ambiguous_name_is_an_error(model, folder, name, message):
    with pytest.raises(ValueError, match=message):
        score_trials(model, folder, Trials(model.classes_[:1], [name]))


def test_only_listed_recordings_are_read_and_errors_point_into_x(folder, voices):
    model = make_pipeline(MFCCTransformer(), FramePooler(), CosineScorer()).fit(voices.data, voices.target)
    X = [*folder, "gone.wav"]
    assert score_trials(model, X, Trials(["video1/00001"], ["video1/00001"])) == pytest.approx([1])
    with pytest.raises(RecordingError, match=r"gone\.wav \(recording 6\)"):
        score_trials(model, X, Trials(["video1/00001"], ["gone"]))


def test_vectors_are_named_by_a_dataframes_index():
    X, y = speaker_vectors(3, 1)
    table = pd.DataFrame(X, index=list("abc"))
    assert score_trials(CosineScorer().fit(table, y), table, Trials(["s0001", "c"], ["b", "c"])) == pytest.approx(
        [1, 1]
    )


def test_a_recording_named_like_a_background_speaker_is_not_taken_for_them():
    X, y = speaker_vectors(3, 1)
    model, table = CosineScorer().fit(X, y), pd.DataFrame(X, index=["s0002", "b", "c"])
    with pytest.raises(ValueError, match="'s0002' is ambiguous"):
        score_trials(model, table, Trials(["s0002"], ["b"]))
    office = enroll(model, X[:1], ["ann"])
    assert score_trials(office, table, Trials(["s0002"], ["b"])) == pytest.approx(compare(model, X[:1], X[1:2]))
