"""DET curves."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, ndtri

from skspeaker._runtime.extras import import_extra
from skspeaker.metrics import check_operating_point, check_threshold, det_curve
from skspeaker.plot._base import OptionalAxes, TrialsDisplay, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D
    from matplotlib.typing import ColorType

_TICKS = np.array([1e-4, 1e-3, 0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80, 90, 95, 99, 99.9, 99.99]) / 100
_LEAST_RANGE = (0.002, 0.3)  # the axes reach the next tick beyond each
_FAR = 1e-12  # stands for a rate of 0, whose probit is infinite


class DetCurveDisplay(TrialsDisplay):
    """Miss rate against false-accept rate on probit axes, where Gaussian scores give a straight line.

    Make one with `from_predictions` or `from_estimator`. Pass the same `ax` to compare systems.

    Parameters
    ----------
    false_accept_rate, miss_rate, thresholds : ndarray
        The result of :func:`skspeaker.metrics.det_curve`.
    name : str, optional
        The system's name in the legend.

    Attributes
    ----------
    line_ : matplotlib Line2D
        The curve. Its data are fractions; only the tick labels are percentages.
    markers_ : dict of str to Line2D
        The operating points. A rate of 0 or 1 has no probit, so its mark is hollow and sits on the frame.
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> target = np.arange(4000) % 4 == 0
    >>> noise, ax = np.random.RandomState(0).normal(size=4000), Figure().subplots()
    >>> old = DetCurveDisplay.from_predictions(target, noise + 2 * target, name="old", ax=ax)
    >>> new = DetCurveDisplay.from_predictions(target, noise + 3 * target, name="new", ax=ax)
    >>> list(new.markers_)
    ['EER', 'minDCF (nist2008)']
    """

    def __init__(
        self, *, false_accept_rate: NDArray, miss_rate: NDArray, thresholds: NDArray, name: str | None = None
    ) -> None:
        self.false_accept_rate = false_accept_rate
        self.miss_rate = miss_rate
        self.thresholds = thresholds
        self.name = name

    @classmethod
    def _from_scores(cls, y_true: ArrayLike, y_score: ArrayLike, name: str | None) -> Self:
        false_accept, miss, thresholds = det_curve(y_true, y_score)
        return cls(false_accept_rate=false_accept, miss_rate=miss, thresholds=thresholds, name=name)

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        name: str | None = None,
        operating_point: str | tuple[float, float, float] | None = "nist2008",
        threshold: float | None = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the curve, with marks at the EER, the minimum cost and a threshold, and return the display.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.
        name : str, optional
            Overrides the display's name.
        operating_point : str, (p_target, c_miss, c_fa) or None, default="nist2008"
            The cost whose normalised minimum is marked; see :func:`skspeaker.metrics.min_dcf`.
        threshold : float, optional
            Mark the rates of accepting scores at or above it.
        **kwargs
            Properties of the line, such as `color` and `linestyle`.
        """
        rates = np.array([self.false_accept_rate, self.miss_rate])
        eer = np.interp(0, rates[1] - rates[0], rates[1])
        points, summary = {"EER": ("o", np.array([eer, eer]))}, f"EER {eer:.2%}"
        if operating_point is not None:
            if isinstance(operating_point, tuple | list) and len(operating_point) == 3:
                point = check_operating_point(None, *operating_point)
                setting = "$P_{{tar}}$={:g}, $C_{{miss}}$={:g}, $C_{{fa}}$={:g}".format(*point)
            else:
                point, setting = check_operating_point(operating_point), operating_point
            costs = point.cost(rates[1], rates[0])
            points[f"minDCF ({setting})"] = "s", rates[:, costs.argmin()]
            summary += f", minDCF {costs.min():.3f}"
        if threshold is not None:
            points["Threshold"] = "^", rates[:, np.searchsorted(self.thresholds, check_threshold(threshold))]

        self.ax_ = ax = new_axes(size=(5.5, 5.5)) if ax is None else ax
        self.figure_ = ax.figure
        legend_room = min(3 * eer, 0.85)
        _set_probit_axes(ax, np.concatenate([[at for _, at in points.values()], legend_room], axis=None))
        name = self.name if name is None else name
        kwargs.setdefault("label", f"{name}: {summary}" if name else summary)
        (self.line_,) = ax.plot(*_outline(rates), **kwargs)
        self.markers_ = {key: _mark(ax, *point, self.line_.get_color()) for key, point in points.items()}
        _set_legend(ax, {key: marker for key, (marker, _) in points.items()})
        return self


def _outline(rates: NDArray) -> NDArray:
    """The curve's bends, and points along the slanted steps of tied scores, which probit axes curve."""
    moves = np.diff(rates) != 0
    slanted = moves.all(axis=0)
    bends = np.r_[True, (moves[:, 1:] != moves[:, :-1]).any(axis=0) | slanted[1:], True]
    position, grid = rates[1] - rates[0], np.linspace(-1, 1, 2001)[1:-1]
    kept = np.union1d(position[bends], grid[slanted[position.searchsorted(grid) - 1]])
    return np.array([np.interp(kept, position, rate) for rate in rates])


def _mark(ax: Axes, marker: str, at: NDArray, color: ColorType) -> Line2D:
    """Mark a pair of rates. In the axes' own coordinates, 0 and 1 are the frame whatever the limits."""
    on_frame = np.isin(at, (0, 1))
    transform = import_extra("matplotlib.transforms", "plot", "Plotting").blended_transform_factory(
        *(ax.transAxes if pinned else ax.transData for pinned in on_frame)
    )
    inside = not on_frame.any()
    face, edge = (color, "white") if inside else ("white", color)
    return ax.plot(*at, marker, color=color, mfc=face, mec=edge, ms=8, zorder=3, transform=transform, clip_on=inside)[0]


def _probit(rate: NDArray) -> NDArray:
    return ndtri(np.clip(rate, _FAR, 1 - _FAR))


def _set_probit_axes(ax: Axes, shown: NDArray) -> None:
    """Scale and label the axes, so that they hold these rates and the systems that they held before."""
    shown = np.r_[shown[(shown > 0) & (shown < 1)], _LEAST_RANGE]
    limits = _TICKS.take([_TICKS.searchsorted(shown.min()) - 1, _TICKS.searchsorted(shown.max(), "right")], mode="clip")
    if ax.get_xscale() == "function":
        limits = np.r_[limits, ax.get_xlim(), ax.get_ylim()]
    if not any(line.get_gid() == "diagonal" for line in ax.lines):
        ax.plot([0, 1], [0, 1], gid="diagonal", color="0.75", linewidth=0.8, linestyle=":", zorder=1)
    for set_scale, axis in ((ax.set_xscale, ax.xaxis), (ax.set_yscale, ax.yaxis)):
        set_scale("function", functions=(_probit, ndtr))
        axis.set_ticks(_TICKS, [f"{100 * tick:g}" for tick in _TICKS])
    span = limits.min(), limits.max()
    ax.set(xlim=span, ylim=span, xlabel="False-accept rate (%)", ylabel="Miss rate (%)", box_aspect=1)
    ax.grid(color="0.9", linewidth=0.6)


def _set_legend(ax: Axes, markers: dict[str, str]) -> None:
    """List the systems, then each kind of mark once."""
    for label, marker in markers.items():
        if label not in ax.get_legend_handles_labels()[1]:
            ax.plot([], [], marker, color="0.35", label=label, gid="key")
    keys = [line for line in ax.lines if line.get_gid() == "key"]
    handles = sorted(ax.get_legend_handles_labels()[0], key=lambda handle: handle in keys)
    ax.legend(handles=handles, loc="upper right", fontsize="small")
