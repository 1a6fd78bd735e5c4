"""False accepts and misses away from home: python examples/benchmarks/places.py SHARED MODEL [PLACE ...]

SHARED holds corpus/ and conditions.py. MODEL is a saved model, "pretrained", or an encoder's ONNX file. A place is a
corpus, or a condition that is applied to both sides of wideband's trials, with every second test. Beside those
of conditions.py there are clean, pauses80, hold, pink, buzz and line.
"""

import runpy
import sys
from dataclasses import replace
from pathlib import Path

import channels
import numpy as np
from corpus import Corpus

import skspeaker as sk
from skspeaker.metrics import equal_error_rate
from skspeaker.verifier import Chain, join

SIZES = {1: 60, 2: 30, 3: 20, 5: 20, 10: 12}  # people enrolled, and the number of random groups
ADAPTATIONS, PILE_PEOPLE, PILE_EACH = 2, 25, 6
CORPORA = ("wideband", "office", "learners")
MORE = {"clean": lambda samples, rate, rng: samples, "pink": channels.in_pink_noise, "buzz": channels.in_buzz}
MORE["line"] = channels.through_new_channel


class Place:
    """One place's recordings, which the model hears once for all groups."""

    def __init__(self, model, name, corpus, condition=None):
        tests = slice(None, None, 2 if condition else 1)
        self.X = np.concatenate([corpus.enroll.data, corpus.test.data[tests]])
        self.y = np.strings.add(f"{name}-", np.concatenate([corpus.enroll.target, corpus.test.target[tests]]))
        self.sex = np.concatenate([corpus.enroll.meta["sex"], corpus.test.meta["sex"][tests]])
        self.enrols, rng = np.arange(len(self.y)) < len(corpus.enroll.data), np.random.default_rng(0)
        for k, recording in enumerate(self.X if condition else ()):
            samples, rate = sk.load_audio(recording)
            self.X[k] = replace(recording, path=(condition(samples.astype(float), rate, rng).astype(np.float32), rate))
        self.items = Chain(model).represent(self.X)
        self.people = np.unique(self.y)

    def enrolments(self, people):
        rows = np.flatnonzero(self.enrols & np.isin(self.y, people))
        return self.items[rows], self.y[rows]

    def trials(self, model, speakers, people, absent=()):
        """Labels and scores of same-sex trials; and each stranger's best score. Tests too short to decide on count."""
        rows = np.flatnonzero(~self.enrols & ~np.isin(self.y, absent))
        scores = model._score(self.items[rows], [speakers[name] for name in people])
        same = self.sex[rows, None] == self.sex[[np.argmax(self.y == name) for name in people]]
        target = self.y[rows, None] == people
        return target[same], scores[same], scores[~target.any(axis=1)].max(axis=1)


def rates(trials, threshold):
    target, scores = (np.concatenate(part) for part in list(zip(*trials, strict=True))[:2])
    return f"{100 * np.mean(scores[~target] >= threshold):.1f} / {100 * np.mean(scores[target] < threshold):.0f}"


def groups(model, places, size, draws):
    """The trials of each place, over random groups with `size` people from each."""
    rng, results = np.random.default_rng(0), []
    for draw in range(draws):
        chosen = [
            place.people[[draw]] if size == 1 else rng.choice(place.people, size, replace=False) for place in places
        ]
        items, names = zip(*map(Place.enrolments, places, chosen, strict=True), strict=True)
        speakers = model._joined({}, join(items), np.concatenate(names))
        results.append([place.trials(model, speakers, people) for place, people in zip(places, chosen, strict=True)])
    return list(zip(*results, strict=True))


def adapted(model, place):
    """Adapt to an unlabelled pile, and enrol 30 others. The remaining five, and the pile's people, are strangers."""
    rng, before, after, named = np.random.default_rng(0), [], [], []
    for _ in range(ADAPTATIONS):
        order = rng.permutation(place.people)
        pile, people = order[:PILE_PEOPLE], order[PILE_PEOPLE:][:30]
        local = sk.adapt(
            model,
            place.X[np.concatenate([rng.permutation(np.flatnonzero(place.y == name))[:PILE_EACH] for name in pile])],
        )
        for system, trials in ((model, before), (local, after)):
            trials.append(place.trials(system, speakers := system._joined({}, *place.enrolments(people)), people, pile))
        best = place.trials(local, speakers, people)[2]
        named.append(np.mean(best >= local.threshold_ + np.log(len(people))))
        after[-1] = (after[-1][0], after[-1][1] - local.threshold_)
    eers = [100 * np.mean([equal_error_rate(*trials[:2]) for trials in part]) for part in (before, after)]
    return f"{rates(after, 0)} | {eers[0]:.1f} to {eers[1]:.1f} | {100 * np.mean(named):.1f}"


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    shared, which = Path(sys.argv[1]), sys.argv[2]
    model = (
        sk.load(which) if which.endswith(".skspeaker") else sk.load_pretrained(None if which == "pretrained" else which)
    )
    conditions, kept = runpy.run_path(shared / "conditions.py")["CONDITIONS"], []
    names = sys.argv[3:] or [*CORPORA, *conditions]
    tune, pauses = (runpy.run_path(shared / "conditions.py")[name] for name in ("tune", "pauses"))
    conditions |= MORE | {
        "pauses80": lambda x, rate, rng: pauses(x, rate, rng, 0.8),
        "hold": lambda x, rate, rng: np.concatenate([tune(rate)[: 8 * rate] * x.std() / tune(rate).std(), x]),
    }
    print(
        "| place | EER | misses at the true 1% |", *(f"{size} |" for size in (*SIZES, "all")), "adapted | EER | named |"
    )
    for name in names:
        corpus = Corpus(shared / "corpus" / ("wideband" if name in conditions else name))
        place = Place(model, name, corpus, conditions.get(name))
        ((target, scores, _),) = everyone = groups(model, [place], len(place.people), 1)[0]
        missed = np.mean(scores[target] < np.quantile(scores[~target], 0.99))
        cells = [rates(groups(model, [place], size, draws)[0], model.threshold_) for size, draws in SIZES.items()]
        cells += [rates(everyone, model.threshold_), adapted(model, place)]
        print(
            f"| {name} | {100 * equal_error_rate(target, scores):.2f} | {100 * missed:.0f} | {' | '.join(cells)} |",
            flush=True,
        )
        kept += [place] * (name in CORPORA)
    for size in (1, 2, 3, 5, 10) if len(kept) == len(CORPORA) else ():
        each = groups(model, kept, size, 12)
        pooled = rates([trials for place in each for trials in place], model.threshold_)
        print(f"{size} from each of {CORPORA}: {pooled};", *(rates(trials, model.threshold_) + "," for trials in each))
