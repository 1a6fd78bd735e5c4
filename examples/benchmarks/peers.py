"""Every stage beside its peers, on one thread: python examples/benchmarks/peers.py CORPUS [STAGE ...]

Peers that are not installed are left out. Kaldi's programs are looked for on PATH. Each row is timed only
after the results have been found to agree.
"""

import importlib.util
import os
import sys
import tempfile
import warnings
from functools import partial

import kaldi
import librosa
import numpy as np
import pandas as pd
import textbook_system
from corpus import Corpus
from numpy.testing import assert_allclose
from scipy import fft, special, stats
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from textbook_system import mixture
from threadpoolctl import threadpool_limits
from timing import best_times, show

import skspeaker as sk


def row(stage, ours, peers, *, flops=0, floor=None, seconds=2.0):
    """`flops` counts our matrix products, and `floor` is the FFT that the stage cannot do without."""
    times = best_times({"ours": ours, **peers, **({"floor": floor} if floor else {})}, seconds)
    ours, floor = times.pop("ours"), times.pop("floor", flops / GEMM_RATE)
    others = ", ".join(f"{name} {show(time)}" for name, time in times.items())
    ratio = f"{min(times.values()) / ours:.1f}x" if times else ""
    print(f"| {stage} | {show(ours)} | {others} | {ratio} | {f'{floor / ours:.0%}' if floor else ''} |", flush=True)


def mfcc_peers(samples, rate, step):
    length, hop, (fmin, fmax) = rate // 40, rate // 80, (240, 3480) if rate == 8000 else (40, 7600)
    n_fft = 1 << (length - 1).bit_length()
    padded = np.pad(samples, (n_fft - length) // 2)  # these peers centre a short window in the FFT frame
    sizes = {"n_fft": n_fft, "win_length": length, "hop_length": hop, "center": False, "n_mels": 26}

    def with_librosa():
        emphasised = librosa.effects.preemphasis(padded, coef=0.97)
        mel = librosa.feature.melspectrogram(
            y=emphasised, sr=rate, window=np.hamming, fmin=fmin, fmax=fmax, htk=True, norm=None, **sizes
        )
        return librosa.feature.mfcc(S=np.log(mel), n_mfcc=19)[1:].T

    peers = {"librosa": with_librosa}
    if importlib.util.find_spec("torchaudio"):
        import torch
        import torchaudio

        torch.set_num_threads(1)
        window = {"window_fn": torch.hamming_window, "wkwargs": {"periodic": False}}
        transform = torchaudio.transforms.MFCC(
            rate, 19, log_mels=True, melkwargs={"f_min": fmin, "f_max": fmax, **window, **sizes}
        )
        signal, emphasise = torch.from_numpy(padded), torchaudio.functional.preemphasis
        peers["torchaudio"] = lambda: transform(emphasise(signal, 0.97))[1:].T.numpy()
    if importlib.util.find_spec("kaldi_native_fbank"):
        import kaldi_native_fbank as knf

        options = knf.MfccOptions()
        frame, mel = options.frame_opts, options.mel_opts
        frame.samp_freq, frame.frame_shift_ms, frame.window_type = rate, 12.5, "hamming"
        frame.dither, frame.remove_dc_offset = 0, False
        mel.num_bins, mel.low_freq, mel.high_freq = 26, fmin, fmax
        options.num_ceps, options.cepstral_lifter = 19, 0

        def with_knf():
            online = knf.OnlineMfcc(options)
            online.accept_waveform(rate, samples)
            return np.array([online.get_frame(i) for i in range(online.num_frames_ready)])[:, 1:]

        peers["kaldi-native-fbank"] = with_knf
    for name, peer in peers.items():  # Kaldi's triangles are straight in mel, not in hertz
        assert abs(peer() - step.transform([samples])[0])[1:].mean() < (0.03 if "kaldi" in name else 1e-4), name
    return peers, np.ones((len(samples) // hop // 240, 240, n_fft), np.float32)  # blocks that stay in cache


def mfcc(corpus, tools):
    for rate, seconds in ((8000, 3), (8000, 30), (16000, 3), (16000, 30)):
        samples = np.random.default_rng(0).standard_normal(rate * seconds, np.float32)
        step = sk.MFCCTransformer(sample_rate=rate).fit([samples])
        peers, frames = mfcc_peers(samples, rate, step)
        row(
            f"MFCC, {seconds} s at {rate // 1000} kHz",
            lambda: step.transform([samples]),
            peers,
            floor=lambda: sum(len(fft.rfft(block)) for block in frames),
        )
        if seconds == 3:  # torchaudio is slower still on a stacked batch
            clips = list(np.random.default_rng(0).standard_normal((100, rate * seconds), np.float32))
            each = [mfcc_peers(clip, rate, step)[0] for clip in clips]
            row(
                f"MFCC, a list of 100 x 3 s at {rate // 1000} kHz",
                lambda: step.transform(clips),
                {name: lambda name=name: [one[name]() for one in each] for name in peers},
                floor=lambda: sum(len(fft.rfft(frames[0])) for _ in clips),
            )


def heq(corpus, tools):
    def ranked(x):
        return special.ndtri((stats.rankdata(x, axis=0) - 0.5) / len(x))

    def rolling(x, window):
        return pd.DataFrame(x).rolling(window).rank().to_numpy()

    for count in (2400, 24000):
        x = speech(corpus, 1, count)[0][:, :23].copy()
        frames = sk.Frames([x], frame_rate=80)
        # pandas ranks a window's last value. The centre's rank takes two such passes, but only one is timed.
        centred = special.ndtri((rolling(x, 401) + rolling(x[::-1], 401)[::-1] - 1.5) / 801)
        for mode, length, name, peer in (
            ("non_segmental", 800, "rankdata", ranked),
            ("modified_segmental", 800, "rankdata", lambda x: np.vstack(list(map(ranked, np.split(x, count // 800))))),
            ("segmental", 801, "pandas", lambda x: special.ndtri((rolling(x, 801) - 0.5) / 801)),
        ):
            step = sk.HEQTransformer(mode, length / 80).fit(frames)
            expected = centred if name == "pandas" else peer(x.astype(float))  # in float32, SciPy's tails are coarse
            assert_allclose(step.transform(frames)[0][400:-400], expected[400:-400], atol=1e-5)
            row(f"HEQ, {mode}, {count:,} frames", lambda: step.transform(frames), {name: partial(peer, x)})


def speech(corpus, n_recordings, length):
    """Recordings of real 39-dimensional features, all of one length."""
    if not hasattr(corpus, "frames"):
        front = make_pipeline(sk.MFCCTransformer(13, n_jobs=-1), sk.DeltaTransformer(2), sk.CMVNTransformer())
        corpus.frames = np.concatenate(list(front.fit_transform(corpus.background.data[::2])))
    return list(np.resize(corpus.frames, (n_recordings, length, 39)))


def background(corpus, tools):
    ubm = sk.UBM(256, max_iter=2, random_state=0).fit(speech(corpus, 20, 3000))
    if kaldi.INSTALLED:
        tools.write_gmm("ubm", ubm.weights_, ubm.means_, ubm.variances_)
    return ubm


def em(corpus, tools):
    ubm = background(corpus, tools).set_params(max_iter=1, warm_start=True, variance_floor=1e-9)
    start = (ubm.weights_, ubm.means_, ubm.variances_)
    for count in (30_000, 300_000):
        x = speech(corpus, 1, count)[0]

        def ours():
            ubm.weights_, ubm.means_, ubm.variances_ = start
            return ubm.fit(x).means_

        def with_sklearn():  # not fit, which adds a second E-step
            peer = mixture(*start)
            peer._m_step(x, peer._e_step(x)[1])
            return peer.means_

        def with_kaldi():
            tools.run("gmm-global-acc-stats ubm ark:features stats")
            tools.run("gmm-global-est --min-gaussian-occupancy=0 --min-gaussian-weight=0 ubm stats next")

        peers = {"scikit-learn": with_sklearn}
        assert np.median(abs(ours() - with_sklearn())) < 1e-4
        if kaldi.INSTALLED:
            tools.write_features("features", np.split(x, 10))
            peers["Kaldi"] = with_kaldi
            with_kaldi()
            assert np.median(abs(ours() - tools.read_gmm("next")[1])) < 1e-4
        row(f"EM pass, {count:,} x 39, 256 Gaussians", ours, peers, flops=4 * count * 256 * 79, seconds=5)


def training(corpus, tools):
    x = speech(corpus, 1, 200_000)[0]
    peer = GaussianMixture(128, covariance_type="diag", random_state=0)
    peers, likelihoods = {"scikit-learn": lambda: peer.fit(x)}, [peer.fit(x).score(x)]
    if kaldi.INSTALLED:
        tools.write_features("features", np.split(x, 10))
        peers["Kaldi"] = lambda: tools.run(
            "gmm-global-init-from-feats --num-gauss=128 --num-iters=20 --num-threads=1 ark:features gmm"
        )
        peers["Kaldi"]()
        likelihoods.append(mixture(*tools.read_gmm("gmm")).score(x))
    for (name, run), likelihood in zip(peers.items(), likelihoods, strict=True):
        ubm, n_iter = sk.UBM(128, max_iter=1, warm_start=True, random_state=0), 1
        while ubm.fit(x).score(x) < likelihood and n_iter < 200:
            n_iter += 1
        assert ubm.score(x) >= likelihood
        row(
            f"training to the likelihood of {name}, 200,000 x 39",
            lambda: sk.UBM(128, max_iter=n_iter, tol=0, random_state=0).fit(x),
            {name: run},
            flops=(n_iter + 1) * 4 * len(x) * 128 * 79,
        )


def scoring(corpus, tools):
    ubm = background(corpus, tools)
    for n_speakers, n_tests in ((10, 20), (100, 200)):
        enrolments, tests, names = (
            speech(corpus, n_speakers, 6000),
            speech(corpus, n_tests, 1500),
            np.arange(n_speakers),
        )
        model = sk.UBMAdapter(ubm=ubm).fit(enrolments, names)
        means = [(s.sums + 16 * ubm.means_) / (s.counts[:, None] + 16) for s in model.speakers_.values()]
        enrolling, peers = {}, {}
        if kaldi.INSTALLED:
            tools.write_features("tests", tests)
            for name, frames in enumerate(enrolments):
                tools.write_features(f"enrol{name}", [frames])
                tools.write_gmm(f"gmm{name}", ubm.weights_, means[name], ubm.variances_)

            def with_kaldi():
                tools.run("gmm-gselect --n=5 ubm ark:tests ark:best")
                command = "gmm-global-get-frame-likes --average=true --gselect=ark:best {} ark:tests ark,t:-"
                return np.hstack([tools.table(command.format(f"gmm{name}")) for name in names]) - tools.table(
                    command.format("ubm")
                )

            # Kaldi only gathers the statistics here, which is in its favour.
            enrolling["Kaldi"] = lambda: [
                tools.run(f"gmm-global-acc-stats --update-flags=mw ubm ark:enrol{n} stats{n}") for n in names
            ]
            peers["Kaldi"] = with_kaldi
            if n_speakers == 10:
                assert_allclose(with_kaldi(), model.transform(tests), atol=1e-2)
                enrolling["Kaldi"]()
                tools.run(
                    "gmm-global-est --update-flags=w --min-gaussian-occupancy=0 --min-gaussian-weight=0 "
                    "--remove-low-count-gaussians=false ubm stats0 next"
                )
                assert_allclose(tools.read_gmm("next")[0], model.speakers_[0].counts / 6000, atol=1e-3)
        flops = n_speakers * 6000 * 256 * 2 * (79 + 40)
        row(
            f"enrol {n_speakers} speakers of 6,000 frames",
            lambda: sk.enroll(model, enrolments, names),
            enrolling,
            flops=flops,
        )
        flops = n_tests * 1500 * 2 * (256 * 79 + 5 * 41 * n_speakers)
        row(
            f"{n_speakers * n_tests:,} trials of 1,500 frames, top 5",
            lambda: model.transform(tests),
            peers,
            flops=flops,
        )
    mixtures = [mixture(ubm.weights_, m, ubm.variances_) for m in (ubm.means_, *means)]

    def with_sklearn(recordings):
        scores = np.array([[peer.score(frames) for peer in mixtures] for frames in recordings])
        return scores[:, 1:] - scores[:, :1]

    exact = clone(model).set_params(n_top=None).fit(enrolments, names)
    assert_allclose(with_sklearn(tests[:2]), exact.transform(tests[:2]), atol=1e-3)
    for few in (tests[:5], tests[:40]):
        stage = f"100 speakers, {len(few)} recordings; top 5 beside all"
        row(stage, lambda: model.transform(few), {"GaussianMixture": lambda: with_sklearn(few)})


def ivectors(corpus, tools):
    ubm, recordings = background(corpus, tools), speech(corpus, 200, 1000)
    step = sk.IVectorTransformer(ubm=ubm, n_factors=200, n_iter=1, random_state=0).fit(recordings)
    training, extraction = {}, {}
    if kaldi.INSTALLED:
        tools.write_features("features", recordings)
        tools.write_extractor("extractor", ubm, step.components_)
        posteriors = "gmm-global-get-post --n=20 ubm ark:features ark:posteriors"
        accumulate = (
            "ivector-extractor-acc-stats --num-threads=1 --update-variances=false "
            "extractor ark:features ark:posteriors stats"
        )
        training["Kaldi"] = lambda: [
            tools.run(c) for c in (posteriors, accumulate, "ivector-extractor-est --num-threads=1 extractor stats next")
        ]
        extract = "ivector-extract --compute-objf-change=false extractor ark:features ark:posteriors ark,t:-"
        extraction["Kaldi"] = lambda: [tools.table(command) for command in (posteriors, extract)][1]
        assert np.corrcoef(extraction["Kaldi"]()[:, 1:].ravel(), step.transform(recordings).ravel())[0, 1] > 0.999
    statistics, per_recording = 2 * 200_000 * 256 * (79 + 40), 2 * 200 * 256 * (200 * 201 // 2 + 39 * 200)
    flops = statistics + 2 * per_recording + 3 * 2 * 256 * 39 * 200**2
    row("i-vector pass, 200 recordings, rank 200", lambda: clone(step).fit(recordings), training, flops=flops)
    flops = statistics + per_recording
    row("i-vector extraction, the same", lambda: step.transform(recordings), extraction, flops=flops)


def files_to_eer(corpus, tools):
    eers = {}

    def ours():
        eers["ours"] = corpus.eer(corpus.scores(corpus.fit(sk.make_msheq_system(random_state=0, n_jobs=1))))

    def theirs():
        eers["theirs"] = corpus.eer(textbook_system.scores(corpus))

    row("files to EER, the paper's system", ours, {"librosa and GaussianMixture": theirs})
    assert abs(eers["ours"] - eers["theirs"]) < 1.5, eers


def two_cores(corpus, tools):
    def run(n_jobs):
        return corpus.scores(corpus.fit(sk.make_msheq_system(random_state=0, n_jobs=n_jobs)))

    row("the same on two cores", lambda: run(2), {"one core": lambda: run(1)})


if __name__ == "__main__":
    stages = {f.__name__: f for f in (mfcc, heq, em, training, scoring, ivectors, files_to_eer, two_cores)}
    if len(sys.argv) < 2:
        sys.exit(f"{__doc__}\nStages: {', '.join(stages)}")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")  # for Kaldi
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        square, corpus = np.ones((1500, 1500), np.float32), Corpus(sys.argv[1])
        GEMM_RATE = 2 * 1500**3 / best_times({"": lambda: square @ square}, 0.5)[""]
        print(f"Matrix products reach {GEMM_RATE / 1e9:.0f} GFLOP/s.\n")
        print("| stage | ours | peers | ratio to the fastest | share of peak |\n|---|---|---|---|---|")
        for name in sys.argv[2:] or stages:
            stages[name](corpus, kaldi.Kaldi(folder))
