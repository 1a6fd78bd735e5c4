"""Scoring listed pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker._runtime.labels import numbered
from skspeaker.audio import Recording
from skspeaker.datasets import Trials
from skspeaker.features import Track
from skspeaker.verifier._chain import Chain
from skspeaker.verifier._items import positions_in_caller, singles, take
from skspeaker.verifier._names import NameIndex
from skspeaker.verifier._rows import as_rows, describe


def _select(X: Any, rows: Sequence[Recording | Track], wanted: list[tuple[int, int | None]]) -> Any:
    """The wanted (position, channel) pairs of `X`."""
    unsplit = [(i, channel) for i, channel in wanted if channel != rows[i].channel]
    if unsplit and isinstance(rows[0], Recording):
        return [replace(cast(Recording, rows[i]), channel=channel) for i, channel in wanted]
    if any(channel for _, channel in unsplit):
        raise ValueError(
            "The trial list picks sides of calls, but these features were not made from single sides. "
            "Pass the recordings, or extract features from Recording(path, channel=...)."
        )
    return take(X, [i for i, _ in wanted])


def score_trials(model: BaseEstimator, X: Any, trials: Trials) -> NDArray[np.float64]:
    """Score a trial list. Only the listed pairs are computed, and only the listed recordings decoded.

    A name matches a ``Recording.id``, else a unique ending of a path, with or without its suffix. The
    enrolment side is an enrolled name, else a recording in ``X``.

    Parameters
    ----------
    model : fitted model
        As in `enroll`.
    X : sequence of recordings, Frames, or a DataFrame of vectors indexed by name
    trials : Trials
        Its ``channel`` picks the side of each test recording.

    Returns
    -------
    scores : array of shape (n_trials,)

    Examples
    --------
    >>> from skspeaker import enroll, make_msheq_system
    >>> from skspeaker.datasets import Trials, make_voices
    >>> voices = make_voices(n_speakers=4, random_state=0)
    >>> model = make_msheq_system(random_state=0).fit(voices.data, voices.target)
    >>> test = voices.data[0].id
    >>> target, impostor = score_trials(model, voices.data, Trials(model.classes_[:2], [test, test]))
    >>> bool(target > impostor)
    True
    """
    chain = Chain.fitted(model)
    if not (hasattr(trials, "enroll") and hasattr(trials, "test")):
        raise TypeError("trials must be Trials. Read a file with read_trials, or build Trials(enroll, test).")
    if not len(trials.test):
        return np.empty(0)
    X = as_rows(X)
    rows = describe(X)
    index = NameIndex(rows)
    wanted: dict[tuple[int, int | None], int] = {}

    def item(name: str, channel: int | None, missing: str) -> int:
        position = index.find(name, channel, missing)
        return wanted.setdefault((position, rows[position].channel if channel is None else channel), len(wanted))

    channels = [None] * len(trials.test) if trials.channel is None else trials.channel.tolist()
    tests, test_numbers = numbered(zip(trials.test.tolist(), channels, strict=True))
    test_items = np.array([item(name, channel, "is not") for name, channel in tests])
    n_tested = len(wanted)
    names, model_numbers = numbered(trials.enroll.tolist())
    names = [normalize("NFC", name) for name in names]
    models = {normalize("NFC", str(name)): speaker for name, speaker in chain.verifier.speakers_.items()}
    background = {normalize("NFC", name) for name in chain.verifier.training_names_} & models.keys()
    if both := [name for name in names if name in background and index.matches(name)]:
        raise ValueError(
            f"The trial list's name {both[0]!r} is ambiguous: it is a speaker whom fit saw, and a recording in X. "
            "Give the recording another id, or first enroll your own speakers in place of those."
        )
    alone = {name: item(name, None, "is neither enrolled nor") for name in names if name not in models}
    with positions_in_caller([position for position, _ in wanted]):
        items = chain.represent(_select(X, rows, list(wanted)))
        if alone:
            models.update(zip(alone, chain.speakers(items, singles(list(alone.values()))), strict=True))
    pairs = (test_items[test_numbers], model_numbers)
    return chain.score(take(items, slice(n_tested)), [models[name] for name in names], pairs).astype(np.float64)


def compare(model: BaseEstimator, A: Any, B: Any) -> NDArray[np.float64]:
    """Score pairs of recordings: ``A[i]`` is enrolled and ``B[i]`` tested.

    Parameters
    ----------
    model : fitted model
        As in `enroll`.
    A, B : sequences of recordings, of one length

    Examples
    --------
    >>> from skspeaker import CosineScorer
    >>> model = CosineScorer().fit([[1, 0], [0, 1]], ["ann", "bob"])
    >>> compare(model, [[3, 4], [3, 4]], [[6, 8], [4, -3]]).round(6) + 0
    array([1., 0.])
    """
    chain = Chain.fitted(model)
    A, B = as_rows(A), as_rows(B)
    if len(A) != len(B):
        raise ValueError(f"A has {len(A)} recordings and B has {len(B)}. compare takes one of each for a pair.")
    positions = np.arange(len(A))
    models = chain.speakers(chain.represent(A), singles(positions))
    return chain.score(chain.represent(B), models, (positions, positions)).astype(np.float64)
