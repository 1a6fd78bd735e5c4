"""A pretrained encoder as one more step, alone and fused with ours. It needs the [neural] extra.

python examples/neural_encoder.py ENCODER [FOLDER]

ENCODER is an ONNX file, or a Hugging Face repository such as Wespeaker/wespeaker-voxceleb-resnet34-LM.
"""

import sys

from sklearn.pipeline import make_pipeline

from skspeaker import (
    CosineScorer,
    EmbeddingTransformer,
    FusedVerifier,
    ScoreNormalizer,
    SpeakerKFold,
    eer_scorer,
    make_verifier,
)
from skspeaker.datasets import load_folder, make_voices

if len(sys.argv) < 2:
    sys.exit(__doc__)
voices = load_folder(sys.argv[2]) if len(sys.argv) > 2 else make_voices(n_speakers=12, seconds=2, random_state=0)
train, test = next(SpeakerKFold(2).split(voices.data, voices.target))

neural = make_pipeline(EmbeddingTransformer(sys.argv[1], n_jobs=-1), ScoreNormalizer(CosineScorer()))
fused = FusedVerifier([("neural", neural), ("ours", make_verifier(random_state=0).estimator)])
for name, system in (("neural", neural), ("fused", fused)):
    system.fit(voices.data[train], voices.target[train])
    print(f"{name}: EER {-eer_scorer(system, voices.data[test], voices.target[test]):.1%}")
