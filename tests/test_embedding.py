import pickle
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import kaldi_native_fbank as knf
import numpy as np
import onnx
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from skspeaker import EmbeddingTransformer, RecordingError, load, load_audio, save
from skspeaker.vectors._filter_banks import FAMILIES, filter_banks
from skspeaker.vectors._onnx import _Budget


def kaldi_banks(samples, rate, family, n_bands=80):
    window, scale = {"wespeaker": ("hamming", 2**15), "3d-speaker": ("povey", 1)}[family]
    options = knf.FbankOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither = rate, 0
    options.frame_opts.window_type, options.mel_opts.num_bins = window, n_bands
    banks = knf.OnlineFbank(options)
    banks.accept_waveform(rate, (samples * scale).tolist())
    banks.input_finished()
    frames = np.array([banks.get_frame(i) for i in range(banks.num_frames_ready)])
    return frames - frames.mean(axis=0)


def relabel(file, input_name, **metadata):
    model = onnx.load(file)
    model.graph.input[0].name = model.graph.node[0].input[0] = input_name
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, file)


@given(
    family=st.sampled_from(list(FAMILIES)),
    rate=st.sampled_from([8000, 16000, 22050, 44100]),
    n_bands=st.sampled_from([24, 80]),
    seconds=st.floats(0.026, 2),
    level=st.sampled_from([1e-4, 0.1]),
    offset=st.sampled_from([0, 2]),
)
def test_filter_banks_are_kaldis(family, rate, n_bands, seconds, level, offset):
    samples = np.float32(level * np.random.default_rng(0).normal(offset, size=int(seconds * rate)))
    samples[rate // 4 : rate // 2] = 0  # where the floor matters
    ours = filter_banks(samples, rate, n_bands, FAMILIES[family])
    np.testing.assert_allclose(ours, kaldi_banks(samples, rate, family, n_bands), atol=5e-3)


@pytest.mark.parametrize(
    ("input_name", "metadata", "stated", "family"),
    [
        ("feats", {}, None, "wespeaker"),
        ("x", {}, None, "3d-speaker"),
        ("feats", {"framework": "3d-speaker"}, None, "3d-speaker"),
        ("feats", {}, "3d-speaker", "3d-speaker"),
        ("other", {}, "wespeaker", "wespeaker"),
    ],
)
def test_each_family_gets_its_own_front_end(encoder, speech, input_name, metadata, stated, family):
    relabel(encoder, input_name, **metadata)
    expected = kaldi_banks(*load_audio(speech, sample_rate=16000), family).max(axis=0)
    vectors = EmbeddingTransformer(encoder, family=stated).fit_transform([speech])
    np.testing.assert_allclose(vectors, [expected], atol=0.02)


@pytest.mark.parametrize(("input_name", "metadata"), [("other", {}), ("x", {"framework": "nemo"})])
def test_an_unknown_family_is_asked_for(encoder, speech, input_name, metadata):
    relabel(encoder, input_name, **metadata)
    with pytest.raises(ValueError, match=r"EmbeddingTransformer\(family=\.\.\.\)"):
        EmbeddingTransformer(encoder).fit([speech])


def test_the_rate_that_a_file_states_is_kept(encoder, speech):
    relabel(encoder, "feats", sample_rate="22050")
    assert EmbeddingTransformer(encoder, sample_rate=None).fit([speech]).sample_rate_ == 22050
    with pytest.raises(ValueError, match="Pass sample_rate=22050"):
        EmbeddingTransformer(encoder).fit([speech])


@given(n_samples=st.integers(400, 200_000), max_seconds=st.floats(1, 4))
def test_a_long_recording_is_the_mean_of_its_equal_parts(n_samples, max_seconds):
    samples = np.random.default_rng(0).normal(size=n_samples).astype(np.float32)
    samples[20_000:100_000] = 0
    parts = np.array_split(samples, -(-n_samples // int(max_seconds * 16000)))
    step = EmbeddingTransformer(lambda x: [len(x), x[0], x[-1]], max_seconds=max_seconds)
    expected = np.mean([step.encoder(part) for part in parts if part.any()], axis=0)
    np.testing.assert_allclose(step.fit_transform([(samples, 16000)]), [expected], rtol=1e-6, atol=1e-6)


def test_a_long_recording_is_never_whole_in_memory(encoder, rng, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.tile(rng.integers(-999, 999, 16000, np.int16), 1200), 16000)
    step = EmbeddingTransformer(encoder, max_seconds=10).fit([tmp_path / "long.wav"])
    tracemalloc.start()
    step.transform([tmp_path / "long.wav"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1200 * 16000 * 4 / 2


def test_threads_keep_within_the_budget():
    budget, pairs, running, totals = _Budget(10), threading.Barrier(2, timeout=30), [], []

    def work(amount):
        with budget.spending(amount):
            running.append(amount)
            pairs.wait()  # two fit at once
            totals.append(sum(running))
            running.pop()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, [4] * 12))
    assert max(totals) == 8
    with budget.spending(99):  # more than there is runs alone
        pass


def test_an_onnx_file_is_run_and_saved_with_the_step(encoder, speech, tmp_path):
    step = EmbeddingTransformer(encoder).fit([speech])
    expected = filter_banks(*load_audio(speech, sample_rate=16000), 80, FAMILIES["wespeaker"]).max(axis=0)
    save(step, tmp_path / "model")
    encoder.unlink()
    np.testing.assert_allclose(load(tmp_path / "model").transform([speech]), [expected], atol=1e-5)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(step)).transform([speech]), step.transform([speech]))


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x, rate: [len(x), rate], [32000, 16000]),
        (lambda x, rate=1.5: [len(x), rate], [32000, 1.5]),
        (len, [32000]),
    ],
)
def test_a_callable_gets_the_rate_if_it_needs_one(speech, function, expected):
    assert EmbeddingTransformer(function).fit_transform([speech]).tolist() == [expected]


def test_bad_encoders_and_audio_are_explained(speech, encoder):
    with pytest.raises(FileNotFoundError, match="neither a file"):
        EmbeddingTransformer("models/gone.onnx").fit([speech])
    with pytest.raises(RecordingError, match="NaN"):
        EmbeddingTransformer(lambda x: [np.nan]).fit([speech])
    with pytest.raises(ValueError, match="fixed size"):
        EmbeddingTransformer(lambda x: x).fit_transform([speech, (speech[0][:4000], speech[1])])
    with pytest.raises(RecordingError, match=r"recording 1.*no speech"):
        EmbeddingTransformer(encoder).fit_transform([speech, (np.zeros(900), 8000)])
    encoder.write_text("not a model")
    with pytest.raises(ValueError, match="not a usable ONNX"):
        EmbeddingTransformer(encoder).fit([speech])
