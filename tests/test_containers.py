"""Every way to hold recordings and names gives what a list gives."""

import io
import pickle
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import soundfile
from sklearn.pipeline import make_pipeline

import skspeaker as sk
from skspeaker.datasets import Trials, make_voices


def backwards(values):
    return range(len(values))[::-1]


def streamed(files):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w:gz") as tar:
        for file in files:
            tar.add(file)
    with tarfile.open(fileobj=io.BytesIO(archive.getvalue()), mode="r|gz") as tar:
        yield from map(tar.extractfile, tar)


class Decoder:
    """What is used of the audio decoders of `datasets`."""

    def __init__(self, file):
        self.metadata = SimpleNamespace(path=file)

    def get_all_samples(self):
        samples, rate = soundfile.read(self.metadata.path, dtype="float32", always_2d=True)
        return SimpleNamespace(data=samples.T, sample_rate=rate)


def cut(file, start=0, duration=None, channel=0, channels=(0,), transforms=None, load_audio=None):
    """What is used of a Lhotse cut."""
    source = SimpleNamespace(type="file", source=file, channels=list(channels))
    recording = SimpleNamespace(id="call", sources=[source], transforms=transforms)
    span = {"start": start, "duration": duration or soundfile.info(file).duration}
    return SimpleNamespace(
        id="cut", channel=channel, recording=recording, load_audio=load_audio, sampling_rate=8000, **span
    )


HOLDERS = {
    "arrow": pa.array,
    "chunked arrow": lambda values: pa.chunked_array([values[:1], values[1:]], pa.string()),
    "polars": pl.Series,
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
    "arrow strings": lambda files: list(pa.array(files)),
    "arrow table": lambda files: pa.table({"audio": files}),
    "polars column": lambda files: pl.DataFrame({"audio": files}),
    "polars table": lambda files: pl.DataFrame({"age": 40, "path": files}),
    "undecoded": lambda files: [{"bytes": None, "path": file} for file in files],
    "arrow structs": lambda files: pa.array([{"bytes": None, "path": file} for file in files]),
    "cuts": lambda files: [cut(file) if file != "gone.wav" else file for file in files],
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


IN_MEMORY = {
    "gradio": lambda files: [soundfile.read(file, dtype="int16")[::-1] for file in files],
    "datasets": lambda files: [{"bytes": Path(file).read_bytes(), "path": Path(file).name} for file in files],
    "decoders": lambda files: list(map(Decoder, files)),
    "arrow bytes": lambda files: pa.array([Path(file).read_bytes() for file in files]),
    "tar": streamed,
}


@pytest.mark.parametrize("name", IN_MEMORY)
def test_audio_in_memory_gives_what_its_bytes_give(name, corpus):
    def run(hold, files, names):
        system = make_pipeline(sk.MFCCTransformer(), sk.FramePooler(), sk.CosineScorer())
        office = sk.enroll(system.fit(hold(files[:24]), names[:24]), hold(files[24::2]), names[24::2])
        return [
            [sk.load_audio(row)[0] for row in hold(files[:1])],
            sk.verify(office, hold(files[25::2]), names[25::2], threshold=0, return_scores=True)[1],
            sk.FusedVerifier([system]).fit(hold(files[:24]), names[:24]).weights_,
            next(sk.SpeakerKFold(2).split(hold(files), names))[1],
            len(sk.check_recordings(hold(files[:3]))),
        ]

    expected = run(lambda files: [Path(file).read_bytes() for file in files], *corpus)
    for actual, wanted in zip(run(IN_MEMORY[name], *corpus), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-5)


def test_a_streamed_member_can_be_used_twice_but_not_late(corpus):
    members = streamed(corpus[0][:3])
    first = next(members)
    np.testing.assert_array_equal(sk.load_audio(first)[0], sk.load_audio(first)[0])
    skipped = next(members)
    sk.load_audio(next(members))
    with pytest.raises(sk.RecordingError, match="as it comes"):
        sk.load_audio(skipped)


def test_a_cut_keeps_its_id_offset_and_channel(tmp_path, rng):
    samples, file = rng.normal(0, 0.1, (24000, 2)).astype(np.float32), str(tmp_path / "call.wav")
    soundfile.write(file, samples, 8000, "FLOAT")
    side = cut(file, 1, 1.5, channel=3, channels=(2, 3))
    assert sk.Recording(side) == sk.Recording(file, channel=1, start=1, end=2.5, id="cut")
    np.testing.assert_array_equal(sk.load_audio(sk.Recording(side, start=0.5))[0], samples[12000:20000, 1])
    with pytest.raises(ValueError, match="past the end of the cut"):
        sk.Recording(side, start=2)
    altered = cut(file, transforms=["volume"], load_audio=lambda: 2 * samples.T[:1])
    np.testing.assert_array_equal(sk.load_audio(altered)[0], 2 * samples[:, 0])


def test_printed_problems_show_their_files():
    problems = pickle.loads(pickle.dumps(sk.check_recordings(["gone.wav"])))
    assert str(problems) == "[RecordingError('no such file. Check the path.', index=0, name='gone.wav')]"
