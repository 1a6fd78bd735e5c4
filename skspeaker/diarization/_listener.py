"""Deciding on a claim while the caller is still talking."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from skspeaker.audio import Detected, RecordingError, Samples, SpeechDetector, load_audio, scaled, widened, within
from skspeaker.diarization._windows import blaming, excerpt
from skspeaker.verifier import Chain, verify

_LOOKS = (2, 1.25, 4, 8)  # seconds of speech, in order of worth
_REJECTED = -math.log(100)  # by Wald's bound, at most 1% of true claims ever sink to this likelihood ratio
_MARGIN_SECONDS = 0.15
_SLICE_SECONDS = 0.1  # the stream is heard in these, whatever chunks it comes in


def _plan(chain: Chain) -> tuple[list[float], float]:
    """When to look, and a threshold at which the looks' false accepts add up to the model's rate."""
    verifier, threshold = chain.verifier, chain.threshold()
    rate, count = getattr(verifier, "false_accept_rate", None), len(_LOOKS)
    if rate is None:  # a Bayes threshold: likelihood ratios' errors fall as the ratio rises
        threshold += math.log(count)
    while rate and count > 1:
        with suppress(ValueError):  # a small calibration supports no small rate, and so fewer looks
            threshold = verifier.threshold_for(rate / count)
            break
        count -= 1
    least = getattr(verifier, "min_seconds", 0) + 0.01
    return sorted({max(seconds, least) for seconds in _LOOKS[:count]}), threshold


class Listener:
    """Decide on a claim from live audio, as soon as the speech supports a decision.

    It scores all the speech so far when that reaches 1.25, 2, 4 and 8 s. The looks share the model's false-accept
    rate, so together they let in no more impostors than `verify`. A claim that is very unlikely, or not accepted at
    the last look, is rejected. How the audio is divided changes nothing, and only the speech is kept.

    Parameters
    ----------
    model : fitted model
        As in `verify`, and calibrated.
    claim : name
        An enrolled speaker.
    sample_rate : int
        The stream's.

    Attributes
    ----------
    decision : bool or None
        What `feed` last returned. Once it is made, it stays.
    score : float or None
        The score at the last look.
    seconds : float
        The speech that it was made from.

    Examples
    --------
    >>> from skspeaker import enroll, load_pretrained
    >>> from skspeaker.datasets import load_voices
    >>> guests = load_voices("guests")
    >>> listener = Listener(enroll(load_pretrained(), guests.data[6:8], ["bob"] * 2), "bob", 16000)
    >>> samples, _ = load_audio(guests.data[8])
    >>> listener.feed(samples[:8000]), listener.feed(samples[8000:])
    (None, True)
    """

    def __init__(self, model: BaseEstimator, claim: Any, sample_rate: int) -> None:
        chain = Chain.fitted(model)
        if not np.isscalar(claim) or claim not in chain.verifier.speakers_:
            raise ValueError(f"{claim!r} is claimed but not enrolled. Give one name from model.classes_.")
        self.model, self.claim = model, claim
        self.sample_rate = load_audio((np.zeros(1), sample_rate))[1]  # checked like any recording's
        self.decision: bool | None = None
        self.score: float | None = None
        self.seconds = 0.0
        self._looks, self._threshold = _plan(chain)
        self._detector = SpeechDetector(self.sample_rate)
        self._length = round(_SLICE_SECONDS * self.sample_rate)
        self._pending = np.empty(0, np.float32)  # less than a slice
        self._slices: dict[int, Samples] = {}  # those near speech or not yet judged, by number
        self._count = 0

    def feed(self, samples: Any) -> bool | None:
        """Add audio, and return True or False once there is a decision, else None.

        Parameters
        ----------
        samples : array of shape (n_samples,)
            Mono, of any length. Floats, or integers at their full scale.
        """
        samples = np.asarray(samples)
        if samples.ndim == 2 and samples.shape[1] == 1:  # as sound cards give it
            samples = samples[:, 0]
        if samples.ndim != 1 or samples.dtype.kind not in "fiu":
            raise ValueError(
                f"samples must be mono, of shape (n_samples,); got {samples.dtype} of shape {samples.shape}. "
                'Choose a channel, or read bytes with np.frombuffer(data, "int16").'
            )
        if not np.isfinite(samples).all():
            raise RecordingError("it holds NaN or infinite samples. Repair the audio or leave this block out.")
        while len(samples) and self.decision is None:
            head, samples = np.split(samples, [self._length - len(self._pending)])
            self._pending = np.concatenate([self._pending, scaled(head)])
            if len(self._pending) == self._length:
                whole, self._pending = self._pending, np.empty(0, np.float32)
                self._hear(whole)
        return self.decision

    def _hear(self, samples: Samples) -> None:
        self._detector.feed(samples)
        self._slices[self._count] = samples
        self._count += 1
        speech, step = self._detector.regions, self._length / self.sample_rate
        numbers, settled = np.array(list(self._slices)), self._detector.settled
        near = within(widened(speech, _MARGIN_SECONDS + step), (numbers + 0.5) * step)
        for number in numbers[~near & ((numbers + 2) * step + _MARGIN_SECONDS < settled)].tolist():
            del self._slices[number]
        if (seconds := float(np.diff(speech).sum())) >= self._looks[0]:
            kept = np.concatenate([self._slices[number] for number in numbers[near].tolist()])
            dropped = step * (numbers[near] - np.arange(near.sum()))
            speech -= dropped[np.searchsorted(numbers[near] * step, speech[:, :1], "right") - 1]
            self._look(excerpt(kept, self.sample_rate, speech), seconds)

    def _look(self, heard: Detected, seconds: float) -> None:
        with blaming(None):
            accepted, scores = verify(self.model, [heard], [self.claim], threshold=self._threshold, return_scores=True)
        self.score, self.seconds, self._looks = float(scores[0]), seconds, self._looks[1:]
        if accepted[0] or self.score < _REJECTED or not self._looks:
            self.decision = bool(accepted[0])
            self._slices.clear()
