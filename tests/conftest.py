import os
import tempfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import settings
from onnx import TensorProto, helper

from skspeaker import load_audio, make_msheq_system
from skspeaker.datasets import make_voices

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """Pretrained models are built afresh for each run, unless a data home is given. Its workers share them."""
    if not hasattr(config, "workerinput"):
        home = tempfile.TemporaryDirectory()
        config.add_cleanup(home.cleanup)
        os.environ.setdefault("SCIKIT_LEARN_DATA", home.name)


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and users' files beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def voices():
    """Speakers to train on."""
    return make_voices(12, seconds=2, random_state=0)


@pytest.fixture(scope="session")
def staff():
    """Other speakers, to enrol and test."""
    return make_voices(4, seconds=2, random_state=1)


@pytest.fixture(scope="session")
def frames(voices):
    return make_msheq_system()[:3].fit_transform(voices.data)


@pytest.fixture
def speech(voices):
    """Two seconds of one voice, as (samples, rate)."""
    return load_audio(voices.data[0])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def encoder(tmp_path):
    """An ONNX model with WeSpeaker's interface: each band's maximum."""
    graph = helper.make_graph(
        [helper.make_node("ReduceMax", ["feats"], ["embs"], axes=[1], keepdims=0)],
        "encoder",
        [helper.make_tensor_value_info("feats", TensorProto.FLOAT, ["B", "T", 80])],
        [helper.make_tensor_value_info("embs", TensorProto.FLOAT, ["B", 80])],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8),
        tmp_path / "e.onnx",
    )
    return tmp_path / "e.onnx"
