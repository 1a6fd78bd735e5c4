"""A fusion whose weights follow the amount of speech in each trial."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, override

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker._runtime.parameters import Seed
from skspeaker.features import as_frames
from skspeaker.scoring._fusion import FusedVerifier, Views
from skspeaker.verifier import Groups, HeldOutTrials, Items, Name, Pairs, Scores, pair_indices

_USUAL_SECONDS = 10
_SECONDS_RANGE = (4, 80)


@dataclass(frozen=True)
class TimedViews(Views):
    """The members' items, and each recording's seconds of speech."""

    seconds: NDArray[np.float64]


class TimedModels(NamedTuple):
    """A speaker's model in each member, and the seconds of speech that they rest on."""

    members: tuple[object, ...]
    seconds: float


class DurationFusedVerifier(FusedVerifier):
    """A `FusedVerifier` on frames, for members of which some suit short trials and others long ones.

    With g the geometric mean of the seconds of speech on a trial's two sides, held between 4 and 80, each weight is
    multiplied by (g / 10) to its exponent. The weights are then scaled to their former sum.

    Parameters
    ----------
    estimators, weights, random_state
        As in `FusedVerifier`.
    exponents : float or sequence of float, default=0
        Negative for a member that is at its best on short speech.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.pipeline import make_pipeline
    >>> from skspeaker import CosineScorer, FramePooler
    >>> views = [make_pipeline(FramePooler([name]), CosineScorer()) for name in ("min", "max")]
    >>> model = DurationFusedVerifier(views, [1, 1], exponents=[0, -1]).fit([np.ones((1000, 1))], ["ann"])
    >>> model.transform([np.resize([-1, 1], (n_frames, 1)) for n_frames in (250, 4000)]).round(2)
    array([[ 0.67],
           [-0.67]])
    """

    def __init__(
        self,
        estimators: Any,
        weights: str | Sequence[float] = "equal",
        *,
        exponents: float | Sequence[float] = 0,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(estimators, weights, random_state=random_state)
        self.exponents = exponents

    @override
    def _members(self) -> list[BaseEstimator]:
        members, exponents = super()._members(), np.asarray(self.exponents)
        if (
            exponents.shape not in ((), (len(members),))
            or exponents.dtype.kind not in "if"
            or not np.isfinite(exponents).all()
        ):
            raise ValueError(
                f"DurationFusedVerifier: exponents must be {len(members)} numbers; got {self.exponents!r}."
            )
        return members

    @override
    def _views(self, X: Any, members: Iterable[Items]) -> TimedViews:
        return TimedViews(tuple(members), as_frames(X).speech_seconds)

    def _sum(self, scores: Iterable[Scores], enrolment_seconds: Scores, test_seconds: Scores) -> Scores:
        lengths = np.sqrt(enrolment_seconds * test_seconds).clip(*_SECONDS_RANGE) / _USUAL_SECONDS
        exponents, total, size = np.broadcast_to(self.exponents, len(self.weights_)), np.zeros_like(lengths), 0
        for weight, exponent, member in zip(self.weights_, exponents, scores, strict=True):
            share = weight * lengths**exponent if exponent else weight
            total += share * member
            size += np.abs(share)
        return total * (np.abs(self.weights_).sum() / size)

    @override
    def _held_out_sum(self, scores: Scores, trials: HeldOutTrials) -> Scores:
        return self._sum(scores, trials.enrolment_seconds, trials.test_seconds)

    @override
    def _speakers(  # type: ignore[override]
        self, items: TimedViews, groups: Groups, names: Sequence[Name | None], olds: Sequence[TimedModels | None]
    ) -> list[TimedModels]:
        models = super()._speakers(items, groups, names, [old and old.members for old in olds])
        seconds = (
            float(items.seconds[g].sum()) + (old.seconds if old else 0) for g, old in zip(groups, olds, strict=True)
        )
        return list(map(TimedModels, models, seconds, strict=True))

    @override
    def _score(self, items: TimedViews, models: Sequence[TimedModels], pairs: Pairs = None) -> Scores:  # type: ignore[override]
        (members, seconds), (rows, columns) = zip(*models, strict=True), pair_indices(pairs, len(items), len(models))
        return self._sum(self._member_scores(items, members, pairs), np.array(seconds)[columns], items.seconds[rows])

    @override
    def _screen(self, items: TimedViews, models: Sequence[TimedModels]) -> NDArray[np.bool_]:  # type: ignore[override]
        return super()._screen(items, [model.members for model in models])
