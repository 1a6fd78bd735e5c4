"""False accepts and misses away from home: python examples/benchmarks/places.py SHARED MODEL[,MODEL...] [PLACE ...]

SHARED holds corpus/ and conditions.py. A MODEL is a saved model, "pretrained", or an encoder's ONNX file. A place is a
corpus, or a condition that is applied to both sides of wideband's trials, with every second test. Beside those
of conditions.py there are clean, pauses80, hush, hold, pink, buzz and line. A model hears each recording once, and
the draws use the steps of `enroll` and `adapt` that come after the hearing.
"""

import runpy
import sys
from functools import cache
from pathlib import Path

import channels
import numpy as np
from corpus import Corpus
from joblib import Parallel, delayed
from sklearn.base import clone

import skspeaker as sk
from skspeaker.audio import detected
from skspeaker.metrics import equal_error_rate
from skspeaker.scoring._local_fit import with_cohort, without_calibration
from skspeaker.scoring._peers import for_place, introduce
from skspeaker.verifier import Chain, Verifier

SIZES = {1: 60, 2: 60, 3: 40, 5: 40, 10: 30, 60: 1}  # people enrolled, and the number of random groups
ADAPTATIONS, PILE_PEOPLE, PILE_EACH = 16, 25, 6
CORPORA = ("wideband", "office", "learners")
MORE = {"clean": lambda samples, rate, rng: samples, "pink": channels.in_pink_noise, "buzz": channels.in_buzz}
MORE["line"] = channels.through_new_channel


def on_threads(function, *columns):
    return Parallel(-1, prefer="threads")(delayed(function)(*row) for row in zip(*columns, strict=True))


@cache
def decoded(folder, step):
    """A corpus's enrolments and tests in memory, with their speakers and sexes, and which of them enrol."""
    enrolments, tests = (corpus := Corpus(folder)).enroll, corpus.test
    X, y, sex = (
        np.concatenate([column(enrolments), column(tests)[::step]])
        for column in (lambda part: part.data, lambda part: part.target, lambda part: part.meta["sex"])
    )
    return on_threads(sk.load_audio, X), y, sex, np.arange(len(y)) < len(enrolments.data)


def through(condition, audio, seed):
    samples, rate = audio
    altered = condition(samples.astype(float), rate, np.random.default_rng(seed)).astype(np.float32)
    return detected(sk.Recording((altered, rate)))


class Place:
    """One place's recordings as a model hears them, and each person as they would be enrolled alone."""

    def __init__(self, model, name, X, y, sex, enrols):
        self.model, self.y, self.enrols = model, np.strings.add(f"{name}-", y), enrols
        self.items, self.people = Chain(model).represent(X), np.unique(self.y)
        self.same_sex = sex[:, None] == sex[[np.argmax(self.y == person) for person in self.people]]
        self.alone = Verifier._named_models(model, *self.enrolments(self.people), {})
        self.ratios = model._ratios(self.items, list(self.alone.values()))

    def enrolments(self, people):
        rows = np.flatnonzero(self.enrols & np.isin(self.y, people))
        return self.items[rows], self.y[rows]

    def trials(self, speakers, people, rows, scores=None):
        """The labels and scores of same-sex trials. Tests that are too short to decide on count too."""
        columns = np.searchsorted(self.people, people)
        if scores is None:
            models = [speakers[name] for name in people]
            scores = for_place(self.ratios[rows][:, columns], models, self.items.speech[rows]) - self.model.threshold_
        same = self.same_sex[rows][:, columns]
        return (self.y[rows, None] == people)[same], scores[same]

    def together(self, people, others=()):
        """These people enrolled, beside any others."""
        new = {name: self.alone[name] for name in people} | dict(others)
        return introduce(self.model._home, self.model._peer_ratios, {}, dict(sorted(new.items())))


def rates(trials):
    target, scores = map(np.concatenate, zip(*trials, strict=True))
    return f"{100 * np.mean(scores[~target] >= 0):.1f} / {100 * np.mean(scores[target] < 0):.0f}"


def groups(places, size, draws):
    """The trials of each place, over random groups with `size` people from each."""
    rng, results = np.random.default_rng(0), []
    for draw in range(draws):
        chosen = [place.people[[draw]] if size == 1 else rng.choice(place.people, size, False) for place in places]
        others = [(name, place.alone[name]) for place, people in zip(places, chosen, strict=True) for name in people]
        speakers = places[0].together([], others)
        results.append([p.trials(speakers, people, ~p.enrols) for p, people in zip(places, chosen, strict=True)])
    return list(zip(*results, strict=True))


def adapted(place):
    """Adapt to an unlabelled pile, and enrol 30 others, or one of them. The remaining five people are strangers."""
    rng, before, after, single, named = np.random.default_rng(0), [], [], [], []
    for _ in range(ADAPTATIONS):
        others, people, _ = np.split(rng.permutation(place.people), [PILE_PEOPLE, PILE_PEOPLE + 30])
        pile = np.concatenate([rng.permutation(np.flatnonzero(place.y == name))[:PILE_EACH] for name in others])
        heard, bare = place.items[pile], without_calibration(Chain(place.model), keep_cohort=False)
        local = clone(place.model)._fit_to_pile(place.model, *with_cohort(*bare, heard, None), heard, None)
        rows, speakers = (
            np.flatnonzero(~place.enrols & ~np.isin(place.y, others)),
            local._joined({}, *place.enrolments(people)),
        )
        models = [speakers[name] for name in people]
        ratios = local._ratios(place.items[rows], models)
        scores, lone = (
            for_place(ratios.copy(), some, place.items.speech[rows]) - local.threshold_
            for some in (models, [each.alone(local._home) for each in models])
        )
        before.append(place.trials(place.together(people), people, rows))
        after.append(place.trials(speakers, people, rows, scores))
        single.append(place.trials(speakers, people, rows, lone))
        named.append(np.mean(scores[~np.isin(place.y[rows], people)].max(axis=1) >= np.log(len(people))))
    eers = [100 * np.mean([equal_error_rate(*trials) for trials in part]) for part in (before, after)]
    return f"{rates(single)} | {rates(after)} | {eers[0]:.2f}, {eers[1]:.2f} | {100 * np.mean(named):.1f}"


def row(place):
    trials = {size: groups([place], size, draws)[0] for size, draws in SIZES.items()}
    ((target, scores),) = trials[max(SIZES)]
    missed = np.mean(scores[target] < np.quantile(scores[~target], 0.99))
    cells = " | ".join(map(rates, trials.values()))
    return f"{100 * equal_error_rate(target, scores):.2f} | {100 * missed:.0f} | {cells} | {adapted(place)} |"


def main(shared, names, places):
    models = [
        sk.load(name) if name.endswith(".skspeaker") else sk.load_pretrained(None if name == "pretrained" else name)
        for name in names
    ]
    script, kept = runpy.run_path(shared / "conditions.py"), []
    tune, places = script["tune"], places or [*CORPORA, *script["CONDITIONS"], "clean", "pauses80", "hush", "hold"]
    conditions = MORE | script["CONDITIONS"]
    conditions["pauses80"] = lambda x, rate, rng: script["pauses"](x, rate, rng, 0.8)
    conditions["hush"] = lambda x, rate, rng: script["pauses"](x, rate, rng, 0)  # its noise without its pauses
    conditions["hold"] = lambda x, rate, rng: np.concatenate([tune(rate)[: 8 * rate] * x.std() / tune(rate).std(), x])
    print("model | place | EER | misses at the true 1% |", *(f"{size} |" for size in SIZES), end=" ")
    print("adapted, 1 | adapted, 30 | EER before, after | named |")
    for place in places:
        audio, *labels = decoded(
            shared / "corpus" / ("wideband" if place in conditions else place), 1 + (place in conditions)
        )
        X = on_threads(through, [conditions.get(place, MORE["clean"])] * len(audio), audio, range(len(audio)))
        heard = [Place(model, place, X, *labels) for model in models]
        for name, cells in zip(names, on_threads(row, heard), strict=True):
            print(f"{Path(name).stem} | {place} | {cells}", flush=True)
        kept += [heard] * (place in CORPORA)
    for name, three in zip(names, zip(*kept, strict=True), strict=True) if len(kept) == len(CORPORA) else ():
        for size in (1, 2, 3, 5, 10, 20):
            each = groups(three, size, 60 // size)
            pooled = rates([trials for place in each for trials in place])
            print(f"{Path(name).stem}, {size} from each of {CORPORA}: {pooled};", *(f"{rates(t)}," for t in each))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2].split(","), sys.argv[3:])
