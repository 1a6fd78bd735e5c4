"""A corpus laid out as manifest.tsv (with the parts background, enroll and test) and a trial list."""

from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from skspeaker import enroll, score_trials
from skspeaker.datasets import load_manifest, read_trials
from skspeaker.metrics import equal_error_rate


class Corpus:
    def __init__(self, folder):
        self.name = Path(folder).name
        everything = load_manifest(Path(folder, "manifest.tsv"))
        for part in ("background", "enroll", "test"):
            rows = everything.meta["part"] == part
            meta = {name: column[rows] for name, column in everything.meta.items()}
            setattr(self, part, Bunch(data=everything.data[rows], target=everything.target[rows], meta=meta))
        self.trials = read_trials(Path(folder, "trials"))
        speaker_of = {
            recording.id: speaker for recording, speaker in zip(self.test.data, self.test.target, strict=True)
        }
        self.test_speakers = np.array([speaker_of[name] for name in self.trials.test])
        # Settings were chosen on every other speaker of each sex; the rest were only ever reported on.
        speakers = [
            speaker for _, speaker in sorted(set(zip(self.enroll.meta["sex"], self.enroll.target, strict=True)))
        ]
        self.halves = {
            name: np.isin(self.trials.enroll, half) & np.isin(self.test_speakers, half)
            for name, half in (("tuning", speakers[::2]), ("other", speakers[1::2]))
        }

    def fit(self, system):
        return system.fit(self.background.data, self.background.target)

    def scores(self, model, enrolments=None, tests=None):
        """Score the trials, with other versions of the recordings if they are given."""
        office = enroll(model, self.enroll.data if enrolments is None else enrolments, self.enroll.target)
        return score_trials(office, self.test.data if tests is None else tests, self.trials)

    def eer(self, scores, rows=slice(None)):
        """In percent."""
        return 100 * equal_error_rate(self.trials.target[rows], scores[rows])
