"""Long recordings give the results of short ones, in bounded memory."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline, make_union

import skspeaker as sk
from skspeaker.datasets import make_voices
from skspeaker.features import _long

SMALL = {"n_components": 4, "random_state": 0}
SYSTEMS = {
    "best": sk.make_verifier(random_state=0),
    "paper": sk.make_msheq_system(random_state=0).set_params(ubm__n_components=4, heq__reference="learned"),
    "others": make_pipeline(
        make_union(sk.MFCCTransformer(4), sk.MACVTransformer()).set_params(transformer_weights={"mfcctransformer": 2}),
        sk.RASTATransformer(),
        sk.DeltaTransformer(2, columns=[3, 1]),
        ColumnTransformer([("some", sk.CMVNTransformer(False, 1), [2, 0])], remainder="passthrough"),
        make_union(sk.FramePooler(["std", "median"]), sk.IVectorTransformer(n_factors=3, **SMALL)),
    ),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_frames_on_disk_give_the_same_result(name, voices, monkeypatch):
    model = SYSTEMS[name].fit(voices.data[:12], voices.target[:12])
    X = make_voices(1, seconds=12, random_state=3).data[:2]
    expected = model.transform(X)
    monkeypatch.setattr(_long, "LONG_FRAMES", 100)
    assert isinstance(sk.MFCCTransformer().fit_transform(X)._tracks[0].features, _long.LongFeatures)
    np.testing.assert_allclose(model.transform(X), expected, rtol=2e-3, atol=2e-3)


def test_a_background_model_trains_alike_on_frames_on_disk(monkeypatch):
    X = make_voices(2, seconds=12, random_state=3).data
    system = make_pipeline(sk.MFCCTransformer(4), sk.UBM(**SMALL))
    means, scores = system.fit(X)[-1].means_, system.score_samples(X)
    monkeypatch.setattr(_long, "LONG_FRAMES", 100)
    np.testing.assert_allclose(system.fit(X)[-1].means_, means, atol=1e-3)
    np.testing.assert_allclose(system.score_samples(X), scores, atol=1e-3)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's measure of memory")
def test_verifying_an_hour_takes_little_memory(voices, speech, tmp_path):
    sk.save(sk.make_verifier(0.2, random_state=0).fit(voices.data, voices.target), tmp_path / "model")
    with soundfile.SoundFile(tmp_path / "long.wav", "w", speech[1], 1, "ULAW") as file:
        for _ in range(1800):
            file.write(speech[0])
    program = f"""
import skspeaker as sk
print(sk.verify(sk.load("model"), ["long.wav"], ["{voices.target[0]}"])[0])
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    accepted, kilobytes = done.stdout.split()
    assert accepted == "True"
    assert int(kilobytes) < 350_000
