"""The MSHEQ paper's system as one would write it with librosa and scikit-learn."""

import librosa
import numpy as np
import soundfile
from scipy import special, stats
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture


def features(recording):
    samples, rate = soundfile.read(recording.path, dtype="float32")  # librosa.load cannot read GSM
    emphasised = np.pad(librosa.effects.preemphasis(samples, coef=0.97), 28)
    sizes = {"n_fft": 256, "win_length": 200, "hop_length": 100, "center": False, "window": "hamming"}
    mel = librosa.feature.melspectrogram(y=emphasised, sr=rate, n_mels=26, fmin=240, fmax=3480, htk=True, **sizes)
    cepstra = librosa.feature.mfcc(S=np.log(mel + 1e-16), n_mfcc=19)[1:]
    frames = librosa.util.frame(samples, frame_length=200, hop_length=100)
    correlation = librosa.autocorrelate(frames, max_size=129, axis=0)
    macv = [part.max(axis=0) / (correlation[0] + 1e-16) for part in np.array_split(correlation[16:], 5)]
    kept = np.vstack([cepstra, macv]).T[correlation[0] >= np.percentile(correlation[0], 30)]
    segments = np.split(kept, range(800, len(kept) - 400, 800))
    return np.vstack([special.ndtri((stats.rankdata(s, axis=0) - 0.5) / len(s)) for s in segments]).astype(np.float32)


def mixture(weights, means, variances):
    model = GaussianMixture(len(weights), covariance_type="diag", reg_covar=0)
    model.weights_, model.means_, model.covariances_ = (np.float32(a) for a in (weights, means, variances))
    model.precisions_cholesky_ = model.covariances_**-0.5
    return model


def adapted(ubm, recordings, speakers):
    models = {}
    for name in np.unique(speakers):
        frames = np.vstack([recordings[i] for i in np.flatnonzero(speakers == name)])
        posteriors = ubm.predict_proba(frames)
        means = (posteriors.T @ frames + 16 * ubm.means_) / (posteriors.sum(axis=0)[:, None] + 16)
        models[name] = mixture(ubm.weights_, means, ubm.covariances_)
    return models


def scores(corpus):
    background = list(map(features, corpus.background.data))
    frames = np.vstack(background)
    labels = KMeans(128, max_iter=20, random_state=0).fit(frames[::40]).predict(frames)  # a sample, as we use
    clusters = [frames[labels == k] for k in range(128)]
    ubm = mixture(np.bincount(labels) / len(labels), [c.mean(0) for c in clusters], [c.var(0) for c in clusters])
    cohort = adapted(ubm, background, corpus.background.target)
    models = adapted(ubm, list(map(features, corpus.enroll.data)), corpus.enroll.target)
    result = np.empty(len(corpus.trials))
    for recording in corpus.test.data:
        test, rows = features(recording), np.flatnonzero(corpus.trials.test == recording.id)
        impostors = [model.score(test) for model in cohort.values()]
        claimed = np.array([models[name].score(test) for name in corpus.trials.enroll[rows]])
        result[rows] = (claimed - np.mean(impostors)) / np.std(impostors)
    return result
