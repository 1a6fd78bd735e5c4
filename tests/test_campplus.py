"""The 8-bit copy of CAM++, against the network as it was exported."""

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from skspeaker import EmbeddingTransformer, RecordingError, load, load_audio, save
from skspeaker.vectors import _campplus_head
from skspeaker.vectors._filter_banks import FAMILIES, filter_banks
from skspeaker.vectors._graph import round_weights
from skspeaker.vectors._preparation import prepare


@pytest.fixture(scope="module")
def file(shared):
    return shared / "models" / "campplus.onnx"


@pytest.fixture(scope="module")
def clips(shared):
    """Microphone and telephone speech, and loud speech that a noise gate has cut to digital silence."""
    files = [min((shared / "corpus" / name / "test").rglob("*.[ow]*")) for name in ("office", "wideband", "telephone")]
    short, wide, call = (load_audio(file, sample_rate=16000)[0][:180_000] for file in files)
    return [(samples, 16000) for samples in (short, wide, call, 8 * wide * (np.arange(len(wide)) // 5000 % 3 > 0))]


@pytest.fixture(scope="module")
def step(file, clips):
    return EmbeddingTransformer(file).fit(clips)


@given(arrays(np.float32, (6, 3), elements=st.floats(-8, 8, width=32)))
def test_no_pair_of_products_overflows_16_bits(weights):
    integers, steps = round_weights(weights)
    pairs = integers.astype(int).reshape(3, 2, 3)
    assert 255 * max(pairs.clip(0).sum(axis=1).max(), -pairs.clip(None, 0).sum(axis=1).min()) < 2**15
    assert (np.abs(integers * steps - weights) <= 0.501 * steps).all()


def test_float32_is_the_export_and_8_bits_are_close(file, step, clips):
    session = onnxruntime.InferenceSession(file)
    banks = [filter_banks(*clip, 80, FAMILIES["3d-speaker"]) for clip in clips]
    expected = np.concatenate([session.run(None, {"x": rows[None]})[0] for rows in banks])
    exact = EmbeddingTransformer(file, precision="float32").fit_transform(clips)
    np.testing.assert_allclose(exact, expected, atol=1e-4)
    assert (step.precision_, step.family_, step.dimension_) == ("int8", "3d-speaker", 192)
    assert (np.linalg.norm(step.transform(clips) - expected, axis=1) < 0.1 * np.linalg.norm(expected, axis=1)).all()


def test_a_vector_depends_on_neither_its_batch_nor_threads_nor_saving(step, clips, tmp_path):
    alone = np.concatenate([step.transform([clip]) for clip in clips])
    save(step, tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").set_params(n_jobs=2).transform(clips[::-1]), alone[::-1])
    np.testing.assert_array_equal(step._fitted_encoder().encode([samples for samples, _ in clips]), alone)


def test_a_second_fit_shares_the_first_ones_work(file, clips):
    first, second = (EmbeddingTransformer(file).fit(clips) for _ in range(2))
    assert first.network_ is second.network_


def test_the_least_length_is_exact(step, rng):
    # The deviation over time takes two of the network's frames, which are three of the filter banks'.
    assert step.min_seconds_ == 0.045
    assert np.isfinite(step.transform([(rng.normal(size=720), 16000)])).all()
    with pytest.raises(RecordingError, match="at least 45 ms"):
        step.transform([(rng.normal(size=719), 16000)])


def test_stretches_leave_no_seam(file, step, clips, monkeypatch):
    monkeypatch.setattr(_campplus_head, "_STRETCH", 10**6)
    one_pass = EmbeddingTransformer(file).fit(clips)
    one_pass.network_ = prepare.__wrapped__(file.read_bytes(), exact=False).model
    assert one_pass.network_ != step.network_
    np.testing.assert_array_equal(one_pass.transform(clips[2:3]), step.transform(clips[2:3]))


def test_a_network_that_only_resembles_campplus_is_run_as_it_is(file):
    model = onnx.load(file)
    for node in model.graph.node:
        node.op_type = node.op_type.replace("Sigmoid", "Tanh")
    content = model.SerializeToString()
    assert prepare.__wrapped__(content, exact=False)[:2] == (content, "float32")
