"""Every way to hold recordings and names gives what a list gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.pipeline import make_pipeline

import skspeaker as sk
from skspeaker.datasets import Trials, make_voices


def backwards(values):
    return range(len(values))[::-1]


HOLDERS = {
    "tuple": tuple,
    "strings": np.array,
    "objects": lambda values: np.array(values, dtype=object),
    "series": lambda values: pd.Series(values, index=backwards(values)),
    "string series": lambda values: pd.Series(values, dtype="string"),
    "category": lambda values: pd.Series(values, dtype="category"),
    "index": pd.Index,
    "extension array": lambda values: pd.array(values, dtype="string"),
    "dict values": lambda values: dict(enumerate(values)).values(),
    "iterator": iter,
}
RECORDINGS_ONLY = {
    "paths": lambda files: list(map(Path, files)),
    "column": np.vstack,
    "one column": lambda files: pd.DataFrame({"audio": files}, index=backwards(files)),
    "table": lambda files: pd.DataFrame({"age": 40, "Path": files}, index=backwards(files)),
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    voices, folder = (
        make_voices(8, n_sessions=2, n_recordings=2, seconds=1.2, random_state=0),
        tmp_path_factory.mktemp("x"),
    )
    files = [
        folder / name / r.meta["session"] / f"{r.id}.wav" for r, name in zip(voices.data, voices.target, strict=True)
    ]
    for file, recording in zip(files, voices.data, strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, *sk.load_audio(recording))
    return list(map(str, files)), voices.target.tolist()


def results(files, names, hold_files, hold_names):
    def some(rows):
        return hold_files(files[rows]), hold_names(names[rows])

    system = make_pipeline(sk.MFCCTransformer(), sk.FramePooler(), sk.CosineScorer())
    model = sk.CalibratedVerifier(sk.FusedVerifier([system]), random_state=0).fit(*some(slice(24)))
    office = sk.enroll(model, *some(slice(24, None, 2)))
    trials = Trials([names[24], Path(files[0]).stem], [Path(file).name for file in files[-2:]])
    return [
        office.transform(hold_files(files[:3])),
        sk.verify(office, *some(slice(25, None, 2)), threshold=0, return_scores=True)[1],
        sk.compare(model, hold_files(files[:3]), hold_files(files[-3:])),
        sk.score_trials(office, hold_files(files), trials),
        sk.make_verification_scorer(lambda labels, scores: scores[labels].sum())(model, *some(slice(24, None))),
        sk.FusedVerifier([system]).fit(*some(slice(24))).weights_,
        next(sk.SpeakerKFold(2).split(*some(slice(2, None))))[1],
        [problem.index for problem in sk.check_recordings(hold_files([files[0], "gone.wav"]))],
    ]


@pytest.fixture(scope="module")
def from_lists(corpus):
    return results(*corpus, list, list)


@pytest.mark.parametrize("name", HOLDERS | RECORDINGS_ONLY)
def test_the_container_does_not_matter(name, corpus, from_lists):
    held = results(*corpus, (HOLDERS | RECORDINGS_ONLY)[name], HOLDERS.get(name, list))
    for actual, expected in zip(held, from_lists, strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_the_buffer_of_an_upload_is_a_file_and_not_samples(corpus):
    file = corpus[0][0]
    upload, expected = sk.MFCCTransformer(sample_rate=8000).fit_transform([memoryview(Path(file).read_bytes()), file])
    np.testing.assert_array_equal(upload, expected)
