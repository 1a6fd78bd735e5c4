"""The part of a calibrated model that listens before it scores."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer

from skspeaker._parallel import map_counted, slices
from skspeaker.audio import Recording
from skspeaker.audio._loading import native_rate, stream_audio
from skspeaker.audio._recording import naming
from skspeaker.features._front_end import AudioTransformer, map_recordings, reading_order
from skspeaker.features._screening import measure
from skspeaker.scoring._rows import Bundle, join, positions_in_caller, take
from skspeaker.scoring._unwrap import Chain, nested_estimators

_BATCH = 8
_HELD_SAMPLES = 2**20


def audio_step(model: Any) -> Any:
    """The step that reads a model's input, if all of that input is audio."""
    steps = (step for step in nested_estimators(model) if isinstance(step, AudioTransformer | ColumnTransformer))
    first = next(steps, None)
    return first if isinstance(first, AudioTransformer) else None


def listen(recordings: list[Recording], owner: Any) -> NDArray[np.float64]:
    """Each recording's seconds of sound and spectral variation."""
    order = reading_order(recordings)
    return np.array(list(map_recordings(measure, recordings, order, owner)))[np.argsort(order)]


def _decoded(recording: Recording) -> Recording:
    """The recording with its samples in memory, unless it is long: that one is decoded for each use."""
    rate, blocks, count = native_rate(recording), [], 0
    for block in stream_audio(recording, rate):
        blocks.append(block)
        if (count := count + len(block)) > _HELD_SAMPLES:
            return recording
    return Recording((np.concatenate(blocks), rate), id=recording.name, meta=recording.meta)


def _hear_batch(chain: Chain, batch: tuple[list[int], list[Recording]]) -> Bundle:
    positions, recordings = batch
    with positions_in_caller(positions):
        decoded = []
        for index, recording in enumerate(recordings):
            with naming(recording, index):
                decoded.append(_decoded(recording))
        return Bundle(chain.represent(decoded), listen(decoded, None))


def hear(chain: Chain, recordings: list[Recording], owner: Any) -> Bundle:
    """The model's items and what `listen` gives, from one decoding of each recording."""
    order = reading_order(recordings)
    batches = [(order[part], take(recordings, order[part])) for part in slices(len(order), _BATCH)]
    return join(list(map_counted(partial(_hear_batch, chain), batches, len(order), owner)))[np.argsort(order)]
