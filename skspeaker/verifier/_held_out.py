"""Trials among speakers that a model did not train on. Calibration and fusion learn from them."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker.audio import Detected, speech_times
from skspeaker.verifier._items import Items, Names, Positions
from skspeaker.verifier._rows import group_rows, spread_sample
from skspeaker.verifier._sessions import has_several_sessions, session_numbers

MIN_SPEAKERS = 6  # two in each of three folds, which leaves a cohort to train on
_MANY_SPEAKERS = 100  # from here on, five folds that share one background model; below, three that do not
_MAX_SPEAKERS = 400
_MAX_CLAIMED = 200
_RECORDINGS_PER_SPEAKER = 16
_SAMPLED_PER_SPEAKER = 6
_SINGLES_PER_HALF = 2
_CLIP_SECONDS = (1.25, 2.5)  # of speech


class Fold(NamedTuple):
    """Its speakers; its rows of `X`, then its clips; the groups of those that make models; which pairs are trials."""

    names: Names
    rows: Positions
    clips: Positions
    groups: list[Positions]
    is_trial: NDArray[np.bool_]


@dataclass(frozen=True)
class HeldOutTrials:
    """The short clips to score beside rows of `X`, the folds, and one value of each other array for every trial."""

    clips: Items
    folds: list[Fold]
    many_speakers: bool
    claimed: Positions
    actual: Positions
    enrolment_seconds: NDArray[np.float64]
    test_seconds: NDArray[np.float64]
    _: KW_ONLY
    verbose: bool = False

    @property
    def target(self) -> NDArray[np.bool_]:
        return self.claimed == self.actual

    @property
    def speaker_pairs(self) -> Positions:
        """A number for each trial's ordered pair of speakers."""
        return np.unique(self.claimed * (self.actual.max() + 1) + self.actual, return_inverse=True)[1]

    def through(self, step: BaseEstimator) -> HeldOutTrials:
        """The same trials as the steps after this fitted one see them."""
        return replace(self, clips=step.transform(self.clips)) if len(self.clips) else self


def training_sample(X: Any, y: Names, limit: int | None) -> Positions:
    """At most `limit` recordings, from few enough speakers that each keeps several, and so gives target trials."""
    if limit is None or len(y) <= limit:
        return np.arange(len(y))
    _, speakers, counts = np.unique(y, return_inverse=True, return_counts=True)
    order = np.lexsort((np.random.default_rng(0).random(len(counts)), ~has_several_sessions(X, y)))
    needed = np.searchsorted(np.minimum(counts[order], _SAMPLED_PER_SPEAKER).cumsum(), limit) + 1
    rows = np.flatnonzero(np.isin(speakers, order[:needed]))
    return rows[spread_sample(y[rows], limit)]


def _enrolments(rows: Positions, sessions: Positions, rng: np.random.RandomState) -> list[Positions]:
    """Ways to enrol one speaker: from each half of their sessions, pooled and from single recordings."""
    groups = []
    for half in (rows[sessions[rows] % 2 == parity] for parity in (0, 1)):
        groups += [half] if len(half) > 1 else []
        groups += list(rng.permutation(half)[:_SINGLES_PER_HALF, None])
    return groups


def _opening(recording: Detected, seconds: float) -> Detected:
    """The part that holds the first `seconds` of speech."""
    return recording.part(*speech_times(recording.speech, np.array([0, seconds])))


def plan_trials(
    X: Any,
    y: Names,
    rng: np.random.RandomState,
    *,
    trained_on: Collection[str] | None = None,
    heard: Sequence[Detected] = (),
) -> HeldOutTrials | None:
    """Lay out the trials, or return None if there are too few speakers.

    `trained_on` is given for a model that is already fitted: all others then form one fold. Given where
    their speech is, recordings are also tested as short clips, so that calibration sees what length does to a score.
    """
    names, groups = group_rows(y)
    sessions = session_numbers(X, y)
    unheard = [i for i in rng.permutation(len(names)) if str(names[i].item()) not in (trained_on or ())]
    if len(unheard) < (MIN_SPEAKERS if trained_on is None else 2):
        return None
    several = [i for i in unheard if sessions[groups[i]].any()]
    claimed = set((several or unheard)[:_MAX_CLAIMED])
    speakers = sorted(unheard, key=lambda i: i not in claimed)[:_MAX_SPEAKERS]
    many = len(names) >= _MANY_SPEAKERS
    n_folds = -(-len(speakers) // _MANY_SPEAKERS) if trained_on is not None else 5 if many else 3
    seconds = np.array([max(np.diff(each.speech).sum(), 0.1) for each in heard]) if heard else np.ones(len(y))
    clip_seconds = np.resize(_CLIP_SECONDS, len(y))
    may_cut = seconds > 1.5 * clip_seconds
    folds, columns = [], []
    clips: list[Detected] = []
    for members in (speakers[fold::n_folds] for fold in range(n_folds)):
        samples = [groups[i][spread_sample(sessions[groups[i]], _RECORDINGS_PER_SPEAKER)] for i in members]
        whole = np.concatenate(samples)
        rows = np.concatenate([whole, whole[may_cut[whole]]])
        is_clip = np.arange(len(rows)) >= len(whole)
        actual = np.searchsorted(names, y[rows])
        models = [
            group
            for i in members
            if i in claimed
            for group in _enrolments(np.flatnonzero((actual == i) & ~is_clip), sessions[rows], rng)
        ]
        if not models:
            continue
        owners = np.array([actual[group[0]] for group in models])
        same_session = np.column_stack([np.isin(sessions[rows], sessions[rows[group]]) for group in models])
        is_trial = ~(same_session & (actual[:, None] == owners))
        lengths = np.where(is_clip, clip_seconds[rows], seconds[rows])
        enrolled = np.array([lengths[group].sum() for group in models])
        tests, claims = np.nonzero(is_trial)
        folds.append(Fold(names[members], whole, len(clips) + np.arange(is_clip.sum()), models, is_trial))
        columns.append((owners[claims], actual[tests], enrolled[claims], lengths[tests]))
        clips += [_opening(heard[row], clip_seconds[row]) for row in rows[is_clip]]
    return HeldOutTrials(clips, folds, many, *map(np.concatenate, zip(*columns, strict=True)))
