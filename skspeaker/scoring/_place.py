"""How far impostors' scores rise in a speaker's own place: the room, the line and the kind of people.

All levels are log-likelihood ratios. A place's *level* is what 1% of its impostors reach.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skspeaker.features import EMPTY_BAND_DB, Features, PlaceMargin, narrowness
from skspeaker.verifier import Scores

DEVIATIONS = 2.6  # from impostors' mean to their level: the normal's 2.33, and more for a heavier tail and the same sex
_LEAST_SPREAD = 0.9  # of the background's: a few people can be unlike each other by luck
_PROFILE_FLOOR_DB = 3  # differences of this size say nothing, however uniform the background was
_NARROW_MARGIN = 1.2  # in spreads, for a line that lacks the whole upper band
_MOST_NOVELTY = 4
_UNDER_OWN = 2.7  # a sound that drowns the voice lets impostors come this many spreads near the speaker's own scores
_APART_RADII = (1.7, 2.2)  # two profiles this far apart are perhaps, and then surely, from different places
_APART_SPREADS = (1.8, 2.4)  # the same for the gap between a speaker's scores on their nearest peers and on the rest
_UNLIKE_SPREADS = (0.7, 1.5)  # the same for the gap between two speakers' mean impostor scores
_RELATED_SPREADS = (0.9, 1.4)  # under the level at home: the scores of people who surely, then perhaps, share a place
_UNRELATED_SPREADS = (2.4, 1.8)  # the same for people who share none
_OWN_SLACK = 0.7  # in spreads: what one speaker's few trials may exceed their place's by chance
_ADAPTED_SLACK = 0.2
_NEAREST_SHARE = 0.15
PEERS_TO_TRUST = 6  # with this many from the same place, no margin is left


def _ramp(values: Scores | float, full: float, none: float) -> NDArray[np.float64]:
    """1 at `full`, falling evenly to 0 at `none`."""
    return np.clip((none - np.asarray(values, np.float64)) / (none - full), 0, 1)


class Home(NamedTuple):
    """The speech that a calibration was made on.

    Attributes
    ----------
    level, mean, spread : float
        What 1% of its impostors reached, and the mean and the deviation of their scores.
    margin : PlaceMargin
        How much higher the level is taken to be in a place about which nothing is known.
    centre, whitening : ndarray of shape (n_cues,) and (n_cues, n_cues)
        The mean of its recordings' profiles, and the map that makes their covariance the identity.
    radius : float
        How far from the centre nine in ten of them lie, after that map.
    adapted : bool
        Whether a local cohort has evened out the scores, so that they no longer show who shares a place.
    """

    level: float
    mean: float
    spread: float
    margin: PlaceMargin
    centre: Features
    whitening: Features
    radius: float
    adapted: bool = False

    @classmethod
    def of(cls, level: float, mean: float, spread: float, margin: PlaceMargin, profiles: Features) -> Self:
        centre = profiles.mean(axis=0)
        # A band that the background lacks is one that the model does not use.
        offsets = (profiles - centre) * (used := centre > EMPTY_BAND_DB + 1)
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
        whitening = (used[:, None] * axes / np.sqrt(variances + _PROFILE_FLOOR_DB**2)).astype(np.float32)
        radius = float(np.quantile(np.linalg.norm(offsets @ whitening, axis=1), 0.9))
        return cls(level, mean, spread, margin, centre, whitening, radius)

    def _whitened(self, profiles: Features) -> Features:
        known = profiles.shape[-1] == len(self.centre)  # a model that is given features hears no audio
        return (profiles - self.centre) @ self.whitening if known else np.zeros((*profiles.shape[:-1], 0), np.float32)

    def novelty(self, profile: Features) -> float:
        """How far outside this speech a profile lies: by bandwidth, noise, reverberation or clipping."""
        return max(0, float(np.linalg.norm(self._whitened(profile))) - self.radius)

    def cautious_level(self, profile: Features, own_score: float) -> float:
        """The level to assume without evidence. `own_score` is that of the speaker's recordings on each other."""
        narrower = max(narrowness(profile) - narrowness(self.centre), 0) if len(self.centre) else 0
        strange = max(self.margin.per_novelty * min(self.novelty(profile), _MOST_NOVELTY), _NARROW_MARGIN * narrower)
        level = self.level + self.spread * (self.margin.base + strange)
        return max(level, own_score - _UNDER_OWN * self.spread) if self.margin.base else level

    def kinship(self, profiles: Features) -> NDArray[np.float64]:
        """For each pair of people, from 1 if they may be from one place to 0 if they plainly are not."""
        points = self._whitened(profiles)
        distances = np.linalg.norm(points[:, None] - points, axis=-1).astype(np.float64)
        return _ramp(distances / (self.radius + 1e-9), *_APART_RADII)


class Evidence(NamedTuple):
    """One speaker's impostor trials with each of their peers: the kinship, and the scores' mean and mean square."""

    peers: NDArray[np.str_]
    rows: NDArray[np.float64]

    def without(self, names: NDArray[np.str_]) -> Evidence:
        stays = ~np.isin(self.peers, names)
        return Evidence(self.peers[stays], self.rows[stays])

    def weights(self, home: Home) -> NDArray[np.float64]:
        """How much each peer counts. Beside a few who plainly share a place with the speaker, unrelated ones do not."""
        weights, order = self.rows[:, 0].copy(), np.argsort(-self.rows[:, 1], kind="stable")
        sizes = np.arange(max(1 + (len(order) > 5), round(_NEAREST_SHARE * len(order))), len(order))
        if len(sizes) and not home.adapted:
            sums = np.cumsum(self.rows[order, 1])
            near, far = sums[sizes - 1] / sizes, (sums[-1] - sums[sizes - 1]) / (len(order) - sizes)
            best = np.argmax((near - far) * np.sqrt(sizes * (len(order) - sizes)))
            above, below = (home.level - np.array([near[best], far[best]])) / home.spread
            apart = _ramp(above, *_RELATED_SPREADS) * _ramp(below, *_UNRELATED_SPREADS)
            weights[order[sizes[best] :]] *= 1 - apart * (1 - _ramp(below - above, *_APART_SPREADS))
        return weights

    def weighed(self, weights: NDArray[np.float64]) -> Weighed:
        return Weighed(weights, weights @ np.column_stack([np.ones(len(self.rows)), self.rows[:, 1:]]))


class Weighed(NamedTuple):
    """How much each peer counts; and the sums, so weighted, of 1, of the scores and of their squares."""

    weights: NDArray[np.float64]
    sums: NDArray[np.float64]

    def alike(self, home: Home, peers_sums: Scores) -> NDArray[np.float64]:
        """The weights of those peers whose own impostors score like this speaker's."""
        if home.adapted or not self.sums[0]:
            return self.weights
        gaps = np.abs(peers_sums[:, 1] / np.maximum(peers_sums[:, 0], 1e-9) - self.sums[1] / self.sums[0])
        return self.weights * _ramp(gaps / home.spread, *_UNLIKE_SPREADS)


NO_EVIDENCE = Evidence(np.empty(0, np.str_), np.empty((0, 3)))


def reach(mean: float, spread: float, n_people: float) -> float:
    """The level of impostors whose mean and spread were measured on this many people."""
    return mean + DEVIATIONS * (1 + 1 / n_people) * spread


def _moments(sums: Scores, home: Home) -> tuple[float, float]:
    mean, square = (sums[1:] / sums[0]).tolist()
    return mean, max(max(square - mean**2, 0) ** 0.5, _LEAST_SPREAD * home.spread)


def correction(home: Home, cautious: float, own: Weighed, peers_sums: Scores) -> tuple[float, float, float]:
    """The slope and offset that bring a speaker's impostors down to those at home, and the peers that they rest on.

    `peers_sums` has a row of `Weighed.sums` for each peer: their trials with each other are evidence too.
    """
    level, spread, n_peers, sums = cautious, home.spread, 0.0, own.sums
    if sums[0]:
        weights = own.alike(home, peers_sums)
        n_peers = float(weights.sum())
        (mean, spread), alone = _moments(sums + weights @ peers_sums, home), _moments(sums, home)
        measured = reach(mean, spread, n_peers + 1)
        if home.adapted:  # the pile is the better evidence, unless the peers contradict it
            measured -= _ADAPTED_SLACK * home.spread
        else:  # whoever scores well above their peers' scores on each other may share a place with only some of them
            measured = max(measured, reach(*alone, n_peers + 1) - _OWN_SLACK * home.spread)
        measured -= max(reach(home.mean, home.spread, math.inf) - home.level, 0)  # a model with a light tail
        # Where others are from elsewhere, some of those who seem to be peers are from elsewhere too.
        n_peers *= n_peers / len(weights)
        level = measured + float(_ramp(n_peers, 1, PEERS_TO_TRUST)) * max(cautious - measured, 0)
    if level <= home.level:
        return 1.0, 0.0, n_peers
    # Wider scores are narrowed too, so that stricter thresholds hold; but gradually, as the level leaves home's.
    slope = min(max(home.spread / spread, 1 - (level - home.level) / (2 * DEVIATIONS * home.spread)), 1)
    return float(slope), float(home.level - slope * level), n_peers
