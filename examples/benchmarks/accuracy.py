"""The accuracy figures: python examples/benchmarks/accuracy.py {verifier,fusion,parts,small} CORPUS [SEEDS|ENCODER]"""

import resource
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpus import Corpus
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import skspeaker as sk
from skspeaker.metrics import cllr, min_cllr
from skspeaker.plot import DetCurveDisplay


def rates(corpus, scores, threshold, rows=slice(None)):
    accepted, target = scores[rows] >= threshold, corpus.trials.target[rows]
    return f"false accepts {accepted[~target].mean():.2%}, misses {1 - accepted[target].mean():.1%}"


def eers(corpus, scores):
    halves = ", ".join(f"{name} half {corpus.eer(scores, rows):.2f}" for name, rows in corpus.halves.items())
    return f"EER {corpus.eer(scores):.2f}% ({halves})"


def first_seconds(recording, seconds):
    """From where the speech begins."""
    samples, rate = sk.load_audio(recording)
    start = int(sk.detect_speech((samples, rate))[0, 0] * rate)
    return replace(recording, path=(samples[start : start + seconds * rate], rate))


def verifier(corpus, seeds):
    for seed in seeds:
        start = time.perf_counter()
        model = corpus.fit(sk.make_verifier(random_state=seed))
        print(f"seed {seed}: fit {time.perf_counter() - start:.0f} s, peak memory so far", end=" ")
        print(f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB")
        scores, target = corpus.scores(model), corpus.trials.target
        print(
            f"  {eers(corpus, scores)}, Cllr {cllr(target, scores):.3f}, minCllr {min_cllr(target, scores):.3f},",
            end=" ",
        )
        print(rates(corpus, scores, model.threshold_), flush=True)
        if seed == 0:
            sk.save(model, f"{corpus.name}.skspeaker")  # for places.py
            print(f"  {Path(f'{corpus.name}.skspeaker').stat().st_size / 1e6:.1f} MB;", end=" ")
            short = corpus.scores(model, tests=[first_seconds(recording, 3) for recording in corpus.test.data])
            print(f"3 s tests: EER {corpus.eer(short):.2f}%, {rates(corpus, short, model.threshold_)}", flush=True)
            ax = Figure((5, 5), layout="constrained").subplots()
            for name, each in (("whole tests", scores), ("first 3 s", short)):
                DetCurveDisplay.from_predictions(
                    target, each, name=name, threshold=model.threshold_, operating_point=None, ax=ax
                )
            ax.figure.savefig(f"det_{corpus.name}.png", dpi=100)


def parts(corpus):
    """Build up to the whole, on features that are computed once."""
    system = sk.make_verifier(random_state=0).estimator.estimator
    front = corpus.fit(system[:2])
    for part in (corpus.background, corpus.enroll, corpus.test):
        part.data = front.transform(part.data)
    (_, equalized), (_, aligned), (_, covariance) = system["fusion"].estimators
    ubm = corpus.fit(make_pipeline(clone(equalized[:2]), sk.UBM(max_iter=10, max_frames=300_000, random_state=0)))[-1]
    ivectors = FrozenEstimator(
        corpus.fit(make_pipeline(clone(equalized[:2]), sk.IVectorTransformer(ubm=ubm, random_state=0)))
    )
    plain = FrozenEstimator(corpus.fit(make_pipeline(clone(equalized[:2]), sk.SupervectorTransformer(ubm=ubm))))
    cosine = equalized["score"]
    for name, variant in {
        "GMM-UBM, T-norm": make_pipeline(equalized[:2], sk.TNormScorer(sk.UBMAdapter(ubm=ubm, n_jobs=-1))),
        "i-vector, WCCN, cosine, AS-norm": make_pipeline(ivectors, sk.WCCN(), cosine),
        "i-vector, PLDA, AS-norm": make_pipeline(ivectors, Normalizer(), sk.ScoreNormalizer(sk.PLDAScorer())),
        "supervector, cosine": make_pipeline(plain, sk.CosineScorer()),
        "+ NAP": make_pipeline(plain, sk.NAP(), sk.CosineScorer()),
        "+ AS-norm": make_pipeline(plain, sk.NAP(), cosine),
        "+ temperature and evening (the equalized view)": equalized,
        "the aligned view": aligned,
        "the covariance view": covariance,
        "all views": system["fusion"],
    }.items():
        print(f"{name}: {eers(corpus, corpus.scores(corpus.fit(clone(variant))))}", flush=True)


def fusion(corpus, encoder):
    """An encoder, and its average with the model that the job `verifier` saved, each in deviations of its impostors."""
    models = [sk.load_pretrained(encoder), sk.load(f"{corpus.name}.skspeaker")]
    neural, ours = (corpus.scores(model) / model.calibration_.home.spread for model in models)
    print(f"the encoder: {eers(corpus, neural)}; ours: {eers(corpus, ours)}; fused: {eers(corpus, neural + ours)}")


def small(corpus):
    """A few speakers and no background: fit on three recordings of each, and test on their other sessions."""
    X, y, sessions = corpus.test.data, corpus.test.target, corpus.test.meta["session"]
    usable = [name for name in np.unique(y) if len(set(sessions[y == name])) > 1]

    def draw(seed, n_speakers):
        rng, train, test = np.random.default_rng(seed), [], []
        for name in rng.choice(usable, n_speakers, replace=False):
            held = (y == name) & (sessions == rng.choice(np.unique(sessions[y == name])))
            train += rng.permutation(np.flatnonzero((y == name) & ~held))[:3].tolist()
            test += rng.permutation(np.flatnonzero(held))[:4].tolist()
        return train, test

    for make in (sk.make_msheq_system, sk.make_verifier):
        draws = (draw(seed, 5) for seed in range(20))
        accuracy = [make(random_state=0).fit(X[train], y[train]).score(X[test], y[test]) for train, test in draws]
        print(f"five speakers, {make.__name__}: accuracy {np.mean(accuracy):.1%}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    job, corpus = sys.argv[1], Corpus(sys.argv[2])
    if job == "verifier":
        verifier(corpus, list(map(int, sys.argv[3:])) or range(3))
    else:
        {"fusion": fusion, "parts": parts, "small": small}[job](corpus, *sys.argv[3:])
