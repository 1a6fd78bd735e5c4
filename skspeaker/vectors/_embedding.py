"""Neural speaker encoders as a step."""

import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin
from sklearn.utils.validation import check_is_fitted

from skspeaker._runtime.parameters import check_choice, check_number
from skspeaker.audio import Recording, Samples, as_recordings, detected, naming, samples_within, stream_audio, widened
from skspeaker.features import AudioTransformer, Framing, PlaceMargin, analyze, map_recordings, reading_order
from skspeaker.vectors._encoder import CallableEncoder, Encoder, call_encoder, check_finite
from skspeaker.vectors._filter_banks import FAMILIES, kaldi_framing
from skspeaker.vectors._onnx import OnnxEncoder
from skspeaker.vectors._preparation import prepare
from skspeaker.vectors._weights import published, read_weights

_KEPT_PAUSE_SECONDS = 0.6  # on each side of speech: encoders are trained on speech with its short pauses
_SPOOL_BYTES = 2**22  # a minute at 16 kHz stays in memory


class EmbeddingTransformer(ClassNamePrefixFeaturesOutMixin, AudioTransformer):
    """One vector for each recording, from a pretrained speaker encoder.

    Parameters
    ----------
    encoder : str, path or callable
        - ``"campplus"`` or ``"resnet34"``, which is downloaded once.
        - An ONNX file that takes filter banks as (batch, frames, bands), or a folder that holds one.
        - The name of a Hugging Face repository that holds one.
        - A function ``encoder(samples, rate)`` or ``encoder(samples)`` of mono float32 samples.

        An ONNX model is read by `fit` and saved with this step. A callable cannot be saved.
    sample_rate : int, default=16000
        The rate that the encoder expects. Every recording is resampled to it.
    max_seconds : float, default=120
        A longer recording is encoded in equal parts, whose vectors are averaged. It bounds memory.
    filename, revision : str, optional
        The file in the folder or repository, if it has several, and the branch, tag or commit.
    family : {"3d-speaker", "wespeaker"}, optional
        The toolkit whose filter banks an ONNX model takes. By default its metadata or its input's name tells.
    precision : {"auto", "float32"}, default="auto"
        ``"auto"`` runs CAM++ in 8 bits, and any other network as it is. ``"float32"`` runs every network as it is.
    detect_speech : bool, default=False
        Encode only the speech, without long pauses, music or noise around it.
    n_jobs, verbose
        As in `MFCCTransformer`.

    Attributes
    ----------
    sample_rate_, dimension_ : int
    min_seconds_ : float
        The shortest recording that the encoder takes.
    network_ : bytes or None
        The ONNX model that is run. It is None for a callable, as are the next two.
    family_ : str or None
    precision_ : {"int8", "float32"} or None

    Examples
    --------
    >>> import numpy as np
    >>> def spectrum(samples, rate):
    ...     return np.abs(np.fft.rfft(samples[:64]))
    >>> noise = (np.random.default_rng(0).normal(size=8000), 8000)
    >>> EmbeddingTransformer(spectrum).fit_transform([noise]).shape
    (1, 33)
    """

    _state = ("network_", "family_", "precision_", "dimension_", "min_seconds_")
    _place_margin = PlaceMargin(1.45, 0.05)  # a network is trained to ignore the place
    network_: bytes | None
    family_: str | None
    precision_: str | None

    def __init__(
        self,
        encoder: Any,
        *,
        sample_rate: int | None = 16000,
        max_seconds: float = 120,
        filename: str | None = None,
        revision: str | None = None,
        family: str | None = None,
        precision: str = "auto",
        detect_speech: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.encoder = encoder
        self.sample_rate = sample_rate
        self.max_seconds = max_seconds
        self.filename = filename
        self.revision = revision
        self.family = family
        self.precision = precision
        self.detect_speech = detect_speech
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))  # a network is shared, not copied

    def fit(self, X: Any, y: Any = None) -> Self:
        """Load the encoder and try it: a callable on the first recording. ``y`` is ignored."""
        check_number(self, "max_seconds", 1)
        check_choice(self, "family", (None, *FAMILIES))
        check_choice(self, "precision", ("auto", "float32"))
        recordings = as_recordings(X, self.sample_rate)
        if callable(self.encoder):
            self._fit_callable(recordings[0], self._fit_rate(recordings))
        elif isinstance(self.encoder, str | os.PathLike):
            self._fit_network(self._fit_rate(recordings))
        else:
            raise ValueError(f"encoder must be a name, an ONNX file or a callable; got {self.encoder!r}.")
        return self

    def _fit_callable(self, recording: Recording, rate: int) -> None:
        with naming(recording, 0), closing(self._parts(recording, rate)) as parts:
            self.dimension_ = len(check_finite(call_encoder(self.encoder, next(parts), rate)))
        self.network_ = self.family_ = self.precision_ = None
        self.sample_rate_, self.min_seconds_ = rate, kaldi_framing(rate).length / rate

    def _fit_network(self, rate: int) -> None:
        network = prepare(read_weights(self.encoder, self.filename, self.revision), exact=self.precision == "float32")
        if not (self.family or network.family):
            raise ValueError(
                f"{self.encoder} does not say which filter banks it takes, or takes a kind that is not supported. "
                f"State the toolkit that trained it with EmbeddingTransformer(family=...), one of {list(FAMILIES)}. "
                "For any other, pass a callable."
            )
        trained_at = (published(self.encoder) or network).rate or rate
        if self.sample_rate not in (None, trained_at):
            raise ValueError(
                f"{self.encoder} was trained at {trained_at} Hz, but sample_rate is {rate}. "
                f"Pass sample_rate={trained_at}; recordings are resampled to it."
            )
        framing = kaldi_framing(trained_at)
        self.network_, self.precision_, self.dimension_ = network.model, network.precision, network.dimension
        self.sample_rate_, self.family_ = trained_at, self.family or network.family
        self.min_seconds_ = (framing.length + (network.min_frames - 1) * framing.hop) / trained_at

    @property
    def _n_features_out(self) -> int:
        return self.dimension_

    def _fitted_encoder(self) -> Encoder:
        """The encoder that the fitted attributes describe. It costs nothing to make."""
        common = self.sample_rate_, self.dimension_, self.min_seconds_
        if self.network_ is None:
            return CallableEncoder(*common, self.encoder)
        return OnnxEncoder(*common, self.network_, str(self.family_), str(self.precision_))

    def transform(self, X: Any) -> Any:
        """Return a float32 array of shape (n_recordings, n_dimensions)."""
        check_is_fitted(self, "sample_rate_")
        recordings = as_recordings(X, self.sample_rate)
        order = reading_order(recordings)
        vectors = np.empty((len(order), self.dimension_), np.float32)
        for position, vector in zip(order, map_recordings(self._embed, recordings, order, self), strict=True):
            vectors[position] = vector
        return vectors

    def _read(self, recording: Recording, rate: int) -> Iterator[Samples]:
        """The samples to encode, in blocks."""
        if not self.detect_speech:
            return stream_audio(recording, rate)
        source = detected(recording, rate)
        return samples_within(widened(source.scored_regions(), _KEPT_PAUSE_SECONDS), stream_audio(source, rate), rate)

    def _parts(self, recording: Recording, rate: int) -> Generator[Samples]:
        """Equal parts, less silent ones. Their length is known only at the end, so long audio waits on disk."""
        with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:

            def keep(block: Samples) -> Samples:
                spool.write(np.ascontiguousarray(block, np.float32).data)
                return block

            # Too short or silent audio is refused here as in every front end.
            analyze(map(keep, self._read(recording, rate)), Framing(rate, rate // 40, rate // 40), [])
            n_samples = spool.tell() // 4
            n_parts = -(-n_samples // int(self.max_seconds * rate))
            spool.seek(0)
            for index in range(n_parts):
                part = np.empty(n_samples // n_parts + (index < n_samples % n_parts), np.float32)
                spool.readinto(part.data)
                if part.any():
                    yield part

    def _embed(self, recording: Recording) -> NDArray[np.float32]:
        encoder = self._fitted_encoder()
        with closing(self._parts(recording, encoder.rate)) as parts:
            return np.mean([encoder.encode([part])[0] for part in parts], axis=0)
