"""Our best system, without and with a neural encoder."""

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
from skspeaker.scoring import (
    Augmenter,
    CalibratedVerifier,
    FusedVerifier,
    ScoreNormalizer,
)
from skspeaker.vectors import NAP, CosineScorer, EmbeddingTransformer, SupervectorTransformer


def _two_views(sample_rate: int | None, random_state: Seed, work: dict[str, Any]) -> Pipeline:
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
            max_frames=200_000,
            random_state=random_state,
            **work,
        )
        score = ScoreNormalizer(CosineScorer(half=True, n_jobs=work["n_jobs"]), "auto", n_top=60, max_cohort=400)
        return Pipeline(
            [
                ("vad", VADTransformer(vad)),
                ("normalize", normalizer),
                ("supervector", supervector),
                ("nap", NAP(soft=True)),
                ("score", score),
            ]
        )

    views = [
        ("equalized", view(12, HEQTransformer(**work), None)),
        ("aligned", view(4, CMVNTransformer(with_std=False, columns=cepstra), low_orders)),
    ]
    return Pipeline(
        [
            ("features", FrontEndUnion(branches, **work)),
            ("delta", DeltaTransformer(columns=cepstra)),
            ("fusion", FusedVerifier(views, weights=[0.5, 0.5])),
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

    With an encoder, the score is the cosine of its vectors of the speech.

    Without one, two views of the same hum-free features are scored and averaged. ``equalized`` is
    histogram-equalised and the more robust; ``aligned`` loses only its cepstral mean, and keeps more of the voice.
    Each is a supervector, soft NAP, a cosine and adaptive S-norm, trained on degraded copies too. The band follows
    the sample rate, and the mixtures, NAP and the cohort follow the amount of data.

    To search, take ``make_verifier().estimator``, which leaves out calibration. The ending of a key is enough, and
    sets both views unless it names one. Worth searching: ``n_mfcc``, ``fusion__weights``, ``vad__percentile`` (or
    ``aligned__vad__percentile``), ``supervector__n_components``, ``temperature``, ``nap__n_components`` and ``n_top``.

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
    work: dict[str, Any] = {"n_jobs": n_jobs, "verbose": verbose}
    if encoder is None:
        system = Augmenter(_two_views(sample_rate, random_state, work), random_state=random_state)
    else:
        step = EmbeddingTransformer(encoder, sample_rate=sample_rate or 16000, detect_speech=True, **work)
        system = Pipeline([("encoder", step), ("score", CosineScorer(n_jobs=n_jobs))])
    return CalibratedVerifier(
        system, false_accept_rate=false_accept_rate, max_recordings=3000, random_state=random_state, **work
    )
