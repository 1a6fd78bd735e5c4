"""Log-likelihood ratios, and thresholds that hold."""

import math
from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skspeaker._parameters import check_number
from skspeaker.audio import RecordingError
from skspeaker.audio._inputs import as_recordings
from skspeaker.features._screening import JUDGED_FROM_SECONDS, STEADY, STEADY_DB, too_short
from skspeaker.scoring._hearing import audio_step, hear, listen
from skspeaker.scoring._held_out import HeldOutTrials, plan_trials, training_sample
from skspeaker.scoring._regression import hard_trials, likelihood_ratio_weights
from skspeaker.scoring._rows import Bundle, as_rows, labelled_rows, positions_in_caller, take
from skspeaker.scoring._unwrap import Chain, Wrapper, fit_background, replace_verifier
from skspeaker.scoring._verifier import Groups, Pairs, pair_indices

_MIN_CLAIMED = 3  # speakers who give target trials
_MIN_EXPECTED_ACCEPTS = 2  # a rate can be set only if this many of the pairs of speakers would be accepted at it
_REMEDY = "Add background speech from more speakers, or more sessions of the speakers that you have"


class CalibratedSpeaker(NamedTuple):
    """A model, and the seconds of sound that it was made from (None if unknown)."""

    model: Any
    seconds: float | None


def _without_calibration(verifier: Any) -> Any:
    if not isinstance(verifier, CalibratedVerifier):
        return verifier
    speakers = {name: speaker.model for name, speaker in verifier.speakers_.items()}
    return replace_verifier(verifier.estimator_, lambda inner: inner._set_speakers(speakers))


class CalibratedVerifier(Wrapper):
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
    threshold_ : float or None
    calibrated_ : bool
        False if there were too few trials, so that scores are the estimator's own.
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

    def __init__(
        self,
        estimator: Any,
        *,
        false_accept_rate: float | None = None,
        p_target: float = 0.01,
        c_miss: float = 10,
        c_fa: float = 1,
        min_seconds: float = 1,
        max_recordings: int | None = None,
        random_state: Any = None,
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
        check_is_fitted(self, "calibrated_")
        given = SimpleNamespace(false_accept_rate=false_accept_rate, title="threshold_for")
        check_number(given, "false_accept_rate", 0, 1, strict=True)
        self._require_support(false_accept_rate)
        return float(np.quantile(self._impostor_scores, 1 - false_accept_rate, method="higher"))

    def predict(self, X: Any) -> NDArray[Any]:
        """The best-matching name. It cannot answer "nobody": a stranger gets a name too. See `identify`."""
        models = self._enrolled_models()
        items = self._represent(as_rows(X))
        self._refuse_steady(items, np.flatnonzero(items.parts[1][:, 0] >= JUDGED_FROM_SECONDS))
        return self.classes_[self._score(items, models).argmax(axis=1)]

    def _require_support(self, rate: float) -> None:
        if not self.calibrated_:
            raise ValueError(f"There was too little data to set a threshold: {self._shortfall}. {_REMEDY}.")
        if self._n_pairs * rate < _MIN_EXPECTED_ACCEPTS:
            loosest = _MIN_EXPECTED_ACCEPTS / self._n_pairs
            raise ValueError(
                f"There was too little data to set a threshold for {rate:.2%} false accepts: {self._n_pairs} "
                f"held-out pairs of speakers support no rate under {loosest:.2%}. {_REMEDY}, or choose a looser "
                "false_accept_rate."
            )

    def _threshold(self) -> float:
        if self.false_accept_rate is not None:
            return self.threshold_for(self.false_accept_rate)
        odds = self.p_target * self.c_miss / ((1 - self.p_target) * self.c_fa)
        self._require_support(min(odds, 1) / 2)  # true likelihood ratios let in fewer impostors than the odds
        return -math.log(odds)

    def fit(self, X: Any, y: Any) -> Self:
        """Train the estimator, calibrate it, and enrol the speakers ``y``."""
        check_number(self, "max_recordings", 1, integer=True, also=(None,))
        X, y = labelled_rows(X, y)
        rows = training_sample(X, y, self.max_recordings)
        if len(rows) == len(y) and not isinstance(self.estimator, FrozenEstimator):
            return super().fit(X, y)
        self.__dict__.pop("speakers_", None)
        with positions_in_caller(rows):
            self._fit(take(X, rows), y[rows])
        if not isinstance(self.estimator, FrozenEstimator):
            self._training_names = tuple(map(str, np.unique(y).tolist()))
            return self._set_speakers(Chain(self).enrolled(X, y, {}))
        frozen = Chain(self.estimator).verifier
        self._training_names = frozen._training_names
        if isinstance(frozen, CalibratedVerifier):
            return self._set_speakers(frozen.speakers_)
        return self._set_speakers({name: CalibratedSpeaker(model, None) for name, model in frozen.speakers_.items()})

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, then score the same recordings."""
        X = as_rows(X)
        return self.fit(X, y).transform(X)

    def _fit(self, X: Any, y: NDArray[Any]) -> Any:
        check_number(self, "false_accept_rate", 0, 1, strict=True, also=(None,))
        check_number(self, "p_target", 0, 1, strict=True)
        check_number(self, "c_miss", strict=True)
        check_number(self, "c_fa", strict=True)
        check_number(self, "min_seconds")
        estimator, trained_on, step = self.estimator, None, audio_step(self.estimator)
        self._knows_durations = (step is not None, step is not None)  # of enrolments, and of tests
        if isinstance(estimator, FrozenEstimator):
            frozen = Chain.fitted(estimator).verifier
            trained_on = frozen._training_names
            estimator = replace_verifier(estimator, _without_calibration)
            self._knows_durations = (getattr(frozen, "_knows_durations", [False])[0], step is not None)
        if step is not None:
            X = as_recordings(X, step.sample_rate)
        sounds = np.full((len(y), 2), np.inf) if step is None else listen(X, self)
        heard = Bundle(X, sounds, self._names(X, step))
        self._refuse_steady(heard, np.flatnonzero(sounds[:, 0] >= JUDGED_FROM_SECONDS))
        trials = self._plan(X, y, trained_on, None if step is None else sounds[:, 0])
        self.estimator_, items, scores = fit_background(estimator, X, y, trials)
        if trained_on is not None:
            self.estimator_ = replace_verifier(self.estimator_.estimator, lambda inner: inner._set_speakers({}))
        self.calibrated_ = trials is not None and self._calibrate(trials, scores)
        try:
            self.threshold_: float | None = self._threshold()
        except ValueError:  # too little data: verify will raise this again, where it matters
            self.threshold_ = None
        return Bundle(items, *heard.parts[1:])

    def _cross_fit(self, X: Any, y: NDArray[Any], trials: HeldOutTrials) -> tuple[Any, NDArray[Any]]:
        # Inside a fusion only the slope matters, so it need not be learned again for each fold.
        items, scores = self._fit(X, y), fit_background(self.estimator, X, y, trials)[2]
        return items, scores * (self._weights[0] if self.calibrated_ else 1)

    def _plan(self, X: Any, y: NDArray[Any], trained_on: Any, seconds: Any) -> HeldOutTrials | None:
        trials = plan_trials(X, y, check_random_state(self.random_state), trained_on=trained_on, seconds=seconds)
        if trials is None:
            self._shortfall = "there are too few speakers" + (" that the model did not train on" if trained_on else "")
            return None
        self._shortfall = f"fewer than {_MIN_CLAIMED} held-out speakers have two sessions"
        enough = len(np.unique(trials.claimed[trials.target])) >= _MIN_CLAIMED
        return replace(trials, verbose=self.verbose) if enough else None

    def _calibrate(self, trials: HeldOutTrials, scores: NDArray[np.float64]) -> bool:
        hard, target = hard_trials(trials, scores), trials.target
        durations = np.log(np.where(self._knows_durations, np.c_[trials.enrolment_seconds, trials.test_seconds], 1))
        columns = np.c_[scores, durations]
        # The regression weighs the classes equally, so that the ratios are good at every operating point.
        self._weights, self._offset = likelihood_ratio_weights(columns, target, 0.5)
        self._duration_range = np.exp([durations.min(axis=0), durations.max(axis=0)])
        self._impostor_scores = np.sort(columns[hard & ~target] @ self._weights + self._offset)
        self._n_pairs = len(np.unique(trials.speaker_pairs[~target]))
        self._shortfall = "held-out speakers scored no higher on their own speech than on others'"
        return bool(self._weights[0] > 0)

    @staticmethod
    def _names(X: Any, step: Any) -> list[str | None]:
        return [None] * len(X) if step is None else [recording.name for recording in X]

    def _represent(self, X: Any) -> Any:
        chain, step = self._inner, audio_step(self.estimator_)
        if step is None:
            items = chain.represent(X)
            return Bundle(items, np.full((len(items), 2), np.inf), self._names(items, step))
        X = as_recordings(X, step.sample_rate)
        return Bundle(*hear(chain, X, self).parts, self._names(X, step))

    def _refuse_steady(self, items: Bundle, rows: NDArray[np.intp]) -> None:
        for row in rows[items.parts[1][rows, 1] < STEADY_DB]:
            raise RecordingError(STEADY, int(row), items.parts[2][row])

    def _screen(self, items: Any, models: Sequence[Any]) -> NDArray[np.bool_]:
        seconds = items.parts[1][:, 0]
        for row in np.flatnonzero(seconds < self.min_seconds):
            raise RecordingError(too_short(seconds[row], self.min_seconds), int(row), items.parts[2][row])
        self._refuse_steady(items, np.arange(len(items)))
        return np.array([(model.seconds or np.inf) >= self.min_seconds for model in models])

    def _speakers(self, items: Any, groups: Groups, names: Sequence[Any], olds: Sequence[Any]) -> Any:
        seconds, variation = items.parts[1].T
        totals = []
        for group, name, old in zip(groups, names, olds, strict=True):
            if name is not None and (variation[group] < STEADY_DB).any():
                # A short clip may be one steady vowel, so short clips are judged together.
                short = seconds[group] < JUDGED_FROM_SECONDS
                mostly_steady = np.count_nonzero(variation[group[short]] < STEADY_DB) > max(1, short.sum() / 2)
                self._refuse_steady(items, group if mostly_steady else group[~short])
            total = float(seconds[group].sum()) + (0 if old is None else old.seconds or np.inf)
            totals.append(total if total < np.inf else None)
        models = self._inner.speakers(items.parts[0], groups, names, [old and old.model for old in olds])
        return list(map(CalibratedSpeaker, models, totals, strict=False))

    def _score(self, items: Any, models: Any, pairs: Pairs = None) -> NDArray[Any]:
        inner_models, enrolled = zip(*models, strict=True)
        scores = self._inner.score(items.parts[0], inner_models, pairs).astype(np.float64, copy=False)
        if not self.calibrated_:
            return scores
        rows, columns = pair_indices(pairs, len(items), len(models))
        scores *= self._weights[0]
        durations = (np.array([seconds or np.inf for seconds in enrolled])[columns], items.parts[1][rows, 0])
        for weight, seconds, limits in zip(self._weights[1:], durations, self._duration_range.T, strict=True):
            scores += weight * np.log(np.clip(seconds, *limits))  # never beyond what the trials showed
        scores += self._offset
        return scores
