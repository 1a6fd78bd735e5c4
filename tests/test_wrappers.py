import numpy as np
import pytest
from planted import speaker_vectors
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skspeaker import (
    NAP,
    Augmenter,
    ConditionalAdapter,
    CosineScorer,
    FramePooler,
    Frames,
    FusedVerifier,
    MFCCTransformer,
    PLDAScorer,
    RecordingError,
    ScoreNormalizer,
    TNormScorer,
    UBMAdapter,
    enroll,
    load_audio,
)
from skspeaker.audio._copies import DegradedCopy
from skspeaker.audio._degradation import CODECS, EFFECTS


def test_a_conditional_speaker_is_scored_by_the_model_of_their_condition(frames, voices):
    inner, women = TNormScorer(UBMAdapter(8, random_state=0)), voices.meta["sex"] == "f"
    model = ConditionalAdapter(inner, by="sex").fit(frames, voices.target)
    alone = clone(inner).fit(frames[women], voices.target[women])
    bare = Frames(list(frames), 80)
    np.testing.assert_allclose(model.transform(bare)[:, ::2], alone.transform(bare))
    with pytest.raises(RecordingError, match="needs 'sex' in its meta"):
        enroll(model, bare, voices.target)
    with pytest.raises(RecordingError, match=r"'m'.*only \['f'\]"):
        enroll(clone(model).fit(frames[women], voices.target[women]), frames, voices.target)


def test_a_condition_is_the_commonest_at_first_enrolment(frames, voices):
    model = ConditionalAdapter(UBMAdapter(4, random_state=0), by="sex").fit(frames, voices.target)
    first = enroll(model, frames[[3, 0, 1]], ["x"] * 3)
    later = enroll(first, frames[[3, 4, 5]], ["x"] * 3, append=True)
    assert [model.conditions_[m.speakers_["x"].condition] for m in (first, later)] == ["f", "f"]


@pytest.mark.parametrize("effect", [*EFFECTS, *CODECS])
@pytest.mark.parametrize("rate", [8000, 11025])
def test_each_effect_is_seeded_and_changes_the_sound(voices, effect, rate):
    def copy(seed, chance=1):
        return load_audio(DegradedCopy.of(voices.data[0], {effect: chance}, seed), sample_rate=rate)[0]

    np.testing.assert_array_equal(copy(1), copy(1))
    degraded, clean = copy(1), copy(1, chance=0)
    assert degraded.dtype == np.float32
    assert 0.3 < np.corrcoef(degraded[:10000], clean[:10000])[0, 1] < 0.999999


def test_copies_train_the_model_but_are_never_enrolled(voices):
    plain = make_pipeline(MFCCTransformer(), FramePooler(), CosineScorer())
    augmented = Augmenter(plain, random_state=0).fit(voices.data, voices.target)
    np.testing.assert_allclose(
        augmented.transform(voices.data),
        plain.fit(voices.data, voices.target).transform(voices.data),
        atol=1e-6,
    )
    learner = Augmenter(make_pipeline(MFCCTransformer(), FramePooler(), NAP(2), CosineScorer()), random_state=0)
    assert learner.fit(voices.data[::3], voices.target[::3]).estimator_["nap"].components_.shape == (2, 36)
    with pytest.raises(ValueError, match="among"):
        Augmenter(plain, [{"echo": 1}]).fit(voices.data, voices.target)


def on_columns(start, stop):
    return make_pipeline(FunctionTransformer(lambda X: X[:, start:stop]), CosineScorer())


def test_learned_weights_favour_the_informative_verifier(rng):
    X, y = speaker_vectors(90, 4)
    members = [("voice", on_columns(0, 20)), ("noise", on_columns(20, 40))]
    voice, noise = FusedVerifier(members, "learn").fit(np.c_[X, rng.normal(size=X.shape)], y).weights_
    assert voice > 10 * abs(noise)


@pytest.mark.parametrize("n_speakers", [4, 90])
def test_equal_weights_give_each_verifier_the_same_say(n_speakers):
    fused = FusedVerifier([CosineScorer(), PLDAScorer()]).fit(*speaker_vectors(n_speakers, 30))
    members = [clone(member).fit(*speaker_vectors(n_speakers, 30)) for member in fused.estimators]
    strangers = speaker_vectors(300, 1, seed=1)[0]
    parts = [weight * member.transform(strangers) for weight, member in zip(fused.weights_, members, strict=True)]
    np.testing.assert_allclose(fused.transform(strangers), sum(parts))
    assert 0.4 < parts[0].std() / parts[1].std() < 1.6


def test_fused_members_have_nested_parameters():
    fused = FusedVerifier([("a", PLDAScorer()), ("b", PLDAScorer())]).set_params(a__max_iter=3, b=CosineScorer())
    assert repr(clone(fused).estimators) == "[('a', PLDAScorer(max_iter=3)), ('b', CosineScorer())]"


def test_a_fusion_learns_its_weights_inside_another_wrapper():
    X, y = speaker_vectors(30, 4)
    halves = [make_pipeline(ColumnTransformer([("some", "passthrough", k)]), CosineScorer()) for k in ([0], slice(20))]
    fusion = FusedVerifier(halves, weights="learn")
    inside = ScoreNormalizer(fusion).fit(X, y).estimator_.weights_
    np.testing.assert_allclose(inside, fusion.fit(X, y).weights_)
    assert inside[1] > 5 * abs(inside[0])
