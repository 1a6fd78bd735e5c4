"""Distributions of target and non-target scores."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skspeaker.metrics import check_threshold, split_scores
from skspeaker.plot._base import OptionalAxes, TrialsDisplay, new_axes


class ScoreDistributionDisplay(TrialsDisplay):
    """Histograms of target and non-target scores, each of unit area, so that the rarer class shows.

    Make one with `from_predictions` or `from_estimator`.

    Parameters
    ----------
    target_scores, nontarget_scores : ndarray
        The scores of each class.
    name : str, optional
        The title.

    Attributes
    ----------
    histograms_ : list of matplotlib StepPatch
        Those of the targets and of the non-targets.
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> ax = Figure().subplots()
    >>> display = ScoreDistributionDisplay.from_predictions([0, 0, 1], [0, 2, 3], threshold=1, ax=ax)
    >>> ax.get_legend_handles_labels()[1]
    ['Targets (1)', 'Non-targets (2)', 'Threshold 1: 0.00% missed,\\n50.00% falsely accepted']
    """

    def __init__(self, *, target_scores: NDArray, nontarget_scores: NDArray, name: str | None = None) -> None:
        self.target_scores = target_scores
        self.nontarget_scores = nontarget_scores
        self.name = name

    @classmethod
    def _from_scores(cls, y_true: ArrayLike, y_score: ArrayLike, name: str | None) -> Self:
        targets, nontargets = split_scores(y_true, y_score)
        return cls(target_scores=targets, nontarget_scores=nontargets, name=name)

    def plot(
        self,
        ax: OptionalAxes = None,
        *,
        name: str | None = None,
        bins: ArrayLike = 60,
        threshold: float | None = None,
        **kwargs: Any,
    ) -> Self:
        """Draw the two histograms on the same bins, and return the display.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.
        name : str, optional
            Overrides the display's name.
        bins : int, str or array-like, default=60
            As for :func:`numpy.histogram`. Scores beyond the edges count in the outermost bins.
        threshold : float, optional
            Draw it, and give its error rates in the legend.
        **kwargs
            Passed to matplotlib's ``Axes.stairs``.
        """
        threshold = None if threshold is None else check_threshold(threshold)
        classes = {"Targets": self.target_scores, "Non-targets": self.nontarget_scores}
        pooled = np.concatenate(list(classes.values()))
        edges = np.histogram_bin_edges(pooled[np.isfinite(pooled)], bins)

        self.ax_ = ax = new_axes(size=(6.4, 4)) if ax is None else ax
        self.figure_ = ax.figure
        self.histograms_ = []
        for label, scores in classes.items():
            density, _ = np.histogram(np.clip(scores, edges[0], edges[-1]), edges, density=True)
            style: dict[str, Any] = {"fill": True, "alpha": 0.55, "label": f"{label} ({len(scores):,})"} | kwargs
            self.histograms_.append(ax.stairs(density, edges, **style))
        if threshold is not None:
            label = (
                f"Threshold {threshold:.3g}: {np.mean(self.target_scores < threshold):.2%} missed,\n"
                f"{np.mean(self.nontarget_scores >= threshold):.2%} falsely accepted"
            )
            ax.axvline(threshold, color="0.15", linestyle="--", linewidth=1, label=label)
        ax.set(xlabel="Score", ylabel="Density", title=name or self.name or ax.get_title())
        ax.margins(y=0.3)  # room for the legend
        ax.legend(loc="best", fontsize="small")
        return self
