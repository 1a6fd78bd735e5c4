"""Audio as a stream of small blocks."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import soxr
from numpy.typing import NDArray

type Samples = NDArray[np.float32]
BLOCK_VALUES = 2**19  # most utterances are one block, and a long recording never stands whole in memory
EVERYTHING = 2**62


class Source(NamedTuple):
    """Open audio. `read(first, last)` yields `(frames, channels)` blocks, from 0 unless it `seeks`.

    `frames` is what the header says. A joined or unfinished file holds more.
    """

    rate: int
    channels: int
    frames: int | None
    seeks: bool
    read: Callable[[int, int], Iterator[Samples]]


def scaled(samples: NDArray[np.number]) -> Samples:
    """Samples as float32, with integers scaled to [-1, 1)."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return samples.astype(np.float32, copy=False)
    bits = 8 * samples.dtype.itemsize
    if bits == 64:  # no audio has 64 bits: these are 16 or 32-bit samples that were once a Python list
        bits = 16 if np.abs(samples).max(initial=0) <= 2**15 else 32
    result = samples.astype(np.float32)
    result *= 2.0 ** (1 - bits)
    return result - 1 if samples.dtype.kind == "u" else result


def resampled(blocks: Iterable[Samples], rate: int, target: int, channels: int | None = None) -> Iterator[Samples]:
    """Blocks of shape `(frames,)`, or `(frames, channels)`, at another rate."""
    if rate == target:
        yield from blocks
        return
    resampler = soxr.ResampleStream(rate, target, channels or 1)
    step = BLOCK_VALUES // (channels or 1) * min(rate, target) // target + 1  # upsampling must not swell a block
    for block in blocks:
        for start in range(0, len(block), step):
            yield resampler.resample_chunk(block[start : start + step])
    yield resampler.resample_chunk(np.empty((0, channels) if channels else 0, np.float32), last=True)


def conformed(blocks: Iterable[Samples], rate: int, target: int, channels: int) -> Iterator[Samples]:
    """A later stretch of a file, at the rate and with the number of channels that the file began with."""
    mixed = (b if b.shape[1] == channels else b.mean(1, keepdims=True).repeat(channels, 1) for b in blocks)
    return resampled(mixed, rate, target, channels)


def skipping(blocks: Iterable[Samples], count: int) -> Generator[Samples, None, int]:
    """All but the first `count` frames. Return how many are still to skip."""
    for block in blocks:
        if count < len(block):
            yield block[count:]
        count = max(count - len(block), 0)
    return count
