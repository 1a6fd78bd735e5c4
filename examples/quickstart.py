"""Verify a voice with no data, or train on a folder of your own.

python examples/quickstart.py            verify real speech that comes with the package
python examples/quickstart.py FOLDER     train, and print the equal error rate, on FOLDER/<speaker>/[<session>/]<file>
"""

import sys

from skspeaker import SpeakerKFold, eer_scorer, enroll, load_pretrained, make_msheq_system, verify
from skspeaker.datasets import load_folder, load_voices

if len(sys.argv) < 2:
    guests = load_voices("guests")  # six clips of each of four people, whom the model has not heard
    office = enroll(load_pretrained(), guests.data[:2], ["ann", "ann"])
    accepted, scores = verify(office, guests.data[[2, 6]], ["ann", "ann"], return_scores=True)
    for who, passed, score in zip(("Ann", "Another woman"), accepted, scores, strict=True):
        print(f"{who} claims to be Ann: {'accepted' if passed else 'rejected'}, with a score of {score:.1f}")
else:
    voices = load_folder(sys.argv[1])
    train, test = next(SpeakerKFold(2).split(voices.data, voices.target))  # no speaker is on both sides
    system = make_msheq_system(random_state=0).fit(voices.data[train], voices.target[train])
    print(f"EER: {-eer_scorer(system, voices.data[test], voices.target[test]):.1%}")
