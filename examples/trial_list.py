"""Score a trial list whose both sides are recordings, as VoxCeleb's are.

python examples/trial_list.py [BACKGROUND_FOLDER TEST_FOLDER TRIAL_LIST]
"""

import sys

import numpy as np

from skspeaker import make_verifier, score_trials
from skspeaker.datasets import Trials, load_folder, make_voices, read_trials, write_scores
from skspeaker.metrics import verification_report

if len(sys.argv) > 1:
    background, test, trials = load_folder(sys.argv[1]), load_folder(sys.argv[2]), read_trials(sys.argv[3])
else:
    background, test = make_voices(n_speakers=12, random_state=0), make_voices(n_speakers=10, random_state=1)
    ids, (a, b) = np.array([recording.id for recording in test.data]), np.triu_indices(len(test.data), 1)
    trials = Trials(ids[a], ids[b], test.target[a] == test.target[b], conditions={"sex": test.meta["sex"][a]})

model = make_verifier(random_state=0).fit(background.data, background.target)
scores = score_trials(model, test.data, trials)
write_scores("scores.tsv", trials, scores)
print(verification_report(trials.target, scores, conditions=trials.conditions, operating_point="voxsrc"))
