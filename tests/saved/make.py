"""Save a model that holds every class, and record its scores: python make.py NAME [CORPUS]

Run it with the code of the commit that released a format version on the path. With CORPUS, a folder of real speech,
it saves the ready-made systems instead.
"""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import skspeaker as sk

SMALL = {"n_components": 4, "random_state": 0}


def band_maxima(path):
    node = helper.make_node("ReduceMax", ["feats"], ["embs"], axes=[1], keepdims=0)
    shapes = {"feats": ["B", "T", 24], "embs": ["B", 24]}
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in shapes.items()]
    graph = helper.make_graph([node], "encoder", *ends)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path)
    return path


def everything(encoder):
    best = sk.make_verifier(random_state=0).estimator.set_params(recipes=[{"noise": 1}])
    sizes = {"supervector__n_components": 4, "score__max_cohort": 24}
    best.set_params(**{key: size for key in best.get_params() for end, size in sizes.items() if key.endswith(end)})
    ivectors = sk.IVectorTransformer(n_factors=6, **SMALL)
    projections = [StandardScaler(), PCA(5), LinearDiscriminantAnalysis(), sk.WCCN(), Normalizer()]
    some = ColumnTransformer([("some", sk.CMVNTransformer(), [0, 1])], remainder="passthrough")
    members = {
        "best": best,
        "paper": sk.make_msheq_system(random_state=0).set_params(ubm__n_components=4),
        "ivector": make_pipeline(
            sk.MFCCTransformer(8), sk.RASTATransformer(), ivectors, *projections, sk.ScoreNormalizer(sk.PLDAScorer())
        ),
        "pooled": make_pipeline(sk.MFCCTransformer(8), sk.FramePooler(), sk.ScoreNormalizer(sk.CosineScorer(), "zt")),
        "conditional": make_pipeline(sk.MFCCTransformer(8), some, sk.ConditionalAdapter(sk.UBMAdapter(**SMALL), "sex")),
        "neural": make_pipeline(sk.EmbeddingTransformer(encoder), StandardScaler(), sk.CosineScorer()),
    }
    return sk.CalibratedVerifier(sk.FusedVerifier(list(members.items())), false_accept_rate=0.2, random_state=0)


def synthetic_models():
    background, local = (sk.datasets.make_voices(n, seconds=2, random_state=n) for n in (18, 6))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        model = everything(band_maxima("encoder.onnx")).fit(background.data, background.target)
    model = sk.enroll(model, background.data[:6], np.repeat(["ann", "bob"], 3))
    again = sk.CalibratedVerifier(FrozenEstimator(model), false_accept_rate=0.2, random_state=0)
    tests = [Path(__file__).with_name(name) for name in ("a.flac", "b.flac")]
    return {"": model, "-recalibrated": again.fit(local.data, local.target)}, tests


def real_models(corpus):
    speech = sk.datasets.load_folder(corpus)
    firsts = [np.flatnonzero(speech.target == name)[:3] for name in np.unique(speech.target)[:14]]
    X, y = speech.data[np.concatenate(firsts[2:])], speech.target[np.concatenate(firsts[2:])]
    systems = {"-best": sk.make_verifier(0.2, random_state=0), "-paper": sk.make_msheq_system(random_state=0)}
    return {name: system.fit(X, y) for name, system in systems.items()}, [speech.data[k[0]].path for k in firsts[:3]]


if __name__ == "__main__":
    models, tests = real_models(sys.argv[2]) if len(sys.argv) > 2 else synthetic_models()
    X = [sk.Recording(path, meta={"sex": "f"}) for path in tests]
    for suffix, model in models.items():
        sk.save(model, f"{sys.argv[1]}{suffix}.skspeaker")
        expected = {
            "tests": [str(path) if len(sys.argv) > 2 else path.name for path in tests],
            "scores": model.transform(X).round(5).tolist(),
            "enrolled": sk.enroll(model, X[:1], ["new"]).transform(X).round(5).tolist(),
            "threshold": getattr(model, "threshold_", None),
        }
        Path(f"{sys.argv[1]}{suffix}.json").write_text(json.dumps(expected))
