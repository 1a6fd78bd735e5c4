"""Plots in scikit-learn's manner. Drawing needs matplotlib: ``pip install "skspeaker[plot]"``."""

from skspeaker.plot._det import DetCurveDisplay
from skspeaker.plot._features import EqualizationDisplay
from skspeaker.plot._scores import ScoreDistributionDisplay
from skspeaker.plot._timeline import TimelineDisplay

__all__ = ["DetCurveDisplay", "EqualizationDisplay", "ScoreDistributionDisplay", "TimelineDisplay"]
