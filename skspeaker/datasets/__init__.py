"""Collections of recordings, trial lists and score files."""

from skspeaker.datasets._builtin import load_voices
from skspeaker.datasets._folder import load_folder
from skspeaker.datasets._kaldi import load_kaldi
from skspeaker.datasets._librispeech import fetch_librispeech
from skspeaker.datasets._manifest import load_manifest
from skspeaker.datasets._read_trials import read_scores, read_trials
from skspeaker.datasets._rttm import read_rttm, write_rttm
from skspeaker.datasets._trials import Trials
from skspeaker.datasets._voices import make_voices
from skspeaker.datasets._write_scores import write_scores

__all__ = [
    "Trials",
    "fetch_librispeech",
    "load_folder",
    "load_kaldi",
    "load_manifest",
    "load_voices",
    "make_voices",
    "read_rttm",
    "read_scores",
    "read_trials",
    "write_rttm",
    "write_scores",
]
