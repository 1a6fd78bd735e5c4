"""What the displays share."""

import os
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from skspeaker._runtime.extras import import_extra
from skspeaker.metrics import check_trials
from skspeaker.model_selection import cross_session_trials
from skspeaker.verifier import score_trials

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type OptionalAxes = Axes | None  # an alias is not evaluated, so signatures can be read without matplotlib


def new_axes(n_columns: int = 1, *, size: tuple[float, float]) -> Axes:
    """Axes on a new figure, of a size in inches."""
    pyplot = import_extra("matplotlib.pyplot", "plot", "Plotting")
    return pyplot.subplots(1, n_columns, figsize=size, layout="constrained")[1]


class TrialsDisplay(ABC):
    """A display of scored trials."""

    @classmethod
    @abstractmethod
    def _from_scores(cls, y_true: ArrayLike, y_score: ArrayLike, name: str | None) -> Self: ...

    @abstractmethod
    def plot(self) -> Self: ...

    @classmethod
    def from_predictions(cls, y_true: ArrayLike, y_score: ArrayLike, *, name: str | None = None, **kwargs: Any) -> Self:
        """Plot labelled scores, and return the display.

        Parameters
        ----------
        y_true, y_score : array-like of shape (n_trials,)
            As for :func:`skspeaker.metrics.equal_error_rate`.
        name : str, optional
            The display's name.
        **kwargs
            Passed to `plot`, such as `ax` and `threshold`.
        """
        return cls._from_scores(y_true, y_score, name).plot(**kwargs)

    @classmethod
    def from_estimator(cls, model: BaseEstimator, X: Any, trials: Any, **kwargs: Any) -> Self:
        """Score trials, plot the result, and return the display.

        Parameters
        ----------
        model : fitted verifier
            Any model that :func:`skspeaker.score_trials` takes.
        X : sequence of recordings
        trials : Trials, or sequence of names
            A labelled trial list; or each recording's speaker, from which trials are made as by
            :func:`skspeaker.make_verification_scorer`.
        **kwargs
            Passed to `from_predictions`.
        """
        if isinstance(trials, str | os.PathLike):
            raise TypeError("trials must be Trials or the speakers' names. Read a file with read_trials.")
        if not hasattr(trials, "target"):
            return cls.from_predictions(*cross_session_trials(model, X, trials), **kwargs)
        # Scoring is slow, so bad labels are refused first.
        check_trials(trials.target, np.zeros(np.shape(trials.target)))
        return cls.from_predictions(trials.target, score_trials(model, X, trials), **kwargs)
