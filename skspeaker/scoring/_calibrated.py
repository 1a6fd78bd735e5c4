"""The wrapper that gathers held-out trials, and keeps their calibration."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple, Self, cast, override

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.parameters import Seed, check_number
from skspeaker.audio import Recording
from skspeaker.scoring._calibration import REMEDY, Calibration, OperatingPoint, calibrate
from skspeaker.scoring._hearing import Heard, hear, listen
from skspeaker.verifier import (
    Chain,
    Groups,
    HeldOutTrials,
    Name,
    Names,
    Pairs,
    Scores,
    Verifier,
    Wrapper,
    as_rows,
    pair_indices,
    plan_trials,
    positions_in_caller,
    take,
    training_sample,
)

_MIN_CLAIMED = 3  # speakers who give target trials


class CalibratedSpeaker(NamedTuple):
    """A model, and the seconds of sound that it was made from (infinite if unknown)."""

    model: object
    seconds: float


def _as_calibrated(model: object) -> CalibratedSpeaker:
    return model if isinstance(model, CalibratedSpeaker) else CalibratedSpeaker(model, math.inf)


def _without_calibration(verifier: Verifier) -> BaseEstimator:
    return verifier.estimator_ if isinstance(verifier, CalibratedVerifier) else verifier


def _shortfall(trials: HeldOutTrials | None, frozen: bool) -> str | None:
    """Why these trials are too few to calibrate on."""
    if trials is None:
        return "there are too few speakers" + " that the model did not train on" * frozen
    enough = len(np.unique(trials.claimed[trials.target])) >= _MIN_CLAIMED
    return None if enough else f"fewer than {_MIN_CLAIMED} held-out speakers have two sessions"


class CalibratedVerifier(Wrapper[Heard, CalibratedSpeaker]):
    """Turn a verifier's scores into natural-log likelihood ratios, and set a threshold.

    Speakers are held out in folds, and trials among them are scored by copies that did not train on them.
    Prior-weighted logistic regression on the score and on both log durations gives the ratio. Impostors come
    from each speaker's nearer half, so the threshold holds for same-sex trials too.

    With too little data `fit` and `predict` work, ``threshold_`` is None, and `verify` says what to add.
    Steady sounds are refused at enrolment and in decisions; `transform` and `score_trials` only score.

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
        Decide nothing on less sound than this.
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
    calibration_: Calibration | None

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

    @override
    def fit(self, X: Any, y: Any) -> Self:
        """Train the estimator, calibrate it, and enrol the speakers ``y``."""
        check_number(self, "max_recordings", 1, integer=True, also=(None,))
        X, y = self._begin_fit(X, y)
        rows, frozen = training_sample(X, y, self.max_recordings), Chain.if_frozen(self.estimator)
        if len(rows) == len(y) and not frozen:
            return super().fit(X, y)
        with positions_in_caller(rows):
            self._fit(take(X, rows), y[rows])
        if not frozen:
            return self._set_speakers(cast("dict[Name, CalibratedSpeaker]", Chain(self).enrolled(X, y, {})))
        self.training_names_, speakers = frozen.verifier.training_names_, frozen.verifier.speakers_
        return self._set_speakers({name: _as_calibrated(model) for name, model in speakers.items()})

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

    @override
    def _fit(self, X: Any, y: Names) -> Heard:
        check_number(self, "false_accept_rate", 0, 1, strict=True, also=(None,))
        check_number(self, "p_target", 0, 1, strict=True)
        check_number(self, "c_miss", strict=True)
        check_number(self, "c_fa", strict=True)
        check_number(self, "min_seconds")
        recordings, direct = Chain.recordings(self.estimator, X)
        X, heard = recordings if direct else X, listen(y, recordings, self)
        heard.refuse_without_speech()
        frozen, rng = Chain.if_frozen(self.estimator), check_random_state(self.random_state)
        trained_on = frozen.verifier.training_names_ if frozen else None
        trials = plan_trials(X, y, rng, trained_on=trained_on, seconds=heard.seconds if direct else None)
        self.shortfall_ = _shortfall(trials, bool(trained_on))
        trials = replace(trials, verbose=self.verbose) if trials and not self.shortfall_ else None
        if frozen:
            bare = Chain(frozen.replaced(_without_calibration))
            self.estimator_, items = bare.without(lambda name: True), bare.represent(X)
            scores = bare.trial_scores(trials) if trials else None
        else:
            self.estimator_, items, scores = Chain.fit(self.estimator, X, y, trials)
        timed = direct and (not frozen or isinstance(frozen.verifier, CalibratedVerifier))
        self.calibration_ = None if trials is None or scores is None else calibrate(trials, scores, (timed, direct))
        if self.calibration_ and self.calibration_.weights[0] <= 0:
            self.calibration_ = None
            self.shortfall_ = "held-out speakers scored no higher on their own speech than on others'"
        return replace(heard, items=items)

    @override
    def _cross_fit(self, X: Any, y: Names, trials: HeldOutTrials | None) -> tuple[Heard, Scores | None]:
        # Inside a fusion only the slope matters, so it need not be learned again for each fold.
        heard, scores = self._fit(X, y), Chain.fit(self.estimator, X, y, trials).scores if trials else None
        return heard, None if scores is None else scores * (self.calibration_.weights[0] if self.calibration_ else 1)

    @override
    def _represent(self, X: Any) -> Heard:
        chain, (recordings, direct) = self._inner, Chain.recordings(self.estimator_, X)
        return hear(chain, recordings, self) if recordings and direct else listen(chain.represent(X), recordings, self)

    @override
    def _hear(self, items: Heard, recordings: Callable[[], list[Recording] | None]) -> Heard:
        return items if np.isfinite(items.seconds).all() else listen(items.items, recordings(), self)

    @override
    def _vectors(self, items: Heard) -> Scores:
        return self._inner.vectors(items.items)

    @override
    def _screen(self, items: Heard, models: Sequence[CalibratedSpeaker]) -> NDArray[np.bool_]:
        items.refuse_for_decision(self.min_seconds)
        return np.array([model.seconds >= self.min_seconds for model in models])

    @override
    def _speakers(
        self, items: Heard, groups: Groups, names: Sequence[Name | None], olds: Sequence[CalibratedSpeaker | None]
    ) -> list[CalibratedSpeaker]:
        for group in (group for group, name in zip(groups, names, strict=True) if name is not None):
            items.refuse_for_enrolment(group)
        totals = [
            float(items.sounding[g].sum()) + (old.seconds if old else 0) for g, old in zip(groups, olds, strict=True)
        ]
        models = self._inner.speakers(items.items, groups, names, [old and old.model for old in olds])
        return list(map(CalibratedSpeaker, models, totals, strict=True))

    @override
    def _score(self, items: Heard, models: Sequence[CalibratedSpeaker], pairs: Pairs = None) -> Scores:
        inner_models, enrolled = zip(*models, strict=True)
        scores = self._inner.score(items.items, inner_models, pairs).astype(np.float64, copy=False)
        rows, columns = pair_indices(pairs, len(items), len(models))
        return (
            self.calibration_.ratios(scores, np.array(enrolled)[columns], items.sounding[rows])
            if self.calibration_
            else scores
        )
