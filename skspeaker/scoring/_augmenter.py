"""Training on degraded copies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from skspeaker._runtime.parameters import Seed, check_number
from skspeaker.audio import DegradedCopy, as_recordings, as_segment, check_recipe
from skspeaker.verifier import (
    Chain,
    Groups,
    HeldOutTrials,
    Items,
    Name,
    Names,
    Pairs,
    Scores,
    Wrapper,
    positions_in_caller,
    spread_sample,
    take,
)

DEFAULT_RECIPES: tuple[dict[str, float], ...] = (
    {"reverberation": 0.3, "noise": 0.5, "equalizer": 1, "clipping": 0.35, "band_limit": 0.5, "codec": 1, "seconds": 6},
    {"hiss": 1, "seconds": 6},
    {"gsm": 1, "seconds": 6},
)


class Augmenter(Wrapper):
    """Train a verifier on its recordings and on degraded copies of them.

    The copies teach it what a channel does to a voice, and put noisy impostors in its cohort. They are
    seeded, made on the fly, and used by `fit` alone: they never reach enrolment or scoring.

    Parameters
    ----------
    estimator : Pipeline from recordings to a verifier
    recipes : sequence of dict, optional
        One copy of each recording is made for each recipe. A recipe gives the probability of each effect:
        "reverberation", "noise", "hiss", "hum", "equalizer", "clipping", "band_limit", then "codec" (a random one)
        or one of "gsm", "ulaw", "adpcm", "nms", "g723", "vorbis", "mp3" and "opus". Its "seconds" is the
        mean length of the excerpt that is copied, 16 by default.
    max_recordings : int or None, default=1200
        Copy at most this many recordings, taken from all speakers in turn. A large corpus has variety of
        its own.
    random_state : int, RandomState or None

    Examples
    --------
    One recording of each speaker is now enough for `NAP`.

    >>> from sklearn.pipeline import make_pipeline
    >>> from skspeaker import NAP, CosineScorer, FramePooler, MFCCTransformer
    >>> from skspeaker.datasets import make_voices
    >>> voices = make_voices(n_speakers=4, n_sessions=1, n_recordings=1, random_state=0)
    >>> system = make_pipeline(MFCCTransformer(), FramePooler(), NAP(2), CosineScorer())
    >>> model = Augmenter(system, recipes=[{"equalizer": 1}, {"noise": 1}], random_state=0)
    >>> model.fit(voices.data, voices.target).transform(voices.data).shape
    (4, 4)
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        recipes: Sequence[Mapping[str, float]] | None = None,
        *,
        max_recordings: int | None = 1200,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.recipes = recipes
        self.max_recordings = max_recordings
        self.random_state = random_state

    def _fit(self, X: Any, y: Names) -> Items:
        return self._cross_fit(X, y, None)[0]

    def _represent(self, X: Any) -> Items:
        return self._inner.represent(X)

    def _speakers(
        self, items: Items, groups: Groups, names: Sequence[Name | None], olds: Sequence[object]
    ) -> Sequence[object]:
        return self._inner.speakers(items, groups, names, olds)

    def _score(self, items: Items, models: Sequence[object], pairs: Pairs = None) -> Scores:
        return self._inner.score(items, models, pairs)

    def _cross_fit(self, X: Any, y: Names, trials: HeldOutTrials | None) -> tuple[Items, Scores | None]:
        check_number(self, "max_recordings", 1, integer=True, also=(None,))
        recipes = DEFAULT_RECIPES if self.recipes is None else list(self.recipes)
        for recipe in recipes:
            check_recipe(recipe)
        originals = Chain.recordings(self.estimator, X)[0] or as_recordings(X)
        sources = np.repeat(spread_sample(y, self.max_recordings), len(recipes))
        seeds = check_random_state(self.random_state).randint(2**31 - 1, size=len(sources)).tolist()
        copies = [DegradedCopy.of(originals[i], recipes[k % len(recipes)], seeds[k]) for k, i in enumerate(sources)]
        for i in set(sources.tolist()):
            originals[i] = as_segment(originals[i])
        positions = np.concatenate([np.arange(len(y)), sources])
        with positions_in_caller(positions):
            self.estimator_, items, scores = Chain.fit(self.estimator, originals + copies, y[positions], trials)
        return take(items, slice(len(y))), scores
