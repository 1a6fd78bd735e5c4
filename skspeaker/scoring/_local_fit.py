"""Calibrating a fitted model on a few people from the place of use."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import cast

import numpy as np
from scipy.special import ndtri

from skspeaker.features import PlaceMargin
from skspeaker.scoring._calibration import Calibration, calibrate, shortfall
from skspeaker.scoring._hearing import Heard
from skspeaker.scoring._local_cohort import LocalNormalizer, guess_speakers
from skspeaker.scoring._normalization import NormalizedSpeaker
from skspeaker.scoring._peers import CalibratedSpeaker, Speakers
from skspeaker.scoring._place import Home
from skspeaker.scoring._ratios import RatioVerifier
from skspeaker.verifier import Chain, HeldOutTrials, Names, Scores, group_rows, take

_FEWEST_PEOPLE, _MOST_PEOPLE = 5, 400
TOO_FEW_PEOPLE = f"there are under {_FEWEST_PEOPLE} people that the model did not train on"
_DEVIATIONS = 2.6  # from impostors' mean to their level: the normal's 2.33, and more for the tail and the same sex
# Trials within a cohort are too kind, above all where each person has one recording: the closest pairs are then taken
# for one person. So their spread is widened, by the number of recordings to a person.
_RECORDINGS_EACH, _WIDENING = (1.15, 1.8), (1.35, 1.13)
_ENROLMENT_SHARE = 0.3  # of what a longer enrolment adds to impostors' scores, a cohort leaves so much
_TAIL_POINTS = 2001


def without_calibration(chain: Chain, keep_cohort: bool) -> tuple[Chain, Speakers]:
    """A fitted model without its calibration and its speakers; and those speakers, with the models that it makes."""
    verifier = chain.verifier
    speakers = {
        name: m if isinstance(m, CalibratedSpeaker) else CalibratedSpeaker(m, math.inf)
        for name, m in verifier.speakers_.items()
    }
    if isinstance(verifier, RatioVerifier):
        inner = verifier.estimator_
        if isinstance(inner, LocalNormalizer) and not keep_cohort:
            inner = inner.estimator_
            speakers = {name: s._replace(model=cast(NormalizedSpeaker, s.model).model) for name, s in speakers.items()}
        chain = Chain(chain.replaced(lambda _: inner))
    return Chain(chain.without(lambda name: True)), speakers


def with_cohort(chain: Chain, speakers: Speakers, pile: Heard, y: Names | None) -> tuple[Chain, Speakers, Names]:
    """The model and its speakers, normalised by the pile; and the pile's names, which are guessed if need be."""
    scores = chain.all_pairs(pile.items)
    y = guess_speakers(scores) if y is None else y
    normalizer = LocalNormalizer()._learn(chain.model, pile.items, y, scores)
    models = normalizer._adopt(list(speakers), [speaker.model for speaker in speakers.values()])
    speakers = {name: s._replace(model=m) for (name, s), m in zip(speakers.items(), models, strict=True)}
    return Chain(normalizer), speakers, y


def _borrowed(old: Calibration | None, spread: float, shares: Scores) -> Calibration:
    """Without target trials to regress on, impostors get their old spread, and durations `shares` of their weights."""
    if not (old and old.home):
        return Calibration(np.array([1 / spread, 0, 0]), 0, np.ones((2, 2)), np.empty(0), 0)
    return replace(old, weights=np.array([old.home.spread / spread, *old.weights[1:] * shares]))


def local_calibration(
    chain: Chain,
    pile: Heard,
    y: Names,
    trained_on: Collection[str],
    trials: HeldOutTrials | None,
    timed: tuple[bool, bool],
    old: Calibration | None,
) -> Calibration | None:
    """Set the level on the people whom the model did not train on. So few show no tail, so it is taken as normal."""
    people = [group for name, group in zip(*group_rows(y), strict=True) if str(name) not in trained_on][:_MOST_PEOPLE]
    if len(people) < _FEWEST_PEOPLE:
        return None
    rows, owners = np.concatenate(people), np.repeat(range(len(people)), list(map(len, people)))
    tests, claims = np.nonzero(owners[:, None] != range(len(people)))
    scores = chain.score(take(pile.items, rows), chain.speakers(pile.items, people))[tests, claims].astype(np.float64)
    adapted = isinstance(chain.model, LocalNormalizer)
    widening, home = float(np.interp(len(rows) / len(people), _RECORDINGS_EACH, _WIDENING)) if adapted else 1, None
    if trials and not shortfall(trials):
        held_out = chain.trial_scores(pile.items, trials, represented=True)
        calibration = calibrate(trials, held_out, timed, PlaceMargin(), pile.profiles)
    else:
        shares, home = np.multiply(timed, (_ENROLMENT_SHARE if adapted else 1, 1)), old.home if old else None
        calibration = _borrowed(old, max(widening * float(scores.std()), 1e-9), shares)
    ratios = calibration.ratios(scores, np.bincount(owners, pile.speech[rows])[claims], pile.speech[rows][tests])
    mean, spread = float(ratios.mean()), widening * float(ratios.std())
    reach = _DEVIATIONS * (1 + 1 / len(people)) * spread
    shift = home.level - reach - mean if home else 0  # so that the threshold stays where it was
    tail, mean = ndtri(np.linspace(0, 1, _TAIL_POINTS).clip(1e-4, 1 - 1e-4)) / ndtri(0.99), mean + shift
    return replace(
        calibration,
        offset=calibration.offset + shift,
        impostor_scores=mean + reach * tail,
        n_pairs=_TAIL_POINTS,
        home=Home.of(mean + reach, mean, spread, PlaceMargin(), pile.profiles)._replace(adapted=adapted),
    )
