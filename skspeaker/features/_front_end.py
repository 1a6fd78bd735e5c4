"""Base classes of the steps that read audio."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.parallel import map_items
from skspeaker._runtime.parameters import check_choice, check_number
from skspeaker._runtime.state import DeclaresState
from skspeaker.audio import (
    MAX_RATE,
    MIN_RATE,
    Recording,
    as_recordings,
    check_band,
    detected,
    naming,
    native_rate,
    remove_hum,
    remove_hum_near,
    stream_audio,
    within,
)
from skspeaker.features._base import KeepsFrames
from skspeaker.features._frames import Frames
from skspeaker.features._framing import DIGITAL_SILENCE, Framing, Kernel, analyze
from skspeaker.features._long import Loaded, join_columns
from skspeaker.features._tracks import Track
from skspeaker.features._validation import FeatureNames

MAX_LEARNED_RATE = 16000
TELEPHONE_RATE = 8000


def default_band(rate: int) -> tuple[float, float]:
    """The telephone band at 8 kHz, and nearly the whole band above."""
    return (0.03 * rate, 0.435 * rate) if rate <= TELEPHONE_RATE else (40, 0.475 * rate)


def _call_named[T](function: Callable[[Recording], T], work: tuple[int, Recording]) -> T:
    with naming(work[1], work[0]):
        return function(work[1])


def reading_order(recordings: Sequence[Recording]) -> list[int]:
    """Positions with the segments of each file together, so that it is decoded once."""
    first: dict[str | int, int] = {}
    return sorted(range(len(recordings)), key=lambda i: first.setdefault(recordings[i].file or i, i))


def map_recordings[T](
    function: Callable[[Recording], T], recordings: Sequence[Recording], order: Sequence[int], owner: object
) -> Iterator[T]:
    """Yield `function(recording)` in the given order, naming any recording that fails."""
    return map_items(partial(_call_named, function), [(i, recordings[i]) for i in order], owner, batch_size=8)


def lowest_rate(recordings: Sequence[Recording]) -> int:
    """The rate that `fit` learns. Reading every header also finds a missing file early."""
    distinct = {recording.file or i: i for i, recording in reversed(list(enumerate(recordings)))}
    return min(MAX_LEARNED_RATE, *map_recordings(native_rate, recordings, sorted(distinct.values()), None))


class PlaceMargin(NamedTuple):
    """How many of their deviations impostors' scores may rise by in a shared place: in any, and in a strange one."""

    base: float = 0
    per_novelty: float = 0


class AudioTransformer(DeclaresState, TransformerMixin, BaseEstimator):
    """A step that declares that it reads audio: it takes recordings, and works at `sample_rate_`."""

    _state: ClassVar[tuple[str, ...]] = ("sample_rate_",)
    _place_margin = PlaceMargin(2.7, 1.05)
    sample_rate: int | None
    _learns_from = "nothing"

    def _fit_rate(self, X: Any) -> int:
        check_number(self, "sample_rate", MIN_RATE, MAX_RATE + 1, integer=True, also=(None,))
        recordings = as_recordings(X, self.sample_rate)
        return self.sample_rate or lowest_rate(recordings)

    def _band(self) -> tuple[float, float]:
        """The frequencies that a recording must hold."""
        return default_band(self.sample_rate_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags


class FrontEnd(KeepsFrames, AudioTransformer):
    """A step from recordings to frames. Subclasses write `_kernel`."""

    frame_seconds: float
    hop_seconds: float
    remove_hum: bool | str
    detect_speech: bool
    upsample: bool

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and learn the sample rate. ``y`` is ignored."""
        check_choice(self, "remove_hum", (False, True, "near_speech"))
        self.sample_rate_ = self._fit_rate(X)
        self._kernel(self._framing())
        return self

    def _reusable(self, X: Any) -> Any:
        return X if hasattr(X, "iloc") else as_recordings(X, self.sample_rate)

    def _framing(self) -> Framing:
        check_number(self, "frame_seconds", 0.002, 1)
        check_number(self, "hop_seconds", 0.001, 1)
        if self.hop_seconds > self.frame_seconds:
            raise ValueError(f"{type(self).__name__}: hop_seconds must not exceed frame_seconds.")
        rate = self.sample_rate_
        return Framing(rate, round(self.frame_seconds * rate), round(self.hop_seconds * rate))

    def _kernel(self, framing: Framing) -> Kernel:
        raise NotImplementedError

    def _finish(self, features: Loaded, speech: NDArray[np.bool_]) -> Loaded:
        """Adjust a whole recording's features, given the frames that may be speech."""
        return features

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> FeatureNames:
        """``mfcc1``, ``mfcc2`` and so on, or the like."""
        check_is_fitted(self, "sample_rate_")
        return np.array(self._names(), dtype=object)

    def _gives_frames(self, X: Any) -> bool:
        return True

    def _to_frames(self, X: Any) -> Frames:
        return extract([self], X, self)


def _track(front_ends: Sequence[FrontEnd], framing: Framing, kernels: list[Kernel], recording: Recording) -> Track:
    band = max(0 if step.upsample else step._band()[1] for step in front_ends)
    about = {name: getattr(recording, name) for name in ("id", "file", "channel", "meta", "origin")}
    start, centre = recording.start or 0, framing.length / 2 / framing.rate
    regions, hum = None, front_ends[0].remove_hum
    if hum == "near_speech" or any(step.detect_speech for step in front_ends):
        check_band(native_rate(recording), framing.rate, band)
        recording = detected(recording, framing.rate)
        regions = recording.scored_regions()
    blocks = stream_audio(recording, framing.rate, band=band)
    if hum:
        near = regions if hum == "near_speech" else None
        blocks = remove_hum(blocks, framing.rate) if near is None else remove_hum_near(near, blocks, framing.rate)
    parts, energy = analyze(blocks, framing, kernels)
    speech = energy >= DIGITAL_SILENCE
    if regions is not None:
        found = speech & within(regions, centre + np.arange(len(energy)) * framing.hop / framing.rate)
        speech = found if found.any() else speech
    features = join_columns([step._finish(part, speech) for step, part in zip(front_ends, parts, strict=True)])
    return Track(features, energy, None, start + centre, recording if regions is None else regions + start, **about)


def extract(front_ends: Sequence[FrontEnd], X: Any, owner: BaseEstimator) -> Frames:
    """Decode each recording once, for front ends that share a framing. `owner` names the features."""
    names, framing = owner.get_feature_names_out(), front_ends[0]._framing()
    recordings = as_recordings(X, front_ends[0].sample_rate)
    order = reading_order(recordings)
    work = partial(_track, front_ends, framing, [step._kernel(framing) for step in front_ends])
    busy = next((step for step in (owner, *front_ends) if step.n_jobs or step.verbose), owner)
    tracks = map_recordings(work, recordings, order, busy)
    if hasattr(X, "iloc"):
        tracks = (track._replace(label=X.index[i]) for track, i in zip(tracks, order, strict=True))
    frames = Frames._collect(tracks, framing.rate / framing.hop, names)
    return frames if order == sorted(order) else frames[np.argsort(order)]
