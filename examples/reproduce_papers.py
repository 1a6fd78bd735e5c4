"""Both papers' experiments: python examples/reproduce_papers.py CORPUS [N_SEEDS]

CORPUS holds `trials`, and a `manifest.tsv` with the columns id, path, speaker, sex, handset and part
(background, enroll or test). DET plots go to the working directory.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import FunctionTransformer

from skspeaker import CMVNTransformer, HEQTransformer, enroll, make_heq_system, make_msheq_system, score_trials
from skspeaker.datasets import load_manifest, read_trials
from skspeaker.metrics import confidence_interval, equal_error_rate, min_dcf
from skspeaker.plot import DetCurveDisplay

if len(sys.argv) < 2:
    sys.exit(__doc__)
corpus, all_trials = (load_manifest(Path(sys.argv[1], "manifest.tsv")), read_trials(Path(sys.argv[1], "trials")))
seeds, y = range(int(sys.argv[2]) if len(sys.argv) > 2 else 3), corpus.target


def table(title, make_tail, normalizers, frames, rows, trials):
    """Print mean and deviation over the seeds, and draw the first seed. Return that seed's scores."""
    background, enrolment, test = (corpus.meta["part"][rows] == part for part in ("background", "enroll", "test"))
    print(f"\n| {title} | EER % | minDCF |\n|---|---|---|")
    figure, ax, first = *plt.subplots(figsize=(6, 6), layout="constrained"), {}
    for name, normalizer in normalizers.items():
        normalized, results = normalizer.fit(frames[background]).transform(frames), []
        for seed in seeds:
            model = make_tail(seed).fit(normalized[background], y[rows][background])
            scores = score_trials(enroll(model, normalized[enrolment], y[rows][enrolment]), normalized[test], trials)
            results.append(
                [100 * equal_error_rate(trials.target, scores), min_dcf(trials.target, scores, normalize=False)]
            )
            first.setdefault(name, scores)
        (eer, dcf), (eer_sd, dcf_sd) = np.mean(results, axis=0), np.std(results, axis=0)
        print(f"| {name} | {eer:.2f} ± {eer_sd:.2f} | {dcf:.4f} ± {dcf_sd:.4f} |", flush=True)
        DetCurveDisplay.from_predictions(trials.target, first[name], name=name, ax=ax)
    ax.set_title(title)
    figure.savefig(f"det_{title.lower().replace(', ', '_').replace(' ', '_')}.png", dpi=100)
    return first


def columns(mfcc, macv):
    return ColumnTransformer([("mfcc", mfcc, slice(18)), ("macv", macv, slice(18, 23))])


msheq = HEQTransformer(n_jobs=-1)
paper_a = {
    "MFCC": columns("passthrough", "drop"),
    "MFCC + MACV": columns("passthrough", "passthrough"),
    "MSHEQ on MFCC": columns(msheq, "passthrough"),
    "MSHEQ on MACV": columns("passthrough", msheq),
    "MSHEQ on both": msheq,
}
modes = {mode: HEQTransformer(mode, n_jobs=-1) for mode in ("non_segmental", "segmental")}
frames, everyone = make_msheq_system()[:2].fit_transform(corpus.data), np.ones(len(y), bool)
speaker_of = dict(zip(frames.ids, y, strict=True))
for title, conditional, variants in (("A, one model", False, paper_a | modes), ("A, four models", True, paper_a)):
    scores = table(
        title,
        lambda seed, c=conditional: make_msheq_system(c, random_state=seed)[3:],
        variants,
        frames,
        everyone,
        all_trials,
    )
    low, high = confidence_interval(
        all_trials.target,
        scores["MSHEQ on both"],
        all_trials.enroll,
        baseline=scores["MSHEQ on MFCC"],
        test_speakers=[speaker_of[name] for name in all_trials.test],
        random_state=0,
    )
    print(f"\nEqualising the MACVs too changes the EER by {100 * low:+.2f} to {100 * high:+.2f} points (95%, paired).")

men = corpus.meta["sex"] == "m"
paper_b = {
    "none": FunctionTransformer(),
    "CMN": CMVNTransformer(with_std=False),
    "MVN": CMVNTransformer(),
    "HEQ": make_heq_system()["heq"],
}
frames = make_heq_system()[0].fit_transform(corpus.data[men])
trials = all_trials[np.isin(all_trials.enroll, y[men]) & np.isin(all_trials.test, frames.ids)]
table("B, men", lambda seed: make_heq_system(random_state=seed)[2:], paper_b, frames, men, trials)
