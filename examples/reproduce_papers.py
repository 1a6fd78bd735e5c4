"""Both papers' experiments: python examples/reproduce_papers.py CORPUS [N_SEEDS]

CORPUS holds `trials`, and a `manifest.tsv` with the columns id, path, speaker, sex, handset and part
(background, enroll or test). DET plots go to the working directory.
"""

import sys
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.compose import make_column_transformer

import skspeaker as sk
from skspeaker.metrics import confidence_interval, equal_error_rate, min_dcf

if len(sys.argv) < 2:
    sys.exit(__doc__)
folder, seeds = Path(sys.argv[1]), range(int(sys.argv[2]) if len(sys.argv) > 2 else 3)
corpus, listed = sk.datasets.load_manifest(folder / "manifest.tsv"), sk.datasets.read_trials(folder / "trials")


def experiment(title, make_system, normalizers, rows):
    """Print mean and deviation over the seeds, and plot the first seed. Return the trials and that seed's scores."""
    cut, y, first = list(make_system().named_steps).index("heq"), corpus.target[rows], {}
    frames, ax = make_system()[:cut].fit_transform(corpus.data[rows]), plt.subplots(figsize=(8, 8))[1]
    train, enrol, test = (corpus.meta["part"][rows] == part for part in ("background", "enroll", "test"))
    trials = listed[np.isin(listed.enroll, y) & np.isin(listed.test, frames.ids)]
    print(f"\n| {title} | EER % | minDCF |\n|---|---|---|")
    for name, heq in normalizers.items():
        models = (make_system(random_state=s).set_params(heq=heq)[cut:].fit(frames[train], y[train]) for s in seeds)
        runs = [sk.score_trials(sk.enroll(model, frames[enrol], y[enrol]), frames[test], trials) for model in models]
        eer = [100 * equal_error_rate(trials.target, scores) for scores in runs]
        dcf = [min_dcf(trials.target, scores, normalize=False) for scores in runs]
        print(f"| {name} | {np.mean(eer):.2f} ± {np.std(eer):.2f} | {np.mean(dcf):.4f} ± {np.std(dcf):.4f} |")
        sk.plot.DetCurveDisplay.from_predictions(trials.target, first.setdefault(name, runs[0]), name=name, ax=ax)
    ax.set_title(title).figure.savefig(f"det_{title.lower().replace(',', '').replace(' ', '_')}.png", dpi=100)
    return trials, first


heq, raw = sk.HEQTransformer(n_jobs=-1), "passthrough"
variants = {"MFCC": (raw, "drop"), "MFCC + MACV": (raw, raw), "MSHEQ on MFCC": (heq, raw), "MSHEQ on MACV": (raw, heq)}
paper_a = {name: make_column_transformer((a, slice(18)), (b, slice(18, 23))) for name, (a, b) in variants.items()}
paper_a["MSHEQ on both"] = heq
modes = {mode: sk.HEQTransformer(mode, n_jobs=-1) for mode in ("non_segmental", "segmental")}
speaker_of = {recording.id: name for recording, name in zip(corpus.data, corpus.target, strict=True)}
for title, conditional, more in (("A, one model", False, modes), ("A, four models", True, {})):
    trials, scores = experiment(title, partial(sk.make_msheq_system, conditional), paper_a | more, slice(None))
    paired = {"baseline": scores["MSHEQ on MFCC"], "test_speakers": [speaker_of[name] for name in trials.test]}
    low, high = confidence_interval(trials.target, scores["MSHEQ on both"], trials.enroll, random_state=0, **paired)
    print(f"\nEqualising the MACVs too changes the EER by {100 * low:+.2f} to {100 * high:+.2f} points (95%, paired).")

paper_b = {"none": raw, "CMN": sk.CMVNTransformer(with_std=False), "MVN": sk.CMVNTransformer()}
experiment("B, men", sk.make_heq_system, paper_b | {"HEQ": sk.make_heq_system()["heq"]}, corpus.meta["sex"] == "m")
