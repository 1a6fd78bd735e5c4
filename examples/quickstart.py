"""Train, enrol, score and print the equal error rate.

python examples/quickstart.py            on synthetic voices
python examples/quickstart.py FOLDER     on FOLDER/<speaker>/[<session>/]<file>
"""

import sys

import numpy as np

from skspeaker import SpeakerKFold, eer_scorer, enroll, make_msheq_system
from skspeaker.datasets import load_folder, make_voices

voices = load_folder(sys.argv[1]) if len(sys.argv) > 1 else make_voices(n_speakers=40, random_state=0)
X, y = voices.data, voices.target

# Train on half of the speakers. The system never hears the others until they are enrolled.
train, rest = next(SpeakerKFold(2).split(X, y))
system = make_msheq_system(random_state=0).fit(X[train], y[train])

# Enrol each of the others from one recording, and ask who speaks in another.
names, first = np.unique(y[rest], return_index=True)
office = enroll(system, X[rest[first]], names)
call = np.setdiff1d(rest, rest[first])[-1:]
if len(call):
    print(f"A recording of {y[call][0]} is most like {office.predict(X[call])[0]}, of {len(names)} enrolled.")

# The scorer makes every trial that crosses sessions.
print(f"EER: {-eer_scorer(system, X[rest], y[rest]):.1%}")
