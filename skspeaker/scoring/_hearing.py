"""The part of a calibrated model that listens before it scores, and refuses what is not speech."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker._runtime.parallel import map_counted, slices
from skspeaker.audio import (
    JUDGED_FROM_SECONDS,
    NO_SPEECH,
    Detected,
    Recording,
    RecordingError,
    Regions,
    as_segment,
    detected,
)
from skspeaker.features import Features, Sound, falls_short, map_recordings, measure, reading_order, too_short
from skspeaker.verifier import Chain, Fields, Items, Positions, join, positions_in_caller, take

_MOST_IN_BATCH, _LEAST_BATCHES = 16, 4  # each step checks each batch; but a few long recordings must share the cores


@dataclass(frozen=True)
class Heard(Fields):
    """A model's items, and each recording's name and the fields of its `Sound`. Without audio, times are infinite."""

    items: Items
    names: list[str | None]
    seconds: NDArray[np.float64]
    sounding: NDArray[np.float64]
    speech: NDArray[np.float64]
    profiles: Features
    regions: list[Regions]

    def located(self, recordings: Sequence[Recording]) -> list[Detected]:
        """The recordings with their speech marked, so that no step looks for it again."""

        def marked(recording: Recording, seconds: float, speech: Regions) -> Detected:
            if type(recording) is not Recording:  # a subclass may alter its audio
                return detected(recording)
            return Detected(**vars(as_segment(recording)), seconds=seconds, speech=speech)

        return list(map(marked, recordings, self.seconds.tolist(), self.regions, strict=True))

    def kept(self, rows: Positions) -> Heard:
        """These rows, without what only errors and cutting need: a saved model holds no names of files."""
        return replace(self[rows], names=[None] * len(rows), regions=[np.empty((0, 2))] * len(rows))

    def refuse_without_speech(self, rows: Positions | None = None) -> None:
        """Judge these rows, or by default all that are long enough to tell."""
        rows = np.flatnonzero(self.seconds >= JUDGED_FROM_SECONDS) if rows is None else rows
        for row in rows[self.speech[rows] == 0]:
            raise RecordingError(NO_SPEECH, int(row), self.names[row])

    def refuse_for_enrolment(self, group: Positions) -> None:
        # The detector may miss a word in a short clip, so short clips are judged together.
        short = self.seconds[group] < JUDGED_FROM_SECONDS
        mostly_empty = np.count_nonzero(self.speech[group[short]] == 0) > max(1, short.sum() / 2)
        self.refuse_without_speech(group if mostly_empty else group[~short])

    def refuse_for_decision(self, min_seconds: float) -> None:
        self.refuse_without_speech()
        for row in np.flatnonzero(falls_short(self.speech, min_seconds) | (self.speech == 0)):
            raise RecordingError(too_short(self.speech[row], min_seconds), int(row), self.names[row])


def _sound(recording: Recording) -> Sound:
    return measure(detected(recording))


def listen(items: Items, recordings: Sequence[Recording] | None, owner: BaseEstimator | None) -> Heard:
    """The items beside what their recordings, if they have any, sound like."""
    if recordings is None:
        unknown = np.full(len(items), np.inf)
        return Heard(
            items,
            [None] * len(items),
            unknown,
            unknown,
            unknown,
            np.empty((len(items), 0), np.float32),
            [np.empty((0, 2))] * len(items),
        )
    order = reading_order(recordings)
    sounds = take(list(map_recordings(_sound, recordings, order, owner)), np.argsort(order))
    seconds, sounding, regions, profiles = zip(*sounds, strict=True)
    names, speech = [recording.name for recording in recordings], np.array([np.diff(each).sum() for each in regions])
    return Heard(items, names, np.array(seconds), np.array(sounding), speech, np.array(profiles), list(regions))


def _hear_batch(chain: Chain, batch: tuple[list[int], list[Recording]]) -> Heard:
    with positions_in_caller(batch[0]):
        decoded = list(map_recordings(detected, batch[1], range(len(batch[1])), None))
        return listen(chain.represent(decoded), decoded, None)


def hear(chain: Chain, recordings: Sequence[Recording], owner: BaseEstimator) -> Heard:
    """`listen` and the model's items, from one decoding of each recording."""
    order, size = reading_order(recordings), min(-(-len(recordings) // _LEAST_BATCHES), _MOST_IN_BATCH)
    batches = [(order[part], take(recordings, order[part])) for part in slices(len(order), size)]
    return join(list(map_counted(partial(_hear_batch, chain), batches, len(order), owner)))[np.argsort(order)]
