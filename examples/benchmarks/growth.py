"""Everything that has no peer, at a usual size and at ten times that: python examples/benchmarks/growth.py

A ratio far above 10 means that something grows faster than its job. Metrics and lists have their own scripts.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from sklearn.pipeline import make_pipeline
from timing import best_times, show

import skspeaker as sk
from skspeaker import datasets


def jobs(scale, folder):
    rng, voices = np.random.default_rng(0), datasets.make_voices(6 * scale, seconds=5, random_state=0)
    X, paths = voices.data, [folder / speaker / f"{i}.flac" for i, speaker in enumerate(voices.target)]
    for path, recording in zip(paths, X, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, *sk.load_audio(recording))
    rows = [(path.stem, path, path.parent.name) for path in paths]
    (folder / "list.csv").write_text("id,path,speaker\n" + "".join("{},{},{}\n".format(*row) for row in rows))
    (folder / "wav.scp").write_text("".join("{} {}\n".format(*row) for row in rows))
    (folder / "utt2spk").write_text("".join("{0} {2}\n".format(*row) for row in rows))
    frames, y = sk.MFCCTransformer().fit_transform(X), np.arange(2000 * scale) // 5
    vectors = rng.normal(size=(len(y), 200))[y] + rng.normal(size=(len(y), 200))
    model = sk.ScoreNormalizer(sk.CosineScorer(), max_cohort=1000).fit(vectors, y)
    ids = [f"clip{row}" for row in range(len(y))]
    named = sk.Frames(list(vectors[:, None]), ids=ids)
    pooled = make_pipeline(sk.FramePooler(["mean"]), sk.CosineScorer()).fit(named, y)
    trials = datasets.Trials(rng.choice(y, 10 * len(y)).astype(str), rng.choice(ids, 10 * len(y)))
    sk.save(model, folder / "model")
    steps = (sk.VADTransformer(method="energy"), sk.DeltaTransformer(), sk.RASTATransformer(), sk.FramePooler())
    steps += (sk.CMVNTransformer(), sk.CMVNTransformer(window_seconds=3), sk.SupervectorTransformer(8))
    plain = make_pipeline(sk.MFCCTransformer(), sk.FramePooler(), sk.CosineScorer())
    learners = (sk.NAP(), sk.WCCN(), sk.PLDAScorer(), sk.CalibratedVerifier(sk.CosineScorer()))
    return {
        "make_voices": lambda: datasets.make_voices(6 * scale),
        "load_folder": lambda: datasets.load_folder(folder),
        "load_manifest": lambda: datasets.load_manifest(folder / "list.csv"),
        "load_kaldi": lambda: datasets.load_kaldi(folder),
        "load_audio": lambda: [sk.load_audio(path) for path in paths],
        "check_recordings": lambda: sk.check_recordings(paths),
        "MACVTransformer": lambda: sk.MACVTransformer().fit_transform(X),
        "MFCC with hum removal": lambda: sk.MFCCTransformer(remove_hum=True).fit_transform(X),
        **{repr(step): lambda step=step: step.fit_transform(frames) for step in steps},
        "Augmenter": lambda: sk.Augmenter(plain).fit(X, voices.target),
        **{f"{step!r}.fit": lambda step=step: step.fit(vectors, y) for step in learners},
        "AS-norm: enroll": lambda: sk.enroll(model, vectors, y),
        "AS-norm: compare": lambda: sk.compare(model, vectors, vectors),
        "score_trials (speakers, recordings and trials all grow)": lambda: sk.score_trials(pooled, named, trials),
        "unenroll": lambda: sk.unenroll(model, [0]),
        "SpeakerKFold": lambda: list(sk.SpeakerKFold().split(vectors, y)),
        "save": lambda: sk.save(model, folder / "model"),
        "load": lambda: sk.load(folder / "model"),
    }


with tempfile.TemporaryDirectory() as temporary:
    usual, large = (jobs(scale, Path(temporary, str(scale))) for scale in (1, 10))
    print("| job | usual | ten times | ratio |\n|---|---|---|---|")
    for name in usual:
        small, big = best_times({1: usual[name], 10: large[name]}, 0.3).values()
        print(f"| {name} | {show(small)} | {show(big)} | {big / small:.1f} |", flush=True)
imports = {
    name: lambda name=name: subprocess.run([sys.executable, "-c", f"import {name}"], check=True)
    for name in ("skspeaker", "sklearn.cluster")
}
print(*(f"import {name}: {show(seconds)}" for name, seconds in best_times(imports, 4).items()), sep="\n")
