"""The figures of docs/diarization.md.

    python examples/benchmarks/diarization.py JOB CORPUS... [--encoder FILE] [--conditions FILE] [--count N] [--adapt]

A corpus is laid out as in corpus.py. The file of conditions defines CONDITIONS, a dict of
`function(samples, rate, rng)`.
"""

import argparse
import resource
import runpy
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from conversations import conversations
from corpus import Corpus
from sklearn.metrics import adjusted_rand_score

import skspeaker as sk
from skspeaker.metrics import diarization_error_rate


def n_people(turns):
    return len(set(turns.speaker.tolist()))


def report(title, model, talks):
    pairs = [(truth, sk.diarize(model, audio)) for audio, truth in talks]
    truth, found = ({str(i): turns for i, turns in enumerate(side)} for side in zip(*pairs, strict=True))
    parts = diarization_error_rate(truth, found, collar=0.25, parts=True)
    surplus = np.array([n_people(hypothesis) - n_people(reference) for reference, hypothesis in pairs])
    print(
        f"{title}: DER {sum(parts):.1%} (missed {parts[0]:.1%}, false {parts[1]:.1%}, confused {parts[2]:.1%}), "
        f"{diarization_error_rate(truth, found, collar=0.5):.1%} with a collar of 0.5; right number in "
        f"{np.sum(surplus == 0)} of {len(pairs)}, too many in {np.sum(surplus > 0)}",
        flush=True,
    )


def diarize(model, corpus, options):
    if options.conditions:
        for seed, (name, condition) in enumerate(runpy.run_path(options.conditions)["CONDITIONS"].items(), 10):
            report(name, model, conversations(corpus, options.count, seed=seed, condition=condition))
    else:
        report("2 to 6 people", model, conversations(corpus, options.count, seed=3))
        report("one person", model, conversations(corpus, options.count // 4, seed=1, sizes=[1]))


def meeting(model, corpus, options):
    """One long conversation of --count people, who say all that they have and nothing twice."""
    report("a meeting", model, conversations(corpus, 1, sizes=[options.count], turns_each=100))


def cluster(model, corpus, options):
    found = sk.SpeakerClustering(model).fit(corpus.test.data)
    agreement = adjusted_rand_score(corpus.test.target, found.labels_)
    print(f"adjusted Rand index {agreement:.3f}, {found.n_speakers_} speakers of {len(set(corpus.test.target))}")


def track(model, corpus, options):
    """Half of each conversation's people are enrolled. With --adapt, the corpus's background is the pile."""
    model = sk.adapt(model, corpus.background.data[:150]) if options.adapt else model
    found = own = given = others = 0
    for audio, truth in conversations(corpus, options.count, seed=2):
        names = np.unique(truth.speaker)[::2]
        rows = np.isin(corpus.enroll.target, names)
        turns = sk.track(sk.enroll(model, corpus.enroll.data[rows], corpus.enroll.target[rows]), audio)
        shared = np.maximum(np.minimum.outer(truth.end, turns.end) - np.maximum.outer(truth.start, turns.start), 0)
        for name in names:
            theirs, seconds = truth.speaker == name, truth.end - truth.start
            named = shared[:, turns.speaker == name].sum(axis=1)
            found, own = found + named[theirs].sum(), own + seconds[theirs].sum()
            given, others = given + named[~theirs].sum(), others + seconds[~theirs].sum()
    print(f"found {found / own:.1%} of an enrolled person's speech, and gave them {given / others:.2%} of others'")


def listen(model, corpus, options):
    """Each test recording is streamed in chunks of 0.1 s, and then a second of silence."""
    office, trials = sk.enroll(model, corpus.enroll.data, corpus.enroll.target), corpus.trials
    recordings, rng = {recording.id: recording for recording in corpus.test.data}, np.random.default_rng(0)
    for is_true, count in ((True, 10 * options.count), (False, 30 * options.count)):
        outcomes = []
        for row in rng.choice(np.flatnonzero(trials.target == is_true), count, replace=False):
            samples, rate = sk.load_audio(recordings[trials.test[row]])
            listener, samples = sk.Listener(office, trials.enroll[row], rate), np.pad(samples, (0, rate))
            for fed in range(rate // 10, len(samples), rate // 10):
                if listener.feed(samples[fed - rate // 10 : fed]) is not None:
                    break
            spoken = np.diff(np.minimum(sk.detect_speech((samples, rate)), fed / rate)).sum()
            outcomes.append([listener.decision is True, listener.decision is False, spoken <= 3])
        accepted, rejected, soon = np.transpose(outcomes)
        print(
            f"{count} {'true' if is_true else 'false'} claims: {accepted.mean():.1%} accepted "
            f"({np.mean(accepted & soon):.1%} within 3 s of speech), {rejected.mean():.1%} rejected"
        )


def two_voices(model, corpus, options):
    """Each file is up to 8 s of one person and then up to 4 s of another; or 12 s of the first alone."""
    rng, people = np.random.default_rng(0), np.unique(corpus.enroll.target)
    first = rng.permutation(people)[: options.count]
    second = people[(np.searchsorted(people, first) + 1) % len(people)]

    def speech(name, seconds):
        clips = [sk.load_audio(recording) for recording in corpus.enroll.data[corpus.enroll.target == name]]
        return np.concatenate([samples for samples, _ in clips])[: seconds * clips[0][1]]

    rate = sk.load_audio(corpus.enroll.data[0])[1]
    mixed = [(np.concatenate([speech(a, 8), speech(b, 4)]), rate) for a, b in zip(first, second, strict=True)]
    for title, files in (("one voice", [(speech(name, 12), rate) for name in first]), ("two voices", mixed)):
        office, shares = sk.enroll(model, files, first), []
        for speakers in (first, second):
            rows = [np.flatnonzero(corpus.test.target == name)[:3] for name in speakers]
            scores = office.transform(corpus.test.data[np.concatenate(rows)])
            claims = np.searchsorted(office.classes_, np.repeat(first, list(map(len, rows))))
            shares.append(np.mean(scores[np.arange(len(claims)), claims] >= office.threshold_))
        listed = len(sk.check_recordings(files, model=model))
        print(f"{title}: accepts {shares[0]:.0%} of the first, {shares[1]:.0%} of the second; {listed} files listed")


def speed(model, corpus, options):
    """A file of --count minutes, in which the same four people say the same things in ever new orders."""
    (samples, rate), truth = next(conversations(corpus, 1, sizes=[4], turns_each=12))
    rng, rows, at = np.random.default_rng(0), [], 0
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(path := Path(folder, "long.wav"), "w", rate, 1) as file:
            while at < 60 * options.count:
                turn = truth[rng.integers(len(truth))]
                file.write(samples[round(turn.start * rate) : round(turn.end * rate)])
                rows.append((at, at := file.frames / rate, turn.speaker))
        wall, cpu = time.perf_counter(), time.process_time()
        turns = sk.diarize(model, path)
    print(
        f"{time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} s of CPU, "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB at the peak; {n_people(turns)} people, "
        f"DER {diarization_error_rate(sk.Turns(*zip(*rows, strict=True)), turns, collar=0.25):.1%}"
    )


JOBS = {job.__name__: job for job in (diarize, meeting, cluster, track, listen, two_voices, speed)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--encoder")
    parser.add_argument("--conditions")
    parser.add_argument("--adapt", action="store_true")
    parser.add_argument("--count", type=int, default=20)
    options = parser.parse_args()
    model = sk.load_pretrained(options.encoder)
    for folder in options.corpora:
        print(folder)
        JOBS[options.job](model, Corpus(folder), options)
