"""Our best system, without and with a neural encoder."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from skspeaker._runtime.parallel import Work
from skspeaker._runtime.parameters import Seed
from skspeaker.features import (
    CMVNTransformer,
    DeltaTransformer,
    FrontEndUnion,
    HEQTransformer,
    MACVTransformer,
    MFCCTransformer,
    VADTransformer,
)
from skspeaker.scoring import (
    DEFAULT_RECIPES,
    Augmenter,
    CalibratedVerifier,
    DurationFusedVerifier,
    ScoreNormalizer,
)
from skspeaker.vectors import (
    NAP,
    WCCN,
    CosineScorer,
    CovarianceTransformer,
    EmbeddingTransformer,
    SupervectorTransformer,
)

_ENCODER_RECIPES = (  # a room, and a noisy call
    DEFAULT_RECIPES[0] | {"seconds": 5},
    {"noise": 0.7, "equalizer": 1, "band_limit": 0.5, "gsm": 1, "seconds": 5},
)


def _three_views(sample_rate: int | None, random_state: Seed, work: Work) -> Pipeline:
    branches = [
        (name, step.set_params(remove_hum="near_speech", detect_speech=True, sample_rate=sample_rate))
        for name, step in (
            ("mfcc", MFCCTransformer("auto", n_filters="auto", include_c0="relative")),
            ("macv", MACVTransformer()),
        )
    ]
    cepstra, low_orders = "mfcc__*", "*mfcc[0-7]"  # the second is c0 to c7 and their deltas
    first_14 = ["*mfcc?", "*c[c1][0-3]"]  # each pattern must match something, however few the cepstra

    def view(vad: float, *steps: tuple[str, BaseEstimator]) -> Pipeline:
        score = ScoreNormalizer(CosineScorer(half=True, n_jobs=work["n_jobs"]), "auto", n_top=100, max_cohort=300)
        return Pipeline([("vad", VADTransformer(vad)), *steps, ("score", score)])

    def supervectors(vad: float, normalizer: BaseEstimator, align_on: str | None) -> Pipeline:
        supervector = SupervectorTransformer(
            "auto",
            relevance=2,
            temperature=2,
            evening=0.5,
            align_on=align_on,
            max_frames=150_000,
            random_state=random_state,
            **work,
        )
        return view(vad, ("normalize", normalizer), ("supervector", supervector), ("nap", NAP(soft=True)))

    views = [
        ("equalized", supervectors(12, HEQTransformer(**work), None)),
        ("aligned", supervectors(4, CMVNTransformer(with_std=False, columns=cepstra), low_orders)),
        ("covariance", view(4, ("pool", CovarianceTransformer([cepstra, "macv__*"], **work)), ("wccn", WCCN(0.3)))),
    ]
    return Pipeline(
        [
            ("features", FrontEndUnion(branches, **work)),
            ("delta", DeltaTransformer(columns=first_14)),
            ("fusion", DurationFusedVerifier(views, weights=[0.25, 0.25, 0.5], exponents=[0, 0, -1])),
        ]
    )


def make_verifier(
    false_accept_rate: float = 0.01,
    *,
    encoder: Any = None,
    sample_rate: int | None = None,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    verbose: bool = False,
) -> CalibratedVerifier:
    """Our best system, calibrated so that `verify` works at once.

    With an encoder, the score is the cosine of its vectors of the speech. Those of noisy or narrow lines first lose
    most of the few directions that such lines move, which `NAP` learns from degraded copies.

    Without one, three views of the same hum-free features are scored and averaged. ``equalized`` and ``aligned``
    are supervectors with soft NAP: the first is histogram-equalised and the more robust, and the second loses only its
    cepstral mean. ``covariance`` is how the features vary together, and counts for most in short trials. Each ends in
    a cosine and adaptive S-norm, and trains on degraded copies too. The band and the number of cepstra follow the
    sample rate, and the mixtures, NAP and the cohort follow the amount of data.

    To search, take ``make_verifier().estimator``, which leaves out calibration. The ending of a key is enough, and
    sets every view unless it names one. Worth searching: ``n_mfcc``, ``fusion__weights``,
    ``vad__percentile`` (or ``aligned__vad__percentile``), ``supervector__n_components``, ``temperature``,
    ``nap__n_components``, ``wccn__shrinkage`` and ``n_top``.

    Parameters
    ----------
    false_accept_rate : float, default=0.01
        The share of impostors that `verify` may accept.
    encoder : str, path or callable, optional
        A pretrained encoder, as in `EmbeddingTransformer`.
    sample_rate, random_state, n_jobs, verbose
        As in `make_msheq_system`.

    Examples
    --------
    >>> from skspeaker import enroll, verify
    >>> from skspeaker.datasets import make_voices
    >>> background, staff = make_voices(12, random_state=0), make_voices(2, random_state=1)
    >>> model = make_verifier(0.1, random_state=0).fit(background.data, background.target)
    >>> office = enroll(model, staff.data[:2], ["ann", "ann"])
    >>> verify(office, staff.data[2:4], ["ann", "ann"])
    array([ True, False])
    """
    work = Work(n_jobs=n_jobs, verbose=verbose)
    if encoder is None:
        system = Augmenter(_three_views(sample_rate, random_state, work), random_state=random_state)
    else:
        steps = [
            ("encoder", EmbeddingTransformer(encoder, sample_rate=sample_rate or 16000, detect_speech=True, **work)),
            ("nap", NAP(0.04, selective=True, with_mean=False)),
            ("score", CosineScorer(n_jobs=n_jobs)),
        ]
        system = Augmenter(Pipeline(steps), _ENCODER_RECIPES, max_recordings=150, random_state=random_state)
    return CalibratedVerifier(
        system, false_accept_rate=false_accept_rate, max_recordings=3000, random_state=random_state, **work
    )
