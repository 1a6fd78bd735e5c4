"""Neural speaker encoders as a step."""

import inspect
import os
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.parameters import check_number
from skspeaker.audio import Recording, RecordingError, as_recordings, naming, stream_audio
from skspeaker.features import AudioTransformer, Framing, analyze, map_recordings, reading_order
from skspeaker.vectors import _onnx


def _takes_rate(encoder: Any) -> bool:
    """Whether a callable wants the rate as well as the samples."""
    try:
        parameters = list(inspect.signature(getattr(encoder, "forward", encoder)).parameters.values())
    except ValueError:  # some built-in functions have no signature
        return False
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    names = ("sample_rate", "sampling_rate", "sr", "fs")  # not "rate": Resemblyzer means something else by it
    return len(positional) > 1 and (positional[1].default is positional[1].empty or positional[1].name in names)


class EmbeddingTransformer(ClassNamePrefixFeaturesOutMixin, AudioTransformer):
    """One vector for each recording, from a pretrained speaker encoder.

    Parameters
    ----------
    encoder : callable, path or str
        - A function ``encoder(samples, rate)`` or ``encoder(samples)`` of mono float32 samples.
        - An ONNX file that takes WeSpeaker's filter banks, as (batch, frames, bands).
        - The name of a Hugging Face repository that holds such a file.

        An ONNX model is read by `fit` and saved with this step. A callable cannot be saved.
    sample_rate : int, default=16000
        The rate that the encoder expects. Every recording is resampled to it.
    max_seconds : float, default=120
        A longer recording is encoded in equal parts, whose vectors are averaged. It bounds memory.
    filename, revision : str, optional
        The file in the repository, if it has several, and the branch, tag or commit.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Examples
    --------
    >>> import numpy as np
    >>> def spectrum(samples, rate):
    ...     return np.abs(np.fft.rfft(samples[:64]))
    >>> noise = (np.random.default_rng(0).normal(size=8000), 8000)
    >>> EmbeddingTransformer(spectrum).fit_transform([noise]).shape
    (1, 33)
    """

    _state = ("onnx_", "dimension_")

    def __init__(
        self,
        encoder: Any,
        *,
        sample_rate: int | None = 16000,
        max_seconds: float = 120,
        filename: str | None = None,
        revision: str | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.encoder = encoder
        self.sample_rate = sample_rate
        self.max_seconds = max_seconds
        self.filename = filename
        self.revision = revision
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # a network is shared, not copied

    def fit(self, X: Any, y: Any = None) -> Self:
        """Load the encoder and try it on the first recording. ``y`` is ignored."""
        check_number(self, "max_seconds", 1)
        recordings = as_recordings(X, self.sample_rate)
        if not (callable(self.encoder) or isinstance(self.encoder, str | os.PathLike)):
            raise ValueError(f"encoder must be a callable, an ONNX file or a repository name; got {self.encoder!r}.")
        self.onnx_ = None if callable(self.encoder) else _onnx.read_encoder(self.encoder, self.filename, self.revision)
        self.sample_rate_ = self._fit_rate(recordings)
        with naming(recordings[0], 0):
            self.dimension_ = len(self._embed(recordings[0]))
        return self

    @property
    def _n_features_out(self) -> int:
        return self.dimension_

    def transform(self, X: Any) -> Any:
        """Return a float32 array of shape (n_recordings, n_dimensions)."""
        check_is_fitted(self, "sample_rate_")
        recordings = as_recordings(X, self.sample_rate)
        order = reading_order(recordings)
        vectors = np.empty((len(order), self.dimension_), np.float32)
        for position, vector in zip(order, map_recordings(self._embed, recordings, order, self), strict=True):
            if len(vector) != self.dimension_:
                raise ValueError(
                    f"The encoder gave {len(vector)} values for recording {position} and {self.dimension_} "
                    "in fit. It must give one vector of a fixed size."
                )
            vectors[position] = vector
        return vectors

    def _encode(self, samples: Any) -> Any:
        if self.onnx_ is not None:
            return _onnx.embed(self.onnx_, samples, self.sample_rate_)
        return self.encoder(samples, self.sample_rate_) if _takes_rate(self.encoder) else self.encoder(samples)

    def _embed(self, recording: Recording) -> Any:
        rate = self.sample_rate_
        samples = np.concatenate(list(stream_audio(recording, rate)))
        # Too short or silent audio is refused here as in every front end.
        analyze([samples], Framing(rate, rate // 40, rate // 40), [])
        parts = np.array_split(samples, -(-len(samples) // int(self.max_seconds * rate)))
        vector = np.mean([np.ravel(np.asarray(self._encode(part))) for part in parts if part.any()], axis=0)
        if not np.isfinite(vector).all():
            raise RecordingError("the encoder gave NaN or infinite values for it. It may be too short.")
        return vector
