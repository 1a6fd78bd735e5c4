"""The wrapper that gathers held-out trials, and keeps their calibration."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, Self, cast, override

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.parameters import Seed, check_number
from skspeaker.audio import Detected
from skspeaker.features import PlaceMargin
from skspeaker.scoring._calibration import (
    REMEDY,
    Calibration,
    LocalTrials,
    OperatingPoint,
    calibrate,
    calibrate_locally,
    shortfall,
)
from skspeaker.scoring._explanation import explain
from skspeaker.scoring._hearing import Heard, hear, listen
from skspeaker.scoring._local_cohort import LocalNormalizer, guess_speakers
from skspeaker.scoring._normalization import NormalizedSpeaker
from skspeaker.scoring._peers import CalibratedSpeaker, Speakers, introduce
from skspeaker.scoring._place import NO_EVIDENCE
from skspeaker.scoring._ratios import RatioVerifier
from skspeaker.verifier import (
    Chain,
    HeldOutTrials,
    Names,
    Scores,
    as_rows,
    group_rows,
    plan_trials,
    positions_in_caller,
    take,
    training_sample,
)

_FEWEST_LOCAL_PEOPLE, _MOST_LOCAL_PEOPLE = 5, 400
_FOLDS_AT_ONCE = 2  # each holds a copy of the training vectors


def _bare(chain: Chain, keep_cohort: bool) -> tuple[Chain, Speakers]:
    """A fitted model without its calibration and its speakers; and those speakers, with the models that it makes."""
    verifier = chain.verifier
    speakers = {
        name: m if isinstance(m, CalibratedSpeaker) else CalibratedSpeaker(m, math.inf)
        for name, m in verifier.speakers_.items()
    }
    if isinstance(verifier, CalibratedVerifier):
        inner = verifier.estimator_
        if isinstance(inner, LocalNormalizer) and not keep_cohort:
            inner = inner.estimator_
            speakers = {name: s._replace(model=cast(NormalizedSpeaker, s.model).model) for name, s in speakers.items()}
        chain = Chain(chain.replaced(lambda _: inner))
    return Chain(chain.without(lambda name: True)), speakers


def _local_trials(chain: Chain, heard: Heard, y: Names, trained_on: Collection[str]) -> LocalTrials | None:
    """The impostor trials among the people whom the model did not train on, unless they are too few."""
    people = [group for name, group in zip(*group_rows(y), strict=True) if str(name) not in trained_on][
        :_MOST_LOCAL_PEOPLE
    ]
    if len(people) < _FEWEST_LOCAL_PEOPLE:
        return None
    rows, owners = np.concatenate(people), np.repeat(range(len(people)), list(map(len, people)))
    scores = chain.score(take(heard.items, rows), chain.speakers(heard.items, people))
    tests, claims = np.nonzero(owners[:, None] != range(len(people)))
    enrolled = np.bincount(owners, heard.speech[rows])
    return LocalTrials(scores[tests, claims], enrolled[claims], heard.speech[rows][tests], len(people))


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
        lack, n_jobs = shortfall(trials), min(effective_n_jobs(self.n_jobs), _FOLDS_AT_ONCE)
        trials = replace(trials, verbose=self.verbose, n_jobs=n_jobs) if trials and not lack else None
        self.estimator_, items, scores = Chain.fit(self.estimator, X, y, trials)
        margin = Chain.place_margin(self.estimator)
        calibration = (
            None
            if not trials or scores is None
            else calibrate(trials, scores, (bool(located),) * 2, margin, heard.profiles)
        )
        self._keep(calibration, lack)
        return replace(heard, items=items)

    def _fit_locally(self, source: Chain, X: Any, y: Names | None, *, cohort: bool) -> Self:
        """Calibrate a fitted model on speech from the place of use, which may also become a `cohort`."""
        (bare, speakers), labelled = _bare(source, keep_cohort=not cohort), y is not None
        X, heard, located = self._listen(bare.model, X)
        items = hear(bare, located, self).items if located else bare.represent(X)
        if cohort or y is None:  # only a cohort does without labels
            scores = bare.all_pairs(items)
            y = guess_speakers(scores) if y is None else y
            normalizer = LocalNormalizer()._learn(bare.model, items, y, scores)
            models = normalizer._adopt(list(speakers), [speaker.model for speaker in speakers.values()])
            speakers = {name: s._replace(model=m) for (name, s), m in zip(speakers.items(), models, strict=True)}
            bare = Chain(normalizer)
        self.estimator_, self.training_names_ = bare.model, source.verifier.training_names_
        calibration, regressed = None, None
        if impostors := _local_trials(bare, replace(heard, items=items), y, self.training_names_):
            rng = check_random_state(self.random_state)
            trials = plan_trials(X, y, rng, trained_on=self.training_names_, heard=located) if labelled else None
            if trials and not shortfall(trials):
                timed = (bool(located) and all(math.isfinite(s.seconds) for s in speakers.values()), bool(located))
                regressed = calibrate(trials, bare.trial_scores(X, trials), timed, PlaceMargin(), heard.profiles)
            old = source.verifier._home if isinstance(source.verifier, RatioVerifier) else None
            calibration = calibrate_locally(
                impostors, regressed, heard.profiles, old, adapted=isinstance(bare.model, LocalNormalizer)
            )
        self._keep(calibration, f"there are under {_FEWEST_LOCAL_PEOPLE} people that the model did not train on")
        # What they were corrected by held for the old scores.
        speakers = {name: each._replace(evidence=NO_EVIDENCE, slope=1.0, offset=0.0) for name, each in speakers.items()}
        if home := self._home:
            speakers = {name: each.corrected(home) for name, each in speakers.items()}
            witnesses = {name: each for name, each in speakers.items() if each.probes}
            speakers = introduce(home, self._peer_ratios, speakers, witnesses) if witnesses else speakers
        return self._set_speakers(speakers)

    @override
    def _cross_fit(self, X: Any, y: Names, trials: HeldOutTrials | None) -> tuple[Heard, Scores | None]:
        # Inside a fusion only the slope matters, so it need not be learned again for each fold.
        heard, scores = self._fit(X, y), Chain.fit(self.estimator, X, y, trials).scores if trials else None
        return heard, None if scores is None else scores * (self.calibration_.weights[0] if self.calibration_ else 1)
