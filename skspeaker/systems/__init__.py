"""Ready-made systems. Each is a plain composition of public estimators: print it, and search its keys."""

from skspeaker.systems._best import make_verifier
from skspeaker.systems._papers import make_heq_system, make_msheq_system
from skspeaker.systems._pretrained import load_pretrained
