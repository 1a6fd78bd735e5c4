"""Gaussian mixtures: the background model, and speakers adapted from it."""

from skspeaker.mixture._adapter import UBMAdapter
from skspeaker.mixture._background import OnBackground, each_recording, summed_statistics
from skspeaker.mixture._gaussians import Doubles, Floats, Gaussians
from skspeaker.mixture._statistics import Statistics, total
from skspeaker.mixture._ubm import UBM
