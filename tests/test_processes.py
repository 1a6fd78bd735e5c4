"""Forked children, joblib's backends, and a process that is ended while it writes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import joblib
import numpy as np
import pytest
import soundfile
from sklearn import config_context
from sklearn.pipeline import make_pipeline

import skspeaker as sk
from skspeaker._runtime import blas as _blas
from skspeaker._runtime import shutdown as _shutdown
from skspeaker.audio import _segments
from skspeaker.datasets import make_voices

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="forks, and has nameless files"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning"),  # Python's own
]


def in_forks(function, items):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map_async(function, items, chunksize=1).get(15)


@pytest.mark.parametrize(("name", "subtype"), [("a.wav", "GSM610"), ("a.ogg", "VORBIS")])
def test_forks_and_their_parent_read_the_right_segments(tmp_path, rng, name, subtype):
    soundfile.write(tmp_path / name, rng.normal(0, 0.1, 200 * 8000), 8000, subtype)
    whole, _ = sk.load_audio(tmp_path / name)
    segments = [sk.Recording(tmp_path / name, start=start, end=start + 5) for start in range(0, 200, 5)]
    sk.load_audio(segments[0])  # leaves a decoder open, part of the way through
    with _segments._cache_lock:  # as if another thread were there
        parts = in_forks(sk.load_audio, segments)
    for loaded in (parts, map(sk.load_audio, segments)):
        np.testing.assert_array_equal(np.concatenate([samples for samples, _ in loaded]), whole)


inherited = {}


def inherited_frames(row):
    return np.asarray(inherited["frames"][row])


def test_forks_read_the_right_spilled_frames(rng, monkeypatch):
    X = [(samples, 8000) for samples in rng.normal(size=(400, 4000))]
    arrays = list(sk.MFCCTransformer().fit_transform(X))
    with config_context(working_memory=1):
        monkeypatch.setitem(inherited, "frames", sk.MFCCTransformer().fit_transform(X))
    assert not isinstance(inherited["frames"]._tracks[-1][0], np.ndarray)
    np.testing.assert_array_equal(in_forks(inherited_frames, range(400)), arrays)


def state(_):
    free = not _blas._holders and not _shutdown._running
    with _blas.one_blas_thread():
        inside = _blas._threaded()
    return free, len(inside), len(_blas._threaded())


def test_a_fork_does_not_wait_for_threads_that_it_lacks():
    entered, leave = threading.Event(), threading.Event()

    def work():
        with _shutdown.delaying_exit(), _blas.one_blas_thread(), _blas._lock:
            entered.set()
            leave.wait()

    threaded = len(_blas._threaded())
    (thread := threading.Thread(target=work)).start()
    entered.wait()
    try:
        assert in_forks(state, [0]) == [(True, 0, threaded)]
    finally:
        leave.set()
        thread.join()


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing", multiprocessing.get_context("fork")])
def test_every_backend_gives_the_same_scores(backend):
    voices = make_voices(6, n_sessions=2, n_recordings=3, seconds=1.2, random_state=0)

    system = make_pipeline(sk.MFCCTransformer(), sk.UBMAdapter(4, random_state=0)).fit(voices.data, voices.target)
    expected = system.transform(voices.data)
    if not isinstance(backend, str):
        backend = joblib.Parallel(backend=backend)._backend
    with joblib.parallel_config(backend, n_jobs=2):
        np.testing.assert_array_equal(system.transform(voices.data), expected)


WRITER = """
import os, runpy, signal, sys, threading
replacing = runpy.run_path(sys.argv[1])["replacing"]
def write():
    with replacing(sys.argv[2]) as draft:
        draft.write_text("half")
        os.kill(os.getpid(), int(sys.argv[3]))
        threading.Event().wait(30)
"""


@pytest.mark.parametrize(
    ("number", "call"),
    [
        ("SIGTERM", "write()"),
        ("SIGKILL", "write()"),
        ("SIGTERM", "threading.Thread(target=write).start()"),
        ("SIGTERM", "del os.O_TMPFILE; write()"),
    ],
)
def test_ending_a_writer_leaves_the_old_file_and_no_draft(tmp_path, number, call):
    (folder := tmp_path / "out").mkdir()
    (file := folder / "scores").write_text("old")
    command = [
        sys.executable,
        "-c",
        WRITER + call,
        sk._runtime.atomic.__file__,
        file,
        str(int(number := signal.Signals[number])),
    ]
    assert subprocess.run(command, env=os.environ | {"TMPDIR": str(tmp_path)}).returncode == -number
    assert (list(folder.iterdir()), file.read_text()) == ([file], "old")


def test_a_fork_can_drop_an_open_ffmpeg_decoder(shared):
    segment = sk.Recording(shared / "inputs/audio/other/gs-16b-1c-44100hz.aac", start=0, end=1)
    samples, _ = sk.load_audio(segment)
    np.testing.assert_array_equal(in_forks(sk.load_audio, [segment])[0][0], samples)
