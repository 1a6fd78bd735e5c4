"""The wrapper that gathers held-out trials, and keeps their calibration."""

import math
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, Self, cast, override

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.parameters import Seed, check_number
from skspeaker.audio import Detected
from skspeaker.scoring._calibration import (
    REMEDY,
    Calibration,
    OperatingPoint,
    calibrate,
    shortfall,
)
from skspeaker.scoring._explanation import explain
from skspeaker.scoring._hearing import Heard, hear, listen
from skspeaker.scoring._local_cohort import LocalNormalizer
from skspeaker.scoring._local_fit import TOO_FEW_PEOPLE, local_calibration, with_cohort, without_calibration
from skspeaker.scoring._peers import Speakers
from skspeaker.scoring._ratios import RatioVerifier
from skspeaker.verifier import (
    Chain,
    HeldOutTrials,
    Names,
    Scores,
    Verifier,
    as_rows,
    plan_trials,
    positions_in_caller,
    take,
    training_sample,
)


class CalibratedVerifier(RatioVerifier):
    """Turn a verifier's scores into natural-log likelihood ratios, and set a threshold.

    Speakers are held out in folds, and trials among them are scored by copies that did not train on them.
    Prior-weighted logistic regression on the score and on both log durations gives the ratio. Impostors come
    from each speaker's nearer half, so the threshold holds for same-sex trials too.

    Impostors score higher when they share a room, a line or an accent with the speaker. So `enroll` tries its people
    against each other, and lowers each one's scores by what that shows of their place. With few people from a place
    it lowers them by a safe guess. `explain_threshold` shows both, and `adapt` replaces them by local speech.

    With too little data `fit` and `predict` work, ``threshold_`` is None, and `verify` says what to add.

    Parameters
    ----------
    estimator : verifier, or a Pipeline that ends in one
        Everything that learns from ``y`` belongs inside. With a ``FrozenEstimator``, `fit` only calibrates:
        it replaces an earlier calibration and keeps the enrolled speakers.
    false_accept_rate : float, optional
        The share of impostors to accept. If None, the threshold is the Bayes threshold of the next three.
    p_target, c_miss, c_fa : float, default=0.01, 10 and 1
        The prior of a true claim, and the costs of a miss and of a false accept.
    min_seconds : float, default=1
        Decide nothing on less speech than this.
    max_recordings : int, optional
        Train and calibrate on at most this many recordings, so that memory is bounded on any corpus.
        Speakers with several sessions are preferred. All recordings are still enrolled.
    random_state : int, RandomState or None
        Seeds the folds.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Attributes
    ----------
    calibration_ : Calibration or None
    shortfall_ : str or None
        Why there is no calibration.
    estimator_ : the fitted estimator

    Examples
    --------
    >>> import numpy as np
    >>> from skspeaker import CosineScorer, verify
    >>> rng = np.random.default_rng(0)
    >>> y = np.repeat(np.arange(100), 4)
    >>> X = rng.normal(size=(100, 30))[y] + 0.5 * rng.normal(size=(400, 30))
    >>> model = CalibratedVerifier(CosineScorer(), false_accept_rate=0.01, random_state=0).fit(X, y)
    >>> verify(model, X[:2], [0, 1])
    array([ True, False])
    """

    _state = ("calibration_", "shortfall_")

    def __init__(
        self,
        estimator: BaseEstimator,
        *,
        false_accept_rate: float | None = None,
        p_target: float = 0.01,
        c_miss: float = 10,
        c_fa: float = 1,
        min_seconds: float = 1,
        max_recordings: int | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.false_accept_rate = false_accept_rate
        self.p_target = p_target
        self.c_miss = c_miss
        self.c_fa = c_fa
        self.min_seconds = min_seconds
        self.max_recordings = max_recordings
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def threshold_for(self, false_accept_rate: float) -> float:
        """The threshold at which this share of the held-out impostors was accepted. It needs no audio."""
        given = SimpleNamespace(false_accept_rate=false_accept_rate, title="threshold_for")
        check_number(given, "false_accept_rate", 0, 1, strict=True)
        return OperatingPoint(false_accept_rate).threshold(self._calibration())

    def _calibration(self) -> Calibration:
        check_is_fitted(self, "calibration_")
        if self.calibration_ is None:
            raise ValueError(f"There was too little data to set a threshold: {self.shortfall_}. {REMEDY}.")
        return self.calibration_

    @override
    def _threshold(self) -> float:
        point = OperatingPoint(self.false_accept_rate, self.p_target, self.c_miss, self.c_fa)
        return point.threshold(self._calibration())

    @property
    def threshold_(self) -> float | None:
        """The threshold of the chosen operating point, or None if there was too little data to set it."""
        check_is_fitted(self, "calibration_")
        with suppress(ValueError):  # verify raises it, where it matters
            return self._threshold()
        return None

    @property
    def calibrated_(self) -> bool:
        """False if there were too few trials, so that scores are the estimator's own."""
        return self.calibration_ is not None

    def explain_threshold(self) -> str:
        """What the threshold rests on, how far each person's place raises it, and what would lower the misses."""
        check_is_fitted(self, "speakers_")
        threshold, local = self._threshold(), isinstance(self.estimator_, LocalNormalizer)
        return explain(self._calibration(), threshold, self.speakers_, self.estimator_.cohort_names_ if local else [])

    @override
    def fit(self, X: Any, y: Any) -> Self:
        """Train the estimator, calibrate it, and enrol the speakers ``y``."""
        check_number(self, "max_recordings", 1, integer=True, also=(None,))
        X, y = self._begin_fit(X, y)
        rows, frozen = training_sample(X, y, self.max_recordings), Chain.if_frozen(self.estimator)
        if len(rows) == len(y) and not frozen:
            return super().fit(X, y)
        with positions_in_caller(rows):
            if frozen:
                return self._fit_locally(frozen, take(X, rows), y[rows], cohort=False)
            self._fit(take(X, rows), y[rows])
        speakers: Speakers = {}
        for rows, items in Chain(self).batches(X, y):
            with positions_in_caller(rows):
                speakers |= self._named_models(cast(Heard, items), y[rows], {})
        return self._set_speakers(speakers)

    @override
    def fit_transform(self, X: Any, y: Any = None) -> Scores:
        """Fit, then score the same recordings."""
        X = as_rows(X)
        return self.fit(X, y).transform(X)

    @override
    def predict(self, X: Any) -> Names:
        """The best-matching name. It cannot answer "nobody": a stranger gets a name too. See `identify`."""
        models, heard = self._enrolled_models(), self._represent(as_rows(X))
        heard.refuse_without_speech()
        return self.classes_[self._score(heard, models).argmax(axis=1)]

    def _listen(self, model: BaseEstimator, X: Any) -> tuple[Any, Heard, list[Detected]]:
        """Check the parameters and the audio. Return `X`, what it sounds like, and its recordings, if any."""
        check_number(self, "false_accept_rate", 0, 1, strict=True, also=(None,))
        check_number(self, "p_target", 0, 1, strict=True)
        check_number(self, "c_miss", strict=True)
        check_number(self, "c_fa", strict=True)
        check_number(self, "min_seconds")
        recordings, direct = Chain.recordings(model, X)
        heard = listen(range(X.shape[0] if hasattr(X, "shape") else len(X)), recordings, self)
        heard.refuse_without_speech()
        located = heard.located(recordings) if recordings and direct else []
        return located or X, heard, located

    def _keep(self, calibration: Calibration | None, lack: str | None) -> None:
        if calibration and calibration.weights[0] <= 0:
            calibration, lack = None, "held-out speakers scored no higher on their own speech than on others'"
        self.calibration_, self.shortfall_ = calibration, None if calibration else lack

    @override
    def _fit(self, X: Any, y: Names) -> Heard:
        if frozen := Chain.if_frozen(self.estimator):  # inside another wrapper
            return self._fit_locally(frozen, X, y, cohort=False)._set_speakers({})._represent(X)
        X, heard, located = self._listen(self.estimator, X)
        trials = plan_trials(X, y, check_random_state(self.random_state), heard=located)
        lack = shortfall(trials)
        trials = replace(trials, verbose=self.verbose) if trials and not lack else None
        self.estimator_, items, scores = Chain.fit(self.estimator, X, y, trials)
        calibration, margin = None, Chain.place_margin(self.estimator)
        if trials and scores is not None:
            calibration = calibrate(trials, scores, (bool(located),) * 2, margin, heard.profiles)
        self._keep(calibration, lack)
        return replace(heard, items=items)

    def _fit_locally(self, source: Chain, X: Any, y: Names | None, *, cohort: bool) -> Self:
        """Calibrate a fitted model on speech from the place of use, which may also become a `cohort`."""
        bare, speakers = without_calibration(source, keep_cohort=not cohort)
        X, heard, located = self._listen(bare.model, X)
        heard = replace(heard, items=hear(bare, located, self).items if located else bare.represent(X))
        trained_on, rng = source.verifier.training_names_, check_random_state(self.random_state)
        trials = None if y is None else plan_trials(X, y, rng, trained_on=trained_on, heard=located)
        if cohort or y is None:  # only a cohort does without labels
            bare, speakers, y = with_cohort(bare, speakers, heard, y)
        return self._fit_to_pile(source.verifier, bare, speakers, y, heard, trials)

    def _fit_to_pile(
        self, source: Verifier, bare: Chain, speakers: Speakers, y: Names, pile: Heard, trials: HeldOutTrials | None
    ) -> Self:
        self.estimator_, self.training_names_ = bare.model, source.training_names_
        old = source.calibration_ if isinstance(source, RatioVerifier) else None
        tests_timed = bool(np.isfinite(pile.speech).all())
        timed = (tests_timed and all(math.isfinite(each.seconds) for each in speakers.values()), tests_timed)
        self._keep(local_calibration(bare, pile, y, self.training_names_, trials, timed, old), TOO_FEW_PEOPLE)
        return self._set_speakers(self._corrected_afresh(speakers))

    @override
    def _cross_fit(self, X: Any, y: Names, trials: HeldOutTrials | None) -> tuple[Heard, Scores | None]:
        # Inside a fusion only the slope matters, so it need not be learned again for each fold.
        heard, scores = self._fit(X, y), Chain.fit(self.estimator, X, y, trials).scores if trials else None
        return heard, None if scores is None else scores * (self.calibration_.weights[0] if self.calibration_ else 1)
