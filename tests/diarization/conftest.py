import numpy as np
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skspeaker as sk
from skspeaker.datasets import make_voices


@pytest.fixture(scope="session")
def background():
    return make_voices(30, seconds=3, random_state=0)


@pytest.fixture(scope="session")
def model(background):
    """Small and quick, and good enough for made voices."""
    steps = sk.MFCCTransformer(24), sk.FramePooler(), StandardScaler(), sk.WCCN(), sk.CosineScorer()
    verifier = sk.CalibratedVerifier(make_pipeline(*steps), false_accept_rate=0.05, random_state=0)
    return verifier.fit(background.data, background.target)


@pytest.fixture(scope="session")
def people():
    """Sixteen seconds of each of three voices, at 8 kHz."""
    made = make_voices(3, seconds=16, random_state=1)
    return dict(zip(["ann", "bob", "cy"], (sk.load_audio(each)[0] for each in made.data[::3]), strict=True))


@pytest.fixture(scope="session")
def office(model, background, people):
    """Ann and Bob, from speech that `talk` never reaches. `fit` enrols them, so no margin for a new place applies."""
    X = [*background.data, *((people[name][-32_000:], 8000) for name in ("ann", "bob"))]
    return sk.unenroll(clone(model).fit(X, [*background.target, "ann", "bob"]), np.unique(background.target))


@pytest.fixture(scope="session")
def talk(people):
    def talk(*names, gap=0):
        """Four seconds from each in turn, and the true turns."""
        parts = [people[name][32_000 * names[:i].count(name) :][:32_000] for i, name in enumerate(names)]
        starts = np.arange(len(names)) * (4 + gap)
        samples = np.concatenate([np.pad(part, (0, int(8000 * gap))) for part in parts])
        return (samples, 8000), sk.Turns(starts, starts + 4, names)

    return talk
