"""A ready-made system, fitted on the built-in voices and kept for the next use."""

import hashlib
import os
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from skspeaker._runtime.home import data_folder
from skspeaker._runtime.parameters import check_number
from skspeaker._runtime.progress import passing_bars
from skspeaker._runtime.version import __version__
from skspeaker.audio import Recording, load_audio
from skspeaker.datasets import load_voices
from skspeaker.features import map_recordings
from skspeaker.persistence import load, save
from skspeaker.scoring import DEFAULT_RECIPES, CalibratedVerifier
from skspeaker.systems._best import make_verifier
from skspeaker.vectors import fingerprint
from skspeaker.verifier import Chain

_COPY_SECONDS, _COPIED = 4, 320  # the first use waits for the copies


def _unfitted(encoder: Any) -> CalibratedVerifier:
    system = make_verifier(encoder=encoder, random_state=0)
    if encoder is None:  # the copies through GSM teach it the telephone band
        recipes = [recipe | {"seconds": min(recipe["seconds"], _COPY_SECONDS)} for recipe in DEFAULT_RECIPES]
        system.set_params(mfcc__upsample=True, macv__upsample=True, recipes=recipes, estimator__max_recordings=_COPIED)
    return system


def _in_memory(recording: Recording) -> Recording:
    return replace(recording, path=load_audio(recording))


def _fitted(encoder: Any) -> CalibratedVerifier:
    voices = load_voices("background")
    with passing_bars("Preparing the model, once"):
        decoded = list(map_recordings(_in_memory, voices.data, range(len(voices.data)), model := _unfitted(encoder)))
        # One name means one person, so these must not be mistaken for the user's.
        model.fit(decoded, np.strings.add("librispeech-", voices.target))
    return cast(CalibratedVerifier, Chain(model).without(lambda name: True))


def _cache_file(encoder: str | os.PathLike[str] | None) -> Path:
    settings = _unfitted(encoder and fingerprint(encoder)).get_params()
    plain = {key: value for key, value in settings.items() if isinstance(value, str | int | float | None)}
    key = hashlib.sha256(repr(plain).encode()).hexdigest()[:20]
    return data_folder() / "skspeaker/models" / f"{__version__}-{key}.skspeaker"


def _cached(encoder: str | os.PathLike[str] | None) -> CalibratedVerifier:
    file = _cache_file(encoder)
    with suppress(OSError, ValueError):  # missing or damaged
        if isinstance(model := load(file), CalibratedVerifier):
            return model.set_params(encoder__encoder=encoder) if encoder else model  # the file may have moved
    model = _fitted(encoder)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        save(model, file)  # whole or not at all, so processes may race
    except OSError as error:
        warnings.warn(f"The model will be built again next time: {error}. Set SCIKIT_LEARN_DATA.", stacklevel=3)
    return model


def load_pretrained(encoder: Any = None, *, false_accept_rate: float = 0.01) -> CalibratedVerifier:
    """`make_verifier`, fitted on the voices that come with the package. It needs no data of yours.

    The first use takes about half a minute. The model is then kept in scikit-learn's data home, for this encoder and
    this release. Nobody is enrolled in it, and it takes telephone-band and wide-band audio alike.

    Parameters
    ----------
    encoder : str, path or callable, optional
        As in `EmbeddingTransformer`; ``"campplus"`` is the most accurate. None is the classical system, which needs
        no extra and no network. A callable's model cannot be kept, and is built on each call.
    false_accept_rate : float, default=0.01
        The share of impostors that `verify` may accept.

    Examples
    --------
    >>> from skspeaker import enroll, verify
    >>> from skspeaker.datasets import load_voices
    >>> guests = load_voices("guests")
    >>> office = enroll(load_pretrained(), guests.data[:2], ["ann", "ann"])
    >>> verify(office, guests.data[[2, 6]], ["ann", "ann"])
    array([ True, False])
    """
    check_number(CalibratedVerifier(None, false_accept_rate=false_accept_rate), "false_accept_rate", 0, 1, strict=True)
    model = _cached(encoder) if isinstance(encoder, str | os.PathLike | None) else _fitted(encoder)
    return model.set_params(false_accept_rate=false_accept_rate)
