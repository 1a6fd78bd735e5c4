"""What newcomers get wrong, and the remedy that each error must name."""

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import skspeaker as sk


@pytest.fixture(scope="module")
def model(voices):
    return sk.make_msheq_system(random_state=0).set_params(ubm__n_components=4).fit(voices.data, voices.target)


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda model, X: model.predict("call.wav"), "Wrap it in a list"),
        (lambda model, X: model.predict(model[:2].transform(X[:1])), r"as in system\[2:\]"),
        (lambda model, X: model[2:].predict(X), "Start the Pipeline with MFCCTransformer"),
        (lambda model, X: model.score(X[:1], ["stranger"]), "scoring=eer_scorer"),
        (lambda model, X: sk.enroll(model, X[:2], np.str_("ann")), r"Write \['ann'\]"),
        (lambda model, X: sk.enroll(model, [["a.wav", "b.wav"], ["c.wav"]], ["ann", "bob"]), "one flat list"),
        (lambda model, X: sk.enroll(model, [X[:2], X[2:4]], ["ann", "bob"]), "one flat list"),
        (lambda model, X: sk.enroll(model, {"ann": X[:2]}, ["ann"]), "one flat list"),
        (lambda model, X: sk.verify(sk.enroll(model, X[:1], ["7"]), X[:1], [7], threshold=0), "text or numbers"),
    ],
)
def test_a_wrong_call(model, voices, mistake, remedy):
    with pytest.raises(ValueError, match=remedy):
        mistake(model, voices.data)


@pytest.mark.parametrize(
    ("steps", "remedy"),
    [
        ([sk.MACVTransformer()], "side by side in a FrontEndUnion"),
        ([sk.Augmenter(sk.UBMAdapter())], "Augmenter goes around the whole"),
        ([sk.TNormScorer(), sk.UBMAdapter()], "straight after"),
        ([sk.NAP(), sk.SupervectorTransformer()], "Pool frames first"),
        ([sk.FramePooler(), sk.VADTransformer()], "before the pooling"),
    ],
)
def test_a_step_in_the_wrong_place(staff, steps, remedy):
    with pytest.raises(ValueError, match=remedy):
        make_pipeline(sk.MFCCTransformer(), *steps).fit(staff.data, staff.target)
