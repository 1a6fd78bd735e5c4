"""The framing rule that all front ends share, and the single pass that feeds them."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from skspeaker._runtime.parallel import slices
from skspeaker.audio import RecordingError, Samples
from skspeaker.features._long import Features, Loaded, RowStack

_BLOCK_SAMPLES = 2**16  # frames x length in one block: their spectra stay in cache
# Keeps logarithms finite. It lies far below the quantisation noise of even very quiet audio.
POWER_FLOOR = np.float32(1e-16)
DIGITAL_SILENCE = float(np.log(POWER_FLOOR)) + 1
SILENT = "no speech found (it is silent). Check the channel, or leave it out."


class Framing(NamedTuple):
    """Frames of `length` samples every `hop`, not padded."""

    rate: int
    length: int
    hop: int

    @property
    def block(self) -> int:
        """The most frames that a kernel is given at once."""
        return _BLOCK_SAMPLES // self.length + 1

    def count(self, n_samples: int) -> int:
        return max(0, 1 + (n_samples - self.length) // self.hop)

    def frames(self, samples: Samples) -> Features:
        """A view of contiguous samples, with one frame to a row."""
        return np.ndarray((self.count(len(samples)), self.length), np.float32, samples, strides=(4 * self.hop, 4))


# Takes a stretch of whole frames, with the sample before it in front (for pre-emphasis).
Kernel = Callable[[Samples], Features]


def power_spectrum(frames: Features) -> Features:
    """NumPy's complex magnitude is vectorised, and beats adding the squares of the two strided parts."""
    magnitudes = np.abs(fft.rfft(frames))
    return np.square(magnitudes, out=magnitudes)


def log_energy(frames: Features) -> Features:
    """The log of each frame's variance. Unlike the mean square, it ignores a constant offset."""
    length = frames.shape[1]
    mean_square = np.vecdot(frames, frames) / length
    variance = mean_square - np.square(np.vecdot(frames, np.full(length, 1 / length, np.float32)))
    # What is left of a constant signal is rounding error.
    return np.log(np.where(variance > 1e-5 * mean_square, variance, 0) + POWER_FLOOR)


def analyze(blocks: Iterable[Samples], framing: Framing, kernels: Sequence[Kernel]) -> tuple[list[Loaded], Features]:
    """Run every kernel over a stream of samples. Return each one's features and the log energies."""
    stacks, energies = [RowStack() for _ in kernels], []
    pending = np.zeros(1, np.float32)  # the sample before the next frame, and that frame's start
    n_samples = 0
    for block in blocks:
        n_samples += len(block)
        pending = np.concatenate([pending, block])
        count = framing.count(len(pending) - 1)
        energies.append(log_energy(framing.frames(pending[1:])))
        for part in slices(count, framing.block):
            stretch = pending[part.start * framing.hop : (part.stop - 1) * framing.hop + framing.length + 1]
            for stack, kernel in zip(stacks, kernels, strict=True):
                stack.append(kernel(stretch))
        pending = pending[count * framing.hop :]
    if not framing.count(n_samples):
        raise RecordingError(
            f"it is too short: {1000 * n_samples / framing.rate:.1f} ms, and one frame takes at least "
            f"{1000 * framing.length / framing.rate:.0f} ms ({framing.length} samples). Give a longer one."
        )
    energy = np.concatenate(energies)
    if energy.max() < DIGITAL_SILENCE:
        raise RecordingError(SILENT)
    return [stack.joined() for stack in stacks], energy
