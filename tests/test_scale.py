"""Clusters, progress bars and temporary files."""

import os
import subprocess
import sys
import tempfile
import threading

import numpy as np
import pytest
import soundfile
from distributed import Client, LocalCluster
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from skspeaker import (
    UBM,
    Recording,
    RecordingError,
    SpeakerKFold,
    eer_scorer,
    load_audio,
    make_msheq_system,
    make_verifier,
)
from skspeaker._runtime.parallel import map_items


@pytest.fixture
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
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
        small = {"recipes": [{"noise": 1}], "supervector__n_components": 4, "supervector__max_iter": 1}
        models = (msheq, make_verifier(0.2, random_state=0).set_params(**small))
        return [search, *(model.fit(files, voices.target).transform(files) for model in models)]

    with parallel_config(backend="dask"):
        remote = results()
        with pytest.raises(RecordingError, match=r"recording 36\): no speech"):
            soundfile.write(files[0].with_name("silent.wav"), np.zeros(8000), 8000)
            make_msheq_system()[0].fit_transform([*files, files[0].with_name("silent.wav")])
    for a, b in zip(remote, results(), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-3)


def test_workers_get_the_model_once(client, tmp_path):
    class Model:
        n_jobs = -1

        def __getstate__(self):
            return {"weights": np.zeros(9)}

        def __setstate__(self, state):
            os.close(tempfile.mkstemp(prefix="copy", dir=tmp_path)[0])

        def __call__(self, number):
            return os.getpid()

    with parallel_config(backend="dask"):
        assert os.getpid() not in set(map_items(Model(), range(400), Model))
    assert len(list(tmp_path.glob("copy*"))) <= 4  # for 25 batches; the scheduler has one too


def test_a_fit_survives_the_loss_of_a_worker(client, files, voices, tmp_path):
    main, mark = os.getpid(), tmp_path / "crashed"

    class Fatal(Recording):
        def _alter(self, blocks, rate):
            if os.getpid() != main and not mark.exists():
                mark.touch()
                os._exit(1)
            return blocks

    system = make_msheq_system(random_state=0).set_params(ubm__n_components=8)
    with parallel_config(backend="dask"):
        system.fit([*files[:20], Fatal(files[20]), *files[21:]], voices.target)
    assert mark.exists()
    np.testing.assert_allclose(
        system.transform(files), clone(system).fit(files, voices.target).transform(files), atol=1e-4
    )


def test_two_recordings_are_heard_side_by_side(voices):
    meetings = []

    def encoder(samples):
        for meeting in meetings:
            meeting.wait()  # it raises unless another thread is here too
        return np.abs(samples[:8]) + 1

    model = make_verifier(encoder=encoder, random_state=0, n_jobs=2).fit(voices.data[:6], voices.target[:6])
    meetings.append(threading.Barrier(2, timeout=30))
    assert model.transform(voices.data[:2]).shape == (2, 2)


def test_temporary_files_have_no_name_even_while_in_use(voices, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with config_context(working_memory=0):
        frames = make_msheq_system()[:3].fit_transform(voices.data)
    assert not np.shares_memory(frames[0], frames[0])  # they are on disk
    assert not list(tmp_path.iterdir())


def test_a_program_that_fails_waits_for_the_batch_under_way():
    program = """
import threading, time
from skspeaker._runtime.parallel import map_batches
begun = threading.Event()
def work(number):
    if number == 0:
        begun.wait()
        raise ValueError("bad recording")
    begun.set()
    time.sleep(3)
    print("finished")
list(map_batches(work, [0, 1], 2))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (1, "finished\n")


def finished_bars(capsys):
    return [line.split("\r")[-1].split(": 100%")[0] for line in capsys.readouterr().err.strip().split("\n")]


def test_verbose_shows_one_bar_for_each_long_step(voices, capsys):
    make_msheq_system(random_state=0).fit(voices.data, voices.target)
    assert capsys.readouterr().err == ""
    make_msheq_system(random_state=0, verbose=True).fit(voices.data, voices.target)
    assert finished_bars(capsys) == ["FrontEndUnion", "HEQTransformer", "UBM", "UBMAdapter"]


def test_the_fits_of_held_out_folds_share_one_bar(voices, capsys):
    model = make_verifier(0.2, random_state=0, verbose=True).fit(voices.data, voices.target)
    bars = finished_bars(capsys)
    assert [bars.count(name) for name in ("Held-out speakers", "UBM", "SupervectorTransformer")] == [3, 2, 2]  # views
    model.transform(voices.data)
    assert "36/36" in capsys.readouterr().err


def test_a_bar_is_full_when_em_converges_early(rng, capsys):
    assert UBM(2, max_iter=100, verbose=True).fit(rng.normal(size=(500, 2))).n_iter_ < 100
    assert finished_bars(capsys) == ["UBM"]


def test_importing_loads_no_extra_and_no_progress_bar():
    program = "import sys, skspeaker; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "skspeaker.plot" in loaded
    assert not {"tqdm.auto", "matplotlib", "av", "onnxruntime", "distributed"} & set(loaded)
