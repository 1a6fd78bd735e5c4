"""From a call to a timeline and an RTTM file.

    python examples/who_speaks_when.py [CALL [ENCODER]]

Without a call, it joins one from the built-in voices. For real calls name an encoder, such as campplus.
"""

import sys
from pathlib import Path

import numpy as np

from skspeaker import Turns, diarize, load_audio, load_pretrained
from skspeaker.datasets import load_voices, write_rttm
from skspeaker.metrics import diarization_error_rate
from skspeaker.plot import TimelineDisplay


def made_up_call():
    """Three people whom the model never heard, and their true turns."""
    guests, rows = load_voices("guests"), [0, 6, 1, 18, 7, 19]
    clips = [load_audio(guests.data[row])[0] for row in rows]
    ends = np.cumsum([len(clip) / 16_000 for clip in clips])
    return (np.concatenate(clips), 16_000), Turns(np.r_[0, ends[:-1]], ends, guests.target[rows])


call, truth = (sys.argv[1], None) if len(sys.argv) > 1 else made_up_call()
name = "call" if truth else Path(call).stem
turns = diarize(load_pretrained(*sys.argv[2:3]), call)
print(turns)
if truth:
    print(f"DER {diarization_error_rate(truth, turns, collar=0.25):.1%}")
write_rttm(f"{name}.rttm", turns)
TimelineDisplay.from_predictions(turns, truth).figure_.savefig(f"{name}.png", dpi=90)
