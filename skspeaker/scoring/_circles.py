"""How far each person's level lies above home's, by the enrolled people's trials with each other.

A person's *circle* is they and the sixth of their peers who score highest on them: those of the same sex and place,
even where three places share a model. Most of a circle's trials are among the others. So one peer who happens to
sound alike hardly raises its mean, while a shared room raises all of it. But a circle holds few trials. Where no pair
scores as low as strangers do at home, everyone shares one place, and all their trials are pooled.

Rises and allowances are in spreads of the scores at home.
"""

import numpy as np

from skspeaker.features import Features
from skspeaker.scoring._evidence import PeerTrials
from skspeaker.scoring._place import Home, Table, clarity, correction, ramp

PEERS_TO_TRUST = 9  # with this many from the same place, no margin is left
_REACH = (10, 12)  # if the nearest peer scores so far under a person's own recordings, all are from elsewhere
_ODD_LINE = (1.5, 0.5)  # the novelties at which a person surely is not, and then may be, at home
_STRANGERS = (-0.2, 0.6)  # over the mean at home: a pair surely, and then surely not, scores as strangers do
_ONE_PLACE = (0.1, 0.5)  # with so many such pairs, a group is, and then may not be, of one raised place
_OWN_EXCESS = 0.3  # one person's share may be higher by so much before they are taken to be from elsewhere
_PEERS_TO_POOL = 5
# From a mean to the level: deviations, an allowance, and a doubt that is divided by the number of people
_CIRCLE_DEVIATIONS, _CIRCLE_ALLOWANCE, _CIRCLE_DOUBT = 1.35, 0.5, 4.8
_POOLED_DEVIATIONS, _POOLED_ALLOWANCE, _POOLED_DOUBT = 1.72, 0.78, 3.3
_NEAREST_WEIGHT = 0.4  # in a pooled mean, of a person's scores with their circle
_MIXED, _RAISED, _MIXED_FADES = 4, (0.6, -0.4), 40  # the most margin; the circle's mean that asks for it; peers
_ADAPTED_SLACK = 0.3
_USUAL_BESIDE_PILE = -0.7  # what the circles show where a pile has set the level rightly
_PEER_SHARE, _PILE_PEERS = 0.55, 3  # beside a pile: the peers' most weight, and how many of them get half of that
_POOLING_GAIN, _MOST_BELOW = 0.1, 1  # two sources narrow the scores; and nobody is taken to be further under the rest
_WIDENING = 1.15  # from a circle's deviation to that of all impostors from its place


def _rise_by_peers(
    home: Home, trials: PeerTrials, n_peers: Table, shown: Table, strangers: Table, mixed: float
) -> Table:
    """What the circles or the pooled trials show, and a margin for what so few people cannot."""
    tried, means = trials.tried, home.rise(trials.means)
    in_circle = shown + _CIRCLE_ALLOWANCE + _CIRCLE_DOUBT / (n_peers + 1)
    in_circle += _MIXED * mixed * np.exp(-n_peers / _MIXED_FADES)

    kin = tried * (1.001 - strangers)  # a little weight is left, for a person who has met only strangers
    usual, near = (np.average(means, 1, peers) for peers in (kin, trials.nearest()))
    pooled = usual + _NEAREST_WEIGHT * (near - usual) + _POOLED_DEVIATIONS * trials.upper_deviation() / home.spread
    pooled += _POOLED_ALLOWANCE + _POOLED_DOUBT / (n_peers + 1)
    share = np.maximum(np.average(strangers, weights=tried), np.average(strangers, 1, tried) - _OWN_EXCESS)
    return in_circle + ramp(share, *_ONE_PLACE) * ramp(n_peers, _PEERS_TO_POOL, 1) * (pooled - in_circle)


def _rise_beside_pile(shown: Table, n_peers: Table) -> Table:
    """A pile sets the common level, unless the peers contradict it. They tell who lies above that, and who below."""
    usual = min(shown.mean(), _USUAL_BESIDE_PILE)  # people from elsewhere must not lower the bar for the rest
    above = np.maximum(shown - usual - _POOLING_GAIN, -_MOST_BELOW)
    return np.maximum(_PEER_SHARE * n_peers / (n_peers + _PILE_PEERS) * above, shown - _ADAPTED_SLACK)


def measured(home: Home, trials: PeerTrials, profiles: Features, own_scores: Table, cautious: Table) -> Table:
    """For each person, a row: the slope, the offset, the relief, and the number of peers that they rest on."""
    mean, deviation = trials.circle_moments()
    shown = home.rise(mean + _CIRCLE_DEVIATIONS * deviation)
    strangers = ramp((trials.means - home.mean) / home.spread, *_STRANGERS)
    apart = strangers * (1 - home.oddities(profiles))  # such a pair is from two places, unless both are at home
    odd = ramp(np.array(list(map(home.novelty, profiles))), *_ODD_LINE)
    nearest = trials.means.max(axis=1, where=trials.tried > 0, initial=-np.inf)
    n_peers = np.vecdot(trials.kinship, 1 - apart * odd[:, None]) * ramp((own_scores - nearest) / home.spread, *_REACH)
    if home.adapted:
        rise = _rise_beside_pile(shown, n_peers)
    else:
        # Beside a raised circle, such pairs mean that there are several places. Anyone may then only lack a neighbour.
        mixed = float(np.average(apart, weights=trials.tried) * ramp(home.rise(mean.max()), *_RAISED))
        rise = _rise_by_peers(home, trials, n_peers, shown, strangers, mixed).clip(0)
    # The levels for a long test and for a short one, from that for tests like the probes
    scales = np.array([[1], [clarity(0)]]) / np.average(trials.clarities, 1, trials.tried)
    levels = home.level + home.spread * rise * scales
    long, short = levels + ramp(n_peers, 1, PEERS_TO_TRUST) * np.maximum(cautious - levels, 0)
    slope, offset = correction(home, long, _WIDENING * deviation)
    return np.column_stack([slope, offset, slope * (long - short) / (1 - clarity(0)), n_peers])
