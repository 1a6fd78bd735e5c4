"""Whoever is gone from a model is gone from its file."""

import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import speaker_vectors
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import skspeaker as sk

NAMES = ["ann-x", "bob-x", "cyd-x", "dee-x"]
VOICES = dict(zip(NAMES, speaker_vectors(4, 1, seed=5)[0], strict=True))
LOCAL = speaker_vectors(8, 2, seed=6, prefix="local")


@pytest.fixture(scope="module")
def background():
    system = sk.CalibratedVerifier(sk.ScoreNormalizer(sk.CosineScorer()), random_state=0)
    return system.fit(*speaker_vectors(9, 2))


def traces(name):
    """The name, and a stretch of the unit vector that stands for the voice."""
    direction = VOICES[name] / np.sqrt(np.vecdot(VOICES[name], VOICES[name]))
    return [name.encode("utf-32-le"), name.encode(), *(value.tobytes()[3:] for value in direction[:2])]


WRAPPERS = {
    "recalibrate": lambda model: sk.CalibratedVerifier(FrozenEstimator(model), random_state=0),
    "normalize": lambda model: sk.ScoreNormalizer(FrozenEstimator(model)),
    "fuse": lambda model: sk.FusedVerifier([("old", make_pipeline(FrozenEstimator(model)))], weights=[1]),
    "refit": lambda model: sk.TNormScorer(model),
}
STEPS = st.tuples(
    st.sampled_from(["enroll", "append", "unenroll", "reload", "adapt", *WRAPPERS]), st.sampled_from(NAMES)
)


@given(st.lists(STEPS, min_size=2, max_size=6))
def test_no_trace_of_anyone_who_is_gone(background, tmp_path_factory, steps):
    model, path = background, tmp_path_factory.getbasetemp() / "private"
    for action, name in steps:
        if action in ("enroll", "append"):
            model = sk.enroll(model, [VOICES[name]], [name], append=action == "append")
        elif action == "unenroll" and name in model.classes_:
            model = sk.unenroll(model, [name])
        elif action == "adapt":
            model = sk.adapt(model, *speaker_vectors(8, 2, seed=7, prefix="pile"))
        elif action in WRAPPERS:
            model = WRAPPERS[action](model).fit(*LOCAL)
        sk.save(model, path)
        with zipfile.ZipFile(path) as archive:
            contents = [b"".join(map(archive.read, archive.namelist()))]
        contents += [pickle.dumps(model)] if action in ("enroll", "append") else []
        for content in contents:
            for person in NAMES:
                found = [trace in content for trace in traces(person)]
                assert all(found[1:]) if person in model.classes_ else not any(found)
        model = sk.load(path) if action == "reload" else model
