"""A pretrained encoder, alone and fused with our own views. It needs the [neural] extra.

python examples/neural_encoder.py [ENCODER [FOLDER]]

ENCODER is "campplus" (the default), "resnet34", an ONNX file or a Hugging Face repository.
"""

import sys

from skspeaker import FusedVerifier, SpeakerKFold, eer_scorer, make_verifier
from skspeaker.datasets import load_folder, make_voices

voices = load_folder(sys.argv[2]) if len(sys.argv) > 2 else make_voices(n_speakers=12, seconds=2, random_state=0)
train, test = next(SpeakerKFold(2).split(voices.data, voices.target))

neural = make_verifier(encoder=sys.argv[1] if len(sys.argv) > 1 else "campplus").estimator  # without its calibration
fused = FusedVerifier([("neural", neural), ("ours", make_verifier(random_state=0).estimator)])
for name, system in (("neural", neural), ("fused", fused)):
    system.fit(voices.data[train], voices.target[train])
    print(f"{name}: EER {-eer_scorer(system, voices.data[test], voices.target[test]):.1%}")
