"""Who speaks when: unlabelled folders, long recordings and live audio."""

from skspeaker.diarization._clustering import SpeakerClustering
from skspeaker.diarization._diarize import diarize
from skspeaker.diarization._listener import Listener
from skspeaker.diarization._screening import check_recordings
from skspeaker.diarization._track import track
