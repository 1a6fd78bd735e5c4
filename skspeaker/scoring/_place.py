"""How far impostors' scores rise in a speaker's own place: the room, the line and the kind of people.

All levels are log-likelihood ratios. A place's *level* is what 1% of its impostors reach.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from skspeaker.features import EMPTY_BAND_DB, Features, PlaceMargin, narrowness
from skspeaker.verifier import Scores

type Table = NDArray[np.float64]

_PROFILE_FLOOR_DB = 3  # differences of this size say nothing, however uniform the background was
_NARROW_MARGIN = 0.6  # in spreads, for a line that lacks the whole upper band
_MOST_NOVELTY = 4
_UNDER_OWN = 2.4  # a sound that drowns the voice lets impostors come this many spreads near the speaker's own scores
_APART_RADII = (1.7, 2.2)  # two profiles this far apart are perhaps, and then surely, from different places
_SAME_ODDITY = (0.4, 0.1)  # the cosines at which two profiles surely, and then surely do not, leave home the same way
_HALF_CHANCE_SECONDS = 0.8
_SHORTEST_SECONDS = 2.5  # in less, scores scatter as much more as the place shows less
_FULL_SLOPE = 5  # the rise of the level at which wider scores may be narrowed without limit


def ramp(values: Scores | float, full: float, none: float) -> Table:
    """1 at `full`, falling evenly to 0 at `none`."""
    return np.clip((none - np.asarray(values, np.float64)) / (none - full), 0, 1)


def clarity(seconds: Scores | float) -> Table:
    """The share of a place's effect on scores that shows in so much speech. It is a cosine's attenuation by chance."""
    return 1 / np.sqrt(1 + _HALF_CHANCE_SECONDS / np.maximum(seconds, _SHORTEST_SECONDS))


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

    def rise(self, ratios: Scores | float) -> Table:
        """How many spreads these lie above the level."""
        return (np.asarray(ratios, np.float64) - self.level) / self.spread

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

    def kinship(self, profiles: Features) -> Table:
        """For each pair of people, from 1 if they may be from one place to 0 if they plainly are not."""
        points = self._whitened(profiles)
        distances = np.linalg.norm(points[:, None] - points, axis=-1).astype(np.float64)
        return ramp(distances / (self.radius + 1e-9), *_APART_RADII)

    def oddities(self, profiles: Features) -> Table:
        """For each pair of people, 1 if their lines differ from home's in the same way: by noise or band, say."""
        points = self._whitened(profiles)
        directions = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-9)
        return ramp(directions @ directions.T, *_SAME_ODDITY)


def correction(home: Home, level: Table, spread: Table | float = 0) -> tuple[Table, Table]:
    """The slopes and offsets that bring impostors of this level and spread to those at home."""
    # Wider scores are narrowed too, so that stricter thresholds hold; but gradually, as the level leaves home's.
    slope = np.maximum(home.spread / np.maximum(spread, home.spread), 1 - home.rise(level).clip(0) / _FULL_SLOPE)
    return slope, home.level - slope * level
