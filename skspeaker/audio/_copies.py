"""Degraded copies of recordings, made when they are read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from skspeaker.audio._blocks import Samples
from skspeaker.audio._degradation import CODECS, EFFECTS, transcode
from skspeaker.audio._recording import Recording
from skspeaker.audio._segments import as_segment

_SEARCHED_SECONDS = 300  # an excerpt comes from this much of a recording's start, to bound time and memory
_EXCERPT_CANDIDATES = 3
_QUICK_CODECS = ("gsm", "ulaw", "adpcm", "nms", "vorbis", "mp3")


def check_recipe(recipe: Any) -> None:
    """Refuse a recipe that names an unknown effect or gives a value out of range."""
    known = [*EFFECTS, "codec", *CODECS]
    if not isinstance(recipe, Mapping) or not set(recipe) <= {*known, "seconds"}:
        raise ValueError(f'A recipe is a dict whose keys are "seconds" or among {known}; got {recipe!r}.')
    chances = [value for key, value in recipe.items() if key != "seconds"]
    if not all(0 <= chance <= 1 for chance in chances) or not recipe.get("seconds", 1) >= 0.5:
        raise ValueError(f'A recipe gives probabilities from 0 to 1, and "seconds" of 0.5 or more; got {recipe!r}.')


def _excerpt(samples: Samples, length: int, rng: np.random.Generator) -> Samples:
    """A random stretch that is not a pause."""
    if length >= len(samples):
        return samples
    starts = rng.integers(len(samples) - length, size=_EXCERPT_CANDIDATES)
    loud_enough = samples.var() / 10
    excerpts = (samples[start : start + length] for start in starts)
    return next((excerpt for excerpt in excerpts if excerpt.var() > loud_enough), samples)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DegradedCopy(Recording):
    """A recording as it would sound through a random channel. The seed fixes the channel."""

    recipe: Mapping[str, float]
    seed: int = 0

    @classmethod
    def of(cls, original: Recording, recipe: Mapping[str, float], seed: int) -> DegradedCopy:
        source = as_segment(original)
        return cls(**{field.name: getattr(source, field.name) for field in fields(Recording)}, recipe=recipe, seed=seed)

    def _alter(self, blocks: Iterator[Samples], rate: int) -> Iterator[Samples]:
        rng, kept, count = np.random.default_rng(self.seed), [], 0
        for block in blocks:
            if count or block.any():
                kept.append(block)
                count += len(block)
            if count >= _SEARCHED_SECONDS * rate:
                break
        if count < rate // 10:  # too little to filter or encode
            yield from kept or [block]
            return
        samples = np.concatenate(kept)
        samples = _excerpt(samples, int(self.recipe.get("seconds", 16) * rng.uniform(0.5, 1.5) * rate), rng)
        samples = samples[rng.integers(rate // 50) :]  # so that codecs and analysis frames fall elsewhere
        for name, effect in EFFECTS.items():
            if rng.random() < self.recipe.get(name, 0):
                samples = effect(samples, rate, rng)
        for name in ("codec", *CODECS):
            if rng.random() < self.recipe.get(name, 0):
                samples = transcode(samples, rate, str(rng.choice(_QUICK_CODECS)) if name == "codec" else name, rng)
        yield samples

    def _key(self) -> tuple[object, ...]:
        return (*super()._key(), self.seed)
