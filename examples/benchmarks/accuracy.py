"""The accuracy figures: python examples/benchmarks/accuracy.py {verifier,neural,parts,small} CORPUS [SEED ...]"""

import resource
import sys
import time
from dataclasses import replace

import channels
import numpy as np
from corpus import Corpus
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import skspeaker as sk
from skspeaker.metrics import cllr, min_cllr


def rates(corpus, scores, threshold, rows=slice(None)):
    accepted, target = scores[rows] >= threshold, corpus.trials.target[rows]
    return f"false accepts {accepted[~target].mean():.2%}, misses {1 - accepted[target].mean():.1%}"


def eers(corpus, scores):
    halves = ", ".join(f"{name} half {corpus.eer(scores, rows):.2f}" for name, rows in corpus.halves.items())
    return f"EER {corpus.eer(scores):.2f}% ({halves})"


def degraded(audio, channel):
    rng = np.random.default_rng(0)
    return np.array([replace(r, path=(channel(*r.path, rng), r.path[1])) for r in audio], dtype=object)


def conditions(corpus, model, clean_scores):
    """Short tests, shared backgrounds and unseen channels."""
    audio = [[replace(r, path=sk.load_audio(r)) for r in part.data] for part in (corpus.enroll, corpus.test)]
    at_one_percent = np.quantile(clean_scores[~corpus.trials.target], 0.99)
    scores = corpus.scores(model, audio[0], degraded(audio[1], lambda samples, rate, rng: samples[: 3 * rate]))
    print(f"3 s tests: EER {corpus.eer(scores):.2f}%, {rates(corpus, scores, model.threshold_)}")
    shared = (channels.in_white_noise, channels.in_pink_noise, channels.in_hum, channels.in_buzz)
    for channel in (*shared, channels.through_new_channel):
        enrolments, tests = (degraded(part, channel) for part in audio)
        scores = corpus.scores(model, enrolments, tests)
        print(f"{channel.__name__}: EER {corpus.eer(scores):.2f}%, {rates(corpus, scores, model.threshold_)};", end=" ")
        print(f"at the threshold of 1% on clean trials, {rates(corpus, scores, at_one_percent)}")
    speakers = np.concatenate([corpus.enroll.target, corpus.test.target])
    local = np.isin(speakers, corpus.trials.enroll[corpus.halves["tuning"]])
    again = sk.CalibratedVerifier(FrozenEstimator(model), false_accept_rate=0.01, random_state=0, n_jobs=-1)
    again.fit(np.concatenate([enrolments, tests])[local], speakers[local])
    other = corpus.halves["other"]
    print(f"new channels, other half: {rates(corpus, scores, model.threshold_, other)}; recalibrated on the", end=" ")
    print(f"tuning half: {rates(corpus, corpus.scores(again, enrolments, tests), again.threshold_, other)}")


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
            conditions(corpus, model, scores)


def parts(corpus):
    """Build up to the whole, on features that are computed once."""
    system = sk.make_verifier(random_state=0).estimator.estimator
    front = corpus.fit(system[:2])
    for part in (corpus.background, corpus.enroll, corpus.test):
        part.data = front.transform(part.data)
    (_, equalized), (_, aligned) = system["fusion"].estimators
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
        "both views": system["fusion"],
    }.items():
        print(f"{name}: {eers(corpus, corpus.scores(corpus.fit(clone(variant))))}", flush=True)


def neural(corpus, seeds):
    from resemblyzer import VoiceEncoder, preprocess_wav

    encoder, known = VoiceEncoder("cpu", verbose=False), {}

    def embed(samples, rate):  # remembered, because every seed and fold asks again
        key = hash(samples.tobytes())
        if key not in known:
            known[key] = encoder.embed_utterance(preprocess_wav(samples, rate))
        return known[key]

    step = sk.EmbeddingTransformer(embed)
    print(f"Resemblyzer, cosine: {eers(corpus, corpus.scores(corpus.fit(make_pipeline(step, sk.CosineScorer()))))}")
    system = make_pipeline(step, StandardScaler(), sk.ScoreNormalizer(sk.CosineScorer()))
    print(f"Resemblyzer, centred, AS-norm: {eers(corpus, corpus.scores(corpus.fit(system)))}", flush=True)
    for seed in seeds:
        fused = sk.FusedVerifier([("ours", sk.make_verifier(random_state=seed).estimator), ("neural", system)])
        print(f"fused, seed {seed}: {eers(corpus, corpus.scores(corpus.fit(fused)))}", flush=True)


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
    results = []
    for train, _ in (draw(seed, 8) for seed in range(5)):
        bare = [recording.path for recording in X[train]]
        model, strangers = (sk.make_verifier(random_state=0).fit(bare, y[train]), X[~np.isin(y, y[train])][::10])
        try:
            accepted = f"{np.mean(model.transform(strangers) >= model.threshold_for(0.2)):.1%}"
        except ValueError:
            accepted = "no threshold"
        results.append(f"({model.threshold_}, {accepted})")
    print("eight speakers (threshold for 1%, strangers accepted at the threshold for 20%):", *results)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    job, corpus, seeds = sys.argv[1], Corpus(sys.argv[2]), list(map(int, sys.argv[3:])) or range(3)
    if job in ("verifier", "neural"):
        {"verifier": verifier, "neural": neural}[job](corpus, seeds)
    else:
        {"parts": parts, "small": small}[job](corpus)
