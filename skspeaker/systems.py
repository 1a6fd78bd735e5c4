"""Ready-made systems. Each is a plain composition of public estimators: print it, and search its keys."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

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
from skspeaker.mixture import UBMAdapter
from skspeaker.scoring import (
    Augmenter,
    CalibratedVerifier,
    ConditionalAdapter,
    FusedVerifier,
    ScoreNormalizer,
    TNormScorer,
    VerifierPipeline,
)
from skspeaker.vectors import NAP, CosineScorer, SupervectorTransformer


def make_msheq_system(
    conditional: bool = False,
    *,
    sample_rate: int | None = None,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    verbose: bool = False,
) -> Pipeline:
    """The MSHEQ paper's system: MFCC and MACV, VAD, segmental equalisation, GMM-UBM and T-norm.

    Keys worth searching: ``heq__mode``, ``heq__segment_seconds``, ``vad__percentile``,
    ``features__mfcc__n_mfcc``, ``ubm__n_components``, ``ubm__max_iter`` and ``ubm__relevance``.

    Parameters
    ----------
    conditional : bool, default=False
        Use one background model and cohort for each sex and handset, as the paper does. Training and
        enrolment recordings then need both in their ``meta``. The last step is then ``ubm``, and the
        mixture's keys begin with ``ubm__estimator__estimator__``.
    sample_rate : int, optional
        By default the lowest rate that `fit` sees, at most 16 kHz.
    random_state : int, RandomState or None
    n_jobs : int or None, default=-1
        The number of threads; -1 is one for each core. Results do not depend on it.
    verbose : bool, default=False
        Show a progress bar for each long step.

    Examples
    --------
    >>> [name for name, _ in make_msheq_system().steps]
    ['features', 'vad', 'heq', 'ubm', 'tnorm']
    """
    work: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    branches = [
        ("mfcc", MFCCTransformer(sample_rate=sample_rate)),
        ("macv", MACVTransformer(sample_rate=sample_rate)),
    ]
    front = [
        ("features", FrontEndUnion(branches, **work)),
        ("vad", VADTransformer(30, method="energy")),
        ("heq", HEQTransformer(**work)),
    ]
    adapter = UBMAdapter(random_state=random_state, **work)
    if conditional:
        return Pipeline([*front, ("ubm", ConditionalAdapter(TNormScorer(adapter)))])
    return VerifierPipeline([*front, ("ubm", adapter), ("tnorm", TNormScorer())])


def make_heq_system(
    *,
    sample_rate: int | None = None,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    verbose: bool = False,
) -> Pipeline:
    """Skosan and Mashao's system: 30 cepstra, equalisation of whole utterances, and 64 Gaussians.

    The paper gives no number of filters or bins and no training method; 40, 1,000 and EM are our choices.
    Keys worth searching: ``heq`` (``"passthrough"`` or a `CMVNTransformer`), ``heq__n_bins`` and
    ``ubm__n_components``. The parameters are those of `make_msheq_system`.

    Examples
    --------
    >>> [name for name, _ in make_heq_system().steps]
    ['features', 'heq', 'ubm']
    """
    work: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    features = MFCCTransformer(
        30,
        n_filters=40,
        fmin=0,
        fmax=3800,
        log_before_filters=True,
        preemphasis=0,
        frame_seconds=0.02,
        hop_seconds=0.01,
        sample_rate=sample_rate,
        **work,
    )
    heq = HEQTransformer("non_segmental", n_bins=1000, **work)
    adapter = UBMAdapter(64, n_top=None, max_iter=10, random_state=random_state, **work)
    return Pipeline([("features", features), ("heq", heq), ("ubm", adapter)])


def make_verifier(
    false_accept_rate: float = 0.01,
    *,
    sample_rate: int | None = None,
    random_state: Seed = None,
    n_jobs: int | None = -1,
    verbose: bool = False,
) -> CalibratedVerifier:
    """Our best system without pretrained weights, calibrated so that `verify` works at once.

    Two views of the same hum-free features are scored and averaged. ``equalized`` is histogram-equalised and
    the more robust; ``aligned`` loses only its cepstral mean, and keeps more of the voice. Each is a
    supervector, NAP, a cosine and adaptive S-norm, trained on degraded copies too. The band follows the sample
    rate, and the mixtures, NAP and the cohort follow the amount of data.

    To search, take ``make_verifier().estimator``, which leaves out calibration. The ending of a key is enough, and
    sets both views unless it names one. Worth searching: ``n_mfcc``, ``fusion__weights``, ``vad__percentile`` (or
    ``aligned__vad__percentile``), ``supervector__n_components``, ``temperature``, ``nap__n_components`` and ``n_top``.

    Parameters
    ----------
    false_accept_rate : float, default=0.01
        The share of impostors that `verify` may accept.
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
    work: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    audio: dict[str, Any] = {"remove_hum": True, "detect_speech": True, "sample_rate": sample_rate}
    branches = [
        ("mfcc", MFCCTransformer(24, n_filters=40, include_c0="relative", **audio)),
        ("macv", MACVTransformer(**audio)),
    ]
    cepstra, low_orders = "mfcc__*", "*mfcc[0-7]"  # the second is c0 to c7 and their deltas

    def view(vad: float, normalizer: BaseEstimator, align_on: str | None) -> Pipeline:
        supervector = SupervectorTransformer(
            "auto",
            relevance=2,
            temperature=2,
            evening=0.5,
            align_on=align_on,
            max_frames=300_000,
            random_state=random_state,
            **work,
        )
        score = ScoreNormalizer(CosineScorer(n_jobs=n_jobs), "auto", n_top=100, max_cohort=4000, exclude_nearest=True)
        return Pipeline(
            [
                ("vad", VADTransformer(vad)),
                ("normalize", normalizer),
                ("supervector", supervector),
                ("nap", NAP()),
                ("score", score),
            ]
        )

    views = [
        ("equalized", view(8, HEQTransformer(**work), None)),
        ("aligned", view(0, CMVNTransformer(with_std=False, columns=cepstra), low_orders)),
    ]
    system = Pipeline(
        [
            ("features", FrontEndUnion(branches, **work)),
            ("delta", DeltaTransformer(columns=cepstra)),
            ("fusion", FusedVerifier(views, weights=[0.5, 0.5])),
        ]
    )
    return CalibratedVerifier(
        Augmenter(system, random_state=random_state),
        false_accept_rate=false_accept_rate,
        max_recordings=3000,
        random_state=random_state,
        **work,
    )
