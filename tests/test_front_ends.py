import librosa
import numpy as np
import pytest
from scipy import fft
from sklearn.pipeline import FeatureUnion, make_pipeline

from skspeaker import (
    DeltaTransformer,
    FrontEndUnion,
    MACVTransformer,
    MFCCTransformer,
    RASTATransformer,
    VADTransformer,
)
from skspeaker.features import _front_end


def framed(samples, length=200, hop=100):
    return np.array([samples[start : start + length] for start in range(0, len(samples) - length + 1, hop)], float)


@pytest.mark.parametrize(("rate", "n_fft", "band"), [(8000, 256, (240, 3480)), (44100, 2048, (40, 20947.5))])
def test_mfcc_agrees_with_librosa(rng, rate, n_fft, band):
    samples, length = rng.normal(size=rate), round(0.025 * rate)
    emphasised = librosa.effects.preemphasis(samples, coef=0.97, zi=0)
    # librosa centres a short window in the FFT frame.
    padded = np.pad(emphasised, ((n_fft - length) // 2, (n_fft - length + 1) // 2))
    mel = librosa.feature.melspectrogram(
        y=padded, sr=rate, n_fft=n_fft, win_length=length, hop_length=round(0.0125 * rate), window=np.hamming,
        center=False, n_mels=26, fmin=band[0], fmax=band[1], htk=True, norm=None,
    )  # fmt: skip
    expected = librosa.feature.mfcc(S=np.log(mel), n_mfcc=19)[1:].T
    np.testing.assert_allclose(MFCCTransformer(sample_rate=rate).fit_transform([samples])[0], expected, atol=1e-3)


def test_the_log_can_come_before_the_filters(speech):
    spectra = np.log(np.abs(np.fft.rfft(framed(speech[0]) * np.hamming(200), 256)))
    filters = librosa.filters.mel(sr=8000, n_fft=256, n_mels=26, fmin=240, fmax=3480, htk=True, norm=1)
    expected = fft.dct(spectra @ filters.T, norm="ortho")[:, 1:19]
    ours = MFCCTransformer(log_before_filters=True, preemphasis=0).fit_transform([speech])[0]
    np.testing.assert_allclose(ours, expected, atol=5e-3)


def test_macv_equals_the_definition(speech):
    expected = []
    for frame in framed(speech[0]):
        correlation = np.correlate(frame, frame, "full")[199:]
        ratios = correlation / correlation[0]
        expected.append([ratios[a:b].max() for a, b in [(16, 38), (38, 61), (61, 83), (83, 106), (106, 129)]])
    np.testing.assert_allclose(MACVTransformer().fit_transform([speech])[0], expected, atol=1e-5)


@pytest.mark.parametrize("front_end", [MFCCTransformer, MACVTransformer])
def test_frames_are_not_padded(front_end, rng):
    assert len(front_end(hop_seconds=0.01).fit_transform([(rng.normal(size=10160), 16000)])[0]) == 62


def test_relative_c0_ignores_the_gain(speech):
    loud, quiet = MFCCTransformer(include_c0="relative").fit_transform([speech, (speech[0] / 100, 8000)])
    np.testing.assert_allclose(loud, quiet, atol=2e-3)


@pytest.mark.parametrize("weights", [None, {"macv": 3}])
def test_our_union_equals_the_stock_one(voices, weights):
    branches = [("mfcc", MFCCTransformer()), ("none", "drop"), ("macv", MACVTransformer())]
    ours, stock = (union(branches, transformer_weights=weights) for union in (FrontEndUnion, FeatureUnion))
    for a, b in zip(ours.fit_transform(voices.data[:3]), stock.fit_transform(voices.data[:3]), strict=True):
        np.testing.assert_array_equal(a, b)
    assert ours.get_feature_names_out().tolist() == stock.get_feature_names_out().tolist()


def test_our_union_decodes_once(voices, monkeypatch):
    calls, stream = [], _front_end.stream_audio
    monkeypatch.setattr(_front_end, "stream_audio", lambda *a, **k: calls.append(a) or stream(*a, **k))
    FrontEndUnion([("mfcc", MFCCTransformer()), ("macv", MACVTransformer())]).fit_transform(voices.data[:3])
    assert len(calls) == 3


def test_deltas_agree_with_librosa(rng):
    features = rng.normal(size=(50, 3))
    first = librosa.feature.delta(features, width=7, axis=0, mode="nearest")
    second = librosa.feature.delta(first, width=7, axis=0, mode="nearest")
    ours = DeltaTransformer(2, width=3).fit_transform([features])[0]
    np.testing.assert_allclose(ours, np.c_[features, first, second], atol=1e-5)


def test_rasta_equals_its_difference_equation(rng):
    features = rng.normal(size=(40, 2))
    x, y, expected = np.pad(features, ((2, 2), (0, 0)), mode="edge"), 0, []
    for t in range(40):
        y = 0.98 * y + 0.1 * (2 * x[t + 4] + x[t + 3] - x[t + 1] - 2 * x[t])
        expected.append(y)
    np.testing.assert_allclose(RASTATransformer().fit_transform([features + 9])[0], expected, atol=1e-4)


def kept(samples):
    return make_pipeline(MFCCTransformer(), VADTransformer(method="energy")).fit_transform([(samples, 8000)])[0]


def test_vad_keeps_the_loudest_frames(speech):
    energy = framed(speech[0]).var(axis=1)
    everything = MFCCTransformer().fit_transform([speech])[0]
    np.testing.assert_array_equal(kept(speech[0]), everything[energy >= np.sort(energy)[int(0.3 * len(energy))]])


def test_vad_is_not_misled_by_a_click_or_by_digital_silence(speech):
    count = len(kept(speech[0]))
    assert abs(len(kept(np.append(speech[0] / 1000, np.tile([1, -1], 160)))) - count) < 5
    padded = kept(np.insert(speech[0], 8000, np.zeros(200_000)))
    assert abs(len(padded) - count) < 5
    assert np.isfinite(padded).all()


def test_time_filters_refuse_the_gaps_that_vad_leaves(speech):
    with pytest.raises(ValueError, match="before VADTransformer"):
        make_pipeline(MFCCTransformer(), VADTransformer(), DeltaTransformer()).fit_transform([speech])


@pytest.mark.parametrize(
    "options",
    [
        {"n_mfcc": 0},
        {"n_mfcc": 40},
        {"n_filters": 300},
        {"fmax": 5000},
        {"hop_seconds": 10},
        {"sample_rate": 8},
    ],
)
def test_bad_parameters_are_named(speech, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        MFCCTransformer(**options).fit([speech])
