"""Base classes for steps of your own."""

from skspeaker.features import FrameTransformer
from skspeaker.verifier import Verifier, pair_indices

__all__ = ["FrameTransformer", "Verifier", "pair_indices"]
