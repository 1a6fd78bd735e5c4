"""Clusters, progress bars and temporary files."""

import os
import tempfile

import numpy as np
import pytest
import soundfile
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn import config_context
from sklearn.model_selection import cross_val_score

from skspeaker import RecordingError, SpeakerKFold, eer_scorer, load_audio, make_msheq_system, make_verifier
from skspeaker._parallel import map_items


@pytest.fixture
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def files(voices, tmp_path):
    paths = [tmp_path / f"{recording.id}.wav" for recording in voices.data]
    for path, recording in zip(paths, voices.data, strict=True):
        soundfile.write(path, *load_audio(recording))
    return paths


def test_dask_gives_the_local_scores(client, files, voices):
    def results():
        msheq = make_msheq_system(random_state=0).set_params(ubm__n_components=8)
        search = cross_val_score(msheq, files, voices.target, cv=SpeakerKFold(2), scoring=eer_scorer, n_jobs=2)
        models = (msheq, make_verifier(0.2, random_state=0))
        return [search, *(model.fit(files, voices.target).transform(files) for model in models)]

    with parallel_config(backend="dask"):
        remote = results()
        with pytest.raises(RecordingError, match=r"recording 36\): no speech"):
            soundfile.write(files[0].with_name("silent.wav"), np.zeros(8000), 8000)
            make_msheq_system()[0].fit_transform([*files, files[0].with_name("silent.wav")])
    for a, b in zip(remote, results(), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-3)


def test_workers_get_the_model_once_and_may_be_lost(client, tmp_path):
    class Work:
        n_jobs, main = -1, os.getpid()

        def __setstate__(self, state):
            tempfile.mkstemp(prefix="copy", dir=tmp_path)

        def __getstate__(self):
            return {"weights": np.zeros(9)}

        def __call__(self, number):
            if number in crashes and not (tmp_path / str(number)).exists() and os.getpid() != self.main:
                (tmp_path / str(number)).touch()
                os._exit(1)
            return number, os.getpid()

    with parallel_config(backend="dask"):
        crashes = ()
        assert os.getpid() not in {pid for _, pid in map_items(Work(), range(400), Work)}
        assert len(list(tmp_path.glob("copy*"))) <= 4  # of 25 batches; the scheduler has one too
        crashes = (0, 200)
        assert [number for number, _ in map_items(Work(), range(400), Work)] == list(range(400))
        assert (tmp_path / "200").exists()


def test_temporary_files_have_no_name_even_while_in_use(voices, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with config_context(working_memory=0):
        frames = make_msheq_system()[:3].fit_transform(voices.data)
    assert not np.shares_memory(frames[0], frames[0])  # they are on disk
    assert not list(tmp_path.iterdir())


def test_verbose_shows_one_bar_for_each_long_step(voices, capsys):
    make_msheq_system(random_state=0).fit(voices.data, voices.target)
    assert capsys.readouterr().err == ""
    make_msheq_system(random_state=0, verbose=True).fit(voices.data, voices.target)
    bars = [line.split("\r")[-1].split("|")[0] for line in capsys.readouterr().err.strip().split("\n")]
    assert bars == ["FrontEndUnion: 100%", "HEQTransformer: 100%", "UBMAdapter: 100%"]
