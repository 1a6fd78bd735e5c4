"""The interface of speaker encoders."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from skspeaker.audio import RecordingError, Samples


def check_finite[T: np.ndarray](vectors: T) -> T:
    if not np.isfinite(vectors).all():
        raise RecordingError("the encoder gave NaN or infinite values for it. It may be too short.")
    return vectors


@dataclass(frozen=True)
class Encoder(ABC):
    """Turns mono samples at `rate`, of at least `min_seconds`, into vectors of `dimension` values."""

    rate: int
    dimension: int
    min_seconds: float

    def encode(self, batch: Sequence[Samples]) -> NDArray[np.float32]:
        """An array of shape (len(batch), dimension), whose rows do not depend on one another.

        A call uses one thread, and several threads may call at once.
        """
        vectors = np.empty((len(batch), self.dimension), np.float32)
        for row, samples in zip(vectors, batch, strict=True):
            if len(samples) < round(self.min_seconds * self.rate):
                raise RecordingError(
                    f"it is too short: {1000 * len(samples) / self.rate:.1f} ms, and the encoder takes at least "
                    f"{1000 * self.min_seconds:.0f} ms. Pass a longer stretch."
                )
            vector = self._encode_one(samples)
            if len(vector) != self.dimension:
                raise ValueError(
                    f"The encoder gave {len(vector)} values for one recording and {self.dimension} in fit. "
                    "It must give one vector of a fixed size."
                )
            row[:] = vector
        return check_finite(vectors)

    @abstractmethod
    def _encode_one(self, samples: Samples) -> NDArray[np.floating]: ...


def _takes_rate(function: Callable[..., Any]) -> bool:
    """Whether a callable wants the rate as well as the samples."""
    try:
        parameters = list(inspect.signature(getattr(function, "forward", function)).parameters.values())
    except ValueError:  # some built-in functions have no signature
        return False
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    names = ("sample_rate", "sampling_rate", "sr", "fs")  # not "rate": Resemblyzer means something else by it
    return len(positional) > 1 and (positional[1].default is positional[1].empty or positional[1].name in names)


def call_encoder(function: Callable[..., Any], samples: Samples, rate: int) -> NDArray[np.floating]:
    """A user's function's vector, flattened."""
    return np.ravel(np.asarray(function(samples, rate) if _takes_rate(function) else function(samples)))


@dataclass(frozen=True)
class CallableEncoder(Encoder):
    """A user's ``function(samples)`` or ``function(samples, rate)``."""

    function: Callable[..., Any]

    @override
    def _encode_one(self, samples: Samples) -> NDArray[np.floating]:
        return call_encoder(self.function, samples, self.rate)
