"""Enrolling and scoring with a calibration, however it was learned."""

from collections.abc import Callable, Collection, Sequence
from itertools import batched, compress
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from skspeaker.audio import Recording
from skspeaker.features import falls_short
from skspeaker.scoring._calibration import Calibration
from skspeaker.scoring._hearing import Heard, hear, listen
from skspeaker.scoring._local_cohort import LocalNormalizer
from skspeaker.scoring._peers import CalibratedSpeaker, Speakers, dismiss, for_place, introduce
from skspeaker.scoring._place import Home
from skspeaker.verifier import (
    Chain,
    Groups,
    Name,
    Names,
    Pairs,
    Scores,
    Wrapper,
    group_rows,
    join,
    pair_indices,
    take,
)

_SPEAKERS_AT_ONCE = 256
_LONG_TEST_SECONDS = 60


class RatioVerifier(Wrapper[Heard, CalibratedSpeaker]):
    """It listens to each recording, gives likelihood ratios, and corrects them for each speaker's place."""

    calibration_: Calibration | None
    min_seconds: float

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
        return ~falls_short(np.array([model.seconds for model in models]), self.min_seconds)

    @property
    def _home(self) -> Home | None:
        return self.calibration_.home if self.calibration_ else None

    def _durations(self, items: Heard) -> NDArray[np.float64]:
        return items.sounding if self.calibration_ and not self._home else items.speech

    def _at_home(
        self, items: Heard, groups: Groups, names: Sequence[Name | None], olds: Sequence[CalibratedSpeaker | None]
    ) -> list[CalibratedSpeaker]:
        for group in (group for group, name in zip(groups, names, strict=True) if name is not None):
            items.refuse_for_enrolment(group)
        totals = [
            float(self._durations(items)[g].sum()) + (old.seconds if old else 0)
            for g, old in zip(groups, olds, strict=True)
        ]
        models = self._inner.speakers(items.items, groups, names, [old and old.model for old in olds])
        return list(map(CalibratedSpeaker, models, totals, strict=True))

    def _own_scores(self, probes: Sequence[Heard | None]) -> Scores:
        """For each speaker, the mean ratio of each of their probes on the model of the others."""
        scores, several = np.full(len(probes), -np.inf), [k for k, each in enumerate(probes) if each and len(each) > 1]
        for some in batched(several, _SPEAKERS_AT_ONCE, strict=False):
            items, owners = join(take(probes, some)), np.repeat(range(len(some)), list(map(len, take(probes, some))))
            rows, blanks = np.arange(len(owners)), [None] * len(owners)
            others = self._at_home(
                items, [rows[(owners == owners[row]) & (rows != row)] for row in rows], blanks, blanks
            )
            scores[list(some)] = np.bincount(owners, self._ratios(items, others, (rows, rows))) / np.bincount(owners)
        return scores

    @override
    def _speakers(
        self, items: Heard, groups: Groups, names: Sequence[Name | None], olds: Sequence[CalibratedSpeaker | None]
    ) -> list[CalibratedSpeaker]:
        speakers = self._at_home(items, groups, names, olds)
        if not (home := self._home):
            return speakers
        speakers = [
            each.hearing(items, group, old, probes=name is not None)
            for each, group, name, old in zip(speakers, groups, names, olds, strict=True)
        ]
        own = self._own_scores([each.probes for each in speakers]).tolist()
        return [each._replace(own_score=score).alone(home) for each, score in zip(speakers, own, strict=True)]

    @override
    def _named_models(self, items: Heard, y: Names, olds: Speakers) -> Speakers:
        names, groups = group_rows(y)
        return dict(zip(names.tolist(), self._at_home(items, groups, names.tolist(), [None] * len(names)), strict=True))

    @override
    def _joined(self, enrolled: Speakers, items: Heard, y: Names) -> Speakers:
        new = super()._named_models(items, y, enrolled)
        return introduce(self._home, self._peer_ratios, enrolled, new) if self._home else enrolled | new

    def _corrected_afresh(self, speakers: Speakers) -> Speakers:
        """People who were enrolled under another calibration. What they were corrected by held for its scores."""
        if not (home := self._home):
            return {name: each.uncorrected() for name, each in speakers.items()}
        speakers = {name: each.alone(home) for name, each in speakers.items()}
        witnesses = {name: each for name, each in speakers.items() if each.probes}
        return introduce(home, self._peer_ratios, speakers, witnesses) if witnesses else speakers

    @override
    def _dismiss(self, gone: Collection[Name]) -> None:
        home = self._home
        self._set_speakers(dismiss(home, self.speakers_, gone)) if home and gone else super()._dismiss(gone)

    @override
    def _forget(self, names: Collection[str]) -> None:
        """A local cohort may hold these people under no name, or under another."""
        gone = [speaker for name, speaker in getattr(self, "speakers_", {}).items() if str(name) in names]
        if gone and (home := self._home) and isinstance(self.estimator_, LocalNormalizer):
            items, owners = self.estimator_._voices()
            theirs = (self._ratios(listen(items, None, None), gone) >= home.level).any(axis=1)
            self.estimator_ = self._inner.without(lambda name: False, set(compress(owners, theirs)))

    def _ratios(self, items: Heard, models: Sequence[CalibratedSpeaker], pairs: Pairs = None) -> Scores:
        scores = self._inner.score(items.items, [each.model for each in models], pairs).astype(np.float64, copy=False)
        if not self.calibration_:
            return scores
        rows, columns = pair_indices(pairs, len(items), len(models))
        return self.calibration_.ratios(
            scores, np.array([each.seconds for each in models])[columns], self._durations(items)[rows]
        )

    def _peer_ratios(self, probes: Heard, models: Sequence[CalibratedSpeaker]) -> Scores:
        """Probes stand in for tests, but a long enrolment scores higher on everyone than the longest test would."""
        ratios = self._ratios(probes, models)
        if self.calibration_ and np.isfinite(probes.speech).all():
            excess = np.log(
                np.maximum(probes.speech / max(self.calibration_.duration_range[1, 1], _LONG_TEST_SECONDS), 1)
            )
            ratios += min(self.calibration_.weights[2], 0) * excess[:, None]
        return ratios

    @override
    def _score(self, items: Heard, models: Sequence[CalibratedSpeaker], pairs: Pairs = None) -> Scores:
        return for_place(self._ratios(items, models, pairs), models, items.speech, pairs)
