"""The systems of the two papers."""

from sklearn.pipeline import Pipeline

from skspeaker._runtime.parallel import Work
from skspeaker._runtime.parameters import Seed
from skspeaker.features import (
    FrontEndUnion,
    HEQTransformer,
    MACVTransformer,
    MFCCTransformer,
    VADTransformer,
)
from skspeaker.mixture import UBMAdapter
from skspeaker.scoring import (
    ConditionalAdapter,
    TNormScorer,
    VerifierPipeline,
)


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
    work = Work(n_jobs=n_jobs, verbose=verbose)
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
    work = Work(n_jobs=n_jobs, verbose=verbose)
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
