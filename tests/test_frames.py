import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import skspeaker as sk
from skspeaker import (
    CosineScorer,
    DeltaTransformer,
    FramePooler,
    Frames,
    HEQTransformer,
    MACVTransformer,
    MFCCTransformer,
    RecordingError,
    UBMAdapter,
    VADTransformer,
    make_msheq_system,
)


@pytest.mark.parametrize("rows", [slice(2, 5), [2, 0], np.arange(36) >= 2, (np.array([2]), ...)])
def test_slicing_copies_no_features(frames, rows):
    part = frames[rows]
    assert np.shares_memory(part[0], frames[2])
    assert (part.ids[0], part.meta[0]) == (frames.ids[2], frames.meta[2])


def test_column_transformer_equalises_only_the_macvs(voices):
    raw = make_msheq_system()[:2].fit_transform(voices.data[:3])
    columns = ColumnTransformer([("keep", "passthrough", slice(18)), ("heq", HEQTransformer(), [18, 19, 20, 21, 22])])
    mixed = columns.fit_transform(raw)
    np.testing.assert_array_equal(mixed[1][:, :18], raw[1][:, :18])
    np.testing.assert_array_equal(mixed[1][:, 18:], HEQTransformer().fit_transform(raw)[1][:, 18:])


@pytest.mark.parametrize("last", [sk.FramePooler(), sk.TNormScorer(sk.UBMAdapter(4, random_state=0))])
def test_stock_unions_of_frames_give_the_same_under_pandas_output(voices, last):
    union = FeatureUnion([("mfcc", sk.MFCCTransformer(4)), ("macv", sk.MACVTransformer())])
    columns = ColumnTransformer([("cmn", sk.CMVNTransformer(with_std=False), [5, 1]), ("rest", "passthrough", [0])])
    system = make_pipeline(union, sk.VADTransformer(), columns, last)
    X = pd.Series(voices.data, index=np.arange(len(voices.data)) + 100)
    expected = clone(system).fit_transform(X, voices.target)
    table = clone(system).set_output(transform="pandas").fit(X, voices.target).transform(X)
    np.testing.assert_allclose(table.to_numpy(), expected, atol=1e-5)
    with config_context(transform_output="pandas"), pytest.raises(TypeError, match="Pool frames first"):
        make_pipeline(union, SVC()).fit(X, voices.target)


def test_a_pooled_branch_works_beside_numbers_with_pandas_output(voices):
    table = pd.DataFrame({"path": voices.data, "age": np.arange(36) % 5})
    audio = make_pipeline(make_msheq_system()["features"], VADTransformer(), FramePooler(), StandardScaler())
    columns = ColumnTransformer([("audio", audio, "path"), ("numbers", StandardScaler(), ["age"])])
    model = make_pipeline(columns, SVC()).set_output(transform="pandas").fit(table[:24], voices.meta["sex"][:24])
    assert list(model[0].transform(table))[::46] == ["audio__mean_mfcc__mfcc1", "numbers__age"]
    shuffled = table.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(model[0].transform(shuffled).sort_index(), model[0].transform(table))
    assert model.score(table[24:], voices.meta["sex"][24:]) > 0.7


def test_frames_on_disk_give_the_same_scores(voices):
    in_memory = make_msheq_system(random_state=0).fit(voices.data, voices.target).transform(voices.data)
    with config_context(working_memory=0.1):
        system = make_msheq_system(random_state=0).fit(voices.data, voices.target)
        np.testing.assert_array_equal(system.transform(voices.data), in_memory)
        stored = system[:3].transform(voices.data)
    assert not np.shares_memory(stored[30], stored[30])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(stored))[30], stored[30])


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([MFCCTransformer(), StandardScaler()], "Pool frames first"),
        ([MFCCTransformer(), CosineScorer()], "Pool frames first"),
        ([MFCCTransformer(), HEQTransformer(), FramePooler()], "SupervectorTransformer"),
        ([MFCCTransformer(), FramePooler(), DeltaTransformer()], "time axis"),
        ([MFCCTransformer(), MACVTransformer()], "needs audio"),
        ([VADTransformer(), MFCCTransformer()], "Start the Pipeline with MFCCTransformer"),
        ([UBMAdapter()], "Start the Pipeline with MFCCTransformer"),
        ([FeatureUnion([("a", MFCCTransformer()), ("b", MACVTransformer(hop_seconds=0.01))])], "hop_seconds"),
    ],
)
def test_steps_in_the_wrong_order_are_explained(voices, steps, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make_pipeline(*steps).fit_transform(voices.data[:6], voices.target[:6])


@pytest.mark.parametrize("second", [np.full((4, 2), np.nan), np.ones((4, 3)), np.ones(4), np.ones((0, 2))])
def test_bad_features_are_refused_by_recording(second):
    with pytest.raises(RecordingError, match="recording 1"):
        Frames([np.ones((4, 2)), second])


def test_another_width_is_refused_with_both_sizes():
    with pytest.raises(ValueError, match=r"28.*20"):
        HEQTransformer().fit([np.ones((4, 20))]).transform([np.ones((4, 28))])


@pytest.mark.parametrize("working_memory", [0, 1024])
def test_frames_keep_their_times_in_the_file(speech, working_memory):
    samples = np.concatenate([speech[0], np.zeros(8000, np.float32), speech[0]])
    with sklearn.config_context(working_memory=working_memory):
        frames = sk.MFCCTransformer().fit_transform([sk.Recording((samples, 8000), start=1)])
        kept = make_pipeline(sk.VADTransformer(), sk.VADTransformer()).fit_transform(frames)
    (times,), (kept_times,) = frames.times, kept.times
    np.testing.assert_allclose(times, 1.0125 + np.arange(len(times)) / 80)
    np.testing.assert_array_equal(kept[0], frames[0][np.isin(times, kept_times)])
    assert kept_times[0] < 2 < 3 < kept_times[-1]
    assert not ((kept_times > 2.02) & (kept_times < 2.98)).any()
