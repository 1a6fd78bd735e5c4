"""Gaussian mixtures: the background model, and speakers adapted from it."""

from skspeaker.mixture._adapter import UBMAdapter
from skspeaker.mixture._statistics import Statistics
from skspeaker.mixture._ubm import UBM

__all__ = ["UBM", "Statistics", "UBMAdapter"]
