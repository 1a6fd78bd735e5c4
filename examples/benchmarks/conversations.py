"""Conversations joined from a corpus's test recordings, with their true turns."""

from copy import deepcopy

import numpy as np

from skspeaker import Turns, load_audio


def trimmed(samples, rate):
    """Without the quiet before and after, judged by level alone, so that the truth owes nothing to our detector."""
    hop = rate // 50
    levels = 10 * np.log10(samples[: len(samples) // hop * hop].reshape(-1, hop).var(axis=1) + 1e-10)
    quiet, loud = np.percentile(levels, [5, 95])
    first, last = np.flatnonzero(np.convolve(levels > max(loud - 25, (quiet + loud) / 2 - 3), np.ones(3), "same") > 1)[
        [0, -1]
    ]
    return samples[first * hop : (last + 1) * hop]


def turn_of(recordings, seconds, unused):
    """Take up to so many seconds from the front of one person's speech, and more than one if there is as much."""
    rate = unused[1]
    while len(unused[0]) < (seconds + 1) * rate and recordings:
        unused[0] = np.concatenate([unused[0], trimmed(*load_audio(recordings.pop()))])
    turn, unused[0] = np.split(unused[0], [int(seconds * rate)])
    return trimmed(turn, rate) if len(turn) >= rate else turn[:0]


def conversation(corpus, n_people, rng, *, gaps, longest=15, turns_each=4):
    """People speak in a random order, for 1 s to `longest`, until their turns or their recordings run out.

    No speech is used twice. Pauses within a turn count as speech. Gaps last 0.2 to 1 s, and hold faint noise.
    """
    rate = load_audio(corpus.test.data[0])[1]
    people = rng.choice(np.unique(corpus.test.target), n_people, replace=False).tolist()
    recordings = {name: list(rng.permutation(corpus.test.data[corpus.test.target == name])) for name in people}
    unused = {name: [np.empty(0, np.float32), rate] for name in people}
    left, parts, rows, at, name = dict.fromkeys(people, turns_each), [], [], 0, None
    while others := [other for other in people if left[other] and (other != name or n_people == 1)]:
        fresh = [other for other in others if left[other] == turns_each]
        speaker = str(rng.choice(fresh or others))
        turn = turn_of(recordings[speaker], longest ** rng.random() ** 0.7, unused[speaker])
        left[speaker] = left[speaker] - 1 if len(turn) else 0
        if len(turn):
            name, gap = speaker, 1e-4 * rng.normal(size=int(gaps * rng.uniform(0.2, 1) * rate))
            rows.append((at / rate, (at + len(turn)) / rate, name))
            parts += [turn, gap]
            at += len(turn) + len(gap)
    return (np.concatenate(parts, dtype=np.float32), rate), Turns(*zip(*rows, strict=True))


def spread(truth, places, rate):
    """The turns, once the samples have moved to these places."""
    rows = []
    for turn in truth:
        moved = places[round(turn.start * rate) : round(turn.end * rate)]
        runs = np.split(moved, np.flatnonzero(np.diff(moved) > 1) + 1)
        rows += [(run[0] / rate, run[-1] / rate, turn.speaker) for run in runs]
    return Turns(*zip(*rows, strict=True))


def conversations(corpus, count, *, seed=0, condition=None, sizes=(2, 3, 4, 5, 6), **options):
    """Each size in turn, with and without gaps. A condition is applied to the whole, as one shared channel."""
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        (samples, rate), truth = conversation(corpus, sizes[number % len(sizes)], rng, gaps=number % 2, **options)
        twin = deepcopy(rng)
        heard = condition(samples, rate, rng).astype(np.float32) if condition else samples
        if len(heard) > 1.2 * len(samples):  # it adds long pauses, which show in a constant signal
            truth = spread(truth, np.flatnonzero(condition(np.ones(len(samples)), rate, twin) > 0.5), rate)
        yield (heard, rate), truth
