"""Features before and after equalisation."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import norm

from skspeaker.plot._base import OptionalAxes, new_axes


class EqualizationDisplay:
    """The distribution of one feature in each of a few recordings, before and after a normaliser.

    Make one with `from_predictions` or `from_estimator`.

    Parameters
    ----------
    before, after : list of 1-D arrays
        The feature's values in each recording.
    feature_name : str, default="Feature"
        The label of the horizontal axes.

    Attributes
    ----------
    lines_ : list of two lists of matplotlib Line2D
        Each recording's curve, before and after.
    ax_ : ndarray of two matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> before = [np.random.RandomState(shape).gamma(shape, size=(500, 3)) for shape in (2, 8)]
    >>> after = [(x - x.mean(axis=0)) / x.std(axis=0) for x in before]
    >>> display = EqualizationDisplay.from_predictions(before, after, feature=2, ax=Figure().subplots(1, 2))
    >>> [ax.get_title() for ax in display.ax_]
    ['Before', 'After']
    """

    def __init__(self, *, before: list[NDArray], after: list[NDArray], feature_name: str = "Feature") -> None:
        self.before = before
        self.after = after
        self.feature_name = feature_name

    @classmethod
    def from_estimator(cls, normalizer: Any, frames: Any, *, n_recordings: int = 5, **kwargs: Any) -> Self:
        """Normalise the first recordings, plot them before and after, and return the display.

        Parameters
        ----------
        normalizer : fitted transformer
            One from frames to frames, such as `HEQTransformer` or `CMVNTransformer`.
        frames : Frames or list of (n_frames, n_features) arrays
            Its input.
        n_recordings : int, default=5
            How many recordings to draw.
        **kwargs
            Passed to `from_predictions`.
        """
        before = frames[: len(_first(frames, n_recordings))]
        return cls.from_predictions(before, normalizer.transform(before), n_recordings=n_recordings, **kwargs)

    @classmethod
    def from_predictions(
        cls,
        before: Any,
        after: Any,
        *,
        feature: int = 0,
        feature_name: str | None = None,
        n_recordings: int = 5,
        **kwargs: Any,
    ) -> Self:
        """Plot two versions of the same recordings' features, and return the display.

        Parameters
        ----------
        before, after : Frames or list of (n_frames, n_features) arrays
            The same recordings in the same order.
        feature : int, default=0
            The column to draw.
        feature_name : str, optional
            The label of the horizontal axes.
        n_recordings : int, default=5
            How many recordings to draw, from the first. Index the frames to choose others.
        **kwargs
            Passed to `plot`: `ax`, `names`, `bins`, `show_normal` and line properties.
        """
        sides = _first(before, n_recordings), _first(after, n_recordings)
        if len(before) != len(after):
            raise ValueError(f"before has {len(before)} recordings and after {len(after)}. Pass the same ones.")
        width = min(array.shape[1] for side in sides for array in side)
        if not (isinstance(feature, Integral) and -width <= feature < width):
            raise ValueError(f"feature must be a column number from 0 to {width - 1}; got {feature!r}.")
        old, new = ([array[:, feature] for array in side] for side in sides)
        return cls(before=old, after=new, feature_name=feature_name or f"Feature {feature % width}").plot(**kwargs)

    def plot(
        self,
        ax: OptionalAxes | Sequence[OptionalAxes] | NDArray = None,
        *,
        names: Sequence[str] | None = None,
        bins: ArrayLike = 25,
        show_normal: bool = True,
        **kwargs: Any,
    ) -> Self:
        """Draw each recording's histogram as a line, in two panels, and return the display.

        Parameters
        ----------
        ax : two matplotlib Axes, or one to divide, optional
            By default, those of a new figure.
        names : sequence of str, optional
            The recordings' names in the legend.
        bins : int, str or array-like, default=25
            As for :func:`numpy.histogram`, for each recording.
        show_normal : bool, default=True
            Draw N(0, 1), the usual reference, in the second panel.
        **kwargs
            Properties of the lines.
        """
        names = [f"Recording {index}" for index in range(len(self.before))] if names is None else list(names)
        if len(names) < len(self.before):
            raise ValueError(f"names has {len(names)} entries. Give one for each of {len(self.before)} recordings.")
        self.ax_ = _two_axes(ax)
        self.figure_ = self.ax_[0].figure
        self.lines_ = [
            [
                panel.plot(*_polygon(values, bins), **{"label": name} | kwargs)[0]
                for values, name in zip(side, names, strict=False)
            ]
            for panel, side in zip(self.ax_, (self.before, self.after), strict=True)
        ]
        if show_normal:
            grid = np.linspace(-4, 4, 200)
            (normal,) = self.ax_[1].plot(grid, norm.pdf(grid), "--", color="0.15", linewidth=1, label="N(0, 1)")
            self.ax_[1].legend(handles=[normal], loc="upper right", fontsize="small")
        for panel, title in zip(self.ax_, ("Before", "After"), strict=True):
            panel.set(title=title, xlabel=self.feature_name, ylabel="Density", ylim=(0, None))
        self.ax_[0].legend(loc="best", fontsize="small")
        return self


def _first(frames: Any, n_recordings: int) -> list[NDArray]:
    """The features of the first recordings. The rest, which may be on disk, are not read."""
    if not isinstance(n_recordings, Integral) or n_recordings < 1:
        raise ValueError(f"n_recordings must be a positive integer; got {n_recordings!r}.")
    arrays = [frames[index] for index in range(min(len(frames), n_recordings))]
    if not arrays or not all(getattr(array, "ndim", 0) == 2 and array.size for array in arrays):
        raise ValueError(
            "Expected Frames, or a list with one (n_frames, n_features) array for each recording. Put a "
            "single array in a list, and pass recordings through a feature transformer first."
        )
    if not all(np.isfinite(array).all() for array in arrays):
        raise ValueError("The features hold NaN or infinite values. Repair or remove those recordings.")
    return [np.asarray(array) for array in arrays]


def _two_axes(ax: object) -> NDArray:
    axes = np.array(new_axes(2, size=(8.5, 3.6)) if ax is None else ax).ravel()
    if len(axes) == 1:
        axes[0].set_axis_off()
        return np.array([axes[0].inset_axes([left, 0, 0.43, 1]) for left in (0, 0.57)])
    if len(axes) != 2:
        raise ValueError(f"ax must be one or two axes, as from plt.subplots(1, 2); got {len(axes)}.")
    return axes


def _polygon(values: NDArray, bins: ArrayLike) -> tuple[NDArray, NDArray]:
    """A histogram's densities at the middles of its bins, brought down to zero at both ends."""
    density, edges = np.histogram(values.astype(np.float64), bins, density=True)
    edges = np.pad(edges, 1, mode="reflect", reflect_type="odd")
    return (edges[:-1] + edges[1:]) / 2, np.pad(density, 1)
