import librosa
import numpy as np
import pytest

from skspeaker import EmbeddingTransformer, RecordingError, load, load_audio, save
from skspeaker.vectors._onnx import filter_banks


def test_filter_banks_follow_kaldis_recipe(rng):
    samples = 0.1 * rng.normal(size=8000)
    frames = librosa.util.frame(samples * 2**15, frame_length=400, hop_length=160, axis=0)
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = (frames - 0.97 * np.c_[frames[:, 0], frames[:, :-1]]) * np.hamming(400)
    mels, edges = (
        np.log1p(np.arange(257) * 31.25 / 700),
        np.linspace(np.log1p(20 / 700), np.log1p(8000 / 700), 82),
    )
    filters = np.array([np.interp(mels, edges[i : i + 3], [0, 1, 0]) for i in range(80)])
    expected = np.log(np.abs(np.fft.rfft(frames, 512)) ** 2 @ filters.T)
    np.testing.assert_allclose(filter_banks(samples, 16000, 80), expected - expected.mean(axis=0), atol=5e-3)


def test_an_onnx_file_is_run_and_saved_with_the_step(encoder, speech, tmp_path):
    step = EmbeddingTransformer(encoder).fit([speech])
    expected = filter_banks(*load_audio(speech, sample_rate=16000), 80).max(axis=0)
    save(step, tmp_path / "model")
    encoder.unlink()
    np.testing.assert_array_equal(load(tmp_path / "model").transform([speech]), [expected])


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
    with pytest.raises(RecordingError, match=r"recording 1.*no speech"):
        EmbeddingTransformer(encoder).fit_transform([speech, (np.zeros(900), 8000)])
    encoder.write_text("not a model")
    with pytest.raises(ValueError, match="not a usable ONNX"):
        EmbeddingTransformer(encoder).fit([speech])
