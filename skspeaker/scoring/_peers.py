"""Enrolled people as impostors for each other."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np

from skspeaker.audio import JUDGED_FROM_SECONDS
from skspeaker.features import Features
from skspeaker.scoring._circles import measured
from skspeaker.scoring._evidence import NO_EVIDENCE, Evidence, PeerTrials
from skspeaker.scoring._hearing import Heard
from skspeaker.scoring._place import Home, clarity, correction
from skspeaker.verifier import Name, Pairs, Positions, Scores, join, pair_indices

_PROBES = 3  # recordings of each witness
_WITNESSES = 30  # the latest people keep their probes, for those who come next. It bounds the cost of adding one
_MOST_PEERS = 60


class CalibratedSpeaker(NamedTuple):
    """An enrolled person, and what corrects their likelihood ratios for the place that they are from.

    Attributes
    ----------
    model : the inner verifier's model
    seconds : float
        Of speech, or infinite if unknown.
    profile : ndarray of shape (n_cues,) or None
        The mean of their recordings'. It is None for whom `fit` enrolled: they are at home, and need no correction.
    own_score : float
        The likelihood ratio of their probes on each other, or minus infinity.
    probes : Heard or None
        A few of their recordings' items.
    evidence : Evidence
    slope, offset, relief : float
        A score is slope x the ratio + offset + relief x (1 - the test's `clarity`): a place shows less in a short test.
    n_peers : float
        How many others from the same place those rest on.
    """

    model: object
    seconds: float
    profile: Features | None = None
    own_score: float = -math.inf
    probes: Heard | None = None
    evidence: Evidence = NO_EVIDENCE
    slope: float = 1.0
    offset: float = 0.0
    n_peers: float = 0.0
    relief: float = 0.0

    def hearing(self, items: Heard, rows: Positions, old: CalibratedSpeaker | None, probes: bool) -> CalibratedSpeaker:
        """With the profile of these recordings and of any earlier ones, and perhaps some of them as probes."""
        profiles, weights = list(items.profiles[rows]), items.speech[rows].tolist()
        if old and old.profile is not None:
            profiles, weights = [*profiles, old.profile], [*weights, old.seconds]
        shares = np.clip(weights, 1e-3, 1e9)  # seconds may be none, or unknown
        profile = (shares / shares.sum() @ np.array(profiles)).astype(np.float32)
        if not probes:
            return self._replace(profile=profile)
        longer_first = np.argsort(items.speech[rows] < JUDGED_FROM_SECONDS, kind="stable")
        parts = [items.kept(rows[longer_first[:_PROBES]]), old and old.probes]
        return self._replace(profile=profile, probes=join([part for part in parts if part])[:_PROBES])

    def cautious_level(self, home: Home) -> float:
        return home.level if self.profile is None else home.cautious_level(self.profile, self.own_score)

    def uncorrected(self) -> CalibratedSpeaker:
        return self._replace(evidence=NO_EVIDENCE, slope=1.0, offset=0.0, relief=0.0, n_peers=0.0)

    def alone(self, home: Home) -> CalibratedSpeaker:
        """Corrected as if nobody else were enrolled."""
        slope, offset = map(float, correction(home, np.array(self.cautious_level(home))))
        return self.uncorrected()._replace(slope=slope, offset=offset)


type Speakers = dict[Name, CalibratedSpeaker]
type Ratios = Callable[[Heard, Sequence[CalibratedSpeaker]], Scores]  # before any correction


def for_place(ratios: Scores, speakers: Sequence[CalibratedSpeaker], seconds: Scores, pairs: Pairs = None) -> Scores:
    """Correct the ratios of tests that hold these seconds of speech, in place."""
    rows, columns = pair_indices(pairs, len(seconds), len(speakers))
    slopes, offsets, reliefs = np.transpose([(each.slope, each.offset, each.relief) for each in speakers])[:, columns]
    ratios *= slopes
    ratios += offsets
    ratios += reliefs * (1 - clarity(seconds))[rows]
    return ratios


def _corrected(home: Home, speakers: Speakers, names: Sequence[Name]) -> Speakers:
    people = {str(name): speaker for name, speaker in speakers.items()}
    evidence = {name: speaker.evidence for name, speaker in people.items()}
    changed = {name: speakers[name].alone(home) for name in names if not len(speakers[name].evidence.peers)}
    # In the order of enrolment, so that they share their peers
    for some in batched((name for name in names if name not in changed), _MOST_PEERS, strict=False):
        trials = PeerTrials.around(evidence, texts := list(map(str, some)))
        near = [people[name] for name in trials.names.tolist()]
        own_scores, cautious = np.transpose([(each.own_score, each.cautious_level(home)) for each in near])
        rows = measured(home, trials, np.array([each.profile for each in near]), own_scores, cautious)
        for name, row in zip(some, rows[np.searchsorted(trials.names, texts)].tolist(), strict=True):
            changed[name] = speakers[name]._replace(slope=row[0], offset=row[1], relief=row[2], n_peers=row[3])
    return speakers | changed


def _met(home: Home, ratios: Ratios, group: Speakers, n_old: int) -> Speakers:
    """The group once those after the first `n_old` have been tried against all the others, and the other way round."""
    names, people = np.array(list(map(str, group))), list(group.values())
    probes = [person.probes for person in people if person.probes]
    edges = np.cumsum([0, *map(len, probes)])
    scores = np.zeros((edges[-1], len(people)))
    scores[edges[n_old] :] = ratios(join(probes[n_old:]), people)
    if n_old:
        scores[: edges[n_old], n_old:] = ratios(join(probes[:n_old]), people[n_old:])
    clarities = clarity(np.concatenate([each.speech for each in probes]))[:, None]
    values = np.stack(np.broadcast_arrays(scores, scores**2, clarities), axis=-1)
    means = np.add.reduceat(values, edges[:-1]) / np.diff(edges)[:, None, None]
    kinship = home.kinship(np.array([person.profile for person in people]))
    rows = np.dstack([kinship, (means + means.swapaxes(0, 1)) / 2])

    def with_news(position: int, person: CalibratedSpeaker) -> CalibratedSpeaker:
        others = [k for k in range(n_old if position < n_old else 0, len(people)) if k != position]
        old = person.evidence.without(names[others])
        peers, table = np.concatenate([old.peers, names[others]]), np.concatenate([old.rows, rows[position, others]])
        return person._replace(evidence=Evidence(peers[-_MOST_PEERS:], table[-_MOST_PEERS:]))

    return {name: with_news(position, group[name]) for position, name in enumerate(group)}


def introduce(home: Home, ratios: Ratios, enrolled: Speakers, new: Speakers) -> Speakers:
    """Everyone, in the order of enrolment, after the new people have met each other and the latest of the old."""
    speakers = {name: speaker for name, speaker in enrolled.items() if name not in new}
    witnesses = [name for name, speaker in speakers.items() if speaker.probes]
    changed, names = [*witnesses, *new], list(new)
    for part in np.array_split(np.arange(len(names)), -(-len(names) // _WITNESSES)):
        group = {name: speakers[name] for name in witnesses} | {names[k]: new[names[k]] for k in part}
        speakers |= _met(home, ratios, group, len(witnesses))
        retired, witnesses = list(group)[:-_WITNESSES], list(group)[-_WITNESSES:]
        speakers |= {name: speakers[name]._replace(probes=None) for name in retired}
    return _corrected(home, speakers, changed)


def dismiss(home: Home, speakers: Speakers, gone: Collection[Name]) -> Speakers:
    """The others, without the trials that they had with those who are gone."""
    names = np.array(list(map(str, gone)))
    rest = {
        name: each._replace(evidence=each.evidence.without(names))
        for name, each in speakers.items()
        if name not in gone
    }
    return _corrected(home, rest, [name for name in rest if len(speakers[name].evidence.peers)])
