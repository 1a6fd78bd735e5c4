import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import speaker_vectors
from scipy import stats
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import skspeaker as sk
from skspeaker import load, save
from skspeaker.persistence import _archive

SAVED = Path(__file__).with_name("saved")


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in content.items():
            archive.writestr(name, data)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "sound"
    save(make_pipeline(sk.NAP(1), sk.TNormScorer(sk.CosineScorer())).fit(*speaker_vectors(3, 2, size=3)), path)
    return path


def assert_gives_its_scores(path):
    expected, model = json.loads(path.with_suffix(".json").read_text()), load(path.with_suffix(".skspeaker"))
    X = [sk.Recording(SAVED / name, meta={"sex": "f"}) for name in expected["tests"]]
    np.testing.assert_allclose(model.transform(X), expected["scores"], atol=2e-3)
    np.testing.assert_allclose(sk.enroll(model, X[:1], ["new"]).transform(X), expected["enrolled"], atol=2e-3)
    if expected["threshold"] is not None:
        assert model.threshold_for(0.2) == model.threshold_ == pytest.approx(expected["threshold"])


@pytest.mark.parametrize("kind", ["", "-recalibrated"])
@pytest.mark.parametrize("version", range(1, _archive.FORMAT_VERSION + 1))
def test_a_model_of_every_format_version_gives_its_scores(version, kind):
    assert_gives_its_scores(SAVED / f"v{version}{kind}")


@pytest.mark.parametrize("version", [3, 4])
def test_old_evidence_of_a_place_joins_new_evidence(version):
    old, X = load(SAVED / f"v{version}.skspeaker"), [sk.Recording(SAVED / "a.flac", meta={"sex": "f"})]
    joined = sk.enroll(old, X, ["new"], append=True)
    before, after = (model.speakers_["ann"].evidence for model in (old, joined))
    assert after.peers.tolist() == ["bob", "new"]
    np.testing.assert_array_equal(after.rows[0], before.rows[0])


@pytest.mark.parametrize("commit", ["eacbe21", "a067043", "11a6f3c", "73de322"])
def test_models_that_old_releases_fit_on_real_speech_give_their_scores(commit, shared, tmp_path):
    release = subprocess.run(["git", "archive", commit, "skspeaker"], cwd=SAVED.parents[1], capture_output=True)
    if release.returncode:
        pytest.skip("needs the git history")
    with tarfile.open(fileobj=io.BytesIO(release.stdout)) as archive:
        archive.extractall(tmp_path)
    command = [sys.executable, SAVED / "make.py", tmp_path / "model", shared / "corpus/wideband/test"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True)
    for name in ("model-best", "model-paper"):
        assert (
            json.loads(entries(tmp_path / f"{name}.skspeaker")["model.json"])["format_version"]
            < _archive.FORMAT_VERSION
        )
        assert_gives_its_scores(tmp_path / name)


def test_a_model_of_version_1_has_every_parameter_and_can_be_saved_again(tmp_path):
    old, X = load(SAVED / "v1.skspeaker"), [SAVED / "a.flac"]
    assert {value for key, value in clone(old).get_params().items() if key.endswith("exclude_nearest")} == {False}
    save(old, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").transform(X), old.transform(X))


def test_other_estimators_and_parameters_survive(frames, voices, tmp_path):
    heq = sk.HEQTransformer(reference=stats.laplace(scale=2))
    model = make_pipeline(heq, sk.SupervectorTransformer(2, random_state=np.random.RandomState(0)), SVC())
    save(model, tmp_path / "unfitted")
    save(model.fit(frames, voices.target), tmp_path / "fitted")
    for twin in (load(tmp_path / "fitted"), load(tmp_path / "unfitted").fit(frames, voices.target)):
        np.testing.assert_array_equal(twin.decision_function(frames), model.decision_function(frames))


@pytest.mark.parametrize("recalibrate", [False, True])
@pytest.mark.parametrize("make", [sk.make_msheq_system, sk.make_verifier])
def test_nothing_of_an_unenrolled_speaker_is_saved(make, recalibrate, voices, staff, tmp_path):
    model, name = make(random_state=0).fit(voices.data[:15], voices.target[:15]), voices.target[0]
    if recalibrate:
        model = sk.CalibratedVerifier(FrozenEstimator(model)).fit(staff.data, staff.target)
    speaker = sk.verifier.Chain(model).verifier.speakers_[name]
    while isinstance(speaker, tuple):
        speaker = getattr(speaker, "model", speaker[0])
    traces = [name.encode(), (speaker.sums if make is sk.make_msheq_system else speaker.astype(np.float16)).tobytes()]
    if make is sk.make_verifier:  # one of their recordings, in the cohort
        traces.append(
            model.estimator_.estimator_["fusion"]
            .estimators_[0]["score"]
            .cohort_.z_items[0]
            .astype(np.float16)
            .tobytes()
        )
    for saved, present in ((model, True), (sk.unenroll(model, [name]), False)):
        save(saved, tmp_path / "model")
        content = b"".join(entries(tmp_path / "model").values())
        assert [trace in content for trace in traces] == [present] * len(traces)
        assert present or name.encode("utf-32-le") not in content
        assert sk.load_audio(voices.data[0])[0][500:520].tobytes() not in content
    assert load(tmp_path / "model").transform(staff.data).shape == (12, 4)


def test_a_step_that_cannot_be_saved_is_named(tmp_path):
    class Mine(sk.NAP):
        pass

    for step, message in (
        (Mine(), "step 'mine'.*Mine"),
        (FunctionTransformer(np.log), "FunctionTransformer.func"),
    ):
        with pytest.raises(TypeError, match=message):
            save(Pipeline([("mine", step), ("score", sk.CosineScorer())]), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file(sound, tmp_path, monkeypatch):
    def disk_full(*args):
        raise OSError("No space left on device")

    model = load(sound)
    (tmp_path / "model").write_bytes(b"old")
    monkeypatch.setattr(_archive.npy, "write_array_header_1_0", disk_full)
    with pytest.raises(OSError, match="No space"):
        save(model, tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (
            "model.json",
            lambda data: data.replace(b'"format_version":', b'"format_version":9'),
            "newer.*Upgrade",
        ),
        ("model.json", lambda data: data.replace(b'"NAP"', b'"os.system"'), "not on the list"),
        ("model.json", lambda data: data.replace(b'"n_components"', b'"transform"'), "unknown key 'transform'"),
        ("model.json", lambda data: data.replace(b'"verbose"', b'"score"'), "replaces a method"),
        ("0.npy", lambda data: npy(np.array([{}])), "not a plain array"),
        ("0.npy", lambda data: data.replace(b"'shape': (1,", b"'shape': (9,"), "size that it claims"),
        ("0.npy", lambda data: bytes(2**26), "past the limit"),
    ],
)
def test_a_changed_file_is_refused(sound, tmp_path, name, change, message):
    content = entries(sound)
    rewrite(tmp_path / "model", content | {name: change(content[name])})
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "model")


def objects(value):
    """The state of each of our objects in a manifest."""
    match value:
        case {"object": [name, dict(state)]} if name != "Pipeline":
            yield state
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(part)


def test_every_key_is_public_and_none_may_be_missing(sound, tmp_path):
    content = entries(sound)
    manifest = json.loads(content["model.json"])
    assert manifest["versions"]["numpy"] == np.__version__
    keys = [(state, key) for state in objects(manifest) for key in state if key != "speakers_"]
    assert len(keys) > 20
    for state, key in keys:
        assert not key.startswith("_")
        value = state.pop(key)
        rewrite(tmp_path / "model", content | {"model.json": json.dumps(manifest)})
        with pytest.raises(ValueError, match=f"lacks the key '{key}'"):
            load(tmp_path / "model")
        state[key] = value


@given(st.data())
def test_damage_gives_our_error_or_the_same_model(sound, data):
    content, path = bytearray(sound.read_bytes()), sound.with_name("damaged")
    position = data.draw(st.integers(0, len(content) - 1))
    content[position : data.draw(st.sampled_from([position + 1, None]))] = data.draw(st.binary(max_size=2))
    path.write_bytes(content)
    try:
        model = load(path)
    except ValueError as error:
        assert str(error).startswith("Cannot load")
    else:
        np.testing.assert_array_equal(model.transform(np.eye(3)), load(sound).transform(np.eye(3)))


@given(st.data())
def test_any_json_gives_our_error_or_an_estimator(sound, data):
    kinds = st.sampled_from(["object", "array", "dict", "list", "function", "range", "distribution", "random"])
    leaves = st.integers() | st.none() | st.sampled_from(["NAP", "Views", "norm", "eval", "NormalizedSpeaker"])
    values = st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(kinds, inner, max_size=1))
    content, path = entries(sound), sound.with_name("forged")
    model = {"object": ["NAP", {"n_components": data.draw(values)}]}
    rewrite(path, content | {"model.json": json.dumps(json.loads(content["model.json"]) | {"model": model})})
    try:
        assert isinstance(load(path), sk.NAP)
    except ValueError as error:
        assert str(error).startswith("Cannot load")
