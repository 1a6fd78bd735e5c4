"""An encoder's speed against sherpa-onnx on one thread, and what 8 bits cost it on each corpus.

python examples/benchmarks/encoders.py speed FILE.onnx CORPUS    (pip install sherpa-onnx)
python examples/benchmarks/encoders.py accuracy FILE.onnx CORPUS...
"""

import sys
from functools import partial

import numpy as np
from corpus import Corpus
from sklearn.preprocessing import normalize
from timing import best_times, show

from skspeaker import EmbeddingTransformer, load_audio

RATE = 16000
PRECISIONS = ("auto", "float32")


def speed(file, corpus):
    import sherpa_onnx

    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(sherpa_onnx.SpeakerEmbeddingExtractorConfig(file, num_threads=1))

    def with_sherpa(samples):
        stream = extractor.create_stream()
        stream.accept_waveform(RATE, samples)
        stream.input_finished()
        return extractor.compute(stream)

    speech = np.concatenate([load_audio(recording, sample_rate=RATE)[0] for recording in corpus.test.data[:40]])
    steps = {name: EmbeddingTransformer(file, precision=name).fit([(speech, RATE)]) for name in PRECISIONS}
    print("| clip | `auto` | `float32` | sherpa-onnx | `auto` is faster by |\n|---|---|---|---|---|")
    for seconds in (3, 30):
        samples = speech[: seconds * RATE]
        functions = {name: partial(step.transform, [(samples, RATE)]) for name, step in steps.items()}
        times = best_times(functions | {"sherpa": partial(with_sherpa, samples)}, seconds=6)
        print(
            f"| {seconds} s |", *(f"{show(t)} |" for t in times.values()), f"{times['sherpa'] / times['auto']:.1f}x |"
        )


def plain_cosine_eer(corpus, enrolments, tests):
    """A speaker is the mean of their unit vectors."""
    speakers = corpus.enroll.target
    models = {name: enrolments[speakers == name].mean(axis=0) for name in set(speakers)}
    vectors = {recording.id: vector for recording, vector in zip(corpus.test.data, tests, strict=True)}
    claimed = normalize([models[name] for name in corpus.trials.enroll])
    return corpus.eer(np.vecdot(claimed, [vectors[name] for name in corpus.trials.test]))


def accuracy(file, *corpora):
    print("| corpus | EER %, `auto` | EER %, `float32` | mean cosine of the two | least |\n|---|---|---|---|---|")
    for corpus in corpora:
        X = np.concatenate([corpus.enroll.data, corpus.test.data])
        vectors = [normalize(EmbeddingTransformer(file, precision=name).fit_transform(X)) for name in PRECISIONS]
        eers = [plain_cosine_eer(corpus, *np.split(rows, [len(corpus.enroll.data)])) for rows in vectors]
        cosines = np.vecdot(*vectors)
        print(f"| `{corpus.name}` | {eers[0]:.2f} | {eers[1]:.2f} | {cosines.mean():.4f} | {cosines.min():.4f} |")


if __name__ == "__main__":
    {"speed": speed, "accuracy": accuracy}[sys.argv[1]](sys.argv[2], *map(Corpus, sys.argv[3:]))
