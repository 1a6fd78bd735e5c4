"""Who speaks when, along a time axis."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from skspeaker.audio import Turns
from skspeaker.diarization import diarize, track
from skspeaker.plot._base import OptionalAxes, new_axes

_BAR_HEIGHT = 0.7
_MAX_INCHES = 12


class TimelineDisplay:
    """One lane for each speaker, in order of appearance, below those of a reference if there is one.

    Make one with `from_estimator` or `from_predictions`.

    Parameters
    ----------
    turns : Turns
        The turns that were found.
    reference : Turns, optional
        The true turns, drawn in grey.
    name : str, optional
        The title.

    Attributes
    ----------
    bars_ : list of matplotlib PolyCollection
        One for each lane, from the top.
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> from matplotlib.figure import Figure
    >>> turns = Turns([0, 4, 9], [4, 8, 12], ["ann", None, "ann"])
    >>> display = TimelineDisplay.from_predictions(turns, ax=Figure().subplots())
    >>> [label.get_text() for label in display.ax_.get_yticklabels()]
    ['ann', '(unknown)']
    """

    def __init__(self, *, turns: Turns, reference: Turns | None = None, name: str | None = None) -> None:
        self.turns = turns
        self.reference = reference
        self.name = name

    @classmethod
    def from_estimator(
        cls,
        estimator: BaseEstimator,
        recording: Any,
        reference: Turns | None = None,
        *,
        enrolled: bool = False,
        n_speakers: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """Find who speaks when in one recording, plot it, and return the display.

        Parameters
        ----------
        estimator : fitted model
        recording : path, bytes, open binary file, (samples, rate), dict or Recording
        reference, name
            As in `TimelineDisplay`.
        enrolled : bool, default=False
            Name the enrolled people with `track`, instead of numbering everyone with `diarize`.
        n_speakers : int, optional
            As in `diarize`.
        **kwargs
            Passed to `plot`: `ax` and properties of the bars.
        """
        if enrolled and n_speakers is not None:
            raise ValueError("n_speakers is for diarize. Leave it out with enrolled=True.")
        turns = track(estimator, recording) if enrolled else diarize(estimator, recording, n_speakers=n_speakers)
        return cls.from_predictions(turns, reference, name=name, **kwargs)

    @classmethod
    def from_predictions(
        cls, turns: Turns, reference: Turns | None = None, *, name: str | None = None, **kwargs: Any
    ) -> Self:
        """Plot one recording's turns, and return the display.

        Parameters
        ----------
        turns, reference, name
            As in `TimelineDisplay`.
        **kwargs
            Passed to `plot`: `ax` and properties of the bars.
        """
        if not isinstance(turns, Turns) or not isinstance(reference, Turns | None):
            raise TypeError("turns and reference must each be one recording's Turns. Read a file with read_rttm.")
        return cls(turns=turns, reference=reference, name=name).plot(**kwargs)

    def plot(self, ax: OptionalAxes = None, *, name: str | None = None, **kwargs: Any) -> Self:
        """Draw the lanes, and return the display.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            By default, those of a new figure.
        name : str, optional
            Overrides the display's name.
        **kwargs
            Passed to matplotlib's ``Axes.broken_barh``.
        """
        true, found = _lanes(self.reference), _lanes(self.turns)
        labels = [f"{_label(speaker)} (reference)" for speaker in true] + list(map(_label, found))
        colors = ["0.45"] * len(true) + ["0.75" if speaker is None else f"C{i}" for i, speaker in enumerate(found)]

        self.ax_ = ax = new_axes(size=(9, min(1.2 + 0.35 * len(labels), _MAX_INCHES))) if ax is None else ax
        self.figure_ = ax.figure
        self.bars_ = []
        for lane, (spans, color) in enumerate(zip([*true.values(), *found.values()], colors, strict=True)):
            style: dict[str, Any] = {"color": color, "linewidth": 0} | kwargs
            self.bars_.append(ax.broken_barh(spans, (lane - _BAR_HEIGHT / 2, _BAR_HEIGHT), **style))
        if true:
            ax.axhline(len(true) - 0.5, color="0.15", linewidth=0.8)
        ax.set_yticks(range(len(labels)), labels, parse_math=False)
        ax.set(xlabel="Time (s)", ylim=(max(len(labels), 1) - 0.5, -0.5), title=name or self.name or ax.get_title())
        ax.set_axisbelow(True)
        ax.grid(axis="x", color="0.9")
        ax.margins(x=0.01)
        return self


def _lanes(turns: Turns | None) -> dict[str | int | None, list[tuple[float, float]]]:
    """Each speaker's starts and durations."""
    lanes: dict[str | int | None, list[tuple[float, float]]] = {}
    for turn in sorted(turns or (), key=lambda turn: turn.start):
        lanes.setdefault(turn.speaker, []).append((turn.start, turn.end - turn.start))
    return lanes


def _label(speaker: str | int | None) -> str:
    return "(unknown)" if speaker is None else f"Speaker {speaker}" if isinstance(speaker, int) else speaker
