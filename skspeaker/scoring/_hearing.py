"""The part of a calibrated model that listens before it scores, and refuses what is not speech."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from skspeaker._runtime.parallel import map_counted, slices
from skspeaker.audio import Recording, RecordingError, naming, native_rate, stream_audio
from skspeaker.features import JUDGED_FROM_SECONDS, STEADY, STEADY_DB, map_recordings, measure, reading_order, too_short
from skspeaker.verifier import Chain, Fields, Items, Positions, join, positions_in_caller, take

_BATCH = 8
_HELD_SAMPLES = 2**20


@dataclass(frozen=True)
class Heard(Fields):
    """A model's items, and each recording's seconds of sound, spectral variation and name. Unknown is infinite."""

    items: Items
    seconds: NDArray[np.float64]
    variation: NDArray[np.float64]
    names: list[str | None]

    def refuse_steady(self, rows: Positions | None = None) -> None:
        """Judge these rows, or by default all that are long enough to tell."""
        rows = np.flatnonzero(self.seconds >= JUDGED_FROM_SECONDS) if rows is None else rows
        for row in rows[self.variation[rows] < STEADY_DB]:
            raise RecordingError(STEADY, int(row), self.names[row])

    def refuse_for_enrolment(self, group: Positions) -> None:
        # A short clip may be one steady vowel, so short clips are judged together.
        short = self.seconds[group] < JUDGED_FROM_SECONDS
        mostly_steady = np.count_nonzero(self.variation[group[short]] < STEADY_DB) > max(1, short.sum() / 2)
        self.refuse_steady(group if mostly_steady else group[~short])

    def refuse_for_decision(self, min_seconds: float) -> None:
        for row in np.flatnonzero(self.seconds < min_seconds):
            raise RecordingError(too_short(self.seconds[row], min_seconds), int(row), self.names[row])
        self.refuse_steady(np.arange(len(self)))


def listen(items: Items, recordings: Sequence[Recording] | None, owner: BaseEstimator | None) -> Heard:
    """The items beside what their recordings, if they have any, sound like."""
    if recordings is None:
        return Heard(items, np.full(len(items), np.inf), np.full(len(items), np.inf), [None] * len(items))
    order = reading_order(recordings)
    seconds, variation = np.array(list(map_recordings(measure, recordings, order, owner)))[np.argsort(order)].T
    return Heard(items, seconds, variation, [recording.name for recording in recordings])


def _decoded(index: int, recording: Recording) -> Recording:
    """The recording with its samples in memory, unless it is long: that one is decoded for each use."""
    with naming(recording, index):
        rate, blocks, count = native_rate(recording), [], 0
        for block in stream_audio(recording, rate):
            blocks.append(block)
            if (count := count + len(block)) > _HELD_SAMPLES:
                return recording
    return Recording((np.concatenate(blocks), rate), id=recording.name, meta=recording.meta)


def _hear_batch(chain: Chain, batch: tuple[list[int], list[Recording]]) -> Heard:
    with positions_in_caller(batch[0]):
        decoded = [_decoded(*entry) for entry in enumerate(batch[1])]
        return listen(chain.represent(decoded), decoded, None)


def hear(chain: Chain, recordings: list[Recording], owner: BaseEstimator) -> Heard:
    """`listen` and the model's items, from one decoding of each recording."""
    order = reading_order(recordings)
    batches = [(order[part], take(recordings, order[part])) for part in slices(len(order), _BATCH)]
    return join(list(map_counted(partial(_hear_batch, chain), batches, len(order), owner)))[np.argsort(order)]
