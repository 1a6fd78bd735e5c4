"""Mel-frequency cepstral coefficients."""

from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from skspeaker._runtime.parameters import check_choice, check_number
from skspeaker.audio import Samples
from skspeaker.features._framing import POWER_FLOOR, Framing, Kernel, power_spectrum
from skspeaker.features._front_end import TELEPHONE_RATE, FrontEnd, default_band
from skspeaker.features._long import Features, Loaded, map_columns, replace_columns, take_columns


def _mel(hertz: float) -> float:
    return 2595 * np.log10(1 + hertz / 700)


def mel_filters(n_filters: int, n_fft: int, rate: int, fmin: float, fmax: float) -> NDArray[np.float64]:
    """Triangles of height 1, evenly spaced in mel, as `(n_bins, n_filters)`."""
    edges = 700 * (10 ** (np.linspace(_mel(fmin), _mel(fmax), n_filters + 2) / 2595) - 1)
    bins = fft.rfftfreq(n_fft, 1 / rate)
    filters = np.stack([np.interp(bins, edges[i : i + 3], [0, 1, 0]) for i in range(n_filters)], axis=1)
    if not filters.any(axis=0).all():
        raise ValueError(
            f"n_filters={n_filters} leaves filters that cover no FFT bin. Use fewer, or a longer frame_seconds."
        )
    return filters


def _cepstra(
    framing: Framing,
    n_fft: int,
    preemphasis: float,
    log_first: bool,
    tables: tuple[Features, slice, Features, Features],
    stretch: Samples,
) -> Features:
    window, band, filters, dct = tables
    # Frames are cut at the FFT's size, and the window's zeros do the padding: whole rows copy and multiply fastest.
    emphasised = np.zeros(len(stretch) - 1 + n_fft - framing.length, np.float32)
    head = np.multiply(stretch[:-1], np.float32(-preemphasis), out=emphasised[: len(stretch) - 1])
    head += stretch[1:]
    padded = Framing(framing.rate, n_fft, framing.hop).frames(emphasised).copy()
    padded *= window[: len(padded)]
    power = power_spectrum(padded)[:, band]
    if log_first:
        return np.log(power + POWER_FLOOR) @ filters @ dct
    energies = power @ filters
    energies += POWER_FLOOR
    return np.log(energies, out=energies) @ dct


@lru_cache(maxsize=32)
def mfcc_kernel(
    framing: Framing, orders: range, n_filters: int, band: tuple[float, float], preemphasis: float, log_first: bool
) -> Kernel:
    """The function from a stretch of samples to the cepstral coefficients of these `orders`."""
    n_fft = 1 << (framing.length - 1).bit_length()
    filters = mel_filters(n_filters, n_fft, framing.rate, *band)
    used = np.flatnonzero(filters.any(axis=1))
    filters = filters[used[0] : used[-1] + 1]
    # A filter averages the log spectrum, so that a gain moves c0 alone. Half a log power is a log magnitude.
    filters = filters / (2 * filters.sum(axis=0)) if log_first else filters
    dct = fft.dct(np.eye(n_filters), norm="ortho")[:, orders]
    tables = (
        np.tile(np.pad(np.hamming(framing.length), (0, n_fft - framing.length)).astype(np.float32), (framing.block, 1)),
        slice(used[0], used[-1] + 1),
        filters.astype(np.float32),
        np.ascontiguousarray(dct, dtype=np.float32),
    )
    return partial(_cepstra, framing, n_fft, preemphasis, log_first, tables)


class MFCCTransformer(FrontEnd):
    """Mel-frequency cepstral coefficients of each frame.

    Pre-emphasis, a Hamming window, the power spectrum, mel triangles, the natural logarithm and an
    orthonormal DCT. The FFT size is the first power of two that holds a frame.

    Parameters
    ----------
    n_mfcc : int or "auto", default=18
        The number of coefficients. "auto" is 24 in the telephone band, and 32 in a wider one.
    n_filters : int or "auto", default=26
        The number of mel filters. "auto" is 40 and 48.
    fmin, fmax : float, optional
        The band in Hz. By default 240-3480 at 8 kHz and 40-7600 at 16 kHz.
    include_c0 : bool or "relative", default=False
        Whether the first coefficient is c0. "relative" measures it from the level of the recording's loud
        frames, so that it does not move with the gain.
    log_before_filters : bool, default=False
        Filter the log-magnitude spectrum, as Skosan and Mashao do, instead of the power spectrum.
    preemphasis : float, default=0.97
        The coefficient a of 1 - a/z.
    frame_seconds, hop_seconds : float, default=0.025 and 0.0125
        The length of a frame, and the time from one to the next.
    remove_hum : bool or "near_speech", default=False
        First subtract steady tones, such as mains hum, from the waveform. "near_speech" silences whatever is 0.4 s
        or more from speech before that, so that music there is not taken for hum.
    detect_speech : bool, default=False
        Find the speech while the audio is at hand. Otherwise `VADTransformer` reads the recordings again for that.
    upsample : bool, default=False
        Take recordings whose rate is too low for the band. It suits only a system that trains on such speech.
    sample_rate : int, optional
        The rate to work at. By default the lowest that `fit` sees, at most 16 kHz.
    n_jobs : int, optional
        The number of threads; -1 is one for each core.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    sample_rate_ : int
        The rate to which recordings are resampled.

    Examples
    --------
    >>> import numpy as np
    >>> second = (np.random.default_rng(0).normal(size=8000), 8000)
    >>> MFCCTransformer().fit_transform([second])[0].shape
    (79, 18)
    """

    def __init__(
        self,
        n_mfcc: int | str = 18,
        *,
        n_filters: int | str = 26,
        fmin: float | None = None,
        fmax: float | None = None,
        include_c0: bool | str = False,
        log_before_filters: bool = False,
        preemphasis: float = 0.97,
        frame_seconds: float = 0.025,
        hop_seconds: float = 0.0125,
        remove_hum: bool | str = False,
        detect_speech: bool = False,
        upsample: bool = False,
        sample_rate: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_mfcc = n_mfcc
        self.n_filters = n_filters
        self.fmin = fmin
        self.fmax = fmax
        self.include_c0 = include_c0
        self.log_before_filters = log_before_filters
        self.preemphasis = preemphasis
        self.frame_seconds = frame_seconds
        self.hop_seconds = hop_seconds
        self.remove_hum = remove_hum
        self.detect_speech = detect_speech
        self.upsample = upsample
        self.sample_rate = sample_rate
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _names(self) -> list[str]:
        return [f"mfcc{order}" for order in self._orders()]

    def _band(self) -> tuple[float, float]:
        check_number(self, "fmin", also=(None,))
        check_number(self, "fmax", also=(None,))
        low, high = default_band(self.sample_rate_)
        low, high = low if self.fmin is None else self.fmin, high if self.fmax is None else self.fmax
        if not low < high <= self.sample_rate_ / 2:
            raise ValueError(
                f"MFCCTransformer: the band must have fmin < fmax <= {self.sample_rate_ / 2:g} Hz, half the "
                f"sample rate; got {low:g} to {high:g} Hz."
            )
        return low, high

    def _count(self, name: str, least: int, narrow: int, wide: int) -> int:
        check_number(self, name, least, integer=True, also=("auto",))
        count = getattr(self, name)
        return count if count != "auto" else narrow if self.sample_rate_ <= TELEPHONE_RATE else wide

    def _n_filters(self) -> int:
        return self._count("n_filters", 2, 40, 48)

    def _orders(self) -> range:
        count = self._count("n_mfcc", 1, 24, 32)
        check_choice(self, "include_c0", (False, True, "relative"))
        orders = range(count) if self.include_c0 else range(1, count + 1)
        if orders.stop > self._n_filters():
            raise ValueError(f"MFCCTransformer: n_mfcc={count} needs n_filters of {orders.stop} or more.")
        return orders

    def _kernel(self, framing: Framing) -> Kernel:
        check_number(self, "preemphasis", 0, 1.001)
        log_first = bool(self.log_before_filters)
        return mfcc_kernel(framing, self._orders(), self._n_filters(), self._band(), self.preemphasis, log_first)

    def _finish(self, features: Loaded, speech: NDArray[np.bool_]) -> Loaded:
        if self.include_c0 != "relative":
            return features
        first = np.arange(1)
        levelled = map_columns(lambda c0, _: c0 - np.quantile(c0[speech], 0.8), take_columns(features, first))
        return replace_columns(features, first, levelled)
