"""The verifier interface, and what is written once against it: the chain, enrolment, trials and decisions."""

from skspeaker.verifier._base import Verifier
from skspeaker.verifier._chain import Chain
from skspeaker.verifier._decisions import identify, verify
from skspeaker.verifier._embedding import embed
from skspeaker.verifier._enrolment import enroll, unenroll
from skspeaker.verifier._held_out import HeldOutTrials, plan_trials, training_sample
from skspeaker.verifier._items import (
    Fields,
    Groups,
    Items,
    Name,
    Names,
    Pairs,
    Positions,
    Scores,
    join,
    pair_indices,
    positions_in_caller,
    singles,
    take,
)
from skspeaker.verifier._rows import as_rows, describe, group_rows, labelled_rows, spread_sample
from skspeaker.verifier._sessions import has_several_sessions, session_numbers
from skspeaker.verifier._trials import compare, score_trials
from skspeaker.verifier._wrapper import Wrapper
