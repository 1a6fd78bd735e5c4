"""Time and peak memory of large jobs, one job to a run.

python examples/benchmarks/scale.py {msheq,verifier} CORPUS HOURS    fit on that much audio
python examples/benchmarks/scale.py long                             one recording of up to three hours
python examples/benchmarks/scale.py crowd                            10,000 recordings x 10,000 speakers
python examples/benchmarks/scale.py serve CORPUS [SAVED]             a loaded make_verifier() at work
python examples/benchmarks/scale.py hours                            verify two hours, and eight hours at 48 kHz
python examples/benchmarks/scale.py cold [ENCODER]                   load_pretrained and a first verify; run it twice
python examples/benchmarks/scale.py search CORPUS                    a grid of 9 candidates x 3 folds
"""

import resource
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from corpus import Corpus
from sklearn.model_selection import GridSearchCV
from timing import best_times, show

import skspeaker as sk
from skspeaker.datasets import make_voices


@contextmanager
def measured(title):
    start, processor = time.perf_counter(), time.process_time()
    yield
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    seconds = f"{show(time.perf_counter() - start)} ({show(time.process_time() - processor)} of CPU)"
    print(f"{title}: {seconds}, peak memory so far {memory:.2f} GB", flush=True)


def fit(make, folder, hours):
    """Copies of the background, each under new names."""
    background = Corpus(folder).background
    seconds = background.meta["seconds"].astype(float)
    rounds = range(int(float(hours) * 3600 / seconds.sum()) + 1)
    X = [recording for _ in rounds for recording in background.data]
    y = [f"{name}-{k}" for k in rounds for name in background.target]
    count = np.searchsorted(np.tile(seconds, len(rounds)).cumsum(), float(hours) * 3600)
    with (
        measured(f"{make.__name__} on {hours} h, {len(set(y[:count]))} speakers"),
        tempfile.TemporaryDirectory() as copies,
    ):
        paths = [shutil.copy(recording.path, Path(copies, f"{i}.wav")) for i, recording in enumerate(X[:count])]
        make(random_state=0).fit([replace(r, path=path, id=None) for r, path in zip(X, paths, strict=False)], y[:count])


def long():
    voices = make_voices(10, sample_rate=16000, random_state=0)
    speech = np.concatenate([sk.load_audio(recording)[0] for recording in voices.data])  # two minutes
    model = sk.make_msheq_system(random_state=0).fit(voices.data, voices.target)
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(Path(folder, "long.wav"), "w", 16000, 1) as file:
            for _ in range(90):
                file.write(speech)
        for mode in ("modified_segmental", "segmental", "non_segmental"):
            for hours in (0.3, 3):
                with measured(f"{mode}, {hours} h at 16 kHz"):
                    model.set_params(heq__mode=mode).transform([sk.Recording(file.name, end=3600 * hours)])


def hours():
    clip = sk.datasets.load_voices("guests").data[0]
    office = sk.enroll(sk.load_pretrained().set_params(n_jobs=8), [clip], ["ann"])
    for rate, length, count in ((16000, 2, 1), (48000, 1, 8)):
        speech = sk.load_audio(clip, sample_rate=rate)[0]
        with tempfile.NamedTemporaryFile(suffix=".flac" if count == 1 else ".wav") as file:
            with soundfile.SoundFile(file.name, "w", rate, 1) as sound:
                for _ in range(length * 3600 * rate // len(speech)):
                    sound.write(speech)
            with measured(f"verify {count} x {length} h at {rate} Hz"):
                sk.verify(office, [file.name] * count, ["ann"] * count)


def cold(encoder=None):
    clips = sk.datasets.load_voices("guests").data
    with measured("load_pretrained"):
        model = sk.load_pretrained(encoder)
    with measured("the first enrolment, of 9 s, and verify"):
        sk.verify(sk.enroll(model, clips[:1], ["ann"]), clips[1:2], ["ann"])


def crowd():
    background, enrolments, tests = np.random.default_rng(0).standard_normal((3, 10_000, 256), np.float32)
    model = sk.ScoreNormalizer(sk.CosineScorer(n_jobs=-1)).fit(background, np.arange(10_000) // 5)
    with measured("enrol 10,000 and score 10,000 recordings, cosine and AS-norm"):
        sk.enroll(model, enrolments, np.arange(10_000)).transform(tests)


def serve(folder, saved=None):
    corpus = Corpus(folder)
    model = sk.load(saved) if saved else corpus.fit(sk.make_verifier(random_state=0))
    samples, rate = sk.load_audio(corpus.enroll.data[0])
    clip, start = [(samples[: 5 * rate], rate)], time.perf_counter()
    corpus.scores(model)
    seconds = sum(part.meta["seconds"].astype(float).sum() for part in (corpus.enroll, corpus.test))
    print(f"enrolling and scoring from files: {seconds / (time.perf_counter() - start):.0f} times real time")
    with tempfile.TemporaryDirectory() as folder:
        copies = [replace(recording, path=Path(folder, f"{k}.wav")) for k, recording in enumerate(corpus.test.data)]
        for recording, copy in zip(corpus.test.data, copies, strict=True):
            soundfile.write(copy.path, *sk.load_audio(recording))
        office, seconds = sk.enroll(model, clip, ["p0"]), corpus.test.meta["seconds"].astype(float).sum()
        times = best_times(
            {
                "scoring the tests as WAV files": lambda: office.transform(copies),
                "libsndfile's decoding of the originals alone, on one core": lambda: [
                    len(soundfile.read(r.path, dtype="float32")[0]) for r in corpus.test.data
                ],
            }
        )
        print(*(f"{name}: {seconds / t:.0f} times real time" for name, t in times.items()), sep="\n")
    for count in (10, 10_000):
        clips = [(samples[2 * rate + k :][: 2 * rate], rate) for k in range(count)]
        with tempfile.TemporaryDirectory() as temporary:
            sk.save(sk.enroll(model, clips, [f"p{k}" for k in range(count)]), path := Path(temporary, "model"))
            office, size = sk.load(path), path.stat().st_size
        times = best_times(
            {
                "verify 5 s": lambda: sk.verify(office, clip, ["p0"]),
                "add one person, with the features": lambda: sk.enroll(office, clip, ["new"], append=True),
            }
        )
        print(f"{count} enrolled, {size / 1e6:.0f} MB:", ", ".join(f"{name} {show(t)}" for name, t in times.items()))


def search(folder):
    corpus, system = Corpus(folder), sk.make_msheq_system(random_state=0)
    X, y = (np.concatenate([corpus.enroll[key], corpus.test[key]]) for key in ("data", "target"))
    grid = {"heq__segment_seconds": [3, 10, 30], "ubm__n_components": [64, 128, 256]}
    with measured("9 candidates x 3 folds, features included"):
        best = GridSearchCV(system[2:], grid, cv=sk.SpeakerKFold(3), scoring=sk.eer_scorer)
        best.fit(system[:2].fit_transform(X), y)
    print(best.best_params_, f"EER {-best.best_score_:.2%}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    makers = {"msheq": sk.make_msheq_system, "verifier": sk.make_verifier}
    job, *arguments = sys.argv[1:]
    if job in makers:
        fit(makers[job], *arguments)
    else:
        {"long": long, "hours": hours, "cold": cold, "crowd": crowd, "serve": serve, "search": search}[job](*arguments)
