import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

import skspeaker as sk
from skspeaker.diarization import _grouping
from skspeaker.diarization._vectors import _folded


def folder(sizes, seed=0):
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    y = rng.permutation(y)
    return rng.normal(size=(len(sizes), 128))[y] + 0.6 * rng.normal(size=(len(y), 128)), y


@pytest.fixture(scope="module")
def cosine():
    return sk.CalibratedVerifier(sk.CosineScorer(), random_state=0).fit(*folder([4] * 100, seed=1))


@pytest.mark.parametrize("sizes", [[1], [2], [1, 1], [2, 1], [30], [1] * 30, [5] * 20, [100, 1, 2, 3, 1, 20]], ids=str)
def test_the_number_of_speakers_is_found(cosine, sizes):
    X, y = folder(sizes)
    found = sk.SpeakerClustering(cosine).fit(X)
    assert adjusted_rand_score(y, found.labels_) == 1
    assert list(dict.fromkeys(found.labels_)) == list(range(found.n_speakers_))


def test_many_rows_are_grouped_in_parts_and_without_a_threshold(monkeypatch):
    monkeypatch.setattr(_grouping, "_AT_ONCE", 50)
    X, y = folder([80] + [4] * 40)
    assert adjusted_rand_score(y, sk.SpeakerClustering(sk.CosineScorer().fit(X, y)).fit_predict(X)) == 1


def test_a_line_that_everyone_shares_joins_nobody():
    X, y = folder([5] * 20)
    X += 2 * np.random.default_rng(2).normal(size=128)
    assert adjusted_rand_score(y, sk.SpeakerClustering(sk.CosineScorer().fit(X, y)).fit_predict(X)) == 1


def test_copies_of_one_recording_are_one_speaker(cosine):
    assert sk.SpeakerClustering(cosine).fit(np.ones((9, 128))).n_speakers_ == 1


@pytest.mark.parametrize("count", [1, 3, 4, 6, 20])
def test_a_known_number_is_kept(cosine, count):
    X, y = folder([5] * 4)
    labels = sk.SpeakerClustering(cosine, count).fit_predict(X)
    assert len(set(labels)) == count
    assert len(set(zip(y, labels, strict=True))) == max(count, 4)  # people are only joined, or only split


def test_folding_a_supervector_keeps_its_cosines(rng):
    vectors = normalize(rng.normal(size=(20, 13_000)) + np.linspace(0, 2, 20)[:, None]).astype(np.float32)
    folded = _folded(vectors)
    assert folded.shape == (20, 2048)
    np.testing.assert_allclose(folded @ folded.T, vectors @ vectors.T, atol=0.08)


def test_recordings_through_clone_pickle_and_a_file(model, background, people, tmp_path):
    model = clone(model.estimator).fit(background.data, background.target)
    X = [(part, 8000) for samples in people.values() for part in np.split(samples, 4)]
    fitted = clone(sk.SpeakerClustering(model)).fit(X)
    assert fitted.labels_.tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert not hasattr(clone(fitted), "labels_")
    sk.save(fitted, tmp_path / "groups")
    for twin in (pickle.loads(pickle.dumps(fitted)), sk.load(tmp_path / "groups")):
        assert twin.labels_.tolist() == twin.fit_predict(X).tolist() == fitted.labels_.tolist()


def test_mistakes_are_explained(model, people, monkeypatch):
    monkeypatch.setattr("skspeaker.diarization._clustering.BATCH", 2)
    X = [(people["ann"][:16_000], 8000)] * 3
    with pytest.raises(sk.RecordingError, match=r"gone\.wav \(recording 3\)"):
        sk.SpeakerClustering(model).fit([*X, "gone.wav"])
    with pytest.raises(ValueError, match="n_speakers"):
        sk.SpeakerClustering(model, 4).fit(X)
    with pytest.raises(ValueError, match="no recordings"):
        sk.SpeakerClustering(model).fit([])
